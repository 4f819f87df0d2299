//! Plays random sequences of file calls against our file system, and against wasmtime-wasi on a real directory.

use super::calls::{Call, Player};
use crate::fuzzing::{Directory, player};
use crate::testing::seeded;
use proptest::prelude::*;
use proptest::sample::select;
use wasmtime_wasi::p1::types::Errno;
use wasmtime_wasi::{FsPerms, WasiCtxBuilder};

type Reply = Result<String, Option<Errno>>;

/// Each way in which ours differs on purpose. A test must do here what it does natively, so in each
/// of them ours is what Linux does. The book lists the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Intended {
    /// Reading a directory gives `EISDIR`, and not `EBADF`.
    ReadOfDirectory,
    /// Creating or emptying a file does not make a descriptor writable that was not asked to be.
    NotAskedToWrite,

    /// A path that ends in a slash or a dot names a directory, and `rmdir` takes one that ends in a slash.
    TrailingSlash,
}

fn intended(earlier: &[Call], call: &Call, ours: &Reply, theirs: &Reply) -> Option<Intended> {
    const CREATES_OR_EMPTIES: u8 = 0b1001;
    let is_trailing = |path: &str| path.ends_with('/') || path.ends_with("/.");
    let grants = |call: &Call| matches!(call, Call::Open { write: false, oflags, .. } if oflags & CREATES_OR_EMPTIES != 0);
    let both_fail = ours.is_err() && theirs.is_err();
    match (call, ours, theirs) {
        (Call::Read { .. }, Err(Some(Errno::Isdir)), Err(Some(Errno::Badf))) => {
            Some(Intended::ReadOfDirectory)
        }

        (Call::Write { .. } | Call::Resize(..), Err(_), Ok(_)) | (Call::Describe(_), Ok(_), Ok(_))
            if earlier.iter().any(grants) =>
        {
            Some(Intended::NotAskedToWrite)
        }
        (
            Call::PathStatus { path, follow: false, .. }
            | Call::SetTime { path, follow: false, .. }
            | Call::RemoveDirectory(_, path),
            ..,
        ) if is_trailing(path) => Some(Intended::TrailingSlash),
        (Call::RemoveFile(_, path) | Call::Symlink { path, .. }, ..) if both_fail && is_trailing(path) => {
            Some(Intended::TrailingSlash)
        }
        (Call::Rename(_, from, _, to) | Call::Link(_, from, _, to), ..)
            if both_fail && (is_trailing(from) || is_trailing(to)) =>
        {
            Some(Intended::TrailingSlash)
        }
        _ => None,
    }
}

fn path() -> impl Strategy<Value = String> {
    let name = prop_oneof![8 => select(&["a", "b", "dir", "file", "link"][..]), 1 => select(&[".", "..", "out", ""][..])];
    let names =
        prop_oneof![3 => prop::collection::vec(name.clone(), 1), 1 => prop::collection::vec(name, 2..4)];
    (names, prop::bool::weighted(0.08))
        .prop_map(|(names, slash)| names.join("/") + if slash { "/" } else { "" })
}

