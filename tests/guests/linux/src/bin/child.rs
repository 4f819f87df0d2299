//! The program that the tests start. Its first argument says what it is to do.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::os::unix::process::{parent_id, CommandExt};
use std::process::{self, Command};
use std::time::Duration;
use std::{env, fs, hint, thread};

fn again(args: &[&str]) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(args);
    command
}

fn main() {
    let args = Vec::from_iter(env::args_os().map(|arg| arg.to_string_lossy().into_owned()));
    match &Vec::from_iter(args.iter().map(String::as_str))[1..] {
        ["args", ..] => println!("{:?}", Vec::from_iter(env::args_os().skip(2))),
        ["name"] => println!("{} {:?}", args[0], env::current_exe().unwrap().file_name().unwrap()),
        ["variables"] => println!("{:?}", Vec::from_iter(env::vars_os())),
        ["directory"] => println!("{}", env::current_dir().unwrap().display()),
        ["ids"] => unsafe {
            println!("{} {} {} {}", process::id(), parent_id(), libc::getpgrp(), libc::getsid(0))
        },
        ["open", fd] => println!("{}", unsafe { libc::fcntl(fd.parse().unwrap(), libc::F_GETFD) } >= 0),
        ["address"] => println!("{:p} {:p}", &args, args.as_ptr()),
        ["set"] => println!("{:?}", HashSet::from(["one", "two"])), // site: set
        ["colour"] => process::exit(env::var_os("NO_COLOR").is_some().into()), // site: colour
        ["publish", path] => fs::write(path, "8080").unwrap(),
        ["watchdog"] => process::exit((parent_id() == 1 || process::id() >= 1 << 22).into()),
        ["flood"] => while io::stdout().write_all(&[b'\n'; 1 << 16]).is_ok() {},
        ["cat"] => _ = io::copy(&mut io::stdin(), &mut io::stdout()).unwrap(),
        ["both"] => {
            println!("out");
            eprintln!("err");
        }
        ["lock", path] => println!("{}", fs::File::open(path).unwrap().try_lock().is_ok()),
        ["exit", code] => process::exit(code.parse().unwrap()),
        ["exit in a thread"] => _ = thread::spawn(|| process::exit(9)).join(),
        ["panic"] => panic!("on purpose"),
        ["abort"] => process::abort(),
        ["exec", rest @ ..] => {
            thread::spawn(thread::park);
            println!("{}", again(rest).env_clear().env("GIVEN", "by exec").exec());
        }
        ["parent of", rest @ ..] => process::exit(again(rest).status().unwrap().code().unwrap()),
        ["run", program] => _ = Command::new(program).status().unwrap(),
        ["leave", rest @ ..] => _ = again(rest).spawn().unwrap().id(),
        ["orphan"] => {
            io::stdin().read_to_end(&mut Vec::new()).unwrap();
            println!("still here");
        }
        ["wait for all"] => wait_for_all(),
        ["sleep"] => loop {
            thread::sleep(Duration::from_millis(100));
        },
        ["signals"] => unsafe {
            let (mut mask, signals) = (std::mem::zeroed(), [libc::SIGHUP, libc::SIGUSR1, libc::SIGUSR2]);
            libc::pthread_sigmask(0, std::ptr::null(), &mut mask);
            println!(
                "{:?}",
                signals.map(|it| (libc::signal(it, libc::SIG_DFL), libc::sigismember(&mask, it)))
            );
        },
        ["yes"] => {
            unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
            loop {
                println!("y");
            }
        }
        ["last words"] => {
            extern "C" fn say(_: libc::c_int) {
                unsafe { libc::write(1, b"bye".as_ptr().cast(), 3) };
            }
            unsafe { libc::signal(libc::SIGABRT, say as *const () as usize) };
            process::abort();
        }
        ["spin"] => loop {
            hint::spin_loop();
        },
        ["bomb"] => {
            let children = [(); 2].map(|()| again(&["bomb"]).spawn().unwrap());
            children.into_iter().for_each(|mut child| _ = child.wait());
        }
        ["hold", megabytes] => {
            let held = hint::black_box(vec![0_u8; megabytes.parse::<usize>().unwrap() << 20]);
            io::stdout().write_all(b"\n").unwrap();
            io::stdin().read_to_end(&mut Vec::new()).unwrap();
            drop(held);
        }
        other => panic!("no such task: {other:?}"),
    }
}

/// A process of its own has no children but those that it starts here.
fn wait_for_all() {
    let ids = [again(&["exit", "1"]).spawn(), again(&["exit", "2"]).process_group(0).spawn()];
    let [same_group, own_group] = ids.map(|child| child.unwrap().id() as i32);
    let wait = |id| {
        let mut status = 0;
        match unsafe { libc::waitpid(id, &mut status, 0) } {
            -1 => println!("{}", io::Error::last_os_error()),
            id => println!("{:?} {status:#x}", [same_group, own_group].iter().position(|it| *it == id)),
        }
    };
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        let result = libc::waitid(libc::P_PID, own_group as u32, &mut info, libc::WEXITED | libc::WNOWAIT);
        println!(
            "{result} {} {} {} {}",
            info.si_signo,
            info.si_code,
            info.si_status(),
            info.si_pid() == own_group
        );
    }
    [0, 0, same_group, -own_group, -1].into_iter().for_each(wait);
}
