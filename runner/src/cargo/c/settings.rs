//! What the ndwasm that runs Cargo tells the C tools.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The part of the wrapper's settings that is only for C.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CSettings {
    /// The root of the workspace, from which reports name source files.
    pub workspace: Option<PathBuf>,
    pub is_offline: bool,
}
