//! The reducer through its public API. Each test asserts the exact minimum.

use super::*;
use crate::testing::seeded;
use proptest::prelude::*;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::time::Duration;

fn noise(of: impl Hash) -> f64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(of) as f64 / u64::MAX as f64
}

fn text(input: &str, holds: impl Fn(&str) -> bool + Sync) -> (String, u64) {
    assert!(holds(input));
    let reduced =
        Reducer::bytes(input.as_bytes()).run(&mut |it: &Vec<u8>| holds(str::from_utf8(it).unwrap()));
    (String::from_utf8(reduced.value).unwrap(), reduced.calls)
}

fn is_balanced(text: &str) -> bool {
    let mut open = Vec::new();
    let closes = |letter| match letter {
        '(' | '[' | '{' => {
            open.push(letter);
            true
        }
        ')' | ']' | '}' => open.pop() == "([{".chars().nth(")]}".find(letter).unwrap()),
        _ => true,
    };
    text.chars().all(closes) && open.is_empty()
}

#[test]
fn of_two_items_that_each_suffice_the_later_stays() {
    let either = &mut |items: &Vec<u32>| items.contains(&3) || items.contains(&70);
    assert_eq!(Reducer::items(&Vec::from_iter(0..100)).run(either).value, [70]);
}

#[test]
fn two_items_that_need_each_other_go_together() {
    let holds = &mut |items: &Vec<u32>| items.contains(&2) && items.contains(&0) == items.contains(&4);
    assert_eq!(Reducer::items(&[0, 1, 2, 3, 4]).run(holds).value, [2]);
}

#[test]
fn a_few_lines_among_many_cost_few_calls() {
    let input: String = (0..20_000).map(|line| format!("line {line} of a long log\n")).collect();
    let (result, calls) = text(&input, |it| it.contains(" 777 ") && it.contains("e 15000"));
    assert_eq!(result, " 777 e 15000");
    assert!(calls < 600, "{calls}");
}

#[test]
fn text_stays_text_and_gets_plain() {
    assert_eq!(text("\u{feff}größe = «zwölf»\r\n", |it| it.chars().count() >= 3).0, "000");
    assert_eq!(text("un café\r\nnoir", |it| it.contains('é')).0, "é");
}

#[test]
fn brackets_go_in_pairs() {
    let input = "f(a, [b, {c: (d, [bug]), e: n}, g(h(i(j(k(l)))))], m)";
    assert_eq!(text(input, |it| is_balanced(it) && it.contains("[bug]")).0, "[bug]");
}

#[test]
fn a_name_is_shortened_wherever_it_stands() {
    let is_used = |it: &str| {
        let declared = it.strip_prefix("let ").and_then(|rest| rest.split_once(';'));
        declared.is_some_and(|(name, rest)| !name.is_empty() && rest == name)
    };
    assert_eq!(
        text("let a_very_long_name_indeed_which_goes_on;a_very_long_name_indeed_which_goes_on", is_used).0,
        "let 0;0"
    );
}

#[test]
fn a_length_goes_down_with_the_bytes_that_it_counts() {
    let input = [&[0xfe, 40][..], &[7; 20], &[0xaa], &[9; 19], &[0xff]].concat();
    let holds = &mut |bytes: &Vec<u8>| match &bytes[..] {
        [0xfe, length, body @ .., 0xff] => body.len() == usize::from(*length) && body.contains(&0xaa),
        _ => false,
    };
    assert_eq!(Reducer::bytes(&input).run(holds).value, [0xfe, 1, 0xaa, 0xff]);
}

#[test]
fn records_of_a_fixed_width_go_whole() {
    let input: Vec<u8> = [0xfe].into_iter().chain((0..7 * 300).map(|it| (it % 251) as u8)).collect();
    let holds = &mut |bytes: &Vec<u8>| {
        bytes.len() % 7 == 1 && bytes[0] == 0xfe && bytes[1..].chunks(7).any(|record| record[3] == 200)
    };
    assert_eq!(Reducer::bytes(&input).run(holds).value, [0xfe, 0, 0, 0, 200, 0, 0, 0]);
}

