//! Reads what a command prints as JSON.

use serde::de::DeserializeOwned;
use std::io;
use std::process::Output;

/// If it is none, the error is the command's complaint.
pub fn parse<T: DeserializeOwned>(output: &Output) -> io::Result<T> {
    serde_json::from_slice(&output.stdout)
        .map_err(|_| io::Error::other(String::from_utf8_lossy(&output.stderr)))
}
