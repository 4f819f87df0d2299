//! The `clock` factor: the date, the clock's resolution, and pauses.

mod calendar;

pub use crate::answers::clock::*;
pub use crate::answers::moment::TICK;
pub use crate::sampling::pause::pause_budget;

use crate::sampling::pause::{pause_at, rung_of};
use crate::sampling::rules::{ENDLESS, Rules, from_both_ends};
use crate::stream::Rng;
use crate::units::{DAY, SECOND};
use crate::{Deviation, Moment, SamplerInput, Scale, Span};

/// How many worlds each place for a pause is worth, in a test that never reads the date. Pauses
/// vary only in length, so their variety runs out, unlike that of dates.
const WORLDS_PER_PAUSE: u64 = 128;
/// A world with a pause before every read has at most this many. A healthy machine does not stall at each of hundreds of
/// reads, and a test that takes the best of many measurements relies on that.
const MOST_PAUSES_IN_A_ROW: u64 = 16;

/// Typical uptimes of a CI machine that was started for this job, a laptop, and a server, simplest first.
const UPTIMES: [u64; 3] = [60 * SECOND, DAY, 100 * DAY];

/// The resolutions of real clocks, in nanoseconds: macOS's wall clock, browsers, Linux's coarse clocks at
/// 250 Hz and at 100 Hz, and Windows.
const RESOLUTIONS: [u32; 5] = [1_000, 1_000_000, 4_000_000, 10_000_000, 15_625_000];

/// What a clock of this resolution may add to the test's sleeps.
fn oversleep(resolution: u32, input: SamplerInput) -> u64 {
    input.profile.count(SLEEP).saturating_mul(resolution.into())
}

/// The resolutions that stay within the budget for pauses, finest first.
fn resolutions(input: SamplerInput) -> &'static [u32] {
    let budget = pause_budget(input);
    &RESOLUTIONS[..RESOLUTIONS.partition_point(|resolution| oversleep(*resolution, input) <= budget)]
}

fn pause(nanos: u64, span: Span) -> Option<Deviation> {
    let nanos = pause_at(rung_of(nanos)).filter(|nanos| *nanos > 0)?;
    Some(Deviation::new(Answer::Pause(nanos), span))
}

fn date(moment: Moment) -> Deviation {
    Deviation::throughout(Answer::Date(moment))
}

impl Rules for Answer {
    fn worth(SamplerInput { profile, .. }: SamplerInput) -> u64 {
        let reads = profile.count(RESOLUTION).saturating_sub(profile.count(SLEEP));
        match (profile.count(DATE), reads) {
            (1.., _) => ENDLESS,
            (0, 0) => 0,
            (0, _) => profile.count(PAUSE).saturating_mul(WORLDS_PER_PAUSE),
        }
    }

    fn aimed(_: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let (budget, pause_points) = (pause_budget(input), input.profile.count(PAUSE));
        let dates = calendar::aimed(input).into_iter().map(date);
        // A pause before the first read would only change the date.
        let later: Vec<_> =
            (1..pause_points.min(9)).chain(pause_points.saturating_sub(8).max(9)..pause_points).collect();
        let mut pauses: Vec<_> =
            from_both_ends(&later).map(|point| pause(budget, Span::at(*point))).collect();
        if (3..=MOST_PAUSES_IN_A_ROW + 1).contains(&pause_points) {
            pauses.insert(1, pause(budget / (pause_points - 1), Span::of(1..pause_points)));
        }
        let mut others: Vec<_> =
            resolutions(input).last().map(|resolution| Answer::Resolution(*resolution)).into_iter().collect();
        if input.profile.count(FILE_RESOLUTION) > 0 {
            others.push(Answer::FileResolution(RESOLUTIONS[3]));
        }
        if input.profile.count(UPTIME) > 0 {
            others.push(Answer::Uptime(UPTIMES[0]));
        }
        let mut others: Vec<_> = others.into_iter().map(Deviation::throughout).collect();
        if input.scope.extreme {
            let reads = from_both_ends(input.profile.samples(DATE)).filter(|read| read.occurrence > 0);
            let step_back = |at| Deviation::new(Answer::StepBack(3_600 * SECOND), Span::at(at));
            others.extend(reads.map(|read| step_back(read.occurrence)));
        }
        let kinds = [dates.collect(), pauses.into_iter().flatten().collect(), others];
        // Dates, pauses and the rest alternate, so that a test with few worlds meets each kind.
        let turns = 0..kinds.iter().map(Vec::len).max().unwrap_or(0);
        let in_turn = turns.flat_map(|turn| kinds.iter().filter_map(move |kind| kind.get(turn)));
        in_turn.map(|deviation| vec![deviation.clone()]).collect()
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let moment = calendar::draw(rng, input);
        world.push(date(moment));
        let mut budget = pause_budget(input);
        match (rng.below(8), rng.pick(resolutions(input))) {
            (0, Some(&resolution)) => {
                budget -= oversleep(resolution, input);
                world.push(Deviation::throughout(Answer::Resolution(resolution)));
            }
            (1, Some(&resolution)) => world.push(Deviation::throughout(Answer::FileResolution(resolution))),
            _ => {}
        }
        // A pause would move the reads away from the boundary that the date aims at.
        let pause_points = input.profile.count(PAUSE).max(2);
        if !moment.is_between_reads() && rng.one_in(2) {
            let count = 1 + rng.below(3);
            for _ in 0..count {
                let most = (budget / count) >> (rng.below(4) * rng.below(5));
                let point = 1 + rng.below(pause_points - 1);
                world.extend(pause(most - rng.below(most / 2), Span::at(point)));
            }
        }
        if input.scope.extreme && rng.one_in(4) {
            let read = 1 + rng.below(input.profile.count(DATE).saturating_sub(1));
            let step_back = Answer::StepBack(10_u64.pow(6 + rng.below(7) as u32));
            world.push(Deviation::new(step_back, Span::at(read)));
        }
        if let Some(least) = rng.pick(&UPTIMES) {
            world.push(Deviation::throughout(Answer::Uptime(least + rng.below(9 * least))));
        }
    }

