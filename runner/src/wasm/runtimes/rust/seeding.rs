//! Wrappers for a function that reads the clock or the random source only to make a seed.

use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::Hooks;
use crate::wasm::instrument::indices::HostFn;
use crate::wasm::instrument::writer::Writer;
use ndwasm_kernel::sched::thread::Seeding;
use ndwasm_model::Factor;

/// A wrapper passes the place of its kind in this list.
const KINDS: [Seeding; 4] =
    [Seeding::For(Factor::Hash), Seeding::For(Factor::Random), Seeding::SharedHashSeed, Seeding::Fixed];

/// The host's functions that say where such a function begins and ends.
#[derive(Clone, Copy)]
pub struct Calls {
    begin: HostFn,
    pub end: HostFn,
}

impl Calls {
    pub fn new(hooks: &mut Hooks) -> Calls {
        let begin = hooks.host("begin_seeding", |call: &mut HostCall, kind: u32| {
            call.os.thread.begin_seeding(KINDS.get(kind as usize).copied().unwrap_or(Seeding::Fixed));
            Ok(())
        });
        let end = hooks.host("end_seeding", |call: &mut HostCall| {
            call.os.thread.end_seeding();
            Ok(())
        });
        Calls { begin, end }
    }

    pub fn begin(self, w: &mut Writer, seeding: Seeding) {
        let kind =
            KINDS.iter().position(|kind| *kind == seeding).expect("each kind that a hook uses is listed");
        w.int(kind as i32).host(self.begin);
    }

    /// The wrapper in which all reads are for this kind of seed.
    pub fn wrapper(self, seeding: Seeding) -> impl Fn(&mut Writer) {
        move |w| {
            self.begin(w, seeding);
            w.forward_then(|w| _ = w.host(self.end));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::wasm::{Cache, Engines, Guest, Inputs, Limits, Outcome, Ownership, Program, Sandbox, Test};
    use ndwasm_model::{Factor, FactorSet, Scope, World};

    /// The factors in which a guest makes choices if it reads the clock in a seeding function that throws, and `after` it.
    fn chosen(after: &str) -> FactorSet {
        let wat = format!(
            r#"(module
                (import "wasi_snapshot_preview1" "clock_time_get" (func $time (param i32 i64 i32) (result i32)))
                (memory (export "memory") 1)
                (tag $panic)
                (func $read (drop (call $time (i32.const 0) (i64.const 0) (i32.const 0))))
                (func $fastrand::global_rng::random_seed (call $read) (throw $panic))
                (func (export "_start")
                    (block $caught (try_table (catch $panic $caught) (call $fastrand::global_rng::random_seed)) (unreachable))
                    {after}))"#
        );
        let engines = Engines::new(1, 1 << 19, Cache::NONE).unwrap();
        let guest =
            Guest::of_bytes(wat::parse_str(wat).unwrap().into(), &engines, Ownership::default(), false);
        let sandbox = Sandbox::new(
            &Program::link(guest.unwrap(), "test").unwrap(),
            Inputs::default(),
            Limits::default(),
        );
        let run = sandbox.unwrap().run(&Test::command(), World::BASELINE, Default::default()).unwrap();
        assert_eq!(run.outcome, Outcome::Pass);
        run.profile.chosen(&Scope::default())
    }

    #[test]
    fn seeding_ends_when_a_panic_unwinds_through_its_wrapper() {
        assert_eq!(chosen(""), FactorSet::only(Factor::Random));
        assert_eq!(chosen("(call $read)"), FactorSet::from_iter([Factor::Clock, Factor::Random]));
    }
}
