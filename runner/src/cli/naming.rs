//! Tokens as the user meets them: in reports, in replay commands, and in files.

use super::Error;
use super::ci::bazel;
use super::ci::publish::is_on_github;
use super::files::{read_bounded, replace_privately};
use super::modules::Module;
use super::recording::Recording;
use super::workers::cache_directory;
use crate::report::describe::Naming;
use crate::report::text::{self, quoted};
use crate::report::{TestId, TestReport};
use crate::wasm::{Cache, Test, is_digest};
use ndwasm_model::World;
use ndwasm_model::factors::env;
use ndwasm_model::token::{Origin, Token, fingerprint};
use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::Path;
use std::sync::Once;

/// A longer token goes into a file.
const LONGEST_TOKEN: usize = 120;
/// A recording may hold all of standard input.
const LARGEST_FILE: u64 = 2 << 30;
const ROOM_FOR_WORLDS: u64 = 256 << 20;
const HELP: &str = "copy the whole `replay` command from the report of `ndwasm check`";

/// One test of one module.
pub struct Named<'a> {
    pub module: &'a Module,
    pub test: &'a Test,
    /// What it is to do, if it is a harness.
    pub script: Vec<u8>,
    /// What all its worlds have in common.
    pub base: World,
}

impl<'a> Named<'a> {
    pub fn of(module: &'a Module, test: &'a Test) -> Self {
        Named { module, test, script: Vec::new(), base: World::BASELINE }
    }

    pub fn origin(&self) -> Origin {
        Origin {
            module: module_fingerprints(&self.id()).pop().unwrap_or_default(),
            build: self.module.sandbox.guest().build,
            test: fingerprint(self.test.name.as_bytes()),
            inputs: self.module.sandbox.declared,
        }
    }
}

/// What a token may have for the module of `test`: that of any of its names, the fullest last. A token that was
/// made from a file knows only the shortest.
pub fn module_fingerprints(test: &TestId) -> Vec<[u8; 2]> {
    test.module_names().iter().map(|name| fingerprint(name.as_bytes())).collect()
}

impl Naming for Named<'_> {
    fn id(&self) -> TestId {
        self.module.source.id_of(&self.test.name)
    }

    fn file(&self) -> String {
        let (source, here) = (&self.module.source, std::env::current_dir().unwrap_or_default());
        let of_module = || source.path.strip_prefix(here).unwrap_or(&source.path).display().to_string();
        source.first_file.clone().unwrap_or_else(of_module)
    }

    fn token(&self, world: &World) -> String {
        let recorded = self.module.source.recording.as_ref().map(|recording| &recording.token.world);
        let world = env::conceal(world, recorded.unwrap_or(&World::BASELINE)).upon(&self.base);
        Token { origin: self.origin(), world, script: self.script.clone() }.to_string()
    }

    fn replay(&self, token: &str) -> String {
        let words =
            ["ndwasm", "replay", token].into_iter().chain(self.module.words.iter().map(String::as_str));
        words.map(quoted).collect::<Vec<_>>().join(" ")
    }
}

/// Whether a person is reading standard output now. Anything that is stored has whole tokens, since the cache
/// may be gone by the time that it is read.
pub fn wants_short_tokens() -> bool {
    std::io::stdout().is_terminal()
        && !super::progress::is_in_ci()
        && !is_on_github()
        && bazel::scratch().is_none()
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

/// Puts each long token of a test into a file.
pub fn shorten(test: &mut TestReport) {
    each_token(test, |token, replay| {
        let is_worth_it = token.len() > LONGEST_TOKEN;
        if let Some(path) =
            is_worth_it.then(|| token.parse::<Token>().ok().and_then(|_| save(token))).flatten()
        {
            *replay = replay.replacen(token.as_str(), &quoted(&path), 1);
            *token = path;
        }
    });
}

/// The path of a file that holds `token`. Without one, the long token serves as it is.
fn save(token: &str) -> Option<String> {
    static TIDIED: Once = Once::new();
    let directory = std::path::absolute(cache_directory()?.join("worlds")).ok()?;
    TIDIED.call_once(|| {
        Cache::evict(&directory, ROOM_FOR_WORLDS, |name| {
            name.strip_suffix(".world").is_some_and(|it| is_digest(it, 16))
        })
    });
    let path = directory.join(format!("{}.world", &blake3::hash(token.as_bytes()).to_hex()[..16]));
    std::fs::create_dir_all(&directory).ok()?;
    replace_privately(&path, format!("{token}\n").as_bytes()).ok()?;
    path.into_os_string().into_string().ok()
}

/// A token, and the recording that it came from.
pub type Saved = (Token, Option<Recording>);

/// What the bytes of a saved file hold, or why that is nothing and what to do.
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
