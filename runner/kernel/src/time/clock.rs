//! Virtual time. It moves when the guest reads it or sleeps, and as a rule not with the work done. Otherwise any factor
//! that changes how much code runs would also change what the clock says.

use super::real_clock::RealClock;
use super::timers::Timers;
use ndwasm_model::factors::clock::{
    Answer, BASELINE_UPTIME, COMPUTING, DATE, FILE_RESOLUTION, PAUSE, RESOLUTION, SLEEP, STEP_BACK, TICK,
    UPTIME,
};
use ndwasm_model::{Oracle, units};

/// The nanoseconds that a spawn takes, which is about the least on a real machine. If it took none, a test that spawns
/// for a second would start hundreds of times as many children as it does natively.
const NEW_PROCESS: u64 = 500_000;

/// The monotonic clock has a resolution of 100 ns on Windows, and natively optimised code is some ten times as fast as
/// a test's. So two reads can be equal with up to this many nanoseconds of counted work between them.
const QUICK: u64 = 1_000;

/// The most nanoseconds that long loops add to a coarse clock in one run. More would let a loop use up a timeout that it
/// meets on any real machine.
const MOST_ADDED_BY_LOOPS: u64 = 100_000_000;
/// A language runtime may read the clock this often between two sleeps without moving it. One that reads it more is
/// taken to be waiting for it to move, and would otherwise wait for ever.
const FREE_RUNTIME_READS: u32 = 4_096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClockKind {
    Wall,
    Monotonic,
    /// Time spent awake.
    Cpu,
}

/// The last read of the monotonic clock, while the next could be equal.
struct LastRead {
    time: u64,
    /// The clock's fields of the same names, at that read.
    elapsed: u64,
    computed: u64,
    /// How many reads have given this time.
    count: u32,
}

/// The clocks of one run. All times are in nanoseconds.
pub struct Clock {
    baseline_start: u64,
    elapsed: u64,
    /// How much of that was spent asleep or paused.
    idle: u64,
    stepped_back: u64,
    /// When the test began. A date is placed by the test's own reads, whatever ran before it.
    test_began: u64,
    /// How often the guest has reported a long loop since the last read.
    long_loops: u64,
    /// What such loops have added to a coarse clock.
    added_by_loops: u64,
    /// How often the language's runtime has read the clock for itself since it last slept.
    runtime_reads: u32,
    /// Whether this world needs `computed`. Keeping that current slows each call, so other worlds do without.
    pub follows_work: bool,
    /// The guest's own work so far, as time. The executor sets it before each call.
    pub computed: u64,
    /// How much of that the clock has moved on by.
    charged: u64,
    last_read: Option<LastRead>,
    /// When all threads sleep, at least this much time passes. Only a hurried run sets it.
    pub(crate) shortest_sleep: u64,
    /// In a run that is recorded.
    real: Option<RealClock>,
    pub(crate) timers: Timers,
}

fn coarse_resolution(oracle: &mut Oracle) -> Option<u64> {
    let Some(&Answer::Resolution(resolution)) = oracle.ask(RESOLUTION) else { return None };
    Some(u64::from(resolution).max(1))
}

fn uptime(oracle: &mut Oracle) -> u64 {
    if let Some(&Answer::Uptime(nanos)) = oracle.ask(UPTIME) { nanos } else { BASELINE_UPTIME }
}

fn floor(time: u64, resolution: Option<u64>) -> u64 {
    resolution.map_or(time, |resolution| time - time % resolution)
}

impl Clock {
    pub(crate) fn new(baseline_start: u64, real: Option<RealClock>, oracle: &Oracle) -> Clock {
        Clock {
            baseline_start,
            elapsed: 0,
            idle: 0,
            stepped_back: 0,
            test_began: 0,
            long_loops: 0,
            added_by_loops: 0,
            runtime_reads: 0,
            follows_work: oracle.cares_about(COMPUTING) || oracle.cares_about(RESOLUTION),
            computed: 0,
            charged: 0,
            last_read: None,
            shortest_sleep: 0,
            real,
            timers: Timers::default(),
        }
    }

