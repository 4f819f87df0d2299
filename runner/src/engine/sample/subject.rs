//! All that the engine needs of a test: to run it in a world, and to turn a stack into source lines.

use crate::wasm::{
    CodeAddress, Entry, Frame, HostError, Recorders, Run, Sandbox, SiteWords, Test, function_path,
};
use ndwasm_model::factors::schedule;
use ndwasm_model::{Deviation, Factor, Patience, World};
use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, Instant};

/// A run with less work than this is cheap to repeat.
const WORTH_KEEPING: Duration = Duration::from_millis(5);
/// One with more bytes of output and observed values than this takes too much memory.
const MOST_KEPT: usize = 4 << 10;

/// One test, ready to run.
pub trait Subject: Send + Sync {
    fn name(&self) -> &str;

    /// As [`Test::has_frame`].
    fn has_frame(&self, frame: &Frame) -> bool;

    fn run(&self, world: World, recorders: Recorders) -> Result<Run, HostError>;

    /// Its run in the baseline world.
    fn baseline(&self) -> Result<TimedRun, HostError>;

    /// The source frames of a stack, innermost first.
    fn frames(&self, stack: &[CodeAddress]) -> Vec<Frame>;

    /// The words of its language for a deviation of `factor` that enters at `stack`, if that has its own.
    fn describe_site(&self, factor: Factor, stack: &[Frame]) -> Option<SiteWords>;

    /// Whether ndwasm sees every choice that the test makes, and none that another test makes. Only then
    /// can the test be called deterministic.
    fn is_seen_in_full(&self) -> bool;

    /// The same test, taken to hang after a small part of the work that a verdict needs. `None` if it has no such bound.
    fn hasty(&self) -> Option<Box<dyn Subject + '_>>;

    /// Runs a world that seems to hang, and hurries it from that point on.
    fn run_hurried(&self, world: &World) -> Result<Run, HostError>;

    /// The same test with another standard input or script, and no more than this counted `work` for a run.
    fn given(&self, input: &[u8], work: Duration) -> Box<dyn Subject + '_>;
}

/// A test in the sandbox.
pub struct Sandboxed<'a> {
    pub sandbox: Sandbox,
    pub test: &'a Test,
    /// Its baseline, if that has been run before.
    pub baseline: Option<Cow<'a, TimedRun>>,
    /// Deviations that every run of the test gets, even its baseline. No run reports them.
    pub base: World,
}

/// A run, and the real time that it took, without any compiling.
#[derive(Clone)]
pub struct TimedRun {
    pub run: Run,
    pub took: Duration,
}

impl TimedRun {
    /// Whether it is worth holding on to, beside those of all other tests.
    pub fn is_worth_keeping(&self) -> bool {
        let Run { work, stdout, stderr, observed, changes, .. } = &self.run;
        *work >= WORTH_KEEPING
            && stdout.len() + stderr.len() + observed.len() < MOST_KEPT
            && changes.is_empty()
    }
}

impl<'a> Sandboxed<'a> {
    pub fn new(sandbox: Sandbox, test: &'a Test) -> Sandboxed<'a> {
        Sandboxed { sandbox, test, baseline: None, base: World::BASELINE }
    }

    /// The same test with other deviations for all its runs, and its baseline with those.
    pub fn upon(&self, base: World) -> Result<Sandboxed<'a>, HostError> {
        let subject = Sandboxed { base, ..Sandboxed::new(self.sandbox.clone(), self.test) };
        Ok(Sandboxed { baseline: Some(Cow::Owned(subject.baseline()?)), ..subject })
    }

