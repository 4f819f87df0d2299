//! The targets that a guest can be built for.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// A compilation target. It is not called that here, since Cargo also calls a package's binaries and tests so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Triple {
    /// ndwasm's own Linux.
    Linux,
    WasiThreads,
    Wasi,
}

impl Triple {
    pub const ALL: [Triple; 3] = [Triple::Linux, Triple::WasiThreads, Triple::Wasi];

    pub fn name(self) -> &'static str {
        match self {
            Triple::Linux => "wasm64-unknown-linux-musl",
            Triple::WasiThreads => "wasm32-wasip1-threads",
            Triple::Wasi => "wasm32-wasip1",
        }
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Triple {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Triple::ALL.into_iter().find(|triple| triple.name() == text);
        known.ok_or_else(|| format!("choose from {}", Triple::ALL.map(Triple::name).join(", ")))
    }
}
