//! Reads any bytes as a sequence of Linux's system calls, in a way that lets chance get past their first checks.

use super::shapes::{self, ALARM_HANDLER, ALL_SIGNALS, EVERY_SECOND, LOOPBACK, SHAPES, STRUCTURES_AT};
use crate::wasm::LinuxPlayer;
use crate::wasm::linux_protocol::{END_HANDLER, FIRST, NEXT_SIGNAL, SPAWN, unflagged};
use syscalls::x86_64::Sysno;

/// These are in the memory at the start, each in a slot of its own. The mount is at `/data`.
const TEXTS: [&[u8]; 32] = [
    b"/data",
    b"/data/file",
    b"/data/dir",
    b"/tmp",
    b"",
    b".",
    b"..",
    b"/",
    b"a",
    b"b",
    b"a/b",
    b"a/",
    b"file",
    b"dir",
    b"link",
    b"out",
    b"link/a",
    b"../secret",
    b"../..",
    b"caf\xe9",
    b"/dev/zero",
    b"/dev/full",
    b"/dev/stdout",
    b"/dev/fd/4",
    b"/proc/self/fd",
    b"/proc/self/fd/7",
    b"/proc/self/cwd",
    b"/proc/self/stat",
    b"/etc/localtime",
    b"/usr/share/zoneinfo",
    b"TZ",
    b"Europe/Berlin",
];
const PAGE: u64 = 4_096;
const SLOT: u64 = 64;
const TEXTS_AT: u64 = PAGE;
/// Slots for structures, which the input fills.
const RECORDS_AT: u64 = 2 * PAGE;
const RECORDS: u8 = 8;
/// Where the calls that the player makes for itself write their results.
const SCRATCH: u64 = RECORDS_AT + PAGE / 2;

/// Commands, combinations of flags, and the edges of ranges.
const NUMBERS: [i64; 24] = [
    -100,
    -1,
    0o102,
    0o1_102,
    0o20_200_002,
    0o10_400_000,
    0o777,
    0x11,
    0x12,
    36,
    37,
    1_030,
    1_033,
    1_034,
    0x541b,
    0x5421,
    LinuxPlayer::MEMORY as i64 - 1,
    (1 << 30) - 1,
    (1 << 30) - 2,
    i32::MAX as i64,
    u32::MAX as i64,
    i64::MAX - 4_095,
    i64::MAX,
    i64::MIN,
];

/// Bytes that go on as zeros once they have run out.
struct Input<'a>(std::slice::Iter<'a, u8>);

impl Input<'_> {
    fn byte(&mut self) -> u8 {
        self.0.next().copied().unwrap_or(0)
    }

    fn below(&mut self, bound: usize) -> u64 {
        u64::from(self.byte()) % bound as u64
    }

    fn argument(&mut self) -> u64 {
        match self.below(16) {
            0 | 1 => 0,
            2..=6 => self.below(10),
            7..=9 => TEXTS_AT + SLOT * self.below(TEXTS.len()),
            10 => RECORDS_AT + SLOT * self.below(RECORDS.into()),
            11 => PAGE * self.below(18),
            12 | 13 => NUMBERS[self.below(NUMBERS.len()) as usize] as u64,
            14 => 1 << self.below(64),
            _ => u64::from_le_bytes(std::array::from_fn(|_| self.byte())),
        }
    }

    /// A call of one of the [`SHAPES`], in which now and then an argument is anything.
    fn shaped_call(&mut self) -> (i64, [u64; 6]) {
        let (number, shape) = SHAPES[self.below(SHAPES.len()) as usize];
        let argument = |index| match shape.get(index) {
            _ if self.below(16) == 0 => self.argument(),
            Some::<&shapes::Choices>(choices) => choices[self.below(choices.len()) as usize],
            None => 0,
        };
        (number, std::array::from_fn(argument))
    }
}

