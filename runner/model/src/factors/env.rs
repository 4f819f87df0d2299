//! The `env` factor: the variables that differ between machines, their order, and the CPU count.

use super::simpler_seeds;
use crate::ambient::{AMBIENT, Value, find};
pub use crate::ambient::{HOME, ambient_names, baseline, directories, names_directory, shells};
use crate::choice::Counts;
use crate::factor::Rules;
use crate::stream::{Rng, scramble};
use crate::token::fingerprint;
use crate::{Deviation, Extent, Factor, Oracle, Profile, Question, SamplerInput, Span, World};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// A variable's value. The resource is its name.
const VARIABLE: Question = Question::new(Factor::Env, 0, Extent::Run);
pub const ORDER: Question = Question::new(Factor::Env, 1, Extent::Run);
const CPUS: Question = Question::new(Factor::Env, 2, Extent::Run);

const ROOM: Question = Question::new(Factor::Env, 3, Extent::Run).counting(Counts::Never);

const BASELINE_CPUS: u32 = 4;
const OTHER_CPUS: [u32; 8] = [1, 64, 2, 3, 8, 12, 16, 192];

/// What `--extreme` tries for any other variable that the test reads.
const UNKNOWN: &[Value] = &[Some("1"), Some(""), Some("0"), Some("true"), Some("ünexpected value")];

/// The names that a listing of the variables asks about: the ambient ones, and any that deviate.
pub fn listed_names(oracle: &Oracle) -> Vec<Cow<'static, str>> {
    let others = oracle.answers(VARIABLE).map(|answer| answer.resource()).filter(|name| find(name).is_none());
    ambient_names()
        .map(Cow::Borrowed)
        .chain(BTreeSet::from_iter(others).into_iter().map(|name| name.to_owned().into()))
        .collect()
}

/// How many bytes this world's values take as `NAME=value`, beyond those of ambient variables.
pub fn extra_text(oracle: &mut Oracle) -> usize {
    let room = match oracle.cares_about(ROOM).then(|| oracle.ask(ROOM)) {
        Some(Some(&Answer::Room(bytes))) => bytes as usize,
        _ => 0,
    };
    room.max(oracle.answers(VARIABLE).filter_map(|answer| answer.try_into().ok()).map(text_of).sum())
}

fn text_of(answer: &Answer) -> usize {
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
    // It is rounded, so that it says little of the variables that were not read.
    answers.push(Answer::Room(answers.iter().map(text_of).sum::<usize>().next_multiple_of(1 << 14) as u32));
    answers
}

/// Another environment.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    /// A variable has another value, or none.
    Variable {
        name: Cow<'static, str>,
        value: Option<Cow<'static, str>>,
    },
    /// The variables are listed in the order that this seed gives. The baseline sorts them.
    Order(u32),
    Cpus(u32),
    /// The bytes that the guest sets aside for values. A recording keeps only the variables that were read,
    /// and without this its heap would lie elsewhere in a replay.
    Room(u32),
    /// A variable of a real machine that is none of the ambient ones. Its value is never told.
    Secret {
        name: String,
        value: String,
    },
    /// A variable has the value that a recording holds for it. Only a token has this: see [`conceal`].
    Recorded {
        name: String,
    },
}

/// `world` without the values that came from `recorded`, so that its token can be shown.
pub fn conceal(world: &World, recorded: &World) -> World {
    let conceal = |deviation: &Deviation| match <&Answer>::try_from(&deviation.answer) {
        Ok(answer @ (Answer::Variable { value: Some(_), .. } | Answer::Secret { .. }))
            if matches!(answer, Answer::Secret { .. })
                || (!is_ours(answer)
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

/// Whether any world could have been drawn with this value, so that it tells nothing of a machine.
fn is_ours(answer: &Answer) -> bool {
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
    oracle.tell(|| state(name, value.as_deref()));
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

fn state(name: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!("`{name}` is set to \"{value}\""),
        None => format!("`{name}` is not set"),
    }
}

fn setting(name: Cow<'static, str>, value: Value) -> Answer {
    Answer::Variable { name, value: value.map(Cow::Borrowed) }
}

/// The deviating answers for one variable, most telling first.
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
            UNKNOWN.iter().map(|value| setting(name.to_owned().into(), *value)).collect()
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

impl Answer {
    /// A variable's name and its value, if it sets one.
    pub fn setting(&self) -> Option<(&str, Option<&str>)> {
        match self {
            Answer::Variable { name, value } => Some((name, value.as_deref())),
            Answer::Secret { name, value } => Some((name, Some(value))),
            _ => None,
        }
    }
}

/// Whether a run had a variable only as part of the list of all.
pub fn was_only_listed(profile: &Profile, deviation: &Deviation) -> bool {
    let was_asked = || profile.resources(VARIABLE).any(|name| name == deviation.answer.resource());
    deviation.question() == VARIABLE && !(was_asked() && profile.count_for(deviation) > profile.count(ORDER))
}

impl Rules for Answer {
    fn question(&self) -> Question {
        match self {
            Answer::Variable { .. } | Answer::Secret { .. } | Answer::Recorded { .. } => VARIABLE,
            Answer::Order(_) => ORDER,
            Answer::Cpus(_) => CPUS,
            Answer::Room(_) => ROOM,
        }
    }

    fn resource(&self) -> &str {
        match self {
            Answer::Recorded { name } => name,
            _ => self.setting().map_or("", |(name, _)| name),
        }
    }

    // Enough to meet each pair of answers several times, and what a deviation alone leads to read.
    fn worth(input: SamplerInput) -> u64 {
        let answers: u64 = options(input).iter().map(|answers| answers.len() as u64).sum();
        if answers == 0 { 0 } else { 48 + 8 * answers * answers }
    }

    // Everything at once, and then each answer alone, since one variable can hide another.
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
                if let (Some(value), true) = (rng.pick(UNKNOWN), rng.one_in(2)) {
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
            // A stand-in that fails the same way needs no recording to replay.
            Answer::Secret { name, .. } => {
                UNKNOWN.iter().map(|value| setting(name.clone().into(), *value)).collect()
            }
            Answer::Room(_) | Answer::Recorded { .. } => Vec::new(),
        };
        let before = answers.into_iter().take_while(|answer| answer != self);
        before.map(|answer| Deviation::new(answer, span)).collect()
    }

    fn describe(&self, _: Span) -> String {
        match self {
            Answer::Variable { name, value } => state(name, value.as_deref()),
            Answer::Order(_) => "the variables are listed in another order".to_owned(),
            Answer::Room(_) => "the variables take more room on the heap".to_owned(),
            Answer::Secret { name, .. } | Answer::Recorded { name } => {
                format!("`{name}` is set as on the recorded machine")
            }
            Answer::Cpus(1) => "the machine has one CPU".to_owned(),
            Answer::Cpus(count) => format!("the machine has {count} CPUs"),
        }
    }

    fn rarity(&self) -> u32 {
        2
    }

    fn advice(&self) -> &'static str {
        match self {
            Answer::Variable { .. } | Answer::Secret { .. } | Answer::Recorded { .. } => {
                "pass the setting in as an argument, or declare the variable with `--env`"
            }
            Answer::Order(_) => "sort the variables: they have no set order",
            Answer::Room(_) => "order, hash and print by a name or an index, not by an address",
            Answer::Cpus(_) => "pass the number of workers in as an argument",
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_is_sorted_for_its_binary_search() {
        assert!(super::ambient_names().is_sorted());
    }
}
