//! Tokens in files: reads the one that a user names, and moves long ones into the cache.

use super::files::{read_bounded, replace_privately};
use super::recording::Recording;
use crate::engine::session::error::Error;
use crate::report::text::{self, quoted};
use crate::report::{TestId, TestReport};
use crate::wasm::{Cache, is_digest};
use ndwasm_model::World;
use ndwasm_model::factors::env;
use ndwasm_model::token::{Token, fingerprint};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Once;

/// A longer token wraps on a terminal and is hard to copy, so it goes into a file.
const LONGEST_TOKEN: usize = 120;
/// A recording may hold all of standard input.
const LARGEST_FILE: u64 = 2 << 30;
/// The cache keeps this much of such files, which is thousands of them.
const ROOM_FOR_WORLDS: u64 = 256 << 20;
const HELP: &str = "copy the whole `replay` command from the report of `ndwasm check`";

/// The fingerprints by which a token may name the module of `test`: one for each of its names, the fullest last.
/// A token that was
/// made from a file knows only the shortest.
pub fn module_fingerprints(test: &TestId) -> Vec<[u8; 2]> {
    test.module_names().iter().map(|name| fingerprint(name.as_bytes())).collect()
}

/// Calls `change` with each token of a test, and the replay command that may have it.
fn each_token(test: &mut TestReport, change: impl Fn(&mut String, &mut String)) {
    for cause in &mut test.causes {
        change(&mut cause.failing, &mut cause.replay);
        cause.passing.iter_mut().for_each(|token| change(token, &mut cause.replay));
    }
    test.incident.iter_mut().for_each(|incident| change(&mut incident.token, &mut incident.replay));
}

/// An older report has paths into the cache. This puts the tokens in their place, if the cache still has them.
pub fn lengthen(test: &mut TestReport) {
    each_token(test, |path, replay| {
        if let Some(token) = path.ends_with(".world").then(|| read_token(path).ok()).flatten() {
            *replay = replay.replacen(&*quoted(path), &token.to_string(), 1);
            *path = token.to_string();
        }
    });
}

/// Puts each long token of a test into a file under `cache`.
pub fn shorten(test: &mut TestReport, cache: &Path) {
    each_token(test, |token, replay| {
        let is_worth_it = token.len() > LONGEST_TOKEN;
        if let Some(path) =
            is_worth_it.then(|| token.parse::<Token>().ok().and_then(|_| save(token, cache))).flatten()
        {
            *replay = replay.replacen(token.as_str(), &quoted(&path), 1);
            *token = path;
        }
    });
}

/// Whether a file in the cache with this name holds a long token.
pub fn is_saved_world(name: &str) -> bool {
    name.strip_suffix(".world").is_some_and(|it| is_digest(it, 16))
}

/// The path of a file that holds `token`. Without one, the long token serves as it is.
fn save(token: &str, cache: &Path) -> Option<String> {
    static TIDIED: Once = Once::new();
    let directory = std::path::absolute(cache.join("worlds")).ok()?;
    TIDIED.call_once(|| Cache::evict(&directory, ROOM_FOR_WORLDS, is_saved_world));
    let path = directory.join(format!("{}.world", &blake3::hash(token.as_bytes()).to_hex()[..16]));
    std::fs::create_dir_all(&directory).ok()?;
    replace_privately(&path, format!("{token}\n").as_bytes()).ok()?;
    path.into_os_string().into_string().ok()
}

/// A token, and the recording that it came from.
pub type Saved = (Token, Option<Recording>);

/// Parses a saved token or a recording. The error says what is wrong and what to do.
pub fn parse_saved(bytes: &[u8]) -> Result<Saved, String> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.starts_with('{') {
        let recording = Recording::parse(text).map_err(|error| error.to_string())?;
        return Ok((recording.token.clone(), Some(recording)));
    }
    let token =
        text.parse().map_err(|_| format!("it holds no token, and the token comes first\nhelp: {HELP}"))?;
    Ok((token, None))
}

/// The token that `word` is, or that the file at `word` holds.
pub fn read_saved(word: &str) -> Result<Saved, Error> {
    let shown = text::cut(word, LONGEST_TOKEN);
    match word.trim().parse() {
        Ok(token) => Ok((token, None)),
        Err(_) if Path::new(word).is_file() => {
            // A module or a log in its place is refused without reading all of it.
            let mut start = Vec::new();
            _ = File::open(word).and_then(|file| file.take(4_096).read_to_end(&mut start));
            let is_other = start.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
            let bytes = if is_other { start } else { read_bounded(word.as_ref(), "TOKEN", LARGEST_FILE)? };
            let saved = parse_saved(&bytes);
            let (token, recording) = saved.map_err(|problem| Error::File { path: word.into(), problem })?;
            Ok((token, recording.map(|recording| Recording { path: word.into(), ..recording })))
        }
        Err(_) if word.contains(['/', '.']) => Err(Error::usage(
            format!("there is no saved world at {shown}, and that is not a token"),
            format!("check the path, or {HELP}"),
        )),
        Err(error) => Err(Error::usage(format!("`{shown}` is not a token: {error}"), HELP)),
    }
}

/// `world` with the values that it leaves to `recorded`, the world of a recording.
pub fn with_recorded_values(world: &World, recorded: Option<&World>) -> Result<World, Error> {
    env::reveal(world, recorded.unwrap_or(&World::BASELINE)).map_err(|name| {
        Error::usage(
            format!("this world needs the value that `{name}` has in a recording"),
            "give that recording to `--from`",
        )
    })
}

pub fn read_token(word: &str) -> Result<Token, Error> {
    Ok(read_saved(word)?.0)
}
