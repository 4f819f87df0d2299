//! Child processes: what they are given, how they end, and how they are found.

use crate::common::{alone, c, done};
use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{symlink, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{env, fs, thread};

const CHILD: &str = env!("CARGO_BIN_EXE_child");

fn child(args: &[&str]) -> Command {
    let mut command = Command::new(CHILD);
    command.args(args);
    command
}

fn printed(command: &mut Command) -> String {
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

/// Not in `/tmp`, which may forbid programs.
fn directory(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&path);
    fs::create_dir_all(&path).unwrap();
    path
}

#[test]
fn arguments_are_any_bytes() {
    show!(printed(child(&["args", "", "two words", "é"]).arg(OsStr::from_bytes(b"\xff"))));
    show!(printed(child(&["name"]).arg0("another")));
    show!(done(child(&["args"]).arg("x".repeat(128 << 10)).output()));
    show!(printed(child(&["args"]).arg("x".repeat((128 << 10) - 1))).len());
}

#[test]
fn variables_and_the_directory_are_given() {
    show!(printed(child(&["variables"]).env_clear().env("B", "=2").env("A", OsStr::from_bytes(b"\xff"))));
    show!(printed(&mut child(&["variables"])).contains(r#"("CARGO_PKG_NAME", "linux")"#));
    show!(printed(child(&["directory"]).current_dir("/etc")));
    show!(done(child(&["directory"]).current_dir("/etc/passwd").output()));
}

#[test]
fn a_bare_name_is_looked_for_on_the_path_that_the_child_gets() {
    let own = directory("own path");
    symlink(CHILD, own.join("only-here")).unwrap();
    show!(printed(Command::new("only-here").arg("variables").env_clear().env("PATH", ".").current_dir(&own)));
    show!(done(Command::new("only-here").args(["exit", "0"]).env("PATH", &own).status()));
    show!(printed(Command::new("env").env_clear().env("A", "1")));
    show!(printed(Command::new("echo").arg("found").env_remove("PATH")));
}

#[test]
fn each_way_to_end_has_its_status() {
    for args in [&["exit", "0"][..], &["exit", "259"], &["exit in a thread"], &["panic"], &["abort"]] {
        let status = child(args).current_dir("/").stderr(Stdio::null()).status().unwrap();
        show!((args, status.code(), status.signal()));
    }
    show!(child(&["parent of", "parent of", "exit", "7"]).status().unwrap().code());
}

#[test]
fn a_running_child_can_be_polled_and_killed() {
    let mut running = child(&["cat"]).stdin(Stdio::piped()).spawn().unwrap();
    let _input = running.stdin.take();
    show!(running.try_wait().unwrap(), done(running.kill()), running.wait().unwrap().signal());
    show!(c(unsafe { libc::waitpid(running.id() as i32, std::ptr::null_mut(), 0) }));
}

#[test]
fn a_pidfd_is_readable_once_its_process_has_ended() {
    let mut running = child(&["cat"]).stdin(Stdio::piped()).spawn().unwrap();
    unsafe {
        let fd = libc::syscall(libc::SYS_pidfd_open, running.id(), libc::O_NONBLOCK) as i32;
        let poll =
            |millis| c(libc::poll(&mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, 1, millis));
        let send = || c(libc::syscall(libc::SYS_pidfd_send_signal, fd, libc::SIGTERM, 0_usize, 0));
        let peek = || {
            c(libc::waitid(libc::P_PIDFD, fd as u32, &mut std::mem::zeroed(), libc::WEXITED | libc::WNOWAIT))
        };
        show!(
            poll(0),
            peek(),
            send(),
            poll(-1),
            peek(),
            running.wait().unwrap().signal(),
            send(),
            c(libc::close(fd))
        );
    }
}

#[test]
fn streams_go_through_pipes() {
    show!(child(&["both"]).output().unwrap());
    let mut cat = child(&["cat"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = cat.stdin.take().unwrap();
    let feeder = thread::spawn(move || input.write_all(&[7; 200_000]));
    show!(cat.wait_with_output().unwrap().stdout == [7; 200_000], done(feeder.join().unwrap()));
}

#[test]
fn a_descriptor_is_inherited_unless_it_closes_on_exec() {
    let closing = fs::File::open("/etc/passwd").unwrap();
    let kept = unsafe { libc::fcntl(closing.as_raw_fd(), libc::F_DUPFD, 200) };
    let also_closing = unsafe { libc::fcntl(kept, libc::F_DUPFD_CLOEXEC, 200) };
    for fd in [kept, also_closing] {
        show!(printed(&mut child(&["open", &fd.to_string()])), c(unsafe { libc::close(fd) }));
    }
}

#[test]
fn a_lock_keeps_a_child_out() {
    let path = directory("locked").join("file");
    let (file, mut taker) = (fs::File::create(&path).unwrap(), child(&["lock"]));
    taker.arg(&path);
    show!(done(file.lock()), printed(&mut taker), done(file.unlock()), printed(&mut taker));
}

#[test]
fn a_child_has_ids_and_addresses_of_its_own() {
    let ids = |command: &mut Command| {
        let running = command.stdout(Stdio::piped()).spawn().unwrap();
        let id = running.id() as i32;
        let text = String::from_utf8(running.wait_with_output().unwrap().stdout).unwrap();
        let known = unsafe { [id, process::id() as i32, libc::getpgrp(), libc::getsid(0)] };
        Vec::from_iter(
            text.split_whitespace()
                .zip(known)
                .map(|(its, ours)| (its == ours.to_string(), its == id.to_string())),
        )
    };
    show!(ids(&mut child(&["ids"])), ids(child(&["ids"]).process_group(0)));
    show!(done(child(&["ids"]).process_group(i32::MAX).output()));
    let [one, other] = [(); 2].map(|()| printed(&mut child(&["address"])));
    // A real machine may have turned that off.
    if cfg!(target_arch = "wasm64") {
        assert!(one.split(' ').zip(other.split(' ')).all(|(one, other)| one != other), "{one} {other}");
    }
}

#[test]
fn children_are_waited_for_by_id_and_by_group() {
    show!(printed(&mut child(&["wait for all"])));
}

#[test]
fn an_orphan_runs_on() {
    let mut parent =
        child(&["leave", "orphan"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let input = parent.stdin.take();
    show!(
        parent.wait().unwrap().code(),
        drop(input),
        io::read_to_string(parent.stdout.take().unwrap()).unwrap()
    );
}

#[test]
fn exec_keeps_the_process_and_replaces_its_program() {
    show!(printed(&mut child(&["exec", "variables"])));
    let mut running = child(&["exec", "exec", "ids"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut text = String::new();
    running.stdout.take().unwrap().read_to_string(&mut text).unwrap();
    show!(text.starts_with(&format!("{} ", running.id())), running.wait().unwrap().code());
}

#[test]
fn a_program_is_found_through_copies_links_and_scripts() {
    // A child of another test would have the files open for writing between its spawn and its exec.
    let (_alone, directory) = (alone(), directory("programs"));
    let write = |name: &str, text: &str, mode| {
        fs::write(directory.join(name), text).unwrap();
        fs::set_permissions(directory.join(name), fs::Permissions::from_mode(mode)).unwrap();
    };
    fs::copy(CHILD, directory.join("copy")).unwrap();
    symlink(CHILD, directory.join("link")).unwrap();
    write("script", "#! ./link  args \nignored", 0o755);
    write("text", "plain", 0o755);
    write("forbidden", "#!./link", 0o644);
    write("dangling", "#!./missing", 0o755);

    let started = |name: &str| {
        let output = Command::new(format!("./{name}")).arg("name").current_dir(&directory).output();
        output.map(|output| String::from_utf8(output.stdout).unwrap()).map_err(|error| error.to_string())
    };
    for name in ["copy", "link", "script", "text", "forbidden", "dangling", "missing", "."] {
        show!((name, started(name)));
    }
    let writer = fs::OpenOptions::new().append(true).open(directory.join("copy")).unwrap();
    show!(started("copy"), drop(writer), started("copy"));
    show!(done(Command::new("no-such-program").output()), done(Command::new("").output()));
}

#[test]
fn the_test_binary_starts_itself() {
    let first_argument = env::args_os().next().unwrap();
    for program in [env::current_exe().unwrap().into_os_string(), first_argument] {
        let text = printed(
            Command::new(program)
                .args(["--exact", "process::children::started_again", "--nocapture"])
                .env("AGAIN", "1"),
        );
        show!(text.contains("this is the second process"), text.contains("1 passed"));
    }
}

#[test]
fn started_again() {
    if env::var_os("AGAIN").is_some() {
        println!("this is the second process");
    }
}
