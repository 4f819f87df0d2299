//! The problems of the Shrinking Challenge (github.com/jlink/shrinking-challenge), written from their
//! descriptions: a generator, a false property and the known minimum of each.

use fastrand::Rng;
use ndwasm::reduce::{Reducer, Source};
use std::collections::BTreeSet;
use std::fmt::Debug;

/// How one reduction went.
pub struct Attempt {
    /// The integers in its start.
    pub start: usize,
    pub calls: u64,
    pub result: String,
}

pub struct Problem {
    pub name: &'static str,
    pub minimum: &'static str,
    /// The mean that the challenge publishes for Hypothesis 5.23.11.
    pub hypothesis: Option<f64>,
    /// Finds a failing case from a seed, and reduces it.
    pub attempt: fn(u64) -> Attempt,
}

pub const PROBLEMS: &[Problem] = &[
    Problem { name: "reverse", minimum: "[0, 1]", hypothesis: Some(45.95), attempt: reverse },
    Problem {
        name: "bound5",
        minimum: "[[], [], [], [-1], [-32768]]",
        hypothesis: Some(136.86),
        attempt: bound5,
    },
    Problem {
        name: "large union list",
        minimum: "[[0, 1, -1, 2, -2]]",
        hypothesis: Some(341.02),
        attempt: large_union_list,
    },
    Problem {
        name: "calculator",
        minimum: "Div(Int(0), Add(Int(0), Int(0)))",
        hypothesis: Some(341.40),
        attempt: calculator,
    },
    Problem { name: "length list", minimum: "[900]", hypothesis: Some(85.05), attempt: length_list },
    Problem { name: "coupling", minimum: "[1, 0]", hypothesis: None, attempt: coupling },
    Problem { name: "deletion", minimum: "([0, 0], 0)", hypothesis: None, attempt: deletion },
    Problem { name: "distinct", minimum: "[0, 1, -1]", hypothesis: None, attempt: distinct },
    Problem {
        name: "nested lists",
        minimum: "[[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]]",
        hypothesis: None,
        attempt: nested_lists,
    },
    Problem {
        name: "difference not zero",
        minimum: "[10, 10]",
        hypothesis: None,
        attempt: |seed| difference(seed, 0..=0),
    },
    Problem {
        name: "difference not small",
        minimum: "[10, 6]",
        hypothesis: None,
        attempt: |seed| difference(seed, 1..=4),
    },
    Problem {
        name: "difference not one",
        minimum: "[10, 9]",
        hypothesis: None,
        attempt: |seed| difference(seed, 1..=1),
    },
    Problem {
        name: "binheap",
        minimum: "(0, None, (0, (0, None, None), (1, None, None)))",
        hypothesis: None,
        attempt: binheap,
    },
];

/// Draws cases until one `fails`, and reduces that. A flag is 1 with the chance `more`, so 5/6 gives
/// lists of five on average. Other numbers have any width, and are sometimes near the one before.
fn attempt<T: Debug + Send + Sync>(
    seed: u64,
    more: f64,
    generator: impl Fn(&mut Source) -> Option<T> + Sync,
    mut fails: impl Fn(&T) -> bool + Sync,
) -> Attempt {
    let (mut rng, mut last) = (Rng::with_seed(seed), 0_u64);
    let mut choose = |max: u64| {
        if max <= 1 {
            return u64::from(rng.f64() < more);
        }
        last = match rng.u8(..8) {
            0 => last.saturating_add_signed(rng.i64(-2..=2)).min(max),
            1..4 => rng.u64(..=max),
            kind => rng.u64(..=max.min([0xff, 0xffff, 0xffff, 0xffff_ffff][usize::from(kind) - 4])),
        };
        last
    };
    let mut cases = std::iter::repeat_with(|| Source::record(&mut choose, &generator)).flatten();
    let (_, integers) = cases.find(|(value, _)| fails(value)).expect("cases never run out");
    let start = integers.len();
    let reducer = Reducer::generated(integers, &generator).expect("the generator made them");
    let reduced = reducer.jobs(1).run(&mut fails);
    Attempt { start, calls: reduced.calls, result: format!("{:?}", reduced.value) }
}

const LISTS: f64 = 5.0 / 6.0;

fn integers(source: &mut Source) -> Option<Vec<i128>> {
    source.list("integer", |source| source.signed(u64::MAX))
}

fn lists(source: &mut Source) -> Option<Vec<Vec<i128>>> {
    source.list("inner", integers)
}

fn count_distinct<'a>(all: impl IntoIterator<Item = &'a i128>) -> usize {
    BTreeSet::from_iter(all).len()
}

fn reverse(seed: u64) -> Attempt {
    attempt(seed, LISTS, integers, |list| !list.iter().eq(list.iter().rev()))
}

fn distinct(seed: u64) -> Attempt {
    attempt(seed, LISTS, integers, |list| count_distinct(list) >= 3)
}

fn large_union_list(seed: u64) -> Attempt {
    attempt(seed, LISTS, lists, |lists| count_distinct(lists.iter().flatten()) > 4)
}

fn nested_lists(seed: u64) -> Attempt {
    attempt(seed, LISTS, lists, |lists| lists.iter().flatten().count() > 10)
}

