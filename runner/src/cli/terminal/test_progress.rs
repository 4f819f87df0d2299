//! Shows a check while it runs: each finding as it comes, and what is left, on the progress bar or else in a line now and then.

use crate::report::render::human;
use crate::report::{TestReport, Verbosity, Verdict};
use indicatif::{ProgressBar, ProgressStyle};
use ndwasm_model::units::count;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(100);
/// A call that ends sooner than this shows its findings only once, in its report.
const SHORT_CALL: Duration = Duration::from_secs(1);
/// A log gets its first line after this long, and then after twice as long each time, up to the second figure.
const FIRST_LINE: Duration = Duration::from_secs(5);
const BETWEEN_LINES: Duration = Duration::from_secs(30);

/// It ticks on a thread of its own, until it is dropped.
pub struct TestProgress(Arc<Mutex<Status>>);

struct Status {
    bar: ProgressBar,
    start: Instant,
    /// When the next line for a log is due, counted from the start.
    next_line: Duration,
    /// What a worker has taken up last.
    doing: String,
    /// How many tests there are, once that is known.
    tests: Option<usize>,
    finished: usize,
    flaky: usize,
    /// When the last estimate was made, and what it was.
    estimate: Option<(Instant, Duration)>,
    /// The findings that are not yet printed.
    news: Vec<String>,
    is_over: bool,
}

impl TestProgress {
    pub fn on(bar: ProgressBar) -> TestProgress {
        let status = Arc::new(Mutex::new(Status {
            bar,
            start: Instant::now(),
            next_line: FIRST_LINE,
            doing: String::new(),
            tests: None,
            finished: 0,
            flaky: 0,
            estimate: None,
            news: Vec::new(),
            is_over: Verbosity::Quiet.is_chosen(),
        }));
        let shared = Arc::clone(&status);
        // Without this thread the report is all that is shown, and that is whole.
        _ = thread::Builder::new().name("progress".to_owned()).spawn(move || {
            while lock(&shared).tick() {
                thread::sleep(TICK);
            }
        });
        TestProgress(status)
    }

    pub fn begin(&self, tests: usize) {
        let mut status = lock(&self.0);
        let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {pos}/{len} tests  {wide_msg}");
        status.bar.set_length(tests as u64);
        status.bar.set_style(style.expect("it is well formed").progress_chars("=> "));
        (status.tests, status.doing) = (Some(tests), String::new());
    }

    pub fn take_up(&self, doing: String) {
        lock(&self.0).doing = doing;
    }

    pub fn expect(&self, time_left: Duration) {
        lock(&self.0).estimate = Some((Instant::now(), time_left));
    }

    pub fn finish(&self, test: &TestReport, is_news: bool) {
        let mut status = lock(&self.0);
        status.bar.inc(1);
        status.finished += 1;
        status.flaky += usize::from(test.verdict == Verdict::Flaky);
        status.news.extend(is_news.then(|| human::news(test)));
    }
}

impl Drop for TestProgress {
    fn drop(&mut self) {
        lock(&self.0).is_over = true;
    }
}

fn lock(status: &Mutex<Status>) -> MutexGuard<'_, Status> {
    status.lock().unwrap_or_else(PoisonError::into_inner)
}

fn rounded(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..120 => format!("{} s", seconds.max(1)),
        seconds => format!("{} min", (seconds + 30) / 60),
    }
}

impl Status {
    /// Gives whether to go on.
    fn tick(&mut self) -> bool {
        if self.is_over {
            return false;
        }
        let elapsed = self.start.elapsed();
        let mut text =
            if elapsed >= SHORT_CALL { std::mem::take(&mut self.news).concat() } else { String::new() };
        if self.bar.is_hidden() && elapsed >= self.next_line {
            self.next_line = elapsed + self.next_line.min(BETWEEN_LINES);
            let left = self
                .tests
                .map(|all| format!("{} of {} left, ", all - self.finished, count(all as u64, "test")));
            text += &format!("after {}: {}{}\n", rounded(elapsed), left.unwrap_or_default(), self.message());
        }
        if !text.is_empty() {
            self.bar.suspend(|| _ = anstream::stderr().write_all(text.as_bytes()));
        }
        self.bar.set_message(self.message());
        true
    }

    fn message(&self) -> String {
        let left = self.estimate.and_then(|(made, time)| time.checked_sub(made.elapsed()));
        let parts = [
            self.tests.map(|_| format!("{} flaky", self.flaky)),
            left.map(|time| format!("about {} to go", rounded(time))),
            Some(self.doing.clone()).filter(|doing| !doing.is_empty()),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }
}
