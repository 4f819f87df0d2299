//! Processors, memory, limits and the random source.

use crate::common::{c, text, BAD};
use std::mem::zeroed;
use std::thread;

#[test]
fn the_counts_of_processors_agree() {
    unsafe {
        let mut set: libc::cpu_set_t = zeroed();
        show!(
            c(libc::sched_getaffinity(0, size_of_val(&set), &mut set)),
            c(libc::sched_getaffinity(0, 1, &mut set))
        );
        let counts = [
            thread::available_parallelism().unwrap().get() as i64,
            libc::CPU_COUNT(&set).into(),
            libc::sysconf(libc::_SC_NPROCESSORS_ONLN),
        ];
        assert!(counts.is_sorted() && libc::CPU_ISSET(libc::sched_getcpu() as usize, &set));
    }
}

#[test]
fn names_and_settings() {
    unsafe {
        let (mut names, mut host) = (zeroed(), [0; 65]);
        show!(c(libc::uname(&mut names)), text(names.sysname.as_ptr()), c(libc::uname(BAD.cast())));
        show!(
            c(libc::gethostname(host.as_mut_ptr(), 1)),
            c(libc::gethostname(host.as_mut_ptr(), host.len()))
        );
        assert_eq!(text(host.as_ptr()), text(names.nodename.as_ptr()));
        show!([libc::_SC_CLK_TCK, libc::_SC_IOV_MAX, libc::_SC_HOST_NAME_MAX, libc::_SC_THREAD_KEYS_MAX]
            .map(|name| libc::sysconf(name)));
        show!(
            c(libc::sysconf(-5)),
            libc::getauxval(libc::AT_PAGESZ) as i64 == libc::sysconf(libc::_SC_PAGESIZE)
        );
        let mut info: libc::sysinfo = zeroed();
        show!(c(libc::sysinfo(&mut info)), info.mem_unit);
        assert!(info.freeram <= info.totalram && libc::sysconf(libc::_SC_PHYS_PAGES) > 0);
    }
}

#[test]
fn limits_and_usage() {
    unsafe {
        let mut limit = zeroed();
        show!(c(libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit)), c(libc::getrlimit(99, &mut zeroed())));
        assert_eq!(libc::sysconf(libc::_SC_OPEN_MAX) as u64, limit.rlim_cur);
        show!(
            c(libc::setrlimit(libc::RLIMIT_NOFILE, &limit)),
            c(libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: 2, rlim_max: 1 }))
        );
        let mut usage: libc::rusage = zeroed();
        show!(
            c(libc::getrusage(libc::RUSAGE_SELF, &mut usage)),
            usage.ru_maxrss > 0,
            c(libc::getrusage(9, &mut usage))
        );
    }
}

#[test]
fn random_bytes() {
    let mut draws = [[0_u8; 32]; 2];
    unsafe {
        show!(draws.each_mut().map(|bytes| c(libc::getrandom(bytes.as_mut_ptr().cast(), bytes.len(), 0))));
        show!([(1, 0), (0, 0), (0, 64)].map(|(len, flags)| c(libc::syscall(
            libc::SYS_getrandom,
            BAD,
            len as usize,
            flags
        ))));
        let atoi: unsafe extern "C" fn(*const libc::c_char) -> libc::c_int =
            std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"atoi".as_ptr()));
        show!(atoi(c"12".as_ptr()), libc::CPU_SETSIZE);
        show!(["getrandom\0", "sigaction\0", "pread64\0", "memcpy\0", "no such function\0"]
            .map(|name| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr().cast()).is_null()));
    }
    assert_ne!(draws[0], draws[1]);
}
