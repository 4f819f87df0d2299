//! Hooks that give causes in async code a useful line: the `select!` that drew, the call that spawned a task, and what it awaits.

use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::{ANY, Hooks, function};
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::role::Role;
use crate::wasm::module::source::names;
use crate::wasm::module::source::symbols::Frame;
use crate::wasm::runtime::SiteWords;
use ndwasm_model::Factor;
use wasmparser::ValType;

/// `select!` calls the first of these, and that calls the second unless it is inlined.
const DRAW_OF_SELECT: &str = "tokio::macros::support::thread_rng_n";
const DRAW: &str = "tokio::runtime::context::thread_rng_n";

/// They are for modules with 64-bit pointers.
pub fn hooks(hooks: &mut Hooks) {
    select(hooks);
    tasks(hooks);
    awaits(hooks);
}

/// Makes each draw a choice of its own. Otherwise the one choice would be the runtime's seed.
fn select(hooks: &mut Hooks) {
    let draw = hooks.host("select_branch", |call: &mut HostCall, branches: u32| {
        let mut bytes = [0; 4];
        call.os.random(&mut bytes);
        Ok(((u64::from(u32::from_le_bytes(bytes)) * u64::from(branches)) >> 32) as u32)
    });
    let find = |module: &FunctionIndex| {
        let is_inlined = !module.named(DRAW_OF_SELECT).iter().any(|caller| module.calls(*caller, DRAW));
        let functions = module.named(if is_inlined { DRAW_OF_SELECT } else { DRAW }).iter().copied();
        functions.filter(|function| module.parsed.has_signature(*function, "i>i")).collect()
    };
    hooks
        .add("select's first branch", move |w| _ = w.get(0).host(draw))
        .found_by(find)
        // A test that seeds the runtime itself has made `select!` repeatable.
        .only_if(|module| module.named("tokio::runtime::builder::Builder::rng_seed").is_empty())
        .audit(Role::leaking(&[Factor::Random]));
}

fn tasks(hooks: &mut Hooks) {
    let made = hooks.host("task_made", |call: &mut HostCall, task: u64| {
        call.tasks.note_new(call.os.process.global_address(task));
        Ok(task)
    });
    let new = move |w: &mut Writer| {
        if w.forward().original.results == [ValType::I64] {
            w.host(made);
        }
    };
    hooks.add("new task", new).on(function("tokio::runtime::task::raw::RawTask::new", ANY));

    let enter = hooks.host("task_enters", |call: &mut HostCall, task: u64| {
        call.tasks.enter(call.os.thread.id, call.os.process.global_address(task));
        Ok(())
    });
    let leave = hooks.host("task_leaves", |call: &mut HostCall| {
        call.tasks.leave(call.os.thread.id);
        Ok(())
    });
    hooks.add("task's poll", move |w| w.get(0).host(enter).forward_then(|w| _ = w.host(leave))).found_by(
        |module| {
            let polls = module.named("tokio::runtime::task::raw::RawTask::poll").iter().copied();
            polls.filter(|function| module.parsed.has_signature(*function, "p>")).collect()
        },
    );
}

fn awaits(hooks: &mut Hooks) {
    let poll = hooks.host("future_polled", |call: &mut HostCall, start: u32| {
        call.tasks.note_poll(start);
        Ok(())
    });
    let announce = move |w: &mut Writer| _ = w.int(w.original.start as i32).host(poll).forward();
    hooks.add("future's poll", announce).found_by(polls_of_futures);

    // A task starts with its state, so both have one address.
    let end = hooks.host("task_ends", |call: &mut HostCall, task: u64| {
        call.tasks.note_end(call.os.process.global_address(task));
        Ok(())
    });
    hooks.add("task's end", move |w| _ = w.get(0).host(end).forward()).found_by(|module| {
        let ends = module.named("tokio::runtime::task::state::State::transition_to_complete").iter().copied();
        ends.filter(|function| module.parsed.has_signature(*function, "p>p")).collect()
    });
}

/// The implementations of `Future::poll`. Each chain of `.await` ends in one, and those of pointers never are its end.
fn polls_of_futures(module: &FunctionIndex) -> Vec<u32> {
    let is_pointer = |path: &str| path.starts_with("core::pin::") || path.starts_with('&');
    let polls = module.matching(|path| path.ends_with("::poll") && !is_pointer(path));
    let is_of_future = |name: String| {
        name.ends_with(" as core::future::future::Future>::poll")
            || name.contains("<impl core::future::future::Future for ")
    };
    let named = module.parsed.names.iter().filter(|(function, _)| polls.contains(function));
    named.filter(|(_, symbol)| is_of_future(names::readable(symbol))).map(|(function, _)| *function).collect()
}

pub fn describe_site(factor: Factor, stack: &[Frame]) -> Option<SiteWords> {
    let is_select = names::path(stack.first()?.function.as_ref()?) == DRAW_OF_SELECT;
    (factor == Factor::Random && is_select).then_some(SiteWords {
        label: Some("`select!` polls its branches in another order"),
        advice: "more than one branch is ready: put `biased;` first and order the branches, or allow for either",
    })
}
