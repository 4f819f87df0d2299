//! A file system in memory. Paths are relative, with `/` between their parts.

use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Serialize)]
pub enum Error {
    NotFound,
    Exists,
    IsDirectory,
    NotDirectory,
    NotEmpty,
}

pub type Result<T> = std::result::Result<T, Error>;

type Directory = BTreeMap<String, Node>;

#[derive(Serialize)]
enum Node {
    File(String),
    Directory(Directory),
}

#[derive(Default, Serialize)]
pub struct FileSystem {
    root: Directory,
}

impl FileSystem {
    /// The directory that holds a path, and the path's last part.
    fn parent<'p>(&mut self, mut path: &'p str) -> Result<(&mut Directory, &'p str)> {
        let mut directory = &mut self.root;
        while let Some((first, rest)) = path.split_once('/') {
            match directory.get_mut(first).ok_or(Error::NotFound)? {
                Node::Directory(inner) => (directory, path) = (inner, rest),
                Node::File(_) => return Err(Error::NotDirectory),
            }
        }
        Ok((directory, path))
    }

    fn node(&mut self, path: &str) -> Result<&mut Node> {
        let (directory, name) = self.parent(path)?;
        directory.get_mut(name).ok_or(Error::NotFound)
    }

    pub fn make_directory(&mut self, path: &str) -> Result<()> {
        let (directory, name) = self.parent(path)?;
        if directory.contains_key(name) {
            return Err(Error::Exists);
        }
        directory.insert(name.to_owned(), Node::Directory(Directory::new()));
        Ok(())
    }

    pub fn write(&mut self, path: &str, text: &str) -> Result<()> {
        let (directory, name) = self.parent(path)?;
        if let Some(Node::Directory(_)) = directory.get(name) {
            return Err(Error::IsDirectory);
        }
        directory.insert(name.to_owned(), Node::File(text.to_owned()));
        Ok(())
    }

    pub fn read(&mut self, path: &str) -> Result<String> {
        let Node::File(text) = self.node(path)? else { return Err(Error::IsDirectory) };
        Ok(text.clone())
    }

    pub fn list(&mut self, path: &str) -> Result<Vec<String>> {
        let Node::Directory(directory) = self.node(path)? else { return Err(Error::NotDirectory) };
        Ok(directory.keys().cloned().collect())
    }

    /// Removes a file. The bug: it refuses a directory only after it has taken it out.
    pub fn remove(&mut self, path: &str) -> Result<()> {
        let (directory, name) = self.parent(path)?;
        if cfg!(feature = "fixed") && matches!(directory.get(name), Some(Node::Directory(_))) {
            return Err(Error::IsDirectory);
        }
        match directory.remove(name).ok_or(Error::NotFound)? {
            Node::File(_) => Ok(()),
            Node::Directory(_) => Err(Error::IsDirectory),
        }
    }

    pub fn remove_directory(&mut self, path: &str) -> Result<()> {
        if !self.list(path)?.is_empty() {
            return Err(Error::NotEmpty);
        }
        let (directory, name) = self.parent(path)?;
        directory.remove(name);
        Ok(())
    }
}