#[test]
fn three_values_that_hold_each_other_up_go_down_together() {
    let three = |source: &mut Source| (0..3).map(|_| source.draw(u64::MAX)).collect::<Option<Vec<_>>>();
    let are_near =
        &mut |it: &Vec<u64>| it[0] >= 5 && it[0].abs_diff(it[1]) == 1 && it[1].abs_diff(it[2]) == 1;
    let reduced =
        Reducer::generated(vec![1 << 60, (1 << 60) + 1, (1 << 60) + 2], three).unwrap().run(are_near);
    assert_eq!(reduced.value, [5, 4, 3]);
    assert!(reduced.calls < 300, "{}", reduced.calls);
}

#[test]
fn a_spent_budget_gives_the_best_so_far() {
    let reduced = Reducer::bytes(b"abc").budget(Duration::ZERO).run(&mut |_: &Vec<u8>| true);
    assert_eq!((reduced.value, reduced.calls, reduced.cut_short), (b"abc".to_vec(), 0, true));
}

/// Holds at random, and notes all that it is told.
struct Fickle(u64, Vec<(bool, Vec<u8>)>);

impl Predicate<Vec<u8>> for Fickle {
    type Evidence = ();

    fn test(&self, value: &Vec<u8>) -> (bool, ()) {
        (value.len() > 3 && noise((self.0, value)) < 0.1, ())
    }

    fn keep(&mut self, value: &Vec<u8>, (): ()) {
        self.1.push((true, value.clone()));
    }

    fn reject(&mut self, value: &Vec<u8>, (): ()) {
        self.1.push((false, value.clone()));
    }
}

/// Each step goes wrong with its own chance. One with a chance below zero hides that share of all.
fn chance_of(steps: &[(usize, f64)]) -> f64 {
    let all_pass: f64 = steps.iter().map(|(_, chance)| 1.0 - chance.max(0.0)).product();
    (1.0 - all_pass) * steps.iter().map(|(_, chance)| 1.0 + chance.min(0.0)).product::<f64>()
}

fn likely(chances: &[f64], probability: Probability, jobs: usize, seed: u64) -> Likely<Vec<(usize, f64)>> {
    let steps = Vec::from_iter(chances.iter().copied().enumerate());
    let mut trial = by_chance(|steps: &Vec<(usize, f64)>, trial| noise((seed, trial)) < chance_of(steps));
    Reducer::items(&steps).jobs(jobs).run_likely(probability, &mut trial)
}

fn target(share: f64) -> Probability {
    Probability::at_least(share).unwrap()
}

#[test]
fn steps_with_no_part_in_the_bug_go_even_near_the_target() {
    let chances: Vec<_> = (0..200).map(|step| if step == 70 { 0.58 } else { 0.0 }).collect();
    let found = (0..20).map(|seed| likely(&chances, target(0.5), 1, seed));
    assert!(found.into_iter().all(|found| found.reduced.value == [(70, 0.58)]));
}

#[test]
fn a_case_below_the_target_climbs_to_it() {
    let chances: Vec<_> =
        (0..60).map(|step| [0.2, 0.2, 0.0, 0.2, 0.0, 0.2, 0.0, 0.2, 0.0, -0.5][step % 10]).collect();
    assert!(chance_of(&Vec::from_iter(chances.iter().copied().enumerate())) < 0.02);
    for seed in 0..30 {
        let found = likely(&chances, target(0.5), 1, seed);
        assert!(found.is_met && chance_of(&found.reduced.value) >= 0.5, "{found:?}");
        assert!(found.reduced.value.len() <= 5, "{found:?}");
    }
}

#[test]
fn a_target_out_of_reach_is_not_called_met() {
    let found = likely(&[0.0, 0.0, 0.3, 0.0], target(0.6), 1, 0);
    assert_eq!((found.is_met, found.reduced.value), (false, vec![(2, 0.3)]));
}

#[test]
fn a_share_just_below_the_target_is_seldom_called_met() {
    let met = (0..400).filter(|seed| likely(&[0.499], target(0.5), 1, *seed).is_met).count();
    assert!(met <= 20, "{met}");
}

#[test]
fn a_result_that_fails_the_last_check_is_taken_back() {
    // Of many candidates just below the target, some pass their first test.
    let found: Vec<_> = (0..60).map(|seed| likely(&[0.49; 40], target(0.5), 1, seed)).collect();
    let taken_back: Vec<_> = found.iter().filter(|found| found.retractions > 0).collect();
    assert!(!taken_back.is_empty());
    assert!(taken_back.iter().all(|found| found.is_met && found.reduced.value.len() == 2), "{taken_back:?}");
}

