//! Loads and stores that are not atomic. One is a scheduling point if it races, or if two tests share its static.

use crate::context::Context;
use crate::kernel::Kernel;
use crate::sched::scheduler::Point;
use crate::trace::event::{AccessKind, Event, PlainAccess, Region, Resource};
use ndwasm_model::factors::schedule::PLAIN_STATICS;

/// What a thread may spend on being watched. An access costs one, and one that is a point costs more. A race that shows
/// only after that is rare.
const WATCH_BUDGET: u32 = 200_000;
const COST_OF_A_POINT: u32 = 10;

impl Context<'_> {
    /// The thread is about to make this access. Gives whether its later ones are still wanted.
    pub fn plain_access(&mut self, access: PlainAccess, region: Region) -> bool {
        let is_listed = |ids: &Vec<u32>| ids.is_empty() || ids.contains(&access.id);
        let is_racy = self.kernel.racy_accesses.as_ref().is_some_and(is_listed) && self.may_be_switched_out();
        let is_static = region == Region::Static && self.kernel.oracle.cares_about(PLAIN_STATICS);
        if self.thread.stops_at_points() && (is_racy || is_static) {
            let (Kernel { scheduler, oracle, clock, .. }, PlainAccess { address, kind, .. }) =
                (&mut *self.kernel, access);
            scheduler.deviated = false;
            if is_static {
                scheduler.count_paired_access(clock);
            }
            if is_racy && scheduler.current() == Some(self.thread.id) {
                let point = Point { address, writes: kind == AccessKind::Write, is_racy };
                scheduler.point(oracle, clock, self.thread.id, point);
            }
            let (deviates, region) = (scheduler.deviated, if is_static { region } else { Region::Other });
            self.settle();
            self.emit(Event::Access { resource: Resource::Memory { address, region }, kind, deviates });
        }
        self.emit(Event::Plain(access));
        self.thread.spent_on_watching += if is_racy { COST_OF_A_POINT } else { 1 };
        self.thread.spent_on_watching < WATCH_BUDGET
    }
}
