//! Each `order_` and `value_` test is flaky with that qualifier, and each `steady_` test is not.

use ndwasm_guest::{observe, observe_unordered, Opaque};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::SystemTime;

fn letters() -> Vec<char> {
    HashSet::<char>::from_iter('a'..='f').into_iter().collect()
}

#[derive(Serialize)]
struct Job {
    id: u32,
    started: SystemTime,
}

#[test]
fn order_deep_in_a_value() {
    observe("first", &1);
    observe("groups", &Some(BTreeMap::from([("x", (1, letters()))])));
}

#[test]
fn order_of_the_steps_themselves() {
    letters().into_iter().for_each(|letter| observe(&letter.to_string(), &letter));
}

#[test]
fn order_within_unordered_elements() {
    observe_unordered("lists", &[letters()]);
}

#[test]
fn value_of_one_field() {
    observe("jobs", &[Job { id: 1, started: SystemTime::now() }]);
}

#[test]
fn value_cut_at_another_place() {
    observe("parts", &"abcdefg".split_at(1 + letters()[0] as usize - 'a' as usize));
}

#[test]
fn value_until_the_last_step() {
    observe("best", &letters()[0]);
    observe("best", &letters().into_iter().max());
}

#[test]
fn value_with_a_step_missing() {
    if letters()[0] < 'd' {
        observe("early", &());
    }
}

#[test]
fn steady_sets_maps_and_opaque_parts() {
    let sets = HashMap::<_, _>::from_iter(
        letters().into_iter().map(|key| (key, HashSet::<_>::from_iter(letters()))),
    );
    observe("sets", &vec![Box::new(sets)]);
    observe_unordered("letters", &letters());
    observe("job", &(7, Opaque(SystemTime::now())));
}

#[test]
fn steady_in_threads() {
    let worker = std::thread::spawn(|| (0..3).for_each(|step| observe("worker", &step)));
    (0..3).for_each(|step| observe("main", &step));
    worker.join().unwrap();
}

#[test]
fn endless() {
    if cfg!(any(target_arch = "wasm32", target_arch = "wasm64")) {
        (0..u64::MAX).for_each(|step| observe("step", &step));
    }
}
