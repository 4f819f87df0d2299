//! Virtual time. It moves when the guest reads it or sleeps, and as a rule not with the work done.

use super::real::RealClock;
use ndwasm_model::factors::clock::{
    Answer, BASELINE_UPTIME, COMPUTING, DATE, FILE_RESOLUTION, PAUSE, RESOLUTION, SLEEP, STEP_BACK, TICK,
    UPTIME,
};
use ndwasm_model::{Oracle, units};

/// The monotonic clock has steps of 100 ns on Windows, and natively optimised code is some ten times as fast as
/// a test's. So two reads can be equal with up to this many nanoseconds of counted work between them.
const QUICK: u64 = 1_000;

/// The most that work adds to a coarse clock in one run. It never moves the baseline's.
const MOST_WORKED: u64 = 100_000_000;
/// A runtime that looks at the clock this often is waiting for it to move.
const FREE_GLANCES: u32 = 4_096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Wall,
    Monotonic,
    /// Time spent awake.
    Cpu,
}

/// The last read of the monotonic clock, while the next could be equal.
struct LastRead {
    time: u64,
    /// [`Clock::elapsed`] and [`Clock::computed`] then.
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
    origin: u64,
    /// Stretches of looping since the last read.
    pub work: u64,
    /// What work has added to a coarse clock.
    worked: u64,
    /// How often Go's runtime has looked since time last passed.
    glances: u32,
    /// Whether this world needs `computed`: the guest's own work so far, as time. Of that, `charged` has passed.
    pub follows_work: bool,
    pub computed: u64,
    charged: u64,
    last_read: Option<LastRead>,
    /// In a run that is recorded.
    pub real: Option<RealClock>,
}

fn resolution(oracle: &mut Oracle) -> Option<u64> {
    let Some(&Answer::Resolution(step)) = oracle.ask(RESOLUTION) else { return None };
    Some(u64::from(step).max(1))
}

fn uptime(oracle: &mut Oracle) -> u64 {
    if let Some(&Answer::Uptime(nanos)) = oracle.ask(UPTIME) { nanos } else { BASELINE_UPTIME }
}

fn floor(time: u64, step: Option<u64>) -> u64 {
    step.map_or(time, |step| time - time % step)
}

impl Clock {
    pub fn new(baseline_start: u64, real: Option<RealClock>, oracle: &Oracle) -> Clock {
        Clock {
            baseline_start,
            elapsed: 0,
            idle: 0,
            stepped_back: 0,
            origin: 0,
            work: 0,
            worked: 0,
            glances: 0,
            follows_work: oracle.cares_about(COMPUTING) || oracle.cares_about(RESOLUTION),
            computed: 0,
            charged: 0,
            last_read: None,
            real,
        }
    }

    pub fn elapsed(&self) -> u64 {
        self.elapsed
    }

    pub fn begin_test(&mut self) {
        (self.origin, self.charged, self.last_read) = (self.elapsed, self.computed, None);
    }

    /// A thread blocks or spawns, which takes longer than a step of any monotonic clock.
    pub fn note_block(&mut self) {
        self.last_read = None;
    }

    fn wait(&mut self, nanos: u64) {
        if let Some(real) = &mut self.real {
            real.wait(self.elapsed, self.elapsed.saturating_add(nanos));
        }
        self.elapsed = self.elapsed.saturating_add(nanos);
        self.idle = self.idle.saturating_add(nanos);
    }

    /// Moves time on by one read, and gives the time since the start.
    pub fn tick(&mut self, oracle: &mut Oracle) -> u64 {
        self.elapsed = self.elapsed.saturating_add(TICK);
        if oracle.cares_about(COMPUTING) && oracle.ask::<Answer>(COMPUTING).is_some() {
            let computed = self.computed - std::mem::replace(&mut self.charged, self.computed);
            self.elapsed = self.elapsed.saturating_add(computed);
        }
        if let (Some(real), true) = (&mut self.real, oracle.requester.is_test) {
            real.pause(oracle, self.elapsed);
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
            real.date(oracle, self.elapsed, self.origin);
        }
        let start = match oracle.ask_about(DATE, "", Some(elapsed.saturating_sub(self.origin))).1 {
            Some(Answer::Date(moment)) => moment.start(self.baseline_start).saturating_sub(self.origin),
            _ => self.baseline_start,
        };
        start.saturating_sub(self.stepped_back)
    }

