//! What each fuzz target checks. `cargo fuzz` builds this in, and the tests play its saved inputs through it.

mod linux;
mod shapes;

use crate::wasm::{
    Cache, Call, Engines, Guest, Inputs, Limits, LinuxPlayer, Mount, Ownership, Player, Program, Recorders,
    RunState, Sandbox, Test, Wasi, equivalence,
};
use ndwasm_guest::wire::Value;
use ndwasm_guest::wire::script::{self, Event, Script};
use ndwasm_kernel::Stop;
use ndwasm_kernel::trace::call_log::CallLog;
use ndwasm_model::token::{Token, fingerprint};
use ndwasm_model::{SamplerInput, Scope, Trace};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

const SECRET: &str = "outside the mount";

static PROGRAM: LazyLock<Arc<Program>> = LazyLock::new(|| program(include_str!("asks.wat"), "asks"));
/// It does nothing, and is only there to be a Linux guest.
static LINUX_PROGRAM: LazyLock<Arc<Program>> = LazyLock::new(|| {
    let text = r#"(module
        (import "linux" "syscall" (func (param i64 i64 i64 i64 i64 i64 i64) (result i64)))
        (memory (export "memory") i64 1)
        (func (export "_start")))"#;
    program(text, "idle")
});

fn program(text: &str, name: &str) -> Arc<Program> {
    let (wasm, engines) = (wat::parse_str(text).unwrap(), Engines::new(64, 1 << 19, Cache::NONE).unwrap());
    Program::link(Guest::of_bytes(wasm.into(), &engines, Ownership::default(), false).unwrap(), name).unwrap()
}

/// A directory to mount, with a file beside it that a link in it points at.
pub(crate) struct Directory(tempfile::TempDir);

impl Directory {
    pub(crate) fn new() -> Directory {
        let directory = Directory(tempfile::tempdir().unwrap());
        fs::create_dir_all(directory.mount().join("dir")).unwrap();
        for (name, text) in [("file", "some text"), ("dir/a", "more"), ("../secret", SECRET)] {
            fs::write(directory.mount().join(name), text).unwrap();
        }
        for (name, target) in [("link", "dir"), ("out", "../secret")] {
            crate::platform::symlink(target.as_ref(), &directory.mount().join(name)).unwrap();
        }
        directory
    }

    pub(crate) fn mount(&self) -> PathBuf {
        self.0.path().join("data")
    }

    fn inputs(&self) -> Inputs {
        Inputs { mounts: vec![Mount { host: self.mount(), guest: "/data".to_owned() }], ..Inputs::default() }
    }

    fn sandbox(&self) -> Sandbox {
        Sandbox::new(&PROGRAM, self.inputs(), Limits::default()).unwrap()
    }

    pub(crate) fn idle_run(&self) -> Box<RunState> {
        self.sandbox().idle_run()
    }

    fn assert_unchanged(&self) {
        let count = |name| fs::read_dir(self.mount().join(name)).unwrap().count();
        assert_eq!([count(".."), count("."), count("dir")], [2, 4, 1]);
        assert_eq!(fs::read(self.mount().join("file")).unwrap(), b"some text");
    }
}

/// Makes file calls on our WASI, in a run in which no guest runs.
pub(crate) fn player(run: &mut RunState) -> Player<Wasi<'_>> {
    Player::new(Wasi::new(run.system.context(0), &mut run.locals, &run.guest))
}

pub(crate) fn linux_player(inputs: Inputs, limits: Limits) -> LinuxPlayer {
    LinuxPlayer::new(Sandbox::new(&LINUX_PROGRAM, inputs, limits).unwrap().idle_run())
}

thread_local! {
    static DIRECTORY: Directory = Directory::new();
}

/// A valid module stays valid, and does what it did. `names` pick the functions that get a hook.
pub fn rewrite(wasm: &[u8], names: &[u8]) -> bool {
    equivalence::check(wasm, names)
}

/// Any world can be told in words and simplified, and its run is the same twice.
fn check_world(sandbox: &Sandbox, token: &Token) {
    assert_eq!(token.to_string().parse().as_ref(), Ok(token));
    let run = |world, trace| {
        sandbox.run(&Test::command(), world, Recorders { trace, ..Recorders::default() }).unwrap()
    };
    let first = run(token.world.clone(), Trace::Everything);
    assert_eq!(first.digest(), run(first.consumed.clone(), Trace::Nothing).digest());
    let input = SamplerInput { scope: &Scope::default(), profile: &first.profile };
    for deviation in &token.world.deviations {
        let answer = &deviation.answer;
        assert!(!deviation.describe().is_empty() && !answer.point_out(deviation.span).is_empty());
        assert!(!answer.simpler(deviation.span, input).contains(deviation));
        _ = (answer.margin(), answer.scale(input).map(|scale| answer.scaled(scale.position / 2, input)));
    }
}

/// The bytes as a token and, since chance would never get past its check, as a token's body.
pub fn token(bytes: &[u8]) {
    let checked = data_encoding::BASE64URL_NOPAD.encode(&[bytes, &fingerprint::<3>(bytes)].concat());
    for word in [String::from_utf8_lossy(bytes).into_owned(), format!("1{checked}")] {
        if let Ok(token) = word.parse() {
            DIRECTORY.with(|directory| check_world(&directory.sandbox(), &token));
        }
    }
}