fn bound5(seed: u64) -> Attempt {
    fn sum<'a>(all: impl IntoIterator<Item = &'a i16>) -> i16 {
        all.into_iter().fold(0, |sum, term| sum.wrapping_add(*term))
    }
    let bounded = |source: &mut Source| {
        let list = source.list("i16", |source| Some(source.signed(1 << 15)? as i16))?;
        (sum(&list) < 256).then_some(list)
    };
    let five = |source: &mut Source| (0..5).map(|_| bounded(source)).collect::<Option<Vec<_>>>();
    attempt(seed, 0.6, five, |lists| sum(lists.iter().flatten()) >= 5 * 256)
}

fn length_list(seed: u64) -> Attempt {
    let list = |source: &mut Source| -> Option<Vec<u64>> {
        (0..=source.draw(99)?).map(|_| source.span("element", |source| source.draw(1000))).collect()
    };
    attempt(seed, LISTS, list, |list| list.iter().any(|element| *element >= 900))
}

fn coupling(seed: u64) -> Attempt {
    let list = |source: &mut Source| {
        let list = source.list("index", |source| Some(source.draw(10)? as usize))?;
        list.iter().all(|index| *index < list.len()).then_some(list)
    };
    attempt(seed, LISTS, list, |list| (0..list.len()).any(|i| list[i] != i && list[list[i]] == i))
}

fn deletion(seed: u64) -> Attempt {
    let pair = |source: &mut Source| {
        let list = integers(source)?;
        let element = *list.get(source.draw(10)? as usize)?;
        Some((list, element))
    };
    attempt(seed, LISTS, pair, |(list, element)| list.iter().filter(|it| *it == element).count() > 1)
}

fn difference(seed: u64, wrong: std::ops::RangeInclusive<u64>) -> Attempt {
    let positive = |source: &mut Source| Some(source.draw(i32::MAX as u64 - 1)? + 1);
    let pair = |source: &mut Source| Some([positive(source)?, positive(source)?]);
    attempt(seed, LISTS, pair, |[first, second]| *first >= 10 && wrong.contains(&first.abs_diff(*second)))
}

#[derive(Debug)]
enum Expression {
    Int(i128),
    Add(Box<Expression>, Box<Expression>),
    Div(Box<Expression>, Box<Expression>),
}

impl Expression {
    /// It never divides by a literal zero.
    fn draw(source: &mut Source, depth: u32) -> Option<Box<Expression>> {
        source.span("expression", |source| {
            let kind = source.draw(if depth < 5 { 2 } else { 0 })?;
            if kind == 0 {
                return Some(Box::new(Expression::Int(source.signed(u64::MAX)?)));
            }
            let (left, right) = (Expression::draw(source, depth + 1)?, Expression::draw(source, depth + 1)?);
            match (kind, &*right) {
                (1, _) => Some(Box::new(Expression::Add(left, right))),
                (_, Expression::Int(0)) => None,
                _ => Some(Box::new(Expression::Div(left, right))),
            }
        })
    }

    /// `None` for a division by zero.
    fn value(&self) -> Option<i128> {
        match self {
            Expression::Int(value) => Some(*value),
            Expression::Add(left, right) => Some(left.value()? + right.value()?),
            Expression::Div(left, right) => left.value()?.checked_div_euclid(right.value()?),
        }
    }
}

fn calculator(seed: u64) -> Attempt {
    attempt(seed, 0.5, |source| Expression::draw(source, 0), |expression| expression.value().is_none())
}

#[derive(Clone)]
struct Heap(Option<Box<(u64, Heap, Heap)>>);

impl Debug for Heap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.0 {
            Some(node) => node.fmt(f),
            None => f.write_str("None"),
        }
    }
}

impl Heap {
    /// No key is below its parent's.
    fn draw(source: &mut Source, least: u64, depth: u32) -> Option<Heap> {
        source.span("heap", |source| {
            if source.draw(u64::from(depth < 5))? == 0 {
                return Some(Heap(None));
            }
            let key = least + source.draw(u32::MAX.into())?;
            let (left, right) = (Heap::draw(source, key, depth + 1)?, Heap::draw(source, key, depth + 1)?);
            Some(Heap(Some(Box::new((key, left, right)))))
        })
    }

    fn merge(self, other: Heap) -> Heap {
        match (self.0, other.0) {
            (None, heap) | (heap, None) => Heap(heap),
            (Some(one), Some(other)) => {
                let (top, rest) = if one.0 <= other.0 { (*one, other) } else { (*other, one) };
                Heap(Some(Box::new((top.0, top.2.merge(Heap(Some(rest))), top.1))))
            }
        }
    }

    fn keys(self) -> Vec<u64> {
        self.0.map_or_else(Vec::new, |node| [vec![node.0], node.2.keys(), node.1.keys()].concat())
    }

    /// It should take the top off again and again, and does so only once.
    fn wrongly_sorted(self) -> Vec<u64> {
        self.0.map_or_else(Vec::new, |node| [vec![node.0], node.1.merge(node.2).keys()].concat())
    }
}

fn binheap(seed: u64) -> Attempt {
    attempt(seed, 0.75, |source| Heap::draw(source, 0, 0), |heap| !heap.clone().wrongly_sorted().is_sorted())
}
