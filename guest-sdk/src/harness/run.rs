//! The entry point of a harness: reads ndwasm's script, and does what it asks.

use super::generate;
use super::player::Player;
use super::range::range;
use super::tables::{Action, CallResult, Fail, Harness};
use crate::host::{self, send_event};
use crate::wire::script::{self, Event, Script, Task, SLEEP};

/// Under plain `cargo test` there is no script, and a harness tries this many sequences. It is a smoke
/// test, which should not slow the user's suite.
const SEQUENCES: u64 = 16;
/// The steps of each of those: enough to fill the pools and to use them.
const STEPS: usize = 40;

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

    /// A script for a run without ndwasm. It leaves out the last action, which sleeps, since the clock is
    /// real.
    fn sample(&self, seed: u64) -> Script {
        let allowed = (1..=self.actions.len()).map(|nth| nth < self.actions.len()).collect();
        let task = Task::Generate { seed, steps: STEPS, allowed };
        Script { task, retries: true, final_pools: None, constant: Vec::new() }
    }

    fn follow(&self, script: &Script) {
        let mut player = Player::new(self, script);
        match &script.task {
            Task::Describe => send_event(&Event::Described(self.description())),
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
}

/// The action that every harness gets as its last, so that sequences can let time pass.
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
            writer.write(&()).map(|()| CallResult::default())
        },
        reference: None,
        fail,
    }
}
