//! What a recorded run saw of its mounts, as it is stored.

use super::name;
use super::node::FileType;
use data_encoding::BASE64;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

/// By the path that the guest sees. That of the root is empty.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Snapshot(pub BTreeMap<String, Seen>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Seen {
    Absent,
    Link {
        target: String,
    },
    /// It has entries if it was listed.
    #[serde(rename = "folder")]
    Directory {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        entries: Option<BTreeMap<String, Kind>>,
    },
    /// It has its bytes or their BLAKE3 digest if it was read.
    File {
        size: u64,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        executable: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        bytes: Option<Bytes>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        digest: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    #[serde(rename = "folder")]
    Directory,
    Link,
}

/// Stored as Base64.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes(pub Arc<[u8]>);

impl Seen {
    pub const DIRECTORY: Seen = Seen::Directory { entries: None };

    pub fn file(size: u64, executable: bool) -> Seen {
        Seen::File { size, executable, bytes: None, digest: None }
    }
}

impl Kind {
    pub fn file_type(self) -> FileType {
        match self {
            Kind::File => FileType::File,
            Kind::Directory => FileType::Directory,
            Kind::Link => FileType::Link,
        }
    }
}

impl Snapshot {
    /// What the listing of its directory says of a path, if that was listed.
    pub fn lists(&self, path: &str) -> Option<Option<Kind>> {
        let (directory, name) = path.rsplit_once('/')?;
        let Seen::Directory { entries } = self.0.get(directory)? else { return None };
        Some(entries.as_ref()?.get(name).copied())
    }

    /// The files that it has only a digest of.
    pub fn digests(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(path, seen)| match seen {
            Seen::File { digest: Some(digest), .. } => Some((path.as_str(), digest.as_str())),
            _ => None,
        })
    }

    /// The files that it has whole, as people are shown them.
    pub fn whole(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.0
            .iter()
            .filter(|(_, seen)| matches!(seen, Seen::File { bytes: Some(_), .. }))
            .map(|(path, _)| name::shown(path))
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        let bytes = BASE64.decode(String::deserialize(deserializer)?.as_bytes());
        Ok(Bytes(bytes.map_err(serde::de::Error::custom)?.into()))
    }
}
