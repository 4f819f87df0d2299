//! The test itself: it sets both sides up alike, and reduces each sequence on which they differ.

use super::calls::{Call, MOST_ASCENTS, sequence};
use super::player::{Linux, Real, play, real_call};
use crate::fuzzing::linux_player;
use crate::platform::{permissions, symlink};
use crate::wasm::{Inputs, Limits, LinuxPlayer, Mount, Package};
use ndwasm_kernel::personality::USER_ID;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use syscalls::x86_64::Sysno;

/// How many sequences to play. It also tells the test that it has a process to itself.
const SEQUENCES: &str = "NDWASM_CONFORMANCE_SEQUENCES";

/// So that it can be removed.
fn unlock(directory: &Path) {
    fs::set_permissions(directory, permissions(0o700).unwrap()).unwrap();
    let entries = fs::read_dir(directory).unwrap().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().unwrap().is_dir()).for_each(|entry| unlock(&entry.path()));
}

fn play_all(linux: &mut dyn Linux, calls: &[Call]) -> Vec<String> {
    calls.iter().map(|call| play(linux, call)).collect()
}

/// The first call with two answers: its place, our answer and the real one.
fn difference(calls: &[Call]) -> Option<(usize, String, String)> {
    real_call(Sysno::umask, [0o022, 0, 0, 0, 0, 0]);
    let temporary = tempfile::tempdir().unwrap();
    let top = temporary.path().canonicalize().unwrap();
    let start = top.join(["up"; MOST_ASCENTS + 1].join("/"));
    fs::create_dir_all(start.join("dir")).unwrap();
    fs::write(start.join("file"), "some text").unwrap();
    fs::write(start.join("dir/a"), "more").unwrap();
    fs::set_permissions(start.join("dir/a"), permissions(0o755).unwrap()).unwrap();
    symlink(Path::new("dir"), &start.join("link")).unwrap();

    // Ours goes first, since it leaves the directory as it is.
    let text = |path: &Path| path.to_str().unwrap().to_owned();
    let mounts = vec![Mount { guest: text(&top), host: top.clone() }];
    let package = Some(Arc::new(Package { directory: text(&start), mounts, ..Package::default() }));
    let ours = play_all(&mut linux_player(Inputs { package, ..Inputs::default() }, Limits::default()), calls);
    std::env::set_current_dir(&start).unwrap();
    let real = || {
        const CLOSE_RANGE_UNSHARE: u64 = 2;
        // With a table of its own that has only the standard streams, the thread gets the same numbers as ours.
        assert_eq!(real_call(Sysno::close_range, [3, u32::MAX.into(), CLOSE_RANGE_UNSHARE, 0, 0, 0]), 0);
        play_all(&mut Real(vec![0; LinuxPlayer::MEMORY]), calls)
    };
    let real = std::thread::scope(|scope| scope.spawn(real).join().unwrap());
    unlock(&top);
    let mut answers = ours.into_iter().zip(real).enumerate();
    answers.find(|(_, (ours, real))| ours != real).map(|(place, (ours, real))| (place, ours, real))
}

/// Drops each call that the difference does not need.
fn reduce(mut calls: Vec<Call>) -> Vec<Call> {
    for index in (0..calls.len() - 1).rev() {
        let without = [&calls[..index], &calls[index + 1..]].concat();
        if difference(&without).is_some_and(|(place, ..)| place + 1 == without.len()) {
            calls = without;
        }
    }
    calls
}

/// The calls change the working directory, the umask and the user, so the test starts itself again to make them.
#[test]
fn our_files_behave_as_the_real_kernels_do() {
    let Ok(count) = std::env::var(SEQUENCES) else {
        let name = std::thread::current().name().unwrap().to_owned();
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command.args(["--exact", &name]).env(SEQUENCES, "500").output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
    };
    // Root may do anything.
    if real_call(Sysno::geteuid, [0; 6]) == 0 {
        let id = USER_ID.into();
        assert_eq!(real_call(Sysno::setgroups, [0; 6]), 0);
        assert_eq!(
            [Sysno::setresgid, Sysno::setresuid].map(|set| real_call(set, [id, id, id, 0, 0, 0])),
            [0; 2]
        );
    }
    let mut kinds = BTreeMap::new();
    for seed in 0..count.parse().unwrap() {
        let calls = sequence(seed);
        if let Some((place, ours, real)) = difference(&calls) {
            let kind = (
                calls[place].number,
                [&ours, &real].map(|answer| answer.chars().take(4).collect::<String>()),
            );
            kinds.entry(kind).or_insert_with(|| {
                format!(
                    "seed {seed}: {:?} gives {ours}, and really {real}\n",
                    reduce(calls[..=place].to_vec())
                )
            });
        }
    }
    assert!(kinds.is_empty(), "{}", kinds.into_values().collect::<String>());
}
