//! What ndwasm asks of a harness, and what the harness tells it. All of it goes through postcard.
//!
//! Tokens hold a [`Script`], so its fields and variants may only be added to at the end.

use serde::{Deserialize, Serialize};

/// A harness's data has this, then the path of its module, and then a zero byte.
pub const MARKER: &str = "ndwasm-harness-1:";

/// The last action of every harness. Its argument is a number of milliseconds.
pub const SLEEP: &str = "sleep";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {
    pub task: Task,
    /// Whether an action that fails is tried again.
    pub retries: bool,
    /// If set, nothing is observed but these pools, at the end.
    pub final_pools: Option<Vec<usize>>,
    /// If not empty, a serialised value that a varying pool got in every other world. Getting it again is
    /// a failure.
    pub constant: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    /// Send [`Event::Described`].
    Describe,
    /// Choose and take this many steps, of the actions that are allowed.
    Generate { seed: u64, steps: usize, allowed: Vec<bool> },
    /// Take these steps. One that is not enabled is skipped.
    Play(Vec<Step>),
    /// The same twice, each time with empty pools.
    PlayTwice(Vec<Step>),
}

/// One call of an action. A slot that is not yet filled stands for the last that is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub action: usize,
    /// For each parameter, a slot or the index of a value.
    pub args: Vec<u64>,
    /// Where its result goes, if that has a pool.
    pub slot: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    Described(Description),
    /// The step's guard runs next. Unless [`Event::Acts`] follows, the step is not taken.
    Tries(Step),
    Acts,
    /// The step's result has gone into its slot.
    Stored,
    /// This property runs next, on these slots.
    Checks(usize, Vec<u64>),
    /// The harness is about to panic for this reason.
    Broken(Breach),
}

/// A rule of a harness that a step has broken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Breach {
    Property,
    UnexpectedError,
    /// An action failed, and either changed a pool or gave another result when it was called again.
    Failure,
    Idempotence,
    Reference,
    /// A value that must vary between worlds did not.
    Constant,
    Unserialisable,
    /// No action is enabled at the start.
    NoAction,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub pools: Vec<Pool>,
    pub actions: Vec<Action>,
    pub properties: Vec<Property>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pool {
    /// Its type, as it is written.
    pub name: String,
    /// The start of its slots' names, to which each adds its number.
    pub stem: String,
    pub size: usize,
    pub role: Role,
    /// Whether each slot also holds a value of the reference.
    pub has_model: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Compared,
    Opaque,
    Varying,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Action {
    pub name: String,
    pub params: Vec<Param>,
    /// The pool of its result, and the source text that takes the value out of that result.
    pub makes: Option<(usize, String)>,
    /// Set if the action's value is not compared. It is the source text that hides the value and keeps
    /// the errors of a result, and is empty if the result has no errors.
    pub veil: Option<String>,
    /// Whether it returns a `Result`.
    pub can_err: bool,
    pub is_idempotent: bool,
    pub is_retried: bool,
    /// The source text of the pattern of its expected errors, and of its reference's path.
    pub expected: Option<String>,
    pub reference: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Param {
    Pool {
        pool: usize,
        is_mutable: bool,
    },
    /// Index 0 is `first`, and `last` is the last index.
    Numbers {
        first: i128,
        last: u64,
    },
    Letters {
        first: i128,
        last: u64,
    },
    /// The source text of each.
    Values(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Property {
    pub name: String,
    pub pools: Vec<usize>,
    /// Whether it returns nothing, and asserts for itself.
    pub asserts: bool,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).expect("these types have no part that postcard refuses")
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

impl Param {
    /// The largest argument, where that does not depend on how full a pool is.
    pub fn last(&self) -> Option<u64> {
        match self {
            Param::Pool { .. } => None,
            Param::Numbers { last, .. } | Param::Letters { last, .. } => Some(*last),
            Param::Values(values) => Some(values.len().saturating_sub(1) as u64),
        }
    }

    pub fn pool(&self) -> Option<usize> {
        match self {
            Param::Pool { pool, .. } => Some(*pool),
            _ => None,
        }
    }
}

/// The letter with this number, or the next one if it is a surrogate.
pub fn letter(number: i128) -> char {
    u32::try_from(number).ok().and_then(char::from_u32).unwrap_or('\u{e000}')
}

/// Source text of steps. An index that is out of range gives `?`, since a guest can send anything.
impl Description {
    pub fn slot(&self, pool: usize, slot: u64) -> String {
        format!("{}{slot}", self.pools.get(pool).map_or("?", |pool| &pool.stem))
    }

    /// The slot of the reference's value, in a pool that has one.
    pub fn model_slot(&self, pool: usize, slot: u64) -> String {
        let has_model = self.pools.get(pool).is_some_and(|pool| pool.has_model);
        self.slot(pool, slot) + if has_model { "_model" } else { "" }
    }

    /// The arguments of a step, with slots named by `slot`.
    pub fn arguments(&self, step: &Step, slot: fn(&Self, usize, u64) -> String) -> String {
        let argument = |(param, arg): (&Param, &u64)| match param {
            Param::Pool { pool, is_mutable } => {
                format!("&{}{}", if *is_mutable { "mut " } else { "" }, slot(self, *pool, *arg))
            }
            Param::Numbers { first, .. } => first.saturating_add((*arg).into()).to_string(),
            Param::Letters { first, .. } => format!("{:?}", letter(first.saturating_add((*arg).into()))),
            Param::Values(values) => values.get(*arg as usize).map_or("?", String::as_str).to_owned(),
        };
        let params = self.actions.get(step.action).map_or(&[][..], |action| &action.params);
        Vec::from_iter(params.iter().zip(&step.args).map(argument)).join(", ")
    }

    /// `key0 = key(1)`, or the call alone if its result was not stored.
    pub fn line(&self, step: &Step, is_stored: bool) -> String {
        let Some(action) = self.actions.get(step.action) else { return "?".to_owned() };
        let unit = if self.is_sleep(step) { " ms" } else { "" };
        let call = format!("{}({}{unit})", action.name, self.arguments(step, Self::slot));
        match action.makes.as_ref().filter(|_| is_stored) {
            Some((pool, _)) => format!("{} = {call}", self.slot(*pool, step.slot as u64)),
            None => call,
        }
    }

    pub fn is_sleep(&self, step: &Step) -> bool {
        step.action.saturating_add(1) == self.actions.len()
    }
}