fn call() -> impl Strategy<Value = Call> {
    let (fd, flag) = (|| 0..24_u8, any::<bool>);
    let at = || prop_oneof![4 => Just(0), 1 => fd()];
    let offset = || prop::option::weighted(0.3, 0..40_u8);
    let oflags = prop_oneof![4 => select(&[0, 1, 2, 5, 9][..]), 1 => 0..16_u8];
    let open = (at(), path(), flag(), oflags, flag(), flag(), prop::bool::weighted(0.2));
    prop_oneof![
            8 => open.prop_map(|(at, path, follow, oflags, read, write, append)| Call::Open { at, path, follow, oflags, read, write, append }),
            1 => fd().prop_map(Call::Close),
            1 => (fd(), fd()).prop_map(|(from, to)| Call::Renumber(from, to)),
            4 => (fd(), 0..40_u8, offset()).prop_map(|(fd, len, offset)| Call::Read { fd, len, offset }),
            4 => (fd(), "[a-z]{0,12}", offset()).prop_map(|(fd, text, offset)| {
    // After a write of nothing, wasmtime alone would move a descriptor that appends.
    Call::Write { fd, offset: offset.or(text.is_empty().then_some(0)), text } }),
            2 => (fd(), -8..24_i8, 0..3_u8).prop_map(|(fd, by, whence)| Call::Seek { fd, by, whence }),
            1 => fd().prop_map(Call::Tell),
            1 => (fd(), 0..40_u8).prop_map(|(fd, size)| Call::Resize(fd, size)),
            1 => (fd(), flag()).prop_map(|(fd, append)| Call::SetAppend(fd, append)),
            1 => fd().prop_map(Call::Describe),
            2 => fd().prop_map(Call::Status),
            2 => at().prop_map(Call::List),
            2 => (at(), path(), flag()).prop_map(|(at, path, follow)| Call::PathStatus { at, path, follow }),
            1 => (at(), path(), flag()).prop_map(|(at, path, follow)| Call::SetTime { at, path, follow }),
            2 => (at(), path()).prop_map(|(at, path)| Call::MakeDirectory(at, path)),
            2 => (at(), path()).prop_map(|(at, path)| Call::RemoveDirectory(at, path)),
            2 => (at(), path()).prop_map(|(at, path)| Call::RemoveFile(at, path)),
            3 => (at(), path(), at(), path()).prop_map(|(one, from, other, to)| Call::Rename(one, from, other, to)),
            2 => (at(), path(), at(), path()).prop_map(|(one, from, other, to)| Call::Link(one, from, other, to)),
            2 => (path(), at(), path()).prop_map(|(target, at, path)| Call::Symlink { target, at, path }),
            1 => (at(), path()).prop_map(|(at, path)| Call::ReadLink(at, path)),
        ]
}

/// The intended differences that the calls meet, or the first other one with both replies.
fn compare(calls: &[Call]) -> Result<Vec<Intended>, String> {
    let (mounted, real) = (Directory::new(), Directory::new());
    let mut builder = WasiCtxBuilder::new();
    builder
        .allow_blocking_current_thread(true)
        .preopened_dir(real.mount(), "/data", FsPerms::ReadWrite)
        .unwrap();
    let mut run = mounted.idle_run();
    let (mut ours, mut theirs) = (player(&mut run), Player::new(builder.build_p1()));
    wasmtime_wasi::runtime::in_tokio(async {
        let mut met = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let (ours, theirs) = (ours.play(call).await, theirs.play(call).await);
            match intended(&calls[..index], call, &ours, &theirs) {
                _ if ours == theirs => {}
                None => return Err(format!("{call:?} gives {ours:?}, and in wasmtime {theirs:?}")),
                Some(reason) => met.push(reason),
            }
            // Where only one of them did it, the two may no longer be in the same state.
            if ours.is_ok() != theirs.is_ok() {
                break;
            }
        }
        Ok(met)
    })
}

#[test]
fn each_intended_difference_is_one() {
    let open = |oflags| Call::Open {
        at: 0,
        path: "file".to_owned(),
        follow: true,
        oflags,
        read: true,
        write: false,
        append: false,
    };
    let write = |text: &str| Call::Write { fd: 1, text: text.to_owned(), offset: None };
    let cases = [
        (vec![Call::Read { fd: 0, len: 1, offset: None }], Intended::ReadOfDirectory),
        (vec![open(1), write("x")], Intended::NotAskedToWrite),
        (
            vec![Call::MakeDirectory(0, "a".to_owned()), Call::RemoveDirectory(0, "a/".to_owned())],
            Intended::TrailingSlash,
        ),
    ];
    for (calls, reason) in cases {
        assert_eq!(compare(&calls), Ok(vec![reason]));
    }
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn our_files_behave_as_wasmtimes_do(calls in prop::collection::vec(call(), 1..60)) {
        prop_assert_eq!(compare(&calls).err(), None);
    }
}
