//! The test itself: it sets both sides up alike, and lets the real kernel settle after each call.

use super::calls::{DESCRIPTORS, Network, sequence};
use super::player::play;
use crate::fuzzing::linux_player;
use crate::wasm::abi::linux::conformance::call::{Arg, Call, call, longs, room, text};
use crate::wasm::abi::linux::conformance::harness::{Difference, compare, sequences_to_play};
use crate::wasm::abi::linux::conformance::machines::{Linux, Real, make};
use crate::wasm::{Inputs, Limits};
use std::net::UdpSocket;
use std::process::Command;
use std::time::Duration;
use syscalls::x86_64::Sysno;

const CLONE_FS: i64 = 0x200;
const CLONE_NEWNET: i64 = 0x4000_0000;
/// Gives an ordinary user the right to make network namespaces, where the machine allows that.
const AS_ROOT_OF_A_NAMESPACE: [&str; 3] = ["unshare", "--user", "--map-root-user"];
/// A client that has found the backlog full tries again after a second, which is in the middle of a sequence if the machine
/// stalls. So a difference counts only if each of this many plays has one.
const PLAYS: usize = 8;

fn succeed(linux: &mut dyn Linux, call: Call) -> i64 {
    let result = make(linux, &call).0;
    assert!(result >= 0, "{call:?} gives {result}");
    result
}

fn may_make_namespaces() -> bool {
    let unshare = || make(&mut Real::default(), &call(Sysno::unshare, [Arg::Number(CLONE_NEWNET)])).0 == 0;
    std::thread::spawn(unshare).join().unwrap()
}

/// Waits until the real kernel has dealt with every packet that a call has caused.
///
/// Linux may do that after the call has returned. It takes one processor's packets in order, so a datagram that comes back has
/// pushed all earlier ones through.
struct Settler(UdpSocket);

impl Settler {
    /// No exchange is longer than a handshake and the reset that answers it.
    const ROUNDS: usize = 4;

    /// Moves the calling thread into a new network namespace, and ties it to one processor.
    fn in_new_namespace(real: &mut Real) -> Settler {
        const SIOCSIFFLAGS: i64 = 0x8914;
        const IFF_UP: i64 = 1;
        const F_DUPFD: i64 = 0;
        let number = Arg::Number;
        let cpu = make(real, &call(Sysno::getcpu, [longs(&[0])])).1.remove(0);
        let (cpu, mut mask) = (usize::from(u16::from_le_bytes([cpu[0], cpu[1]])), vec![0; 1_024]);
        mask[cpu / 8] = 1 << (cpu % 8);
        succeed(
            real,
            call(Sysno::sched_setaffinity, [number(0), number(mask.len() as i64), Arg::Bytes(mask)]),
        );
        succeed(real, call(Sysno::unshare, [number(CLONE_NEWNET)]));
        let any = number(succeed(real, call(Sysno::socket, [number(2), number(2)])));
        let request = longs(&[i64::from_le_bytes(*b"lo\0\0\0\0\0\0"), 0, IFF_UP, 0, 0]);
        succeed(real, call(Sysno::ioctl, [any.clone(), number(SIOCSIFFLAGS), request]));
        // The socket must not have a descriptor that the sequence could use.
        let mut fillers = vec![any.clone()];
        fillers.extend(
            (0..100).map(|_| number(succeed(real, call(Sysno::fcntl, [any.clone(), number(F_DUPFD)])))),
        );
        let socket = UdpSocket::bind("127.9.9.9:9").unwrap();
        socket.connect(socket.local_addr().unwrap()).unwrap();
        fillers.into_iter().for_each(|fd| _ = succeed(real, call(Sysno::close, [fd])));
        Settler(socket)
    }

    /// Linux acknowledges a close from a timer, and that is an edge.
    fn awaits_acknowledgement(real: &mut dyn Linux, fd: i64) -> bool {
        const TCP_INFO: [i64; 2] = [6, 11];
        /// `TCP_FIN_WAIT1`, `TCP_LAST_ACK` and `TCP_CLOSING`.
        const STATES: [u8; 3] = [4, 9, 11];
        let [fd, level, name] = [fd, TCP_INFO[0], TCP_INFO[1]].map(Arg::Number);
        STATES
            .contains(&make(real, &call(Sysno::getsockopt, [fd, level, name, room(1), longs(&[1])])).1[0][0])
    }

    fn settle(&self, real: &mut dyn Linux) {
        while DESCRIPTORS.into_iter().any(|fd| Settler::awaits_acknowledgement(real, fd)) {
            std::thread::sleep(Duration::from_millis(1));
        }
        for _ in 0..Settler::ROUNDS {
            self.0.send(&[]).unwrap();
            self.0.recv(&mut []).unwrap();
        }
    }
}

fn play_ours(calls: &[Call]) -> Vec<String> {
    const SIGPIPE: i64 = 13;
    const SIG_IGN: i64 = 1;
    let linux = &mut linux_player(Inputs::default(), Limits::default());
    succeed(linux, call(Sysno::chdir, [text("/tmp")]));
    // Rust has done the same for the real process.
    let ignore = [Arg::Number(SIGPIPE), longs(&[SIG_IGN, 0, 0, 0]), Arg::Number(0), Arg::Number(8)];
    succeed(linux, call(Sysno::rt_sigaction, ignore));
    calls.iter().map(|call| play(linux, call, &|_| ())).collect()
}

/// This changes the calling thread for good.
fn play_real(calls: &[Call], network: Network, directory: &str) -> Vec<String> {
    const CAPABILITIES_VERSION_3: i64 = 0x2008_0522;
    let real = &mut Real::with_own_descriptors();
    succeed(real, call(Sysno::unshare, [Arg::Number(CLONE_FS)]));
    succeed(real, call(Sysno::chdir, [text(directory)]));
    let settler = (network == Network::Own).then(|| Settler::in_new_namespace(real));
    // Root may do anything.
    succeed(real, call(Sysno::capset, [longs(&[CAPABILITIES_VERSION_3]), longs(&[0; 3])]));
    calls
        .iter()
        .map(|call| play(real, call, &|real| settler.iter().for_each(|settler| settler.settle(real))))
        .collect()
}

fn difference(calls: &[Call], network: Network) -> Option<Difference> {
    let ours = play_ours(calls);
    let once = |_| {
        let directory = tempfile::tempdir().unwrap();
        let real = || play_real(calls, network, directory.path().to_str().unwrap());
        Difference::between(&ours, &std::thread::scope(|scope| scope.spawn(real).join().unwrap()))
    };
    (0..PLAYS).map(once).collect::<Option<Vec<_>>>()?.into_iter().max_by_key(|difference| difference.place)
}

/// Without a namespace a sequence could reach another program's port, so it then has no IP sockets.
#[test]
fn our_sockets_behave_as_the_real_kernels_do() {
    let network = if may_make_namespaces() { Network::Own } else { Network::Shared };
    let [program, options @ ..] = AS_ROOT_OF_A_NAMESPACE;
    let helps = network == Network::Shared
        && Command::new(program)
            .args(options)
            .args(["--net", "true"])
            .output()
            .is_ok_and(|it| it.status.success());
    if let Some(count) = sequences_to_play(500, if helps { &AS_ROOT_OF_A_NAMESPACE } else { &[] }) {
        compare(count, &|seed| sequence(seed, network), &|calls| difference(calls, network));
    }
}
