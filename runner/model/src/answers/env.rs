//! The questions of the `env` factor, and its deviating answers.

use super::describe::Describe;
use crate::choice::CountsAsChoice;
use crate::{Extent, Factor, Question, Span};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// The value of an environment variable. The resource is its name.
pub(crate) const VARIABLE: Question = Question::new(Factor::Env, 0, Extent::Run);
/// The order in which environment variables are listed.
pub const ORDER: Question = Question::new(Factor::Env, 1, Extent::Run);
pub(crate) const CPUS: Question = Question::new(Factor::Env, 2, Extent::Run);
/// How much memory the guest reserves for environment variables. Only a recorded world answers this.
pub(crate) const ROOM: Question = Question::new(Factor::Env, 3, Extent::Run).counting(CountsAsChoice::Never);

/// How the environment differs from the baseline's.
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
    /// A recorded variable that is not one of the ambient ones. It may be a credential, so its value is
    /// never shown.
    Secret {
        name: String,
        value: String,
    },
    /// A variable has the value that a recording holds for it. This stands in a token in place of the
    /// value: see [`conceal`](crate::factors::env::conceal).
    Recorded {
        name: String,
    },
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

pub(crate) fn describe_variable(name: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!("`{name}` is set to \"{value}\""),
        None => format!("`{name}` is not set"),
    }
}

impl Describe for Answer {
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

    fn describe(&self, _: Span) -> String {
        match self {
            Answer::Variable { name, value } => describe_variable(name, value.as_deref()),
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
