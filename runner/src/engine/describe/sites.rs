//! Picks the lines at which a cause is shown, and the one that leads.

use super::frame::frame;
use super::timeline::{self, ThreadLabels, is_in_hidden_executor};
use crate::engine::{self, own_frame};
use crate::report::{Frame, Site, source};
use crate::wasm::{self, AccessResult, Entry, Test};
use ndwasm_model::Factor;

/// Switches and the other sides of races are among a cause's sites only up to this many. Its timeline has more.
const MOST_SITES: usize = 6;

/// A switch as a thread starts or ends has no source line, and neither has running another test first. In those cases
/// the two sides of the race are shown in its place.
pub fn sites(test: &Test, cause: &engine::Cause, labels: ThreadLabels) -> Vec<Site> {
    let has_other_test = !labels.others.is_empty();
    let factor = if has_other_test { Factor::Order } else { Factor::Schedule };
    let is_side =
        |turn: &&engine::ThreadEvent| if turn.deviates { has_other_test } else { turn.is_counterpart };
    let sides: Vec<_> = cause
        .thread_events
        .iter()
        .filter(|it| is_side(it) && !is_in_hidden_executor(&it.stack))
        .filter_map(|it| timeline::side(it, factor, labels))
        .collect();
    let is_shown = |site: &&engine::Site| {
        sides.is_empty()
            || engine::telling_frame(&site.stack).is_some()
            || !matches!(site.deviation.factor(), Factor::Schedule | Factor::Order)
    };
    let stacks = cause.sites.iter().map(|site| &site.stack).chain([&cause.failure_stack]);
    let has_lines = stacks.flatten().any(|frame| frame.own && frame.place.is_some());
    if let Some(sites) = of_many_switches(test, cause, has_lines) {
        return sites;
    }
    let mut sites =
        Vec::from_iter(cause.sites.iter().filter(is_shown).map(|site| self::site(test, site, has_lines)));
    for side in sides {
        if sites.len() < MOST_SITES
            && sites.iter().all(|site| site.frame != side.frame || site.label != side.label)
        {
            sites.push(side);
        }
    }
    // The end of a block, where its values are dropped, is no line to change.
    sites.sort_by_key(|site| site.source.as_ref().is_some_and(|line| line.trim() == "}"));
    lead_with_line_to_change(test, cause, &mut sites);
    sites
}

fn is_switch(site: &engine::Site) -> bool {
    site.deviation.factor() == Factor::Schedule && site.deviation.answer.delay().is_none()
}

/// No one of many switches is to blame. So the line that fails leads, and the switches nearest to the failure follow.
/// In a deadlock that is a line at which a thread was switched out and is then stuck, if there is one.
fn of_many_switches(test: &Test, cause: &engine::Cause, has_lines: bool) -> Option<Vec<Site>> {
    let (switches, others): (Vec<_>, Vec<_>) = cause.sites.iter().partition(|it| is_switch(it));
    if switches.len() <= MOST_SITES {
        return None;
    }
    let stacks = [&cause.failure_stack].into_iter().chain(cause.blocked.iter().map(|it| &it.stack));
    let in_test = stacks.filter(|it| !is_in_hidden_executor(it)).flatten().find(|it| test.has_frame(it));
    let line = |frame: &wasm::Frame| frame.place.as_ref().map(|at| (at.file.clone(), at.line));
    let has_switch = |at: &&wasm::Frame| {
        at.place.is_some()
            && switches
                .iter()
                .filter_map(|it| engine::telling_frame(&it.stack))
                .any(|it| line(it) == line(at))
    };
    let stuck = cause.blocked.iter().rev().filter_map(|it| engine::telling_frame(&it.stack)).find(has_switch);
    let failing = stuck.or(in_test).or(own_frame(&cause.failure_stack))?;
    let label = format!("this takes {} switches between threads; the last are shown", switches.len());
    let mut sites = vec![site_at(failing, Factor::Schedule, label)];
    sites.extend(others.into_iter().map(|it| site(test, it, has_lines)));
    let with_line = switches.into_iter().rev().filter(|it| engine::telling_frame(&it.stack).is_some());
    for switch in with_line.map(|it| site(test, it, has_lines)) {
        if sites.len() < MOST_SITES && sites.iter().all(|it| it.frame != switch.frame) {
            sites.push(switch);
        }
    }
    Some(sites)
}

