//! The `net` factor: when things arrive over TCP and UDP, and which ports sockets get.
//!
//! Linux hands loopback packets to a software interrupt, which a busy machine puts off. So they can arrive after the call
//! that sent them has returned. A write to a pipe or a Unix socket is in the reader's queue when it returns, so those ask
//! nothing here: they are late only if the writer is, and that is a matter of `schedule`.

use crate::answers::describe::Describe;
pub use crate::answers::net::*;
use crate::answers::{clock, schedule};
use crate::sampling::pause::{pause_at, pause_budget, rung_of};
use crate::sampling::rules::{ENDLESS, Rules, from_both_ends, simpler_seeds};
use crate::stream::{Rng, scramble};
use crate::{Deviation, Factor, Oracle, Question, SamplerInput, Scale, Span, units};
use std::ops::{Range, RangeInclusive};

/// Linux's default for `ip_local_port_range`.
pub const EPHEMERAL_PORTS: RangeInclusive<u16> = 32_768..=60_999;
/// A write of up to this many bytes arrives whole, unless the world is extreme.
const WHOLE_WRITE: usize = 4_096;
/// All delays of a run together take at most the budget for pauses divided by this. By default that is 250 ms, a little
/// more than TCP waits before it sends a segment again.
const BUDGET_PART: u64 = 8;
/// The worlds for a test that only binds ports, which go wrong in few ways.
const FEW_WORLDS: u64 = 256;

/// How many nanoseconds late something arrives over TCP or UDP. Zero is at once.
///
/// The caller keeps the order: the delay counts from the arrival of whatever is still on its way to the same socket, be that
/// a listener or not. A late connection is established for the client, and only the listener does not see it yet.
pub fn delay(oracle: &mut Oracle, traffic: Traffic) -> u64 {
    let nanos = oracle.ask(traffic.question()).and_then(Answer::delay).unwrap_or(0);
    let what = match traffic {
        Traffic::Data => "the data",
        Traffic::Connection => "the connection",
        Traffic::Close => "the close",
    };
    oracle.tell(|| match nanos {
        0 => format!("{what} arrives at once"),
        _ => format!("{what} arrives {} late", units::time(nanos)),
    });
    nanos
}

/// A write that arrives in two parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    /// How many bytes the first part has. Neither part is empty.
    pub first: usize,
    /// The nanoseconds between the two.
    pub gap: u64,
}

/// Whether a TCP write of `len` bytes arrives in parts.
pub fn split(oracle: &mut Oracle, len: usize) -> Option<Split> {
    let (question, first) = match len {
        0 | 1 => return None,
        2..=WHOLE_WRITE => (SMALL_WRITE, len / 2),
        // An odd length does not end where a reader's buffer does, so the reader sees a short read.
        _ => (LARGE_WRITE, ((len / 2).max(WHOLE_WRITE) | 1).min(len - 1)),
    };
    Some(Split { first, gap: oracle.ask(question).and_then(Answer::delay)? })
}

/// Why a socket needs an ephemeral port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortUse {
    /// It is bound to port 0. `released` is the port of its protocol that was given up last, if that is free.
    Bind { released: Option<u16> },
    /// It connects or sends without having been bound.
    Connect,
}

/// The port at which the search for a free one starts. `counted` is the baseline's, which counts up.
pub fn ephemeral_port(oracle: &mut Oracle, usage: PortUse, counted: u16) -> u16 {
    let drawn = match oracle.ask_about(PORT, "", None) {
        (occurrence, Some(&Answer::Ports(seed))) => {
            // Linux gives `bind` odd ports and `connect` even ones. So a client that tries a released port does not get
            // that very port, and connect to itself.
            let pairs = EPHEMERAL_PORTS.len() as u64 / 2;
            let pair = (scramble(occurrence ^ scramble(seed.into())) % pairs) as u16;
            EPHEMERAL_PORTS.start() + 2 * pair + u16::from(usage != PortUse::Connect)
        }
        _ => counted,
    };
    let port = match usage {
        PortUse::Bind { released: Some(port) }
            if EPHEMERAL_PORTS.contains(&port) && oracle.ask::<Answer>(REUSE).is_some() =>
        {
            port
        }
        _ => drawn,
    };
    oracle.tell(|| format!("the socket is offered port {port}"));
    port
}