    fn simpler(&self, span: Span, input: SamplerInput) -> Vec<Deviation> {
        let finer = |resolution: u32| RESOLUTIONS.into_iter().take_while(move |finer| *finer < resolution);
        match *self {
            Answer::Date(moment) => moment.simpler(input).into_iter().map(date).collect(),
            Answer::Resolution(resolution) => finer(resolution)
                .map(|resolution| Deviation::new(Answer::Resolution(resolution), span))
                .collect(),
            Answer::FileResolution(resolution) => finer(resolution)
                .map(|resolution| Deviation::new(Answer::FileResolution(resolution), span))
                .collect(),
            // A pause that only carries a read over the end of a second need not happen at all.
            Answer::Pause(_) => calendar::seconds_ending(input).into_iter().map(date).collect(),
            Answer::Uptime(nanos) => {
                let rounder = UPTIMES.into_iter().take_while(|round| *round != nanos);
                rounder.map(|nanos| Deviation::new(Answer::Uptime(nanos), span)).collect()
            }
            Answer::StepBack(_) | Answer::Computing => Vec::new(),
        }
    }

    fn scale(&self, input: SamplerInput) -> Option<Scale> {
        match *self {
            Answer::Date(moment) => moment.scale(input),
            Answer::Pause(nanos) | Answer::StepBack(nanos) => {
                let position = rung_of(nanos);
                Some(Scale { position, end: rung_of(pause_budget(input)).max(position) })
            }
            Answer::Resolution(_) | Answer::FileResolution(_) | Answer::Uptime(_) | Answer::Computing => None,
        }
    }

    fn scaled(&self, position: u64, input: SamplerInput) -> Option<Self> {
        match self {
            Answer::Date(moment) => moment.scaled(position, input).map(Answer::Date),
            Answer::Pause(_) => pause_at(position).map(Answer::Pause),
            Answer::StepBack(_) => pause_at(position).map(Answer::StepBack),
            Answer::Resolution(_) | Answer::FileResolution(_) | Answer::Uptime(_) | Answer::Computing => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Factor, FactorSet, Oracle, Sampler, Scope, Trace, World};

    /// The most pauses in any world of a test with this many places for one.
    fn most_pauses(places: u64) -> u64 {
        let mut oracle = Oracle::new("test", World::BASELINE, Trace::Nothing);
        (0..places).for_each(|_| _ = oracle.ask::<Answer>(PAUSE));
        let input = SamplerInput { scope: &Scope::default(), profile: &oracle.finish().0 };
        let sampler = Sampler::new("test", 0, FactorSet::only(Factor::Clock), input);
        let pauses = |world: World| {
            let spans = world.deviations.iter().filter(|it| it.question() == PAUSE).map(|it| it.span);
            spans.map(|span| span.end.unwrap_or(places) - span.start).sum()
        };
        (1..200).map(|number| pauses(sampler.world(number))).max().unwrap()
    }

    #[test]
    fn no_world_stalls_at_each_of_many_reads() {
        assert_eq!(most_pauses(10), 9);
        assert_eq!(most_pauses(3_000), 3);
    }
}
