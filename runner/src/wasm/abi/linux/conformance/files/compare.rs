//! The test itself: it sets both sides up alike.

use super::calls::{MOST_ASCENTS, sequence};
use super::player::play;
use crate::fuzzing::linux_player;
use crate::platform::{permissions, symlink};
use crate::wasm::abi::linux::conformance::call::Call;
use crate::wasm::abi::linux::conformance::harness::{Difference, compare, sequences_to_play};
use crate::wasm::abi::linux::conformance::machines::{Linux, Real, real_call};
use crate::wasm::{Inputs, Limits, Mount, Package};
use ndwasm_kernel::personality::USER_ID;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use syscalls::x86_64::Sysno;

/// So that it can be removed.
fn unlock(directory: &Path) {
    fs::set_permissions(directory, permissions(0o700).unwrap()).unwrap();
    let entries = fs::read_dir(directory).unwrap().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().unwrap().is_dir()).for_each(|entry| unlock(&entry.path()));
}

fn play_all(linux: &mut dyn Linux, calls: &[Call]) -> Vec<String> {
    calls.iter().map(|call| play(linux, call)).collect()
}

fn difference(calls: &[Call]) -> Option<Difference> {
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
    let real = || play_all(&mut Real::with_own_descriptors(), calls);
    let real = std::thread::scope(|scope| scope.spawn(real).join().unwrap());
    unlock(&top);
    Difference::between(&ours, &real)
}

/// The calls change the working directory, the umask and the user, so the test starts itself again to make them.
#[test]
fn our_files_behave_as_the_real_kernels_do() {
    let Some(count) = sequences_to_play(500, &[]) else { return };
    // Root may do anything.
    if real_call(Sysno::geteuid, [0; 6]) == 0 {
        let id = USER_ID.into();
        assert_eq!(real_call(Sysno::setgroups, [0; 6]), 0);
        assert_eq!(
            [Sysno::setresgid, Sysno::setresuid].map(|set| real_call(set, [id, id, id, 0, 0, 0])),
            [0; 2]
        );
    }
    compare(count, &sequence, &difference);
}
