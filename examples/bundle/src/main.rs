//! A build step: joins the style sheets of a directory into one file, with a banner on top.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let is_fixed = env::args().any(|arg| arg == "--reproducible");
    let mut sheets: Vec<PathBuf> = Vec::new();
    for entry in fs::read_dir("/site/styles")? {
        sheets.push(entry?.path());
    }
    if is_fixed {
        sheets.sort();
    }
    let built = if is_fixed {
        env::var("SOURCE_DATE_EPOCH").unwrap_or_default()
    } else {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        now.as_secs().to_string()
    };
    let mut bundle = format!("/* built {built} */\n");
    for sheet in sheets {
        bundle += &fs::read_to_string(sheet)?;
    }
    fs::write("/site/bundle.css", bundle)
}
