//! Gets the source of a published crate.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy_path = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy(&entry.path(), &copy_path)?
        } else {
            _ = fs::copy(entry.path(), copy_path)?
        }
    }
    Ok(())
}

/// A copy of the crate's published source.
pub fn source(scratch: &Path, name: &str, version: &str) -> io::Result<PathBuf> {
    let directory = scratch.join(format!("{name}-{version}"));
    if !directory.exists() {
        // This has Cargo download and unpack it.
        Command::new("cargo")
            .args(["info", &format!("{name}@{version}")])
            .current_dir(env::temp_dir())
            .output()?;
        let home =
            env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
        let registries = fs::read_dir(home.unwrap_or_default().join("registry/src"))?.flatten();
        let unpacked =
            registries.map(|it| it.path().join(format!("{name}-{version}"))).find(|it| it.is_dir());
        copy(&unpacked.ok_or_else(|| io::Error::other("Cargo could not get it"))?, &directory)?;
    }
    Ok(directory)
}
