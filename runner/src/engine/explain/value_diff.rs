//! Compares the two values at the first checkpoint where two runs differ, and finds the path to the part
//! that does.

use crate::engine::sample::context::TestContext;
use crate::wasm::{CheckpointId, Difference, HostError, Observed, Position, Recorders, Run, Values};
use ndwasm_guest::wire::Value;

/// How many differences between two values are collected. Only the first is shown. The rest tell whether
/// all are in the same field, for which a sample is enough.
const MOST_PATHS: usize = 64;
/// A longer value is shown with a line for each part, so that it fits a terminal once it is indented.
const SHORT_LINE: usize = 72;

/// Paths do not lead into these structs, since their fields are private to std.
const OPAQUE_STRUCTS: [&str; 2] = ["SystemTime", "Duration"];

/// One segment of the path from a value to a part of it.
#[derive(Clone)]
struct PathSegment {
    /// As it is written in Rust: `.name`, `.0` or `[3]`.
    text: String,
    /// For a field of a struct, the names of the struct and of the field.
    field: Option<[String; 2]>,
}

impl PathSegment {
    fn plain(text: String) -> PathSegment {
        PathSegment { text, field: None }
    }
}

impl TestContext<'_> {
    /// Describes the difference at a checkpoint. A run keeps only digests of observed values, so both
    /// worlds are run again to get the values.
    pub fn difference(&self, run: &Run, id: CheckpointId) -> Result<Difference, HostError> {
        let mut difference = self.baseline.difference(run, id, self.plan.compare);
        if !matches!(difference.id.place, Position::Observed(_)) {
            return Ok(difference);
        }
        let again = |run: &Run, observed: Option<&Observed>| {
            let Some(observed) = observed else { return Ok(None) };
            let recorders = Recorders { values: Values::With(observed.ordered), ..Recorders::default() };
            let mut all = self.subject.run(run.consumed.clone(), recorders)?.observed.into_iter();
            let bytes = all.find_map(|it| it.value).ok_or_else(HostError::two_results)?;
            Ok::<_, HostError>(Some((observed.name.clone(), bytes)))
        };
        let [ours, theirs] = self.baseline.observed_at(run, &difference.id, self.plan.compare);
        let sides = [again(&self.baseline, ours)?, again(run, theirs)?];
        difference.step = ours.or(theirs).map(|it| it.step).and_then(|begun| begun.checked_sub(1));
        let values =
            sides.each_ref().map(|side| side.as_ref().map(|(name, bytes)| (name, Value::read(bytes))));
        let has_one_name = matches!(&values, [Some((one, _)), Some((other, _))] if one == other);
        let is_short = values.iter().flatten().all(|(_, value)| value.to_string().len() <= SHORT_LINE);
        let words = |value: &Value| if is_short { value.to_string() } else { format!("{value:#}") };
        difference.texts = values.each_ref().map(|side| match side {
            Some((_, value)) if has_one_name => format!("{}\n", words(value)).into_bytes(),
            Some((name, value)) => format!("{name} = {}\n", words(value)).into_bytes(),
            None => b"(not observed)\n".to_vec(),
        });
        if let ([Some((name, one)), Some((_, other))], true) = (&values, has_one_name) {
            let mut all = Vec::new();
            paths(one, other, &mut Vec::new(), &mut all);
            difference.path = all
                .first()
                .map(|path| path.iter().fold(name.to_string(), |text, segment| text + &segment.text));
            let mut fields = all.iter().map(|path| path.last()?.field.clone());
            let first = fields.next().flatten();
            difference.field = first.filter(|first| fields.all(|field| field.as_ref() == Some(first)));
        }
        Ok(difference)
    }
}

/// Descends into both values for as long as they have the same shape, and adds the path of each
/// difference.
fn paths(one: &Value, other: &Value, path: &mut Vec<PathSegment>, found: &mut Vec<Vec<PathSegment>>) {
    if one == other || found.len() >= MOST_PATHS {
        return;
    }
    let same_keys = |one: &[(Value, Value)], other: &[(Value, Value)]| {
        one.iter().map(|it| &it.0).eq(other.iter().map(|it| &it.0))
    };
    let mut descend = |segment: PathSegment, one, other| {
        path.push(segment);
        paths(one, other, path, found);
        path.pop();
    };
    match (one, other) {
        (Value::Some(one), Value::Some(other)) => paths(one, other, path, found),
        (Value::Variant(name, one), Value::Variant(same, other)) if name == same => {
            paths(one, other, path, found)
        }
        (Value::Tuple(one), Value::Tuple(other)) if one.len() == other.len() => {
            one.iter()
                .zip(other)
                .enumerate()
                .for_each(|(at, (a, b))| descend(PathSegment::plain(format!(".{at}")), a, b));
        }
        (Value::List(one), Value::List(other)) if one.len() == other.len() && !is_shuffle(one, other) => {
            let unequal = one.iter().zip(other).enumerate().filter(|(_, (a, b))| a != b).take(MOST_PATHS);
            unequal.for_each(|(at, (a, b))| descend(PathSegment::plain(format!("[{at}]")), a, b));
        }
        (Value::Map(one), Value::Map(other)) | (Value::OrderedMap(one), Value::OrderedMap(other))
            if same_keys(one, other) =>
        {
            let unequal = one.iter().zip(other).filter(|(a, b)| a != b).take(MOST_PATHS);
            unequal.for_each(|((key, a), (_, b))| descend(PathSegment::plain(format!("[{key}]")), a, b));
        }
        (Value::Struct(name, one), Value::Struct(_, other))
            if same_keys(one, other) && !OPAQUE_STRUCTS.contains(name) =>
        {
            for ((field, a), (_, b)) in one.iter().zip(other) {
                let field = if let Value::Text(field) = field { field } else { "_" };
                let names = [(*name).to_owned(), field.to_owned()];
                descend(PathSegment { text: format!(".{field}"), field: Some(names) }, a, b);
            }
        }
        // A report suggests leaving a differing field out of the comparison. A whole collection is too
        // much to leave out, so its path names no field.
        (Value::List(_) | Value::Set(_) | Value::Map(_) | Value::OrderedMap(_), _) => {
            found.push(path.iter().map(|segment| PathSegment::plain(segment.text.clone())).collect());
        }
        _ => found.push(path.clone()),
    }
}

fn is_shuffle(one: &[Value], other: &[Value]) -> bool {
    let [mut one, mut other] = [one, other].map(Vec::from_iter);
    one.sort_unstable();
    other.sort_unstable();
    one == other
}
