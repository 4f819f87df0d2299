//! A file system in memory. Paths are relative, with `/` between their parts.

use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Serialize)]
pub enum Error {
    NotFound,
    Exists,
    IsFolder,
    NotFolder,
    NotEmpty,
}

pub type Result<T> = std::result::Result<T, Error>;

type Folder = BTreeMap<String, Node>;

#[derive(Serialize)]
enum Node {
    File(String),
    Folder(Folder),
}

#[derive(Default, Serialize)]
pub struct FileSystem {
    root: Folder,
}

impl FileSystem {
    /// The folder that holds a path, and the path's last part.
    fn parent<'p>(&mut self, mut path: &'p str) -> Result<(&mut Folder, &'p str)> {
        let mut folder = &mut self.root;
        while let Some((first, rest)) = path.split_once('/') {
            match folder.get_mut(first).ok_or(Error::NotFound)? {
                Node::Folder(inner) => (folder, path) = (inner, rest),
                Node::File(_) => return Err(Error::NotFolder),
            }
        }
        Ok((folder, path))
    }

    fn node(&mut self, path: &str) -> Result<&mut Node> {
        let (folder, name) = self.parent(path)?;
        folder.get_mut(name).ok_or(Error::NotFound)
    }

    pub fn make_folder(&mut self, path: &str) -> Result<()> {
        let (folder, name) = self.parent(path)?;
        if folder.contains_key(name) {
            return Err(Error::Exists);
        }
        folder.insert(name.to_owned(), Node::Folder(Folder::new()));
        Ok(())
    }

    pub fn write(&mut self, path: &str, text: &str) -> Result<()> {
        let (folder, name) = self.parent(path)?;
        if let Some(Node::Folder(_)) = folder.get(name) {
            return Err(Error::IsFolder);
        }
        folder.insert(name.to_owned(), Node::File(text.to_owned()));
        Ok(())
    }

    pub fn read(&mut self, path: &str) -> Result<String> {
        let Node::File(text) = self.node(path)? else { return Err(Error::IsFolder) };
        Ok(text.clone())
    }

    pub fn list(&mut self, path: &str) -> Result<Vec<String>> {
        let Node::Folder(folder) = self.node(path)? else { return Err(Error::NotFolder) };
        Ok(folder.keys().cloned().collect())
    }

    /// Removes a file. The bug: it refuses a folder only after it has taken it out.
    pub fn remove(&mut self, path: &str) -> Result<()> {
        let (folder, name) = self.parent(path)?;
        if cfg!(feature = "fixed") && matches!(folder.get(name), Some(Node::Folder(_))) {
            return Err(Error::IsFolder);
        }
        match folder.remove(name).ok_or(Error::NotFound)? {
            Node::File(_) => Ok(()),
            Node::Folder(_) => Err(Error::IsFolder),
        }
    }

    pub fn remove_folder(&mut self, path: &str) -> Result<()> {
        if !self.list(path)?.is_empty() {
            return Err(Error::NotEmpty);
        }
        let (folder, name) = self.parent(path)?;
        folder.remove(name);
        Ok(())
    }
}