/// A line of the test's that is shown though no choice was made there.
fn site_at(own: &wasm::Frame, factor: Factor, label: String) -> Site {
    let source = own.place.as_ref().and_then(source::line);
    Site { factor, frame: frame(own), spawned_at: None, label, source, stack: Vec::new() }
}

/// A report leads with the first site. Otherwise they stay in the order of the run.
fn lead_with_line_to_change(test: &Test, cause: &engine::Cause, sites: &mut Vec<Site>) {
    let blocked = Vec::from_iter(cause.blocked.iter().filter_map(|it| own_frame(&it.stack)).map(frame));
    if cause.sites.iter().all(is_switch) {
        // Of the switches that lead to a deadlock, the one at which a thread is then stuck says most.
        let switches = cause.sites.len().min(sites.len());
        sites[..switches].sort_by_key(|site| {
            !blocked.iter().any(|at| (&at.file, at.line) == (&site.frame.file, site.frame.line))
        });
        let truncation = cause.thread_events.iter().find(|it| it.mistake == Some(AccessResult::Truncated));
        if let Some(open) = truncation.and_then(|it| own_frame(&it.stack)).map(frame) {
            sites.sort_by_key(|site| site.frame != open);
        }
    }

    // A thread of the package's own can be late at any line, and what has to allow for that is the test.
    let [late] = &cause.sites[..] else { return };
    let is_in_test = late.stack.iter().any(|it| test.has_frame(it) || *it == wasm::Frame::spawn());
    if late.deviation.answer.delay().is_none()
        || late.step.is_some()
        || is_in_test
        || own_frame(&late.stack).is_none()
    {
        return;
    }
    let counterparts = cause.thread_events.iter().filter(|it| it.is_counterpart).map(|it| &it.stack);
    let in_test = counterparts.chain([&cause.failure_stack]).flatten().find(|it| test.has_frame(it));
    let Some(own) = in_test else { return };
    let lead = match sites.iter().position(|site| site.frame == frame(own)) {
        Some(index) => sites.remove(index),
        None => site_at(
            own,
            late.deviation.factor(),
            "the test relies on another thread being in time".to_owned(),
        ),
    };
    sites.insert(0, lead);
    sites.truncate(MOST_SITES);
}

/// If the user's code `has_lines`, a stack without any of it is a library's own thread, and is shown at the test's name.
fn site(test: &Test, site: &engine::Site, has_lines: bool) -> Site {
    // What is there from the start enters at the test itself. An optimised test without lines
    // is inlined into a closure of std's, and then only its name says where we are.
    // Where the binary's own test runner runs the test, a stack without the user's code is that runner's, at the start.
    let has_own_runner = matches!(test.entry, Entry::Pattern(_) | Entry::Doctest { .. });
    let declared = test.declared.as_ref().filter(|_| site.stack.is_empty() || has_own_runner || has_lines);
    let place = declared.or(expanded_at(test, &site.stack)).cloned();
    let by_name = wasm::Frame { function: Some(test.name.clone()), place, own: true, is_helper: false };
    let declared = wasm::Frame { place: test.declared.clone(), ..by_name.clone() };
    let spawn = wasm::Frame::spawn_of_task(&site.stack).filter(|_| own_frame(&site.stack).is_some());
    let own = match own_frame(&site.stack) {
        Some(_) if is_in_hidden_executor(&site.stack) && declared.place.is_some() => {
            spawn.unwrap_or(&declared)
        }
        own => own.unwrap_or(&by_name),
    };
    let label = || match wasm::Frame::ends_at_spawn(&site.stack) {
        true => format!("in the child that this spawns, {}", site.deviation.describe()),
        false => site.deviation.answer.point_out(site.deviation.span),
    };
    Site {
        factor: site.deviation.factor(),
        frame: Frame { own: true, ..frame(own) },
        spawned_at: spawn.filter(|spawn| *spawn != own).map(frame),
        label: site.words.and_then(|words| words.label).map_or_else(label, str::to_owned),
        source: own.place.as_ref().and_then(source::line),
        stack: site.stack.iter().map(frame).collect(),
    }
}

/// The test's name in the source, if `stack` is in its function. Where a library's macro has written that function,
/// its frame has a line of the macro's.
pub fn expanded_at<'a>(test: &'a Test, stack: &[wasm::Frame]) -> Option<&'a wasm::Place> {
    let is_test = |frame: &wasm::Frame| {
        let path = frame.function.as_deref().and_then(|function| function.split_once("::"));
        path.is_some_and(|(_, name)| name == test.name)
    };
    test.declared.as_ref().filter(|_| stack.iter().any(is_test))
}