    pub fn elapsed(&self) -> u64 {
        self.elapsed
    }

    pub fn is_real(&self) -> bool {
        self.real.is_some()
    }

    pub(crate) fn note_long_loop(&mut self) {
        self.long_loops += 1;
    }

    pub(crate) fn begin_test(&mut self) {
        (self.test_began, self.charged, self.last_read) = (self.elapsed, self.computed, None);
    }

    /// A thread blocks or spawns, which takes longer than the resolution of any monotonic clock.
    pub(crate) fn note_block(&mut self) {
        self.last_read = None;
    }

    pub(crate) fn note_new_process(&mut self) {
        self.wait(NEW_PROCESS);
    }

    fn wait(&mut self, nanos: u64) {
        if let Some(real) = &mut self.real {
            real.wait(self.elapsed, self.elapsed.saturating_add(nanos));
        }
        self.elapsed = self.elapsed.saturating_add(nanos);
        self.idle = self.idle.saturating_add(nanos);
    }

    /// Moves time on by one read, and gives the time since the start.
    pub(crate) fn tick(&mut self, oracle: &mut Oracle) -> u64 {
        self.elapsed = self.elapsed.saturating_add(TICK);
        if oracle.cares_about(COMPUTING) && oracle.ask::<Answer>(COMPUTING).is_some() {
            let computed = self.computed - std::mem::replace(&mut self.charged, self.computed);
            self.elapsed = self.elapsed.saturating_add(computed);
        }
        if let (Some(real), true) = (&mut self.real, oracle.requester.is_test) {
            real.record_lag(oracle, self.elapsed);
        }
        if let Some(&Answer::Pause(nanos)) = oracle.ask(PAUSE) {
            self.wait(nanos);
        }
        self.elapsed
    }

    /// What the wall clock said at the start, for a read at `elapsed`.
    fn start(&mut self, oracle: &mut Oracle, elapsed: u64) -> u64 {
        if let Some(&Answer::StepBack(nanos)) = oracle.ask(STEP_BACK) {
            self.stepped_back = self.stepped_back.saturating_add(nanos);
        }
        if let Some(real) = &mut self.real {
            real.record_date(oracle, self.elapsed, self.test_began);
        }
        let start = match oracle.ask_about(DATE, "", Some(elapsed.saturating_sub(self.test_began))).1 {
            Some(Answer::Date(moment)) => moment.start(self.baseline_start).saturating_sub(self.test_began),
            _ => self.baseline_start,
        };
        start.saturating_sub(self.stepped_back)
    }

    /// What a clock says, without moving time on.
    pub(crate) fn peek(&mut self, oracle: &mut Oracle, kind: ClockKind) -> u64 {
        self.note_block();
        self.now(oracle, kind).0
    }

    /// The same, with the resolution of this world's wall clock if that is coarse.
    fn now(&mut self, oracle: &mut Oracle, kind: ClockKind) -> (u64, Option<u64>) {
        let resolution = coarse_resolution(oracle);
        // Two reads with real work between them are not equal on any real clock.
        if let (Some(resolution), 2..) = (resolution, std::mem::take(&mut self.long_loops))
            && self.added_by_loops + resolution <= MOST_ADDED_BY_LOOPS
        {
            self.added_by_loops += resolution;
            self.elapsed = self.elapsed.saturating_add(resolution);
        }
        let time = match kind {
            ClockKind::Wall => {
                floor(self.start(oracle, self.elapsed).saturating_add(self.elapsed), resolution)
            }
            ClockKind::Monotonic => uptime(oracle).saturating_add(self.elapsed),
            ClockKind::Cpu => floor(self.elapsed - self.idle, resolution),
        };
        (time, resolution)
    }

