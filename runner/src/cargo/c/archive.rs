//! `ar`, as far as build scripts use it. WebAssembly's linker needs no index in an archive, so none is written.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

struct Member {
    name: Vec<u8>,
    content: Vec<u8>,
}

/// `words` are the operation with its modifiers, the archive, and the files to add.
pub fn run(words: &[String]) -> io::Result<()> {
    let unknown = || io::Error::other(format!("it only adds to archives, and got `{}`", words.join(" ")));
    let [letters, archive, files @ ..] = words else { return Err(unknown()) };
    if !letters.chars().all(|letter| "-qrscuvDST".contains(letter)) {
        return Err(unknown());
    }
    let mut members = if Path::new(archive).exists() { read(archive.as_ref())? } else { Vec::new() };
    let mut replaceable = if letters.contains('r') { members.len() } else { 0 };
    for file in files.iter().map(Path::new) {
        let name = file.file_name().unwrap_or_default().as_encoded_bytes().to_vec();
        if let Some(index) = members[..replaceable].iter().position(|member| member.name == name) {
            members.remove(index);
            replaceable -= 1;
        }
        members.push(Member { name, content: fs::read(file)? });
    }
    let mut output = BufWriter::new(File::create(archive)?);
    let mut builder = ar::GnuBuilder::new(&mut output, members.iter().map(|it| it.name.clone()).collect());
    for Member { name, content } in members {
        builder.append(&ar::Header::new(name, content.len() as u64), &content[..])?;
    }
    output.flush()
}

fn read(path: &Path) -> io::Result<Vec<Member>> {
    let (mut archive, mut members) = (ar::Archive::new(File::open(path)?), Vec::new());
    while let Some(mut entry) = archive.next_entry().transpose()? {
        let mut member = Member { name: entry.header().identifier().to_vec(), content: Vec::new() };
        entry.read_to_end(&mut member.content)?;
        members.push(member);
    }
    Ok(members)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_appended_or_replaced_and_an_index_changes_nothing() {
        let directory = tempfile::tempdir().unwrap();
        let [archive, long, short] = ["lib.a", "a-name-of-over-sixteen-bytes.o", "b.o"]
            .map(|name| directory.path().join(name).display().to_string());
        for (letters, file, content) in [("cq", &long, "1"), ("cqD", &short, "22"), ("crs", &long, "333")] {
            fs::write(file, content).unwrap();
            run(&[letters.to_owned(), archive.clone(), file.clone()]).unwrap();
        }
        run(&["s".to_owned(), archive.clone()]).unwrap();
        let members = read(archive.as_ref()).unwrap();
        assert_eq!(Vec::from_iter(members.iter().map(|it| &it.content[..])), [&b"22"[..], b"333"]);
        assert!(run(&["x".to_owned(), archive]).is_err());
    }
}