#[test]
fn batches_stop_at_the_first_that_misses() {
    let batches = target(0.5).in_batches(10, 7);
    assert_eq!(likely(&[], batches, 1, 0).trials, 10);
    // The first case has all its batches, and the empty one has one.
    assert_eq!(likely(&[1.0], batches, 1, 0).trials, 80);
}

#[test]
fn a_target_of_one_keeps_what_always_fails() {
    let found = likely(&[0.9, 1.0, 0.9], target(1.0), 1, 0);
    assert_eq!((found.is_met, found.reduced.value), (true, vec![(1, 1.0)]));
    assert_eq!([0.0, 1.01, f64::NAN].map(Probability::at_least), [None; 3]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn exactly_the_needed_items_stay(needed in prop::collection::btree_set(0..60_u32, 0..6)) {
        let all = &mut |items: &Vec<u32>| needed.iter().all(|item| items.contains(item));
        prop_assert_eq!(Reducer::items(&Vec::from_iter(0..60)).run(all).value, Vec::from_iter(needed.clone()));
    }

    #[test]
    fn a_threshold_is_found_from_either_side(threshold in 1..u64::MAX) {
        prop_assert_eq!(bisect(u64::MAX, 0, |n| n >= threshold), threshold);
        prop_assert_eq!(bisect(0, u64::MAX, |n| n <= threshold), threshold);
        let number = Reducer::generated(vec![u64::MAX], |source| source.draw(u64::MAX)).unwrap();
        prop_assert_eq!(number.run(&mut |n: &u64| *n >= threshold).value, threshold);
    }

    #[test]
    fn any_job_count_tries_the_same_cases_and_each_once(
        input in prop_oneof![r#"[a-c(){}\[\]<>",;\\ \né]{0,80}"#.prop_map(String::into_bytes), any::<Vec<u8>>()],
        seed: u64,
    ) {
        let [one, many] = [1, 5].map(|jobs| {
            let mut fickle = Fickle(seed, Vec::new());
            (Reducer::bytes(&input).jobs(jobs).run(&mut fickle), fickle.1)
        });
        prop_assert_eq!(&one, &many);
        let (reduced, tried) = one;
        prop_assert_eq!(tried.iter().collect::<std::collections::HashSet<_>>().len() as u64, reduced.calls);
        prop_assert_eq!(tried.iter().rfind(|(is_kept, _)| *is_kept).map_or(&input, |(_, it)| it), &reduced.value);
    }

    #[test]
    fn no_pass_trips_over_a_generator_whose_shape_keeps_changing(seed: u64) {
        fn tree(source: &mut Source, depth: u32) -> Option<String> {
            source.span(["even", "odd"][depth as usize % 2], |source| match source.draw(if depth < 4 { 4 } else { 1 })? {
                0 => Some(String::new()),
                1 => Some(source.signed(9)?.to_string()),
                2 => Some(source.list("item", |source| tree(source, depth + 1))?.join(",")),
                3 => (0..source.draw(3)?).map(|_| tree(source, depth + 1)).collect(),
                _ => source.span("empty", |_| Some("()".to_owned())),
            })
        }
        let mut drawn = 0;
        let choose = |max: u64| { drawn += 1; (noise((seed, drawn)) * (max + 1) as f64) as u64 };
        let forest = |source: &mut Source| (0..4).map(|_| tree(source, 0)).collect::<Option<Vec<_>>>();
        let (start, integers) = Source::record(choose, forest).unwrap();
        let mut holds = |value: &Vec<String>| *value == start || noise((seed, value)) < 0.05;
        let reduced = Reducer::generated(integers, forest).unwrap().run(&mut holds);
        prop_assert!(holds(&reduced.value));
    }
}

#[test]
fn a_probability_gives_the_same_result_at_any_job_count() {
    for seed in 0..5 {
        assert_eq!(likely(&[0.1; 50], target(0.5), 1, seed), likely(&[0.1; 50], target(0.5), 3, seed));
    }
}

#[test]
fn a_target_near_one_is_met_or_missed_with_the_share_kept() {
    for seed in 0..10 {
        let found = likely(&[0.05; 80], target(0.95), 1, seed);
        assert!(found.is_met && chance_of(&found.reduced.value) >= 0.95, "{found:?}");
        let found = likely(&[0.05; 100], target(1.0), 1, seed);
        assert!(!found.is_met && chance_of(&found.reduced.value) > 0.95, "{found:?}");
    }
}
