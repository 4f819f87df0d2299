//! What the code that `#[harness]` writes is made of. It is no part of the SDK's API.
//!
//! The macro gives tables of plain functions, so that all the logic is here and none of it is generic.

mod checks;
mod generate;
mod play;
mod pools;
mod range;

pub use crate::wire::script::{self, Param, Role};
pub use crate::wire::{Unserialisable, Writer};
pub use pools::Call;
pub use range::{range, Ranged};

use crate::host;
use crate::wire::script::{Description, Event, Script, Task, MARKER, SLEEP};
use crate::wire::Request;
use play::Player;
use std::any::Any;

/// Without a script, a harness tries this many sequences of this many steps.
const SEQUENCES: u64 = 16;
const STEPS: usize = 40;

/// Panics with a message, at a line of the user's.
pub type Fail = fn(&str) -> !;
pub type Act = fn(&Call, &mut Writer) -> Result<Gave, Unserialisable>;
pub type Write = fn(&dyn Any, &mut Writer) -> Result<(), Unserialisable>;

pub struct Harness {
    /// [`MARKER`], the module's path and a zero byte.
    pub marker: &'static str,
    pub pools: Vec<Pool>,
    pub actions: Vec<Action>,
    pub properties: Vec<Property>,
    pub fail: Fail,
}

pub struct Pool {
    pub name: &'static str,
    pub stem: &'static str,
    pub size: usize,
    pub role: Role,
    pub has_model: bool,
    /// `None` for an opaque pool.
    pub write: Option<Write>,
}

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

/// What came of one call, besides what it wrote.
#[derive(Default)]
pub struct Gave {
    pub has_failed: bool,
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

/// It asserts for itself.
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
    /// The body of the harness's test.
    pub fn run(mut self) {
        // ndwasm finds harnesses by this text, so it must be in the module whole.
        std::hint::black_box(self.marker);
        self.actions.push(sleep(self.fail));
        let script = host::script();
        if script.is_empty() {
            return (0..SEQUENCES).for_each(|seed| self.follow(&self.sample(seed)));
        }
        match script::decode(&script) {
            Some(script) => self.follow(&script),
            None => (self.fail)("this version of ndwasm-guest cannot read ndwasm's script; update both"),
        }
    }

    /// It never sleeps, since it may run on a real clock.
    fn sample(&self, seed: u64) -> Script {
        let allowed = (1..=self.actions.len()).map(|nth| nth < self.actions.len()).collect();
        let task = Task::Generate { seed, steps: STEPS, allowed };
        Script { task, retries: true, final_pools: None, constant: Vec::new() }
    }

    fn follow(&self, script: &Script) {
        let mut player = Player::new(self, script);
        match &script.task {
            Task::Describe => tell(&Event::Described(self.description())),
            Task::Generate { seed, steps, allowed } => {
                generate::generate(&mut player, *seed, *steps, allowed)
            }
            Task::Play(steps) => steps.iter().for_each(|step| _ = player.take(step.clone())),
            Task::PlayTwice(steps) => {
                (0..2)
                    .for_each(|_| self.follow(&Script { task: Task::Play(steps.clone()), ..script.clone() }));
            }
        }
        player.finish();
    }

    fn name(&self) -> &str {
        self.marker[MARKER.len()..].trim_end_matches('\0')
    }

    fn description(&self) -> Description {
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

fn sleep(fail: Fail) -> Action {
    Action {
        name: SLEEP,
        params: vec![range::<u32>(..)],
        makes: None,
        veil: None,
        can_err: false,
        is_idempotent: false,
        is_retried: false,
        expected: None,
        guard: None,
        act: |call, writer| {
            std::thread::sleep(std::time::Duration::from_millis(call.index(0)));
            writer.write(&()).map(|()| Gave::default())
        },
        reference: None,
        fail,
    }
}

fn tell(event: &Event) {
    if cfg!(target_family = "wasm") {
        host::tell(Request::Event, &script::encode(event), &[]);
    }
}
