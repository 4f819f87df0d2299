//! Asks git which files have changed, and what they held. No setting of the user's may hide one.

use std::path::{Path, PathBuf};
use std::process::Command;

/// A working tree, and the commit to compare it with.
pub struct Repository {
    pub root: PathBuf,
    commit: String,
}

fn git(directory: &Path, args: &[&str]) -> Result<String, String> {
    let mut git = Command::new("git");
    let output = git
        .current_dir(directory)
        .env_remove("GIT_LITERAL_PATHSPECS")
        .env_remove("GIT_NOGLOB_PATHSPECS")
        .env_remove("GIT_GLOB_PATHSPECS")
        .args(args)
        .output();
    let output = output.map_err(|error| format!("cannot run git: {error}"))?;
    let [said, complaint] =
        [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it).into_owned());
    if output.status.success() {
        Ok(said)
    } else {
        Err(complaint.trim().trim_start_matches("fatal: ").to_owned())
    }
}

impl Repository {
    /// `directory` is anywhere in the repository.
    pub fn open(directory: &Path, revision: &str) -> Result<Repository, String> {
        let root = PathBuf::from(git(directory, &["rev-parse", "--show-toplevel"])?.trim_end_matches('\n'));
        let commit =
            git(&root, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
        Ok(Repository { root, commit: commit.trim().to_owned() })
    }

    fn names(&self, args: &[&str]) -> Result<Vec<String>, String> {
        Ok(git(&self.root, args)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The tracked files that differ from the commit's, and those that git has been told not to look at.
    pub fn changed(&self) -> Result<Vec<String>, String> {
        let settings = ["-c", "diff.autoRefreshIndex=true", "-c", "diff.relative=false"];
        let diff = ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none", &self.commit];
        let mut names = self.names(&[&settings[..], &diff].concat())?;
        for entry in self.names(&["ls-files", "-v", "-z"])? {
            let Some((tag, name)) = entry.split_once(' ') else { continue };
            let is_overlooked = (tag == "S" || tag != tag.to_uppercase()) && self.root.join(name).is_file();
            let hash = |args: &[&str]| git(&self.root, args).ok();
            if is_overlooked
                && hash(&["hash-object", "--", name])
                    != hash(&["rev-parse", &format!("{}:{name}", self.commit)])
            {
                names.push(name.to_owned());
            }
        }
        names.sort();
        names.dedup();
        Ok(names)
    }

    pub fn untracked(&self) -> Result<Vec<String>, String> {
        self.names(&["ls-files", "--others", "--exclude-standard", "-z"])
    }

    /// What a file held at the commit, or nothing if it is new.
    pub fn earlier(&self, name: &str) -> String {
        git(&self.root, &["cat-file", "blob", &format!("{}:{name}", self.commit)]).unwrap_or_default()
    }

    /// Whether any tracked file with one of these `endings` has one of these `texts`.
    pub fn mentions(&self, texts: &[String], endings: &[&str]) -> bool {
        let files = Vec::from_iter(endings.iter().map(|ending| format!("*.{ending}")));
        let patterns = texts.iter().flat_map(|text| ["-e", text]);
        git(
            &self.root,
            &Vec::from_iter(
                ["grep", "--quiet", "--fixed-strings"]
                    .into_iter()
                    .chain(patterns)
                    .chain(["--"])
                    .chain(files.iter().map(String::as_str)),
            ),
        )
        .is_ok()
    }
}