    /// Its baseline is ended soon if it seems to hang. `with_base` tells whether it does.
    pub fn impatient(sandbox: Sandbox, test: &'a Test) -> Sandboxed<'a> {
        let subject = Sandboxed::new(sandbox, test);
        Sandboxed {
            base: World::from_iter(subject.plain_statics().into_iter().chain([Patience::LEAST.into()])),
            ..subject
        }
    }

    /// The deviation by which its plain statics count like atomic ones, if it may have any.
    pub fn plain_statics(&self) -> Option<Deviation> {
        self.sandbox
            .guest()
            .has_plain_statics()
            .then(|| Deviation::throughout(schedule::Answer::PlainStatics))
    }

    pub fn timed_baseline(&self, recorders: Recorders) -> Result<TimedRun, HostError> {
        let start = Instant::now();
        let run = self.run(World::BASELINE, recorders)?;
        Ok(TimedRun { took: start.elapsed().saturating_sub(run.loading), run })
    }
}

impl Subject for Sandboxed<'_> {
    fn name(&self) -> &str {
        self.test.key()
    }

    fn has_frame(&self, frame: &Frame) -> bool {
        self.test.has_frame(frame)
    }

    fn run(&self, world: World, recorders: Recorders) -> Result<Run, HostError> {
        let mut run = self.sandbox.run(self.test, world.upon(&self.base), recorders)?;
        run.consumed.deviations.retain(|deviation| !self.base.deviations.contains(deviation));
        Ok(run)
    }

    fn baseline(&self) -> Result<TimedRun, HostError> {
        self.baseline.as_deref().cloned().map_or_else(|| self.timed_baseline(Recorders::default()), Ok)
    }

    fn describe_site(&self, factor: Factor, stack: &[Frame]) -> Option<SiteWords> {
        self.sandbox.guest().describe_site(factor, stack)
    }

    fn frames(&self, stack: &[CodeAddress]) -> Vec<Frame> {
        self.sandbox.frames(stack)
    }

    fn is_seen_in_full(&self) -> bool {
        self.sandbox.guest().features.gaps.is_empty() && self.test.entry != Entry::Libtest
    }

    fn hasty(&self) -> Option<Box<dyn Subject + '_>> {
        let mut answers = self.base.deviations.iter().map(|it| &it.answer).enumerate();
        let (index, patience) =
            answers.find_map(|(index, it)| Some((index, schedule::patience_of(it)?.hasty())))?;
        let base = self.base.with(index, patience.into());
        Some(Box::new(Sandboxed { base, ..Sandboxed::new(self.sandbox.clone(), self.test) }))
    }

    fn run_hurried(&self, world: &World) -> Result<Run, HostError> {
        self.sandbox.hurried().run(self.test, world.clone().upon(&self.base), Recorders::default())
    }

    fn given(&self, input: &[u8], work: Duration) -> Box<dyn Subject + '_> {
        Box::new(Sandboxed::new(self.sandbox.given(self.test, input, work), self.test))
    }
}

/// The frame that a report points to: the innermost one in the user's own code.
///
/// `tests/common/` is skipped if possible. It is Cargo's place for helpers that many tests share, and a
/// line in it would not tell one test's use from another's.
pub fn own_frame(frames: &[Frame]) -> Option<&Frame> {
    let is_helper = |path: &Path| path.ancestors().any(|directory| directory.ends_with("tests/common"));
    let own = || frames.iter().filter(|frame| frame.own && !frame.is_helper);
    own()
        .find(|frame| frame.place.as_ref().is_some_and(|place| !is_helper(&place.path)))
        .or_else(|| own().find(|frame| frame.place.is_some()))
        .or_else(|| own().next())
}

/// The path of the function that [`own_frame`] calls. The body of an `async fn` counts as that function.
pub fn callee(frames: &[Frame]) -> Option<String> {
    let own = own_frame(frames)?;
    let inside = frames.iter().take_while(|frame| !std::ptr::eq(*frame, own)).last()?;
    enclosing_function(inside)
}

/// The path of a frame's function. A closure counts as the function that it is in.
pub fn enclosing_function(frame: &Frame) -> Option<String> {
    Some(function_path(frame.function.as_ref()?).trim_end_matches("::{closure}").to_owned())
}

/// The same frame, unless it only has an executor run. Such a line says nothing about the tasks, and under a macro such as
/// `#[tokio::test]` it is the test's last statement.
pub fn telling_frame(frames: &[Frame]) -> Option<&Frame> {
    own_frame(frames).filter(|_| !callee(frames).is_some_and(|path| path.ends_with("::block_on")))
}
