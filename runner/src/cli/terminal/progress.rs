//! Shows the events of a session: a progress bar, warnings, times and a guest's output.

use super::guest_output::{GuestStream, Piped};
use super::print::warn;
use super::signals;
use super::test_progress::TestProgress;
use crate::cli::ci::detect::is_in_ci;
use crate::engine::session::events::{EventSink, SessionEvent, Timing};
use crate::report::render::human;
use crate::report::{Milestone, TestReport, Verbosity, Verdict, text};
use crate::wasm::Stream;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ndwasm_model::units;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// `--verbose` gives the time of a test that is not flaky only if it is this long, so that the slow ones stand out.
const NOTICEABLE: Duration = Duration::from_millis(100);
/// `reduce` prints a line when the size has halved, or else after this many seconds, which keeps a log short.
const QUIET_SECONDS: f64 = 5.0;

pub struct Reporter {
    draws_progress: bool,
    /// Whether findings and the tests that are left are shown as the work goes on.
    follows_tests: bool,
    state: Mutex<State>,
}

struct State {
    /// It appears with the first event that needs it, so that it is not drawn over Cargo's output.
    bar: Option<ProgressBar>,
    tests: Option<TestProgress>,
    /// The last size for which `reduce` printed a line.
    printed: Option<Milestone>,
    stdout: GuestStream<io::Stdout>,
    stderr: GuestStream<io::Stderr>,
}

impl Reporter {
    /// For a known number of tests.
    pub fn with_progress() -> Reporter {
        Reporter { draws_progress: true, follows_tests: true, ..Reporter::plain(Piped::AsText) }
    }

    /// For work whose length is not known.
    pub fn with_spinner() -> Reporter {
        Reporter { draws_progress: true, ..Reporter::plain(Piped::AsText) }
    }

    /// Shows no progress. `piped` says how a guest's output reaches a stream that is no terminal.
    pub fn plain(piped: Piped) -> Reporter {
        let (stdout, stderr) = (GuestStream::new(io::stdout(), piped), GuestStream::new(io::stderr(), piped));
        Reporter {
            draws_progress: false,
            follows_tests: false,
            state: Mutex::new(State { bar: None, tests: None, printed: None, stdout, stderr }),
        }
    }

    fn bar(&self, state: &mut State) -> ProgressBar {
        state
            .bar
            .get_or_insert_with(|| if self.draws_progress { spinner() } else { ProgressBar::hidden() })
            .clone()
    }

    /// Shows what a worker has taken up.
    fn say(&self, state: &mut State, doing: &str) {
        match self.tests(state) {
            Some(tests) => tests.take_up(text::inline(doing)),
            None => self.bar(state).set_message(text::inline(doing)),
        }
    }

    fn tests<'a>(&self, state: &'a mut State) -> Option<&'a TestProgress> {
        let bar = self.follows_tests.then(|| self.bar(state))?;
        Some(state.tests.get_or_insert_with(|| TestProgress::on(bar)))
    }
}

impl EventSink for Reporter {
    fn receive(&self, event: SessionEvent) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let is_quiet = Verbosity::Quiet.is_chosen();
        match event {
            SessionEvent::ModuleLoading { name } => self.say(state, &format!("compiling {name}")),
            SessionEvent::ModulePairing { name } => {
                self.say(state, &format!("running each test of {name} once"))
            }
            SessionEvent::Interruptible => signals::allow_winding_up(),
            SessionEvent::TestsStarted { count } => {
                self.tests(state).iter().for_each(|tests| tests.begin(count))
            }
            SessionEvent::TurnBegan { test } => {
                self.say(state, &format!("now at {}::{}", test.module, test.name))
            }
            SessionEvent::TimeLeft(time) => state.tests.iter().for_each(|tests| tests.expect(time)),
            SessionEvent::TestFinished { test, timing, is_news } => {
                if let Some(line) = timing.and_then(|timing| time_line(test, &timing)) {
                    self.bar(state).suspend(|| _ = writeln!(anstream::stderr(), "{line}"));
                }
                state.tests.iter().for_each(|tests| tests.finish(test, is_news));
            }
            SessionEvent::ResultsRecalled { .. } if is_quiet => {}
            SessionEvent::ResultsRecalled { count } => {
                let tests = units::count(count as u64, "test");
                let note = format!(
                    "stored results are used for {tests}, since nothing that they rest on has changed; `--fresh` checks again"
                );
                _ = write!(anstream::stderr(), "{}", human::paragraphs(&[note]));
            }
            SessionEvent::SequencesTried { harness, done, planned, discoveries } => {
                let name = text::inline(harness);
                self.bar(state)
                    .set_message(format!("{name}: {done} of {planned} sequences, {discoveries} found"));
            }
            SessionEvent::ReductionStarted => self.bar(state).set_message("looking for the bug"),
            SessionEvent::InputReduced(now) => {
                let bar = self.bar(state);
                bar.set_message(format!("now {}", units::size(now.bytes)));
                let is_due = |last: Milestone| {
                    2 * now.bytes <= last.bytes || now.seconds > last.seconds + QUIET_SECONDS
                };
                if state.printed.is_none_or(is_due) && !is_quiet {
                    state.printed = Some(now);
                    bar.suspend(|| _ = writeln!(io::stderr(), "{}", now.line()));
                }
            }
            SessionEvent::Finished => {
                state.tests = None;
                state.bar.take().iter().for_each(ProgressBar::finish_and_clear);
            }
            SessionEvent::GuestOutput { stream: Stream::Stdout, bytes } => state.stdout.write(bytes),
            SessionEvent::GuestOutput { stream: Stream::Stderr, bytes } => state.stderr.write(bytes),
            SessionEvent::GuestEnded => {
                state.stdout.end_line();
                state.stderr.end_line();
            }
            SessionEvent::RegressionsSaved { .. } if is_quiet => {}
            SessionEvent::RegressionsSaved { count, path } => {
                let note =
                    format!("saved {} to {}; commit it", units::count(count as u64, "world"), path.display());
                _ = write!(anstream::stderr(), "{}", human::paragraphs(&[note]));
            }
            SessionEvent::Warning(words) => warn(words),
        }
    }
}

/// The line that `--verbose` prints about a test's time, if any. The benchmark reads it.
fn time_line(test: &TestReport, timing: &Timing) -> Option<String> {
    if !Verbosity::Verbose.is_chosen() || (test.verdict != Verdict::Flaky && timing.total < NOTICEABLE) {
        return None;
    }
    let name = text::inline(&format!("{}::{}", test.module, test.name));
    let [took, spent] = [timing.total, timing.sampling].map(|time| time.as_secs_f64() * 1e3);
    let mut line = format!("time: {name} took {took:.0} ms");
    if let worlds @ 1.. = test.runs.saturating_sub(1) {
        line += &format!(
            "; its {} after the baseline took {spent:.2} ms, summed over jobs",
            units::count(worlds, "world")
        );
    }
    Some(line)
}

/// It draws only where standard error is a terminal.
fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} {spinner} {wide_msg}").expect("it is well formed");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    // Some CI systems give a job a terminal, and still keep all that is drawn on it.
    if Verbosity::Quiet.is_chosen() || is_in_ci() {
        bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
    }
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