/// A saved world or a recording is refused, or runs.
pub fn saved(bytes: &[u8]) {
    let Ok((token, recording)) = crate::engine::session::stored::tokens::parse_saved(bytes) else { return };
    let mut inputs = recording.map_or_else(Inputs::default, |recording| recording.inputs(Inputs::default()));
    // The input may name any directory, and none of this machine's is to be opened.
    inputs.mounts.iter_mut().for_each(|mount| mount.host = PathBuf::new());
    if let Ok(sandbox) = Sandbox::new(&PROGRAM, inputs, Limits::default()) {
        check_world(&sandbox, &token);
    }
}

/// Whatever a guest sends as a value has one canonical form, and whatever it sends as an event is read or refused.
pub fn steps(bytes: &[u8]) {
    let encoded = |bytes: &[u8], forgets: bool| {
        let (mut value, mut out) = (Value::read(bytes), Vec::new());
        if forgets {
            value.forget_order();
        }
        value.encode(&mut out);
        _ = value.to_string();
        out
    };
    for forgets in [false, true] {
        let once = encoded(bytes, forgets);
        assert_eq!(once, encoded(&once, forgets));
    }
    if let Some(event) = script::decode::<Event>(bytes) {
        assert!(script::decode::<Event>(&script::encode(&event)).is_some());
    }
    if let Some(plan) = script::decode::<Script>(bytes) {
        assert!(script::decode::<Script>(&script::encode(&plan)).is_some());
    }
}

/// No file calls, with whatever paths, read what lies outside a mount or change the host.
pub fn paths(mut bytes: &[u8]) {
    DIRECTORY.with(|directory| {
        let mut run = directory.idle_run();
        let mut player = player(&mut run);
        while let Ok((call, rest)) = postcard::take_from_bytes::<Call>(bytes) {
            let reply = wiggle::run_in_dummy_executor(player.play(&call)).unwrap();
            assert_ne!(reply, Err(None), "{call:?} ends the run");
            assert_ne!(reply.as_deref(), Ok(SECRET));
            bytes = rest;
        }
        directory.assert_unchanged();
    });
}

/// No system calls of Linux's, with whatever arguments, read what lies outside a mount, change the host, or end the run
/// as the host's fault. Gives the number of each call that has succeeded.
pub fn syscalls(bytes: &[u8]) -> Vec<i64> {
    DIRECTORY.with(|directory| {
        let limits = Limits {
            disk: 1 << 20,
            output: 1 << 20,
            files: 16,
            descriptors: 40,
            buffers: 1 << 20,
            ..Limits::default()
        };
        let mut player = linux_player(directory.inputs(), limits);
        linux::prepare(&mut player);
        player.run.system.kernel.events.subscribe(CallLog::default());
        let answers = linux::play(&mut player, bytes);
        if let Some((number, Err(end))) = answers.last() {
            let is_guests = matches!(
                end.downcast_ref(),
                Some(Stop::Exit(_) | Stop::Killed(_) | Stop::Deadlock | Stop::Limit(_))
            );
            assert!(is_guests, "call {number} ends the run with {end}");
        }
        assert!(!aho_corasick::AhoCorasick::new([SECRET]).unwrap().is_match(&player.memory));
        player.run.system.roster();
        player.run.system.kernel.take_file_changes();
        directory.assert_unchanged();
        answers
            .into_iter()
            .filter(|(_, answer)| matches!(answer, Ok(0..)))
            .map(|(number, _)| number)
            .collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::path::Path;

    /// The seeds of a target, and the inputs with which it once found a fault.
    fn inputs(target: &str) -> Vec<Vec<u8>> {
        let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/inputs").join(target));
        let inputs = Vec::from_iter(files.unwrap().map(|file| fs::read(file.unwrap().path()).unwrap()));
        assert!(!inputs.is_empty());
        inputs
    }

    #[test]
    fn saved_modules_stay_valid_and_do_what_they_did() {
        let modules =
            Vec::from_iter(inputs("rewrite").iter().map(|it| wat::parse_bytes(it).unwrap().into_owned()));
        assert!(modules.iter().filter(|wasm| rewrite(wasm, &[])).count() > 0, "none was run");
        (0..64).for_each(|name| modules.iter().for_each(|wasm| _ = rewrite(wasm, &[name; 8])));
    }

    fn assert_harmless(seeds: std::ops::Range<u64>) {
        let (mut succeeded, mut harmful) = (std::collections::BTreeSet::new(), Vec::new());
        for seed in seeds {
            let mut bytes = [0; 4_000];
            fastrand::Rng::with_seed(seed).fill(&mut bytes);
            match std::panic::catch_unwind(|| syscalls(&bytes)) {
                Ok(numbers) => succeeded.extend(numbers),
                Err(_) => harmful.push(seed),
            }
        }
        assert!(harmful.is_empty(), "these seeds do harm: {harmful:?}");
        let missed =
            Vec::from_iter(shapes::SHAPES.iter().map(|it| it.0).filter(|it| !succeeded.contains(it)));
        assert!(missed.len() < 4, "these calls never got past their checks: {missed:?}");
        assert!(succeeded.len() > 140, "only {} kinds of call got past their checks", succeeded.len());
    }

    #[test]
    fn random_system_calls_do_no_harm() {
        assert_harmless(0..1_000);
    }

    #[test]
    #[ignore = "it takes minutes"]
    fn many_more_random_system_calls_do_no_harm() {
        assert_harmless(1_000..100_000);
    }

    #[test]
    fn the_other_saved_inputs_do_no_harm() {
        for (target, check) in [
            ("token", token as fn(&[u8])),
            ("saved", saved),
            ("steps", steps),
            ("paths", paths),
            ("syscalls", |bytes| _ = syscalls(bytes)),
        ] {
            inputs(target).iter().for_each(|input| check(input));
        }
    }
}
