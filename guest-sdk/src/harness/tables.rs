//! The tables in which `#[harness]` lists a module's actions and properties.

use super::pools::{Call, Pool};
use crate::wire::script::{self, Description, Param, MARKER};
use crate::wire::{Unserialisable, Writer};
use std::any::Any;

/// Panics with a message, at a line of the user's.
pub type Fail = fn(&str) -> !;

/// Calls one of the user's functions with its arguments, and serialises the result.
pub type Act = fn(&Call, &mut Writer) -> Result<CallResult, Unserialisable>;

pub struct Harness {
    /// [`MARKER`], the module's path and a zero byte.
    pub marker: &'static str,
    pub pools: Vec<Pool>,
    pub actions: Vec<Action>,
    pub properties: Vec<Property>,
    pub fail: Fail,
}

/// One action. The fields that [`script::Action`] has too are described there.
pub struct Action {
    pub name: &'static str,
    pub params: Vec<Param>,
    pub makes: Option<(usize, &'static str)>,
    pub veil: Option<&'static str>,
    pub can_err: bool,
    pub is_idempotent: bool,
    pub is_retried: bool,
    pub expected: Option<&'static str>,
    pub guard: Option<fn(&Call) -> bool>,
    /// Calls the user's function, and writes its result.
    pub act: Act,
    pub reference: Option<(&'static str, Act)>,
    pub fail: Fail,
}

pub struct Property {
    pub name: &'static str,
    pub pools: &'static [usize],
    pub asserts: bool,
    pub holds: fn(&Call) -> bool,
    pub fail: Fail,
}

/// What came of one call, besides its serialised result.
#[derive(Default)]
pub struct CallResult {
    pub has_failed: bool,
    /// Whether it gave an error that does not match the action's `expect` pattern.
    pub is_unexpected: bool,
    /// The value for its pool.
    pub made: Option<Box<dyn Any>>,
}

/// What a property may return.
#[diagnostic::on_unimplemented(message = "a property returns `bool`, or nothing if it asserts for itself")]
pub trait Holds {
    fn holds(self) -> bool;
}

impl Holds for bool {
    fn holds(self) -> bool {
        self
    }
}

/// A property that returns nothing holds unless it panics.
impl Holds for () {
    fn holds(self) -> bool {
        true
    }
}

pub fn write_any<T: serde::Serialize + 'static>(
    value: &dyn Any,
    writer: &mut Writer,
) -> Result<(), Unserialisable> {
    writer.write(value.downcast_ref::<T>().expect("the macro gives each pool one type"))
}

pub fn boxed<T: 'static>(value: T) -> Box<dyn Any> {
    Box::new(value)
}

pub fn values(texts: &[&str]) -> Param {
    Param::Values(texts.iter().map(|text| (*text).to_owned()).collect())
}

impl Harness {
    pub(super) fn name(&self) -> &str {
        self.marker[MARKER.len()..].trim_end_matches('\0')
    }

    pub(super) fn description(&self) -> Description {
        let pool = |pool: &Pool| script::Pool {
            name: pool.name.to_owned(),
            stem: pool.stem.to_owned(),
            size: pool.size,
            role: pool.role,
            has_model: pool.has_model,
        };
        let action = |action: &Action| script::Action {
            name: action.name.to_owned(),
            params: action.params.clone(),
            makes: action.makes.map(|(pool, unwrap)| (pool, unwrap.to_owned())),
            veil: action.veil.map(str::to_owned),
            can_err: action.can_err,
            is_idempotent: action.is_idempotent,
            is_retried: action.is_retried,
            expected: action.expected.map(str::to_owned),
            reference: action.reference.map(|(path, _)| path.to_owned()),
        };
        let property = |property: &Property| script::Property {
            name: property.name.to_owned(),
            pools: property.pools.to_vec(),
            asserts: property.asserts,
        };
        Description {
            pools: self.pools.iter().map(pool).collect(),
            actions: self.actions.iter().map(action).collect(),
            properties: self.properties.iter().map(property).collect(),
        }
    }
}
