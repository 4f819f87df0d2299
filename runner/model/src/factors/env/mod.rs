//! The `env` factor: the environment variables that differ between machines, their order, and the CPU
//! count.

mod ambient;

pub use crate::answers::env::*;
pub use ambient::{HOME, ambient_names, baseline, directories, names_directory, shells};

use crate::answers::describe::Describe;
use crate::sampling::rules::{Rules, simpler_seeds};
use crate::stream::{Rng, scramble};
use crate::token::fingerprint;
use crate::{Deviation, Oracle, Profile, SamplerInput, Span, World};
use ambient::{AMBIENT, VariableValue, find};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// As on a typical CI machine.
const BASELINE_CPUS: u32 = 4;
/// The counts of real machines. A single CPU and very many break most code, so they come first.
const OTHER_CPUS: [u32; 8] = [1, 64, 2, 3, 8, 12, 16, 192];

/// The values that `--extreme` tries for a variable that the test reads and that is not ambient.
const GENERIC_VALUES: &[VariableValue] =
    &[Some("1"), Some(""), Some("0"), Some("true"), Some("ünexpected value")];

/// The names that a listing of the variables asks about: the ambient ones, and any that deviate.
pub fn listed_names(oracle: &Oracle) -> Vec<Cow<'static, str>> {
    let others = oracle.answers(VARIABLE).map(|answer| answer.resource()).filter(|name| find(name).is_none());
    ambient_names()
        .map(Cow::Borrowed)
        .chain(BTreeSet::from_iter(others).into_iter().map(|name| name.to_owned().into()))
        .collect()
}

/// How many bytes the guest must reserve for this world's variables, beyond the room for ambient ones.
pub fn extra_text(oracle: &mut Oracle) -> usize {
    let room = match oracle.cares_about(ROOM).then(|| oracle.ask(ROOM)) {
        Some(Some(&Answer::Room(bytes))) => bytes as usize,
        _ => 0,
    };
    room.max(oracle.answers(VARIABLE).filter_map(|answer| answer.try_into().ok()).map(bytes_needed).sum())
}

/// A generous bound on the room that one variable takes. Short values of ambient variables need none,
/// since room for those is always reserved.
fn bytes_needed(answer: &Answer) -> usize {
    match answer.setting() {
        Some((name, Some(value))) if find(name).is_none() || value.len() > 64 => {
            2 * (name.len() + value.len() + 16)
        }
        _ => 0,
    }
}

/// The answers of a machine that has these variables, and no others.
pub fn exactly(variables: &BTreeMap<String, String>) -> Vec<Answer> {
    let names = BTreeSet::from_iter(
        variables.keys().map(String::as_str).chain(ambient_names().map(|name| name as &str)),
    );
    let deviating =
        names.into_iter().filter(|name| variables.get(*name).map(String::as_str) != baseline(name));
    let answer = |name: &str| match variables.get(name).cloned() {
        Some(value) if find(name).is_none() => Answer::Secret { name: name.to_owned(), value },
        value => Answer::Variable { name: name.to_owned().into(), value: value.map(Into::into) },
    };
    let mut answers = Vec::from_iter(deviating.map(answer));
    // The size is rounded up, so that it reveals little about the variables that were not read.
    answers
        .push(Answer::Room(answers.iter().map(bytes_needed).sum::<usize>().next_multiple_of(1 << 14) as u32));
    answers
}

/// `world` without the values that came from `recorded`, so that its token can be shown.
pub fn conceal(world: &World, recorded: &World) -> World {
    let conceal = |deviation: &Deviation| match <&Answer>::try_from(&deviation.answer) {
        Ok(answer @ (Answer::Variable { value: Some(_), .. } | Answer::Secret { .. }))
            if matches!(answer, Answer::Secret { .. })
                || (!is_drawable(answer)
                    && recorded.deviations.iter().any(|it| it.answer == deviation.answer)) =>
        {
            Deviation::new(Answer::Recorded { name: answer.resource().to_owned() }, deviation.span)
        }
        _ => deviation.clone(),
    };
    world.deviations.iter().map(conceal).collect()
}

