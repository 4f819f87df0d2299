//! Tokens: a test and a world, as one shell-safe word.
//!
//! A token is its format version as one character, then unpadded URL-safe Base64 of the
//! postcard encoding of [`Token`] and three bytes of that encoding's BLAKE3 digest.

use super::World;
use data_encoding::BASE64URL_NOPAD;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

const VERSION: char = '1';
const CHECK_BYTES: usize = 3;

/// The first bytes of a BLAKE3 digest: enough to tell a few things apart.
pub fn fingerprint<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut short = [0; N];
    short.copy_from_slice(&blake3::hash(bytes).as_bytes()[..N]);
    short
}

/// Names one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub origin: Origin,
    pub world: World,
}

/// Fingerprints of everything that a run depends on besides its world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// Of the module's name, to find it among a package's modules.
    pub module: [u8; 2],
    /// Of the module's code and data, to notice a rebuild.
    pub build: [u8; 3],
    /// Of the test's name.
    pub test: [u8; 5],
    /// Of the declared inputs, to notice that some are missing.
    pub inputs: [u8; 2],
}

/// Why a word is no token.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    #[error("it is cut short or mistyped")]
    Damaged,
    #[error("it is mistyped, or in format {0} of a later ndwasm")]
    Version(char),
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = postcard::to_stdvec(self).map_err(|_| fmt::Error)?;
        bytes.extend(fingerprint::<CHECK_BYTES>(&bytes));
        write!(f, "{VERSION}{}", BASE64URL_NOPAD.encode(&bytes))
    }
}

impl FromStr for Token {
    type Err = TokenError;

    fn from_str(word: &str) -> Result<Self, TokenError> {
        let Some(text) = word.strip_prefix(VERSION) else {
            let version = word.chars().next().filter(|first| matches!(first, '2'..='9'));
            return Err(version.map_or(TokenError::Damaged, TokenError::Version));
        };
        let bytes = BASE64URL_NOPAD.decode(text.as_bytes()).map_err(|_| TokenError::Damaged)?;
        match bytes.split_last_chunk::<CHECK_BYTES>() {
            Some((body, check)) if *check == fingerprint(body) => {
                postcard::from_bytes(body).map_err(|_| TokenError::Damaged)
            }
            _ => Err(TokenError::Damaged),
        }
    }
}
