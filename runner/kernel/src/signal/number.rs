//! Signals and sets of them, with the numbers of Linux on x86-64.

use std::fmt;

/// Those below the real-time signals, from 1 on.
const NAMES: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE",
    "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ",
    "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS",
];

/// A number from 1 to 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signal(u8);

impl Signal {
    pub const ABORT: Signal = Signal(6);
    pub const ARITHMETIC: Signal = Signal(8);
    pub const KILL: Signal = Signal(9);
    pub const SEGMENTATION: Signal = Signal(11);
    pub const PIPE: Signal = Signal(13);
    pub const ALARM: Signal = Signal(14);
    pub const CHILD: Signal = Signal(17);
    pub const CONTINUE: Signal = Signal(18);

    pub fn new(number: i32) -> Option<Signal> {
        (1..=64).contains(&number).then_some(Signal(number as u8))
    }

    /// The signal with this number, in words.
    pub fn name(number: u8) -> String {
        Signal::new(number.into()).map_or_else(|| format!("signal {number}"), |signal| signal.to_string())
    }

    pub fn number(self) -> u8 {
        self.0
    }

    /// Whether it is pending once for each time that it was sent. Any other is pending at most once.
    pub(crate) fn is_real_time(self) -> bool {
        usize::from(self.0) > NAMES.len()
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMES.get(usize::from(self.0) - 1) {
            Some(name) => write!(f, "SIG{name}"),
            None => write!(f, "signal {}", self.0),
        }
    }
}

/// Bit 0 is signal 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SignalSet(pub u64);

impl SignalSet {
    /// `SIGKILL` and `SIGSTOP`, which can be neither blocked nor caught.
    pub(crate) const FORCED: SignalSet = SignalSet::numbered(&[9, 19]);
    /// By default these stop a process, and those do nothing. All others end it.
    pub(crate) const STOPPING: SignalSet = SignalSet::numbered(&[19, 20, 21, 22]);
    pub(crate) const HARMLESS: SignalSet = SignalSet::numbered(&[17, 18, 23, 28]);
    /// Those that a processor's fault raises.
    const FAULTS: SignalSet = SignalSet::numbered(&[4, 5, 7, 8, 11, 31]);

    const fn numbered(numbers: &[u8]) -> SignalSet {
        match numbers {
            [] => SignalSet(0),
            [first, rest @ ..] => SignalSet(1 << (*first - 1) | SignalSet::numbered(rest).0),
        }
    }

    pub fn of(signal: Signal) -> SignalSet {
        SignalSet(1 << (signal.0 - 1))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, signal: Signal) -> bool {
        !(self & SignalSet::of(signal)).is_empty()
    }

    /// What is left of it for a mask.
    pub(crate) fn blockable(self) -> SignalSet {
        self & !SignalSet::FORCED
    }

    pub fn iter(self) -> impl Iterator<Item = Signal> {
        (1..=64).map(Signal).filter(move |signal| self.contains(*signal))
    }

    /// The one that Linux delivers first.
    pub(crate) fn first(self) -> Option<Signal> {
        let set = [self & SignalSet::FAULTS, self].into_iter().find(|set| !set.is_empty())?;
        Some(Signal(set.0.trailing_zeros() as u8 + 1))
    }
}

impl std::ops::BitAnd for SignalSet {
    type Output = SignalSet;

    fn bitand(self, other: SignalSet) -> SignalSet {
        SignalSet(self.0 & other.0)
    }
}

impl std::ops::BitOr for SignalSet {
    type Output = SignalSet;

    fn bitor(self, other: SignalSet) -> SignalSet {
        SignalSet(self.0 | other.0)
    }
}

impl std::ops::Not for SignalSet {
    type Output = SignalSet;

    fn not(self) -> SignalSet {
        SignalSet(!self.0)
    }
}
