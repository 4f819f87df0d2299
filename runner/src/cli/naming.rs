//! Tokens as the user meets them: in reports, in replay commands, and in files.

use super::Error;
use super::modules::Module;
use super::workers::cache_folder;
use crate::report::describe::Naming;
use crate::report::text::{self, quoted};
use crate::sandbox::Test;
use crate::world::World;
use crate::world::token::{Origin, Token, fingerprint};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

/// A longer token goes into a file.
const LONGEST_TOKEN: usize = 120;
const LARGEST_FILE: u64 = 1 << 20;

/// One test of one module.
pub struct Named<'a> {
    pub module: &'a Module,
    pub test: &'a Test,
    /// What it is to do, if it is a harness.
    pub script: Vec<u8>,
}

impl<'a> Named<'a> {
    pub fn of(module: &'a Module, test: &'a Test) -> Self {
        Named { module, test, script: Vec::new() }
    }

    pub fn origin(&self) -> Origin {
        Origin {
            module: fingerprint(self.module.source.name.as_bytes()),
            build: self.module.sandbox.guest().build,
            test: fingerprint(self.test.name.as_bytes()),
            inputs: self.module.sandbox.declared,
        }
    }
}

impl Naming for Named<'_> {
    fn token(&self, world: &World) -> String {
        let token =
            Token { origin: self.origin(), world: world.clone(), script: self.script.clone() }.to_string();
        if token.len() > LONGEST_TOKEN { save(&token).unwrap_or(token) } else { token }
    }

    fn replay(&self, token: &str) -> String {
        let words =
            ["ndwasm", "replay", token].into_iter().chain(self.module.words.iter().map(String::as_str));
        words.map(quoted).collect::<Vec<_>>().join(" ")
    }
}

/// The path of a file that holds `token`. Without one, the long token serves as it is.
fn save(token: &str) -> Option<String> {
    let folder = std::path::absolute(cache_folder()?.join("worlds")).ok()?;
    let path = folder.join(format!("{}.world", &blake3::hash(token.as_bytes()).to_hex()[..16]));
    fs::create_dir_all(&folder).ok()?;
    let mut file = tempfile::NamedTempFile::new_in(&folder).ok()?;
    std::io::Write::write_all(&mut file, format!("{token}\n").as_bytes()).ok()?;
    file.persist(&path).ok()?;
    path.into_os_string().into_string().ok()
}

/// The token that `word` is, or that the file at `word` holds.
pub fn read_token(word: &str) -> Result<Token, Error> {
    const HELP: &str = "copy the whole `replay` command from the report of `ndwasm check`";
    let shown = text::cut(word, LONGEST_TOKEN);
    match word.trim().parse() {
        Ok(token) => Ok(token),
        Err(_) if Path::new(word).is_file() => {
            let mut bytes = Vec::new();
            let read = File::open(word).and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes));
            read.map_err(|error| {
                Error::usage(format!("cannot read the saved world {shown}: {error}"), HELP)
            })?;
            let token = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().parse();
            token.map_err(|_| {
                Error::usage(format!("the file {shown} holds no token, and the token comes first"), HELP)
            })
        }
        Err(_) if word.contains(['/', '.']) => {
            Err(Error::usage(format!("there is no saved world at {shown}, and that is not a token"), HELP))
        }
        Err(error) => Err(Error::usage(format!("`{shown}` is not a token: {error}"), HELP)),
    }
}