/// The reverse of [`conceal`]. The error is the name of a variable that `recorded` lacks.
pub fn reveal(world: &World, recorded: &World) -> Result<World, String> {
    let reveal = |deviation: &Deviation| {
        let Ok(Answer::Recorded { name }) = <&Answer>::try_from(&deviation.answer) else {
            return Ok(deviation.clone());
        };
        let sets_it = |it: &&Deviation| {
            <&Answer>::try_from(&it.answer)
                .is_ok_and(|it| matches!(it.setting(), Some((own, _)) if own == name))
        };
        let found = recorded.deviations.iter().find(sets_it).ok_or_else(|| name.clone())?;
        Ok(found.over(deviation.span))
    };
    world.deviations.iter().map(reveal).collect()
}

/// Whether the sampler could have drawn this value, in which case it reveals nothing about a machine.
fn is_drawable(answer: &Answer) -> bool {
    answer
        .setting()
        .is_some_and(|(name, value)| find(name).is_some_and(|ambient| ambient.others.contains(&value)))
}

/// The value of a variable that neither the user nor the guest has set.
pub fn variable(oracle: &mut Oracle, name: &str) -> Option<Cow<'static, str>> {
    let value = match oracle.ask_about(VARIABLE, name, None).1 {
        Some(Answer::Variable { value, .. }) => value.clone(),
        Some(Answer::Secret { value, .. }) => return Some(value.clone().into()),
        _ => baseline(name).map(Cow::Borrowed),
    };
    oracle.tell(|| describe_variable(name, value.as_deref()));
    value
}

/// Puts `entries`, which come sorted by name, into this world's order.
pub fn order<T>(oracle: &mut Oracle, entries: &mut [T], name: impl Fn(&T) -> &[u8]) {
    if let Some(&Answer::Order(seed)) = oracle.ask(ORDER) {
        entries.sort_by_cached_key(|entry| {
            scramble(u64::from_le_bytes(fingerprint(name(entry))) ^ scramble(seed.into()))
        });
    }
    oracle.tell(|| format!("the order of {} variables", entries.len()));
}

/// How many CPUs the machine has.
pub fn cpus(oracle: &mut Oracle) -> u32 {
    let count = if let Some(&Answer::Cpus(count)) = oracle.ask(CPUS) { count } else { BASELINE_CPUS };
    oracle.tell(|| Answer::Cpus(count).describe(Span::ALL));
    count.max(1)
}

/// Whether the machine of this world has more CPUs than the baseline's.
pub fn has_more_cpus(world: &crate::World) -> bool {
    let is_more = |answer: &Answer| matches!(answer, Answer::Cpus(count) if *count > BASELINE_CPUS);
    world.deviations.iter().any(|deviation| <&Answer>::try_from(&deviation.answer).is_ok_and(is_more))
}

fn setting(name: Cow<'static, str>, value: VariableValue) -> Answer {
    Answer::Variable { name, value: value.map(Cow::Borrowed) }
}

/// The deviating answers for one variable, those likeliest to find a bug first.
fn settings(name: &str, input: SamplerInput) -> Vec<Answer> {
    if let Some(values) = input.scope.variables.get(name) {
        let answer = |value: &Option<String>| Answer::Variable {
            name: name.to_owned().into(),
            value: value.clone().map(Into::into),
        };
        return values.iter().filter(|value| value.as_deref() != baseline(name)).map(answer).collect();
    }
    match find(name) {
        Some(ambient) => {
            let others = ambient.others.iter().filter(|value| **value != ambient.baseline);
            others.map(|value| setting(ambient.name.into(), *value)).collect()
        }
        None if input.scope.extreme => {
            GENERIC_VALUES.iter().map(|value| setting(name.to_owned().into(), *value)).collect()
        }
        None => Vec::new(),
    }
}

