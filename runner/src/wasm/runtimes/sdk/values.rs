//! The host's side of the guest SDK: digests each observed value, and follows a harness's steps.

use crate::wasm::exec::state::{Machine, Stop};
use crate::wasm::kernel::limits::Limit;
use ndwasm_guest::wire::script::{self, Breach, Description, Event, Step};
use ndwasm_guest::wire::{Request, VERSION, Value};
use std::collections::HashMap;
use std::sync::Arc;
use wiggle::{GuestError, GuestMemory, GuestPtr};

/// What each step counts towards the limit on output, besides its name.
const STEP_COST: u64 = 64;
/// One value may take this part of that limit, since it is some times larger while it is compared.
const VALUE_SHARE: u64 = 4;
/// Most steps leave most pools as they were, so the last bytes under a name are kept, up to these bounds.
const MOST_REMEMBERED: usize = 256;
const LARGEST_REMEMBERED: usize = 64 << 10;
const MOST_KEPT: usize = 16 << 20;

/// The first half of a BLAKE3 digest.
pub type Digest = [u8; 16];

/// Which observed values a run keeps, besides their digests.
#[derive(Clone, Copy, Debug, Default)]
pub enum Values {
    #[default]
    Nothing,
    /// Those with this ordered digest.
    With(Digest),
    /// The first 16 MiB.
    All,
}

/// One observed value.
#[derive(Clone, Debug)]
pub struct Observed {
    pub name: Arc<str>,
    pub ordered: Digest,
    /// The same for all values that differ only in the order of sequences, at any depth.
    pub blind: Digest,
    /// For [`Value::read`].
    pub value: Option<Arc<[u8]>>,
    /// How many steps a harness had begun.
    pub step: usize,
    thread: u32,
}

/// A step that a harness took.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TakenStep {
    pub step: Step,
    /// Whether its result went into its slot.
    pub is_stored: bool,
}

/// What a harness has said of its run.
#[derive(Clone, Debug, Default)]
pub struct HarnessRun {
    pub description: Option<Description>,
    pub taken: Vec<TakenStep>,
    /// What it began last: the guard of this step, or this property on these slots.
    pub guarding: Option<Step>,
    pub checking: Option<(usize, Vec<u64>)>,
    pub breach: Option<Breach>,
    /// What actions made for pools that must vary.
    pub varying: Vec<Observed>,
}

#[derive(Default)]
pub struct Observer {
    values: Values,
    observed: Vec<Observed>,
    pub played: HarnessRun,
    /// For each name, the last request with its bytes, and what came of them.
    last: HashMap<Vec<u8>, (Request, Vec<u8>, Observed)>,
    spent: u64,
    kept: usize,
}

fn digest(bytes: &[u8]) -> Digest {
    ndwasm_model::token::fingerprint(bytes)
}

impl Observer {
    pub fn new(values: Values) -> Observer {
        Observer { values, ..Observer::default() }
    }

    fn digested(&mut self, request: Request, name: &[u8], bytes: &[u8]) -> Observed {
        let mut value = Value::read(bytes);
        if request == Request::ObserveUnordered {
            value.unorder();
        }
        let [mut ordered, mut blind] = [(); 2].map(|()| Vec::with_capacity(bytes.len()));
        value.encode(&mut ordered);
        value.forget_order();
        value.encode(&mut blind);
        let own = digest(&ordered);
        let is_kept = match &mut self.values {
            Values::Nothing => false,
            Values::With(wanted) => *wanted == own && self.kept == 0,
            Values::All => self.kept < MOST_KEPT,
        };
        self.kept += if is_kept { ordered.len() } else { 0 };
        Observed {
            name: String::from_utf8_lossy(name).into(),
            ordered: own,
            blind: if blind == ordered { own } else { digest(&blind) },
            value: is_kept.then(|| ordered.into()),
            step: 0,
            thread: 0,
        }
    }

    fn observe(&mut self, request: Request, name: &[u8], bytes: &[u8], thread: u32) {
        let known = self.last.get(name).filter(|(before, same, _)| *before == request && same == bytes);
        let observed = known.map(|(.., observed)| observed.clone()).unwrap_or_else(|| {
            let observed = self.digested(request, name, bytes);
            let has_room = self.last.len() < MOST_REMEMBERED || self.last.contains_key(name);
            if has_room && name.len() + bytes.len() <= LARGEST_REMEMBERED {
                self.last.insert(name.to_vec(), (request, bytes.to_vec(), observed.clone()));
            }
            observed
        });
        let list =
            if request == Request::ObserveVarying { &mut self.played.varying } else { &mut self.observed };
        list.push(Observed { step: self.played.taken.len(), thread, ..observed });
    }

    fn follow(&mut self, event: Event) {
        let played = &mut self.played;
        match event {
            Event::Described(description) => played.description = Some(description),
            Event::Tries(step) => (played.guarding, played.checking) = (Some(step), None),
            Event::Acts => {
                played.taken.extend(played.guarding.take().map(|step| TakenStep { step, is_stored: false }))
            }
            Event::Stored => played.taken.last_mut().into_iter().for_each(|last| last.is_stored = true),
            Event::Checks(property, slots) => played.checking = Some((property, slots)),
            Event::Broken(breach) => played.breach = Some(breach),
        }
    }

    /// Each thread's steps come together, since how they interleave is not compared.
    pub fn finish(mut self) -> (Vec<Observed>, HarnessRun) {
        self.observed.sort_by_key(|observed| observed.thread);
        (self.observed, self.played)
    }
}

impl Machine {
    /// One [`Request`] of the SDK, with the address and length of its two stretches.
    pub fn serve_sdk(
        &mut self,
        memory: &mut GuestMemory,
        request: u32,
        stretches: [(u32, u32); 2],
    ) -> wasmtime::Result<u32> {
        let bad_pointer =
            |error: GuestError| Stop::Trap(format!("it passed a bad pointer to the SDK: {error}"));
        let newer = || Stop::Unsupported(crate::wasm::run::refusal::Refusal::NewerSdk);
        let request = *Request::ALL.get(request as usize).ok_or_else(newer)?;
        // What another test observes is no step of this one.
        if !self.oracle.requester.is_test {
            return Ok(0);
        }
        if request == Request::Script {
            let script = &self.setting.inputs.script;
            if stretches[1].1 as usize == script.len() {
                memory.copy_from_slice(script, GuestPtr::new(stretches[1])).map_err(bad_pointer)?;
            }
            return Ok(script.len() as u32);
        }
        let (observer, limit) = (&mut self.observer, self.setting.limits.output);
        observer.spent += u64::from(stretches[0].1);
        if observer.spent > limit || u64::from(stretches[1].1) > limit / VALUE_SHARE {
            return Err(Limit::Observed(limit).into());
        }
        self.work.bytes += u64::from(stretches[0].1) + u64::from(stretches[1].1);
        let [first, second] = stretches.map(|stretch| memory.as_cow(GuestPtr::new(stretch)));
        let (first, second) = (first.map_err(bad_pointer)?, second.map_err(bad_pointer)?);
        match request {
            Request::Hello if *first != [VERSION] => return Err(newer().into()),
            Request::Hello | Request::Script => {}
            Request::Event => observer.follow(script::decode(&first).ok_or_else(newer)?),
            Request::Observe | Request::ObserveUnordered | Request::ObserveVarying => {
                observer.spent += STEP_COST;
                observer.observe(request, &first, &second, self.oracle.requester.thread);
            }
        }
        Ok(1)
    }
}