/// Lays out the texts, opens some files from descriptor 3 on, maps one of them twice, and goes into the mount. From
/// descriptor 7 on it opens one of each other kind. An alarm with a handler ends a wait that nothing else would.
pub(super) fn prepare(player: &mut LinuxPlayer) {
    let text = |index| TEXTS_AT + SLOT * index;
    TEXTS.iter().zip(0..).for_each(|(bytes, index)| player.put(text(index), bytes));
    for (words, index) in shapes::structures().iter().zip(0..) {
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        player.put(STRUCTURES_AT + shapes::SLOT * index, &bytes);
    }
    let calls: [(Sysno, &[u64]); _] = [
        (Sysno::open, &[text(0)]),
        (Sysno::open, &[text(1), 2]),
        (Sysno::open, &[text(2)]),
        (Sysno::memfd_create, &[text(8), 2]),
        (Sysno::mmap, &[8 * PAGE, 3 * PAGE, 3, 0x11, 4]),
        (Sysno::mmap, &[12 * PAGE, PAGE, 1, 0x11, 4]),
        (Sysno::fchdir, &[3]),
        (Sysno::pipe, &[SCRATCH]),
        (Sysno::socketpair, &[1, 1, 0, SCRATCH]),
        (Sysno::socket, &[2, 1]),
        (Sysno::bind, &[11, LOOPBACK, 16]),
        (Sysno::listen, &[11, 1]),
        (Sysno::socket, &[2, 1]),
        (Sysno::connect, &[12, LOOPBACK, 16]),
        (Sysno::accept, &[11]),
        (Sysno::socket, &[2, 2]),
        (Sysno::bind, &[14, LOOPBACK, 16]),
        (Sysno::eventfd2, &[]),
        (Sysno::epoll_create1, &[]),
        (Sysno::timerfd_create, &[1]),
        (Sysno::signalfd, &[u64::MAX, ALL_SIGNALS, 8]),
        (Sysno::inotify_init1, &[]),
        (Sysno::rt_sigaction, &[10, ALARM_HANDLER, 0, 8]),
        (Sysno::rt_sigaction, &[13, ALARM_HANDLER, 0, 8]),
        (Sysno::rt_sigaction, &[14, ALARM_HANDLER, 0, 8]),
        (Sysno::setitimer, &[0, EVERY_SECOND]),
    ];
    for (number, args) in calls {
        assert!(player.call(number.id().into(), args).unwrap() >= 0, "{number}");
    }
}

/// Makes a call as the libc does, with a handler that does nothing.
fn call(player: &mut LinuxPlayer, number: i64, args: &[u64]) -> wasmtime::Result<i64> {
    let answer = player.call(number, args)?;
    let Some(answer) = unflagged(answer) else { return Ok(answer) };
    player.call(NEXT_SIGNAL, &[SCRATCH])?;
    let (words, _) = player.memory[SCRATCH as usize..].as_chunks();
    let (mask, is_for_outer) = (u64::from_le_bytes(words[2]), u64::from_le_bytes(words[3]));
    player.call(END_HANDLER, &[mask, is_for_outer]).map(|_| answer)
}

/// Gives each call's number and answer, until the bytes or the run are at an end.
pub(super) fn play(player: &mut LinuxPlayer, bytes: &[u8]) -> Vec<(i64, wasmtime::Result<i64>)> {
    let (mut input, mut answers) = (Input(bytes.iter()), Vec::new());
    while input.0.len() > 0 {
        let number = match input.below(16) {
            0 => {
                let slot = RECORDS_AT + SLOT * input.below(RECORDS.into());
                (0..4).for_each(|field| player.put(slot + 8 * field, &input.argument().to_le_bytes()));
                continue;
            }
            1 if input.below(2) == 0 => Some(FIRST + input.below(40) as i64),
            1 => Some(input.argument() as i64),
            // Linux has no calls between 335 and 424.
            2 => Some(424 + input.below(48) as i64),
            3 | 4 => Some(256 + input.below(80) as i64),
            5 | 6 => Some(input.below(100) as i64),
            7 => Some(input.byte().into()),
            _ => None,
        };
        let (number, args) = match number {
            Some(number) => (number, [(); 6].map(|()| input.argument())),
            None => input.shaped_call(),
        };
        let answer = call(player, number, &args);
        // Nothing here could run a child.
        let has_ended = answer.as_ref().map_or(true, |answer| number == SPAWN && *answer > 0);
        answers.push((number, answer));
        if has_ended {
            break;
        }
    }
    answers
}