/// For each thing that the test read and that can deviate, its deviating answers.
fn options(input: SamplerInput) -> Vec<Vec<Answer>> {
    let profile = input.profile;
    let mut options: Vec<_> = profile.resources(VARIABLE).map(|name| settings(name, input)).collect();
    if profile.count(CPUS) > 0 {
        options.push(OTHER_CPUS.map(Answer::Cpus).into());
    }
    if profile.count(ORDER) > 0 {
        options.push((1..=8).map(Answer::Order).collect());
    }
    options.retain(|answers| !answers.is_empty());
    options
}

/// Whether the run saw a variable only in a list of all variables, and never asked for it by name.
pub fn was_only_listed(profile: &Profile, deviation: &Deviation) -> bool {
    let was_asked = || profile.resources(VARIABLE).any(|name| name == deviation.answer.resource());
    deviation.question() == VARIABLE && !(was_asked() && profile.count_for(deviation) > profile.count(ORDER))
}

impl Rules for Answer {
    // The square is enough to meet each pair of answers several times. The constant part is for variables
    // that the test reads only once another one deviates.
    fn worth(input: SamplerInput) -> u64 {
        let answers: u64 = options(input).iter().map(|answers| answers.len() as u64).sum();
        if answers == 0 { 0 } else { 48 + 8 * answers * answers }
    }

    // First all variables deviate at once. Then each answer is tried alone, since one variable can hide
    // another.
    fn aimed(_: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let options = options(input);
        let whole = |answer: &Answer| Deviation::throughout(answer.clone());
        let mut worlds = Vec::new();
        if options.len() > 1 {
            let nth = |n| options.iter().filter_map(|it: &Vec<_>| it.get(n)).map(whole).collect();
            worlds.extend([nth(0), nth(1)]);
        }
        for rank in 0..options.iter().map(Vec::len).max().unwrap_or(0) {
            worlds.extend(options.iter().filter_map(|it| it.get(rank)).map(|it| vec![whole(it)]));
        }
        worlds
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let mut add = |answer| world.push(Deviation::throughout(answer));
        let own = &input.scope.variables;
        for name in own.keys() {
            if let (Some(answer), true) = (rng.pick(&settings(name, input)), rng.one_in(2)) {
                add(answer.clone());
            }
        }
        for ambient in AMBIENT.iter().filter(|ambient| !own.contains_key(ambient.name)) {
            if let (Some(value), true) = (rng.pick(ambient.others), rng.one_in(3)) {
                add(setting(ambient.name.into(), *value));
            }
        }
        if input.scope.extreme {
            for name in input
                .profile
                .resources(VARIABLE)
                .filter(|name| find(name).is_none() && !own.contains_key(*name))
            {
                if let (Some(value), true) = (rng.pick(GENERIC_VALUES), rng.one_in(2)) {
                    add(setting(name.to_owned().into(), *value));
                }
            }
        }
        add(Answer::Order(rng.seed()));
        if let (Some(count), false) = (rng.pick(&OTHER_CPUS), rng.one_in(4)) {
            add(Answer::Cpus(*count));
        }
    }

    fn simpler(&self, span: Span, input: SamplerInput) -> Vec<Deviation> {
        let answers: Vec<_> = match self {
            Answer::Variable { name, .. } => settings(name, input),
            Answer::Order(seed) => simpler_seeds(*seed).map(Answer::Order).collect(),
            Answer::Cpus(_) => {
                let mut counts = OTHER_CPUS;
                counts.sort_unstable();
                counts.map(Answer::Cpus).into()
            }
            // If a generic value fails in the same way, the token can be replayed without the recording.
            Answer::Secret { name, .. } => {
                GENERIC_VALUES.iter().map(|value| setting(name.clone().into(), *value)).collect()
            }
            Answer::Room(_) | Answer::Recorded { .. } => Vec::new(),
        };
        let before = answers.into_iter().take_while(|answer| answer != self);
        before.map(|answer| Deviation::new(answer, span)).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_is_sorted_for_its_binary_search() {
        assert!(super::ambient_names().is_sorted());
    }
}
