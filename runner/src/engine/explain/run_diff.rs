//! Compares the baseline's run with that of a cause, from where they first differ.

use crate::engine::finding::ComparedRun;
use crate::engine::sample::context::TestContext;
use crate::engine::sample::subject::own_frame;
use crate::wasm::{HostError, Recorders, Run, Traced};
use ndwasm_model::{Trace, World};

/// How many choices are shown for each run. The first few after the split explain it, and the rest
/// follow.
const MOST_CHOICES: usize = 6;
/// How many lines of each stream are shown for each run, so that both runs fit on a screen.
const MOST_LINES: usize = 8;

/// How many items both start with.
fn common_prefix_len<T>(one: &[T], other: &[T], is_same: impl Fn(&T, &T) -> bool) -> usize {
    one.iter().zip(other).take_while(|(a, b)| is_same(a, b)).count()
}

/// The first lines of `ours`, from the line at which it differs from `theirs`.
fn rest_of<'a>(ours: &'a [u8], theirs: &[u8]) -> impl Iterator<Item = Vec<u8>> + 'a {
    let same = common_prefix_len(ours, theirs, PartialEq::eq);
    let start = ours[..same].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
    ours[start..]
        .split(|byte| *byte == b'\n')
        .filter(|line| !line.is_empty())
        .take(MOST_LINES)
        .map(<[u8]>::to_vec)
}

/// Standard error without the panic message, which the report shows with the outcome.
fn before_panic(run: &Run) -> &[u8] {
    const START: &[u8] = b"\nthread '";
    let start =
        run.outcome.location().and_then(|_| run.stderr.windows(START.len()).rposition(|it| it == START));
    &run.stderr[..start.unwrap_or(run.stderr.len())]
}

impl TestContext<'_> {
    /// Runs both worlds again with a full trace. The baseline's side comes first.
    pub fn diff_runs(&self, world: &World) -> Result<[ComparedRun; 2], HostError> {
        let traced =
            |world| self.subject.run(world, Recorders { trace: Trace::Everything, ..Recorders::default() });
        let (baseline, deviating) = (traced(World::BASELINE)?, traced(world.clone())?);
        let is_same = |a: &Traced, b: &Traced| {
            (&a.asked.told, &a.asked.deviation) == (&b.asked.told, &b.asked.deviation)
        };
        let same = common_prefix_len(&baseline.traced, &deviating.traced, is_same);
        let choice =
            |traced: &Traced| (traced.asked.clone(), own_frame(&self.subject.frames(&traced.stack)).cloned());
        let side = |ours: &Run, theirs: &Run| ComparedRun {
            choices: ours.traced.iter().skip(same).take(MOST_CHOICES).map(choice).collect(),
            output: rest_of(&ours.stdout, &theirs.stdout)
                .chain(rest_of(before_panic(ours), &theirs.stderr))
                .collect(),
            outcome: ours.outcome.clone(),
        };
        Ok([side(&baseline, &deviating), side(&deviating, &baseline)])
    }
}
