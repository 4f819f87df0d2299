//! The file that `record` writes: a world, with the inputs that its run had.

use crate::wasm::{Bytes, Inputs, Mount, Secrets, Snapshot};
use ndwasm_model::factors::env;
use ndwasm_model::token::Token;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Recording {
    /// The version of the format.
    pub recording: u32,
    /// The module, as it was named.
    pub module: PathBuf,
    /// The digest of the recorded run.
    pub digest: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Which of those were passed on by name, and so are secrets. Where an older recording does not say, all may be.
    #[serde(default)]
    pub passed: Option<Vec<String>>,
    /// Each as the host's directory and the guest's.
    pub mounts: Vec<(PathBuf, String)>,
    pub now: u64,
    pub bare: bool,
    /// The directories that its variables name.
    #[serde(rename = "folders")]
    pub directories: Vec<String>,
    #[serde(with = "as_word")]
    pub token: Token,
    pub stdin: Bytes,
    pub files: Arc<Snapshot>,
    /// Whether the values of the recorded machine's variables are masked too. A stored report is for others to
    /// read, and a replay on the screen shows its owner what `record` did.
    #[serde(skip)]
    pub masks_values: bool,
    /// Where it was read from.
    #[serde(skip)]
    pub path: PathBuf,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RecordingError {
    #[error("it is a recording in format {0}, of a later ndwasm\nhelp: update ndwasm")]
    Version(u64),
    #[error(
        "it is no recording, or is cut short or damaged ({0})\nhelp: copy it again, or make it anew with `ndwasm record`"
    )]
    Damaged(String),
}

mod as_word {
    use ndwasm_model::token::Token;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(token: &Token, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(token)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Token, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(|error| serde::de::Error::custom(format!("its token: {error}")))
    }
}

impl Recording {
    pub fn parse(text: &str) -> Result<Recording, RecordingError> {
        #[derive(Deserialize)]
        struct Head {
            recording: u64,
        }

        let damaged = |error: serde_json::Error| {
            RecordingError::Damaged(crate::report::text::cut(&error.to_string(), 200))
        };
        match serde_json::from_str::<Head>(text).map_err(damaged)?.recording {
            version if version > VERSION.into() => Err(RecordingError::Version(version)),
            _ => serde_json::from_str(text).map_err(damaged),
        }
    }

    /// The module where it was or, failing that, beside the recording.
    pub fn module(&self) -> PathBuf {
        let directory = self.path.parent().unwrap_or(Path::new(""));
        let places = [
            self.module.clone(),
            directory.join(&self.module),
            directory.join(self.module.file_name().unwrap_or_default()),
        ];
        places.into_iter().find(|path| path.is_file()).unwrap_or_else(|| self.module.clone())
    }

    /// The values of the recorded machine's own variables. A very short one is a switch, and masking it would hide
    /// every such word.
    fn secret_values(&self) -> impl Iterator<Item = String> {
        self.token.world.deviations.iter().filter_map(|deviation| {
            match <&env::Answer>::try_from(&deviation.answer) {
                Ok(env::Answer::Secret { value, .. }) if value.len() >= Secrets::SHORTEST_ANYWHERE => {
                    Some(value.clone())
                }
                _ => None,
            }
        })
    }

    /// The recorded inputs, except where `typed` gives others.
    pub fn inputs(&self, typed: Inputs) -> Inputs {
        let mount = |(host, guest): &(PathBuf, String)| Mount { host: host.clone(), guest: guest.clone() };
        let mut mounts = Vec::from_iter(self.mounts.iter().map(mount));
        for given in typed.mounts {
            match mounts.iter_mut().find(|it| it.path_from_root() == given.path_from_root()) {
                Some(recorded) => recorded.host = given.host,
                None => mounts.push(given),
            }
        }
        let is_passed = |(name, value): &(&String, &String)| match &self.passed {
            Some(passed) => passed.contains(name),
            None => value.len() >= Secrets::SHORTEST_ANYWHERE,
        };
        let passed = self.env.iter().filter(is_passed).map(|(_, value)| value.clone());
        Inputs {
            secrets: passed
                .chain(self.secret_values().filter(|_| self.masks_values))
                .chain(typed.secrets)
                .collect(),
            args: if typed.args.is_empty() { self.args.clone() } else { typed.args },
            variables: self.env.clone().into_iter().chain(typed.variables).collect(),
            mounts,
            stdin: if typed.stdin.is_empty() { Arc::clone(&self.stdin.0) } else { typed.stdin },
            now: if typed.now == Inputs::default().now { self.now } else { typed.now },
            is_bare: self.bare || typed.is_bare,
            saved: Arc::clone(&self.files),
            directories: self.directories.clone(),
            ..typed
        }
    }
}