    /// What a clock says, without moving time on.
    pub fn peek(&mut self, oracle: &mut Oracle, kind: Kind) -> u64 {
        self.note_block();
        self.now(oracle, kind).0
    }

    /// The same, with the step of this world's wall clock if that is coarse.
    fn now(&mut self, oracle: &mut Oracle, kind: Kind) -> (u64, Option<u64>) {
        let step = resolution(oracle);
        // Two reads with real work between them are not equal on any real clock.
        if let (Some(step), 2..) = (step, std::mem::take(&mut self.work))
            && self.worked + step <= MOST_WORKED
        {
            self.worked += step;
            self.elapsed = self.elapsed.saturating_add(step);
        }
        let time = match kind {
            Kind::Wall => floor(self.start(oracle, self.elapsed).saturating_add(self.elapsed), step),
            Kind::Monotonic => uptime(oracle).saturating_add(self.elapsed),
            Kind::Cpu => floor(self.elapsed - self.idle, step),
        };
        (time, step)
    }

    /// Gives the last read's time again in place of `time`, if next to nothing has happened since.
    fn repeat_if_quick(&mut self, time: u64, step: u64) -> u64 {
        // Four or five reads fit in one step of a real clock. With both, no pair always falls between two steps.
        let most = 4 + step.ilog10() % 2;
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

    pub fn read(&mut self, oracle: &mut Oracle, kind: Kind) -> u64 {
        let elapsed = self.tick(oracle);
        let time = match self.now(oracle, kind) {
            (time, Some(step)) if kind == Kind::Monotonic => self.repeat_if_quick(time, step),
            (time, _) => time,
        };
        oracle.tell(|| match (kind, jiff::Timestamp::from_nanosecond(time.into())) {
            (Kind::Wall, Ok(date)) => format!("the wall clock says {date}"),
            _ => format!("{} have passed", units::time(elapsed)),
        });
        time
    }

    /// A read by a runtime. How many it makes depends on its garbage, so they must not move the time.
    pub fn glance(&mut self, oracle: &mut Oracle, kind: Kind) -> u64 {
        if self.glances < FREE_GLANCES {
            self.glances += 1;
        } else {
            self.tick(oracle);
        }
        self.peek(oracle, kind)
    }

    /// A runtime sleeps until its next timer.
    pub fn idle(&mut self, oracle: &mut Oracle, nanos: u64) {
        self.glances = 0;
        self.wait(Clock::length_of_sleep(oracle, nanos));
    }

    pub fn resolution(&self, oracle: &mut Oracle, kind: Kind) -> u64 {
        resolution(oracle).filter(|_| kind != Kind::Monotonic).unwrap_or(1)
    }

    /// Time passes while no thread reads it.
    pub fn pass_until(&mut self, elapsed: u64) {
        self.wait(elapsed.saturating_sub(self.elapsed));
    }

    /// When a sleep that starts now ends, for a thread that others run beside.
    pub fn deadline(&mut self, oracle: &mut Oracle, nanos: u64) -> u64 {
        let length = Clock::length_of_sleep(oracle, nanos);
        let start = self.tick(oracle);
        oracle.tell(|| format!("a sleep of {}", units::time(nanos)));
        start.saturating_add(length)
    }

    /// A coarse clock wakes a sleeper on one of its steps, so no sleep ever measures too short.
    fn length_of_sleep(oracle: &mut Oracle, nanos: u64) -> u64 {
        oracle.ask::<Answer>(SLEEP);
        let step = resolution(oracle).unwrap_or(1);
        nanos.div_ceil(step).saturating_mul(step)
    }

    /// The only thread sleeps.
    pub fn sleep(&mut self, oracle: &mut Oracle, nanos: u64) {
        self.wait(Clock::length_of_sleep(oracle, nanos));
        self.tick(oracle);
        oracle.tell(|| format!("a sleep of {}", units::time(nanos)));
    }

    /// Gives the function from a [`Clock::tick`] to the time on a file. `changed` is the file's last.
    pub fn file_times(&mut self, oracle: &mut Oracle, changed: u64) -> impl Fn(u64) -> u64 + use<> {
        let own = match oracle.ask(FILE_RESOLUTION) {
            Some(&Answer::FileResolution(step)) => Some(u64::from(step).max(1)),
            _ => None,
        };
        // Two steps at once could put a file's time ahead of the clock.
        let step = resolution(oracle).or(own);
        let start = self.start(oracle, changed);
        oracle.tell(|| "the times of a file".to_owned());
        move |elapsed| floor(start.saturating_add(elapsed), step)
    }
}