/// Whether another program has taken an ephemeral port that the test has released, and now binds by its number.
pub fn is_port_taken(oracle: &mut Oracle) -> bool {
    oracle.ask::<Answer>(RIVAL).is_some()
}

/// Puts the events of one wait, which come in the order in which they became ready, into this world's order.
///
/// Only those that are `from_network`, of TCP and UDP sockets, change places. Linux queues any other during the call that
/// causes it, so its place follows from the schedule.
pub fn order_events<T>(oracle: &mut Oracle, events: &mut [T], from_network: impl Fn(&T) -> bool) {
    let places = Vec::from_iter((0..events.len()).filter(|place| from_network(&events[*place])));
    if places.len() < 2 {
        return;
    }
    if oracle.ask::<Answer>(EVENTS).is_some() {
        let pairs = places.iter().zip(places.iter().rev()).take(places.len() / 2);
        pairs.for_each(|(front, back)| events.swap(*front, *back));
    }
    oracle.tell(|| format!("the order of {} ready sockets", places.len()));
}

/// What becomes of a UDP datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It arrives in its turn, with this [`delay`].
    Arrives(u64),
    /// It goes ahead of the last one that the receiver has not read yet.
    Overtakes,
    Lost,
}

/// What becomes of the UDP datagram that is being sent.
pub fn datagram_fate(oracle: &mut Oracle) -> Fate {
    match oracle.ask(DATAGRAM) {
        Some(Answer::Lost) => Fate::Lost,
        Some(Answer::Overtakes) => Fate::Overtakes,
        _ => Fate::Arrives(delay(oracle, Traffic::Data)),
    }
}

/// The longest that all delays of one run may take together.
fn delay_budget(input: SamplerInput) -> u64 {
    pause_budget(input) / BUDGET_PART
}

/// Makes room in the budget for pauses for a world's delays, by shortening its stalls and pauses. The sleeps that a coarse
/// clock rounds up cannot be shortened, so a world with those loses its delays.
pub(crate) fn share_pause_budget(world: &mut Vec<Deviation>, input: SamplerInput) {
    let is_delay = |it: &Deviation| (&it.answer).try_into().ok().and_then(Answer::delay).is_some();
    if !world.iter().any(is_delay) {
        return;
    }
    if input.profile.count(clock::SLEEP) > 0 && world.iter().any(|it| it.question() == clock::RESOLUTION) {
        return world.retain(|it| !is_delay(it));
    }
    for deviation in world {
        if let crate::Answer::Clock(clock::Answer::Pause(nanos))
        | crate::Answer::Schedule(schedule::Answer::Stall(nanos)) = &mut deviation.answer
        {
            *nanos = pause_at(rung_of(*nanos - *nanos / BUDGET_PART)).unwrap_or(*nanos);
        }
    }
}

/// A question whose answer is a delay, with the way to make that answer.
type Delayable = (Question, fn(u64) -> Answer);

/// The delays that the baseline run gave an occasion for.
fn delayable(input: SamplerInput) -> Vec<Delayable> {
    let all: [Delayable; 5] = [
        (DATA, |nanos| Answer::Late(Traffic::Data, nanos)),
        (LARGE_WRITE, Answer::Parts),
        (CONNECTION, |nanos| Answer::Late(Traffic::Connection, nanos)),
        (CLOSE, |nanos| Answer::Late(Traffic::Close, nanos)),
        (SMALL_WRITE, Answer::SmallParts),
    ];
    let is_wanted =
        |question| input.profile.count(question) > 0 && (question != SMALL_WRITE || input.scope.extreme);
    all.into_iter().filter(|(question, _)| is_wanted(*question)).collect()
}

fn delayed(answer: fn(u64) -> Answer, nanos: u64, occurrences: Range<u64>) -> Option<Deviation> {
    let nanos = pause_at(rung_of(nanos)).filter(|nanos| *nanos > 0)?;
    Some(Deviation::new(answer(nanos), Span::of(occurrences)))
}

/// Delays every occurrence of `kinds` that the baseline run had, by equal shares of `total`.
fn all_delayed(kinds: &[Delayable], total: u64, input: SamplerInput) -> Vec<Deviation> {
    let count: u64 = kinds.iter().map(|(question, _)| input.profile.count(*question)).sum();
    let of_kind = |&(question, answer): &Delayable| {
        input.profile.threads(question).into_iter().filter_map(move |all| delayed(answer, total / count, all))
    };
    kinds.iter().flat_map(of_kind).collect()
}

