//! What to try about a cause, where that takes more than its last deviation to say.

use crate::engine::{self, Effect};
use crate::wasm::{self, AccessKind, Difference};
use ndwasm_model::Factor;

pub const GO_SEED: &str = "Go's runtime starts with another seed, which picks among the ready cases of a `select`, and keys `maphash`";

/// The one field in which two values differ by more than order, as `Struct.field`.
pub fn opaque_field(difference: &Difference) -> Option<String> {
    let [holder, field] =
        difference.field.as_ref().filter(|_| difference.qualifier == wasm::Qualifier::Value)?;
    Some(if holder.is_empty() { field.clone() } else { format!("{holder}.{field}") })
}

/// Each map of Go's has a choice of its own, so what is left to the runtime's seed is these two.
pub fn is_go_seed(site: &engine::Site) -> bool {
    let is_seeding = |frame: &wasm::Frame| {
        matches!(frame.function.as_deref(), Some("runtime.randinit" | "runtime.mrandinit"))
    };
    site.stack.iter().any(is_seeding)
}

/// The factors' own advice names what Rust has.
fn advice_for_go(site: &engine::Site) -> Option<&'static str> {
    let is_go = |frame: &wasm::Frame| frame.place.as_ref().is_some_and(|place| place.file.ends_with(".go"));
    match site.deviation.factor() {
        _ if is_go_seed(site) => {
            Some("allow for any ready case of a `select`, and for any value of a `maphash`")
        }
        Factor::Hash if site.stack.iter().any(is_go) => Some("sort the keys before you range over them"),
        _ => None,
    }
}

fn general(cause: &engine::Cause) -> &'static str {
    if let Some(advice) = cause.sites.last().and_then(advice_for_go) {
        return advice;
    }
    let outlasts_sleep =
        cause.margin.is_some() && cause.thread_events.iter().any(|turn| turn.kind == AccessKind::Sleep);
    match cause.world.deviations.last() {
        _ if outlasts_sleep => {
            "the test sleeps to wait for a thread, or waits with a timeout: join it, or wait for its message"
        }
        last => last.map_or("", |it| it.answer.advice()),
    }
}

pub fn advice(cause: &engine::Cause) -> String {
    match &cause.effect {
        Effect::Differs(difference) if let Some(field) = opaque_field(difference) => {
            format!("{}; if `{field}` may differ, wrap it in `Opaque`", general(cause))
        }
        _ => general(cause).to_owned(),
    }
}
