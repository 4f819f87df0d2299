//! The two kernels that a call can be made on.

use super::call::{Arg, Call};
use crate::wasm::LinuxPlayer;
use ndwasm_kernel::personality::USER_ID;
use std::ops::Range;
use syscalls::x86_64::Sysno;

pub trait Linux {
    fn memory(&mut self) -> &mut [u8];

    /// The address of the memory's first byte.
    fn base(&self) -> u64;

    /// The caller's user id and group id.
    fn ids(&self) -> [u64; 2];

    fn call(&mut self, number: Sysno, args: [u64; 6]) -> i64;
}

impl Linux for LinuxPlayer {
    fn memory(&mut self) -> &mut [u8] {
        &mut self.memory
    }

    fn base(&self) -> u64 {
        0
    }

    fn ids(&self) -> [u64; 2] {
        [USER_ID.into(); 2]
    }

    fn call(&mut self, number: Sysno, args: [u64; 6]) -> i64 {
        LinuxPlayer::call(self, number.id().into(), &args).unwrap()
    }
}

/// The kernel of this machine.
pub struct Real(Vec<u8>);

impl Default for Real {
    fn default() -> Real {
        Real(vec![0; LinuxPlayer::MEMORY])
    }
}

impl Real {
    /// Gives the calling thread a table of its own that has only the standard streams, so that it gets the same numbers as ours.
    pub fn with_own_descriptors() -> Real {
        const CLOSE_RANGE_UNSHARE: u64 = 2;
        assert_eq!(real_call(Sysno::close_range, [3, u32::MAX.into(), CLOSE_RANGE_UNSHARE, 0, 0, 0]), 0);
        Real::default()
    }
}

/// Only the calling thread's ids change if this is one of the calls that set them.
#[allow(unsafe_code)]
pub fn real_call(number: Sysno, args: [u64; 6]) -> i64 {
    let [a, b, c, d, e, f] = args.map(|arg| arg as usize);
    // SAFETY: each address that these tests pass is in a buffer of theirs that has room for the answer. They close and
    // replace descriptors only on a thread with a table of its own.
    unsafe { syscalls::raw::syscall6(number.id() as usize, a, b, c, d, e, f) as i64 }
}

impl Linux for Real {
    fn memory(&mut self) -> &mut [u8] {
        &mut self.0
    }

    fn base(&self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    fn ids(&self) -> [u64; 2] {
        [Sysno::geteuid, Sysno::getegid].map(|number| real_call(number, [0; 6]) as u64)
    }

    fn call(&mut self, number: Sysno, args: [u64; 6]) -> i64 {
        real_call(number, args)
    }
}

/// Puts a call's arguments into a kernel's memory.
struct Layout<'a> {
    linux: &'a mut dyn Linux,
    end: usize,
    /// The buffers whose bytes are part of the answer.
    shown: Vec<Range<usize>>,
    /// The fields in those that are addresses, which differ between the two.
    pointers: Vec<usize>,
}

impl Layout<'_> {
    fn put(&mut self, bytes: &[u8], is_shown: bool) -> u64 {
        let place = self.end..self.end + bytes.len();
        self.linux.memory()[place.clone()].copy_from_slice(bytes);
        self.end = place.end.next_multiple_of(8);
        self.shown.extend(is_shown.then_some(place.clone()));
        self.linux.base() + place.start as u64
    }

    fn value_of(&mut self, arg: &Arg) -> u64 {
        match arg {
            Arg::Number(number) => *number as u64,
            Arg::User => self.linux.ids()[0],
            Arg::Group => self.linux.ids()[1],
            Arg::Bytes(bytes) => self.put(bytes, true),
            Arg::Vectors(pieces) => {
                let list = pieces.iter().flat_map(|piece| [self.put(piece, true), piece.len() as u64]);
                let list = Vec::from_iter(list.flat_map(u64::to_le_bytes));
                self.put(&list, false)
            }
            Arg::Words(words) => {
                let bytes = Vec::from_iter(words.iter().flat_map(|word| self.value_of(word).to_le_bytes()));
                let places = words.iter().zip((self.end..).step_by(8));
                self.pointers.extend(
                    places.filter(|(word, _)| !matches!(word, Arg::Number(_))).map(|(_, place)| place),
                );
                self.put(&bytes, true)
            }
        }
    }
}

/// Gives the call's result, and what its buffers hold afterwards.
pub fn make(linux: &mut dyn Linux, call: &Call) -> (i64, Vec<Vec<u8>>) {
    let mut layout = Layout { linux, end: 4_096, shown: Vec::new(), pointers: Vec::new() };
    let args = std::array::from_fn(|index| call.args.get(index).map_or(0, |arg| layout.value_of(arg)));
    let Layout { linux, shown, pointers, .. } = layout;
    let result = linux.call(call.number, args);
    pointers.into_iter().for_each(|place| linux.memory()[place..][..8].fill(0));
    (result, shown.into_iter().map(|place| linux.memory()[place].to_vec()).collect())
}

pub fn field(bytes: &[u8], offset: usize, len: usize) -> i64 {
    bytes[offset..][..len].iter().rev().fold(0, |number, byte| number << 8 | i64::from(*byte))
}

/// Without the zeros at its end.
pub fn shown(bytes: &[u8]) -> String {
    bytes[..bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1)].escape_ascii().to_string()
}