/// The occurrences at both ends of each thread's.
fn notable(question: Question, input: SamplerInput) -> Vec<u64> {
    let ends = |all: Range<u64>| {
        let front = all.start..all.end.min(all.start + 4);
        front.clone().chain(all.end.saturating_sub(4).max(front.end)..all.end)
    };
    let all = Vec::from_iter(input.profile.threads(question).into_iter().flat_map(ends));
    from_both_ends(&all).copied().collect()
}

fn any_occurrence(rng: &mut Rng, question: Question, input: SamplerInput) -> Option<u64> {
    let all = rng.pick(&input.profile.threads(question))?.clone();
    Some(all.start + rng.below(all.end - all.start))
}

/// The answers that have neither a size nor a seed, and that the baseline run gave an occasion for.
fn plain(input: SamplerInput) -> Vec<(Question, Answer)> {
    let mut all = vec![(REUSE, Answer::ReusedPort), (EVENTS, Answer::ReversedEvents)];
    if input.scope.extreme {
        all.extend([(DATAGRAM, Answer::Lost), (DATAGRAM, Answer::Overtakes), (RIVAL, Answer::PortTaken)]);
    }
    all.retain(|(question, _)| input.profile.count(*question) > 0);
    all
}

impl Rules for Answer {
    fn worth(input: SamplerInput) -> u64 {
        if Traffic::ALL.iter().any(|traffic| input.profile.count(traffic.question()) > 0) {
            ENDLESS
        } else if input.profile.chosen(input.scope).contains(Factor::Net) {
            FEW_WORLDS
        } else {
            0
        }
    }

    fn aimed(rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let (kinds, budget) = (delayable(input), delay_budget(input));
        let mut worlds = vec![all_delayed(&kinds, budget, input)];
        if input.profile.count(PORT) > 0 {
            worlds[0].push(Deviation::throughout(Answer::Ports(rng.seed())));
        }
        let mut singly = Vec::new();
        for (question, answer) in plain(input) {
            let at = |occurrence| Deviation::new(answer.clone(), Span::at(occurrence));
            singly.push(Vec::from_iter(notable(question, input).into_iter().map(at)));
            // A test that tries again until it gets a new port, or an answer, would never end if that always failed.
            if question == EVENTS {
                worlds.push(vec![Deviation::throughout(answer)]);
            }
        }
        for (question, answer) in kinds {
            let at = |occurrence| delayed(answer, budget, occurrence..occurrence + 1);
            singly.push(notable(question, input).into_iter().filter_map(at).collect());
        }
        // The kinds take turns, so that a test which gets few worlds meets each.
        for turn in 0..singly.iter().map(Vec::len).max().unwrap_or(0) {
            worlds.extend(singly.iter().filter_map(|list| Some(vec![list.get(turn)?.clone()])));
        }
        worlds.retain(|world| !world.is_empty());
        worlds
    }

