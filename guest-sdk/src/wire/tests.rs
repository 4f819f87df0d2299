//! Which values compare equal, and which do only once order is forgotten.

use super::{Value, Writer};
use crate::{shown, Opaque};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Mutex;

fn form(value: &impl Serialize, change: fn(&mut Value)) -> Vec<u8> {
    let (mut writer, mut form) = (Writer::default(), Vec::new());
    writer.write(value).unwrap();
    let mut value = Value::read(&writer.bytes);
    change(&mut value);
    value.encode(&mut form);
    form
}

/// Whether two values are equal as they are, under `observe_unordered`, and blind to all order.
fn alike(one: impl Serialize, other: impl Serialize) -> [bool; 3] {
    let changes: [fn(&mut Value); 3] = [|_| (), |it| it.unorder(), |it| it.forget_order()];
    changes.map(|change| form(&one, change) == form(&other, change))
}

#[test]
fn sets_and_maps_have_no_order_at_any_depth() {
    let make = || {
        let set = || Mutex::new(HashSet::<u32>::from_iter(0..50));
        vec![Some(HashMap::<_, _>::from_iter((0..50).map(|key| (key, Box::new(set())))))]
    };
    assert_eq!(alike(make(), make()), [true; 3]);
    assert_eq!(alike(HashSet::from([2, 1]), BTreeSet::from([1, 2])), [true; 3]);
    assert_eq!(
        alike(vec![HashSet::from([1]), HashSet::from([2])], vec![HashSet::from([2]), HashSet::from([1])]),
        [false, true, true]
    );
}

#[test]
fn a_flattened_map_has_no_order_whatever_holds_it() {
    #[derive(Serialize)]
    struct Index {
        #[serde(flatten)]
        words: HashMap<String, u8>,
    }
    let make = || Index { words: (0..50).map(|word| (word.to_string(), word)).collect() };
    assert_eq!(alike(make(), make()), [true; 3]);
}

#[test]
fn order_alone_is_told_from_value() {
    assert_eq!(alike(Some(vec![1, 2]), Some(vec![2, 1])), [false, true, true]);
    assert_eq!(alike(["a", "b"], ["b", "a"]), [false, true, true]);
    assert_eq!(alike([vec![1, 2]], [vec![2, 1]]), [false, false, true]);
    assert_eq!(alike((1, 2), (2, 1)), [false; 3]);
    assert_eq!(alike([(1, 2)], [(2, 1)]), [false; 3]);
    assert_eq!(alike([1, 1, 2], [1, 2, 2]), [false; 3]);
    assert_eq!(alike([vec![1, 2], vec![3]], [vec![1], vec![2, 3]]), [false; 3]);
}

#[test]
fn no_two_values_run_together() {
    assert_eq!(alike(("ab", "c"), ("a", "bc")), [false; 3]);
    assert_eq!(alike(Some(None::<u8>), None::<Option<u8>>), [false; 3]);
    assert_eq!(alike(Ok::<_, u8>(1), Err::<u8, _>(1)), [false; 3]);
    assert_eq!(alike(0.0, -0.0), [false; 3]);
    assert_eq!(alike(f64::NAN, -f64::NAN), [true; 3]);
    assert_eq!(alike((1, Opaque("a")), (1, Opaque(2))), [true; 3]);
}

#[test]
fn the_words_that_stored_tests_assert_on_stay() {
    #[derive(Serialize)]
    enum Shape {
        Dot,
        Line(i8, f32),
        Ring { radius: u128 },
    }
    #[derive(Serialize)]
    struct Scene(Vec<Shape>);
    #[derive(Serialize)]
    struct File {
        scene: Scene,
        names: BTreeMap<char, Result<&'static str, ()>>,
        saved: Opaque<u8>,
    }
    let scene = Scene(vec![Shape::Dot, Shape::Line(i8::MIN, 0.5), Shape::Ring { radius: 1 << 100 }]);
    let file = File { scene, names: [('é', Ok("a\n")), ('z', Err(()))].into(), saved: Opaque(1) };
    assert_eq!(
        shown(&(file, true, None::<u8>)),
        "(File { scene: [Dot, Line(-128, 0.5), Ring { radius: 1267650600228229401496703205376 }], \
         names: {'z': Err(()), 'é': Ok(\"a\\n\")}, saved: _ }, true, None)"
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn only_equal_values_have_equal_bytes(
        pair in prop::array::uniform2(prop::collection::vec(("[ab]{0,2}", prop::option::of(-1..2_i8)), 0..3)),
    ) {
        let [mut one, mut other] = pair;
        let [exact, _, blind] = alike(&one, &other);
        prop_assert_eq!(exact, one == other);
        one.sort();
        other.sort();
        prop_assert_eq!(blind, one == other);
    }

    #[test]
    fn any_bytes_can_be_read_and_shown(bytes in prop::collection::vec(0..22_u8, 0..40), depth in 0..400_usize) {
        let bytes = [vec![super::tag::SOME; depth], bytes].concat();
        let value = Value::read(&bytes);
        prop_assert!(depth < 200 || value == Value::Raw(&bytes));
        prop_assert_eq!(Value::read(&bytes).to_string(), value.to_string());
    }
}