    /// Gives the last read's time again in place of `time`, if next to nothing has happened since.
    fn repeat_if_quick(&mut self, time: u64, resolution: u64) -> u64 {
        // Four or five reads fit in one tick of a real clock. Worlds have both counts, so that no two reads of a test fall
        // into different ticks in every world.
        let most = 4 + resolution.ilog10() % 2;
        let (elapsed, computed) = (self.elapsed, self.computed);
        let is_quick = |last: &LastRead| {
            last.count < most && elapsed - last.elapsed <= TICK && computed - last.computed <= QUICK
        };
        let read = match self.last_read.take().filter(is_quick) {
            Some(last) => LastRead { elapsed, count: last.count + 1, ..last },
            None => LastRead { time, elapsed, computed, count: 1 },
        };
        self.last_read.insert(read).time
    }

    pub(crate) fn read(&mut self, oracle: &mut Oracle, kind: ClockKind) -> u64 {
        let elapsed = self.tick(oracle);
        let time = match self.now(oracle, kind) {
            (time, Some(resolution)) if kind == ClockKind::Monotonic => {
                self.repeat_if_quick(time, resolution)
            }
            (time, _) => time,
        };
        oracle.tell(|| match (kind, jiff::Timestamp::from_nanosecond(time.into())) {
            (ClockKind::Wall, Ok(date)) => format!("the wall clock says {date}"),
            _ => format!("{} have passed", units::time(elapsed)),
        });
        time
    }

    /// A read that a language runtime makes for itself. How many it makes depends on its garbage collector, so they must
    /// not move the time.
    pub(crate) fn read_for_runtime(&mut self, oracle: &mut Oracle, kind: ClockKind) -> u64 {
        if self.runtime_reads < FREE_RUNTIME_READS {
            self.runtime_reads += 1;
        } else {
            self.tick(oracle);
        }
        self.peek(oracle, kind)
    }

    /// A runtime sleeps until its next timer.
    pub(crate) fn idle(&mut self, oracle: &mut Oracle, nanos: u64) {
        self.runtime_reads = 0;
        self.wait(Clock::length_of_sleep(oracle, nanos));
    }

    pub(crate) fn resolution(&self, oracle: &mut Oracle, kind: ClockKind) -> u64 {
        coarse_resolution(oracle).filter(|_| kind != ClockKind::Monotonic).unwrap_or(1)
    }

    /// Time passes while no thread reads it.
    pub(crate) fn pass_until(&mut self, elapsed: u64) {
        self.wait(elapsed.saturating_sub(self.elapsed));
    }

    /// When a sleep that starts now ends, for a thread that others run beside.
    pub(crate) fn deadline(&mut self, oracle: &mut Oracle, nanos: u64) -> u64 {
        let length = Clock::length_of_sleep(oracle, nanos);
        let start = self.tick(oracle);
        oracle.tell(|| format!("a sleep of {}", units::time(nanos)));
        start.saturating_add(length)
    }

    /// A coarse clock wakes a sleeper on one of its ticks, so no sleep ever measures too short.
    fn length_of_sleep(oracle: &mut Oracle, nanos: u64) -> u64 {
        oracle.ask::<Answer>(SLEEP);
        let resolution = coarse_resolution(oracle).unwrap_or(1);
        nanos.div_ceil(resolution).saturating_mul(resolution)
    }

    /// The only thread sleeps.
    pub(crate) fn sleep(&mut self, oracle: &mut Oracle, nanos: u64) {
        self.wait(Clock::length_of_sleep(oracle, nanos));
        self.tick(oracle);
        oracle.tell(|| format!("a sleep of {}", units::time(nanos)));
    }

    /// Gives the function that turns a time since the start into the date on a file, which last changed at `changed`.
    pub(crate) fn file_times(&mut self, oracle: &mut Oracle, changed: u64) -> impl Fn(u64) -> u64 + use<> {
        let own = match oracle.ask(FILE_RESOLUTION) {
            Some(&Answer::FileResolution(resolution)) => Some(u64::from(resolution).max(1)),
            _ => None,
        };
        // Rounding to two resolutions at once could put a file's time ahead of the clock.
        let resolution = coarse_resolution(oracle).or(own);
        let start = self.start(oracle, changed);
        oracle.tell(|| "the times of a file".to_owned());
        move |elapsed| floor(start.saturating_add(elapsed), resolution)
    }
}