    /// A test whose baseline run used no socket gets nothing, so that it keeps the whole budget for its pauses.
    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        if input.profile.count(PORT) > 0 {
            world.push(Deviation::throughout(Answer::Ports(rng.seed())));
        }
        for (question, answer) in plain(input) {
            if let (Some(occurrence), true) = (any_occurrence(rng, question, input), rng.one_in(3)) {
                let is_everywhere = question == EVENTS && rng.one_in(2);
                world.push(Deviation::new(
                    answer,
                    if is_everywhere { Span::ALL } else { Span::at(occurrence) },
                ));
            }
        }
        let kinds = delayable(input);
        let most = delay_budget(input) >> (rng.below(4) * rng.below(5));
        let total = most - rng.below(most / 2);
        match rng.below(4) {
            0 => {}
            1 => world.extend(all_delayed(&kinds, total, input)),
            _ => {
                let count = 1 + rng.below(3);
                for _ in 0..count {
                    let Some(&(question, answer)) = rng.pick(&kinds) else { return };
                    let at = any_occurrence(rng, question, input);
                    world.extend(at.and_then(|at| delayed(answer, total / count, at..at + 1)));
                }
            }
        }
    }

    fn simpler(&self, span: Span, _: SamplerInput) -> Vec<Deviation> {
        let Answer::Ports(seed) = *self else { return Vec::new() };
        simpler_seeds(seed).map(|seed| Deviation::new(Answer::Ports(seed), span)).collect()
    }

    fn scale(&self, input: SamplerInput) -> Option<Scale> {
        let nanos = self.delay()?;
        Some(Scale { position: rung_of(nanos), end: rung_of(delay_budget(input).max(nanos)) })
    }

    fn scaled(&self, position: u64, _: SamplerInput) -> Option<Self> {
        let nanos = pause_at(position)?;
        match *self {
            Answer::Late(traffic, _) => Some(Answer::Late(traffic, nanos)),
            Answer::Parts(_) => Some(Answer::Parts(nanos)),
            Answer::SmallParts(_) => Some(Answer::SmallParts(nanos)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FactorSet, Profile, Sampler, Scope, Trace, World};

    fn oracle_with(answer: Answer) -> Oracle {
        Oracle::new("test", World::from_iter([Deviation::throughout(answer)]), Trace::Nothing)
    }

    /// What a test asks that has threads, sleeps, and uses sockets in every way.
    fn busy_profile() -> Profile {
        let mut oracle = Oracle::new("test", World::BASELINE, Trace::Nothing);
        for thread in [0, 0, 7, 7, 7] {
            oracle.requester.thread = thread;
            Traffic::ALL.into_iter().for_each(|traffic| _ = delay(&mut oracle, traffic));
            [10, 10_000].into_iter().for_each(|len| _ = split(&mut oracle, len));
            ephemeral_port(&mut oracle, PortUse::Bind { released: Some(40_000) }, 40_001);
            order_events(&mut oracle, &mut [1, 2], |_| true);
            datagram_fate(&mut oracle);
            is_port_taken(&mut oracle);
            for question in
                [clock::PAUSE, clock::SLEEP, clock::RESOLUTION, schedule::POINT, schedule::PRIORITIES]
            {
                oracle.ask::<Answer>(question);
            }
        }
        oracle.finish().0
    }

    fn worlds(profile: &Profile, extreme: bool) -> Vec<World> {
        let scope = Scope { extreme, ..Scope::default() };
        let sampler = Sampler::new("test", 1, FactorSet::all(), SamplerInput { scope: &scope, profile });
        (1..2_000).map(|k| sampler.world(k)).collect()
    }

    #[test]
    fn delays_stalls_and_pauses_together_stay_within_the_budget() {
        let profile = busy_profile();
        for world in worlds(&profile, false) {
            let held = |it: &Deviation| match &it.answer {
                crate::Answer::Net(answer) => answer.delay(),
                crate::Answer::Clock(clock::Answer::Pause(nanos))
                | crate::Answer::Schedule(schedule::Answer::Stall(nanos)) => Some(*nanos),
                _ => None,
            };
            let in_all = |it: &Deviation| Some(held(it)? * (it.span.end.unwrap() - it.span.start));
            assert!(
                world.deviations.iter().filter_map(in_all).sum::<u64>() <= 2 * units::SECOND,
                "{world:?}"
            );
        }
    }

    #[test]
    fn only_extreme_worlds_lose_datagrams_take_ports_and_split_small_writes() {
        let profile = busy_profile();
        for extreme in [false, true] {
            let deviations =
                Vec::from_iter(worlds(&profile, extreme).into_iter().flat_map(|it| it.deviations));
            let is_drawn = |question| deviations.iter().any(|it| it.question() == question);
            assert_eq!([DATA, CONNECTION, CLOSE, LARGE_WRITE, PORT, REUSE, EVENTS].map(is_drawn), [true; 7]);
            assert_eq!([SMALL_WRITE, DATAGRAM, RIVAL].map(is_drawn), [extreme; 3]);
        }
    }

    #[test]
    fn a_client_never_gets_a_port_that_a_bind_could() {
        let mut oracle = oracle_with(Answer::Ports(3));
        for _ in 0..1_000 {
            let ports = [PortUse::Connect, PortUse::Bind { released: None }];
            let ports = ports.map(|usage| ephemeral_port(&mut oracle, usage, 0));
            assert!(ports.iter().all(|port| EPHEMERAL_PORTS.contains(port)));
            assert_eq!(ports.map(|port| port % 2), [0, 1]);
        }
    }

    #[test]
    fn only_the_events_of_the_network_change_places() {
        let mut events = [1, 2, 3, 4, 5, 7];
        order_events(&mut oracle_with(Answer::ReversedEvents), &mut events, |event| event % 2 == 1);
        assert_eq!(events, [7, 2, 5, 4, 3, 1]);
    }
}
