//! What to try about a cause, where that takes more than its last deviation to say.

use crate::engine::{self, Effect};
use crate::wasm::{self, AccessKind, Difference};

/// The one field in which two values differ by more than order, as `Struct.field`.
pub fn opaque_field(difference: &Difference) -> Option<String> {
    let [holder, field] =
        difference.field.as_ref().filter(|_| difference.qualifier == wasm::Qualifier::Value)?;
    Some(if holder.is_empty() { field.clone() } else { format!("{holder}.{field}") })
}

fn general(cause: &engine::Cause) -> &'static str {
    if let Some(words) = cause.sites.last().and_then(|site| site.words) {
        return words.advice;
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
