//! Where two runs part: the two values of the first step that differs, and the path to what does.

use crate::engine::sample::context::TestContext;
use crate::wasm::{CheckpointId, Difference, HostError, Observed, Position, Recorders, Run, Values};
use ndwasm_guest::wire::Value;

/// Of the places at which two values differ, this many are looked at.
const MOST_PATHS: usize = 64;
/// A longer value is shown with a line for each part.
const SHORT_LINE: usize = 72;

/// The fields of these are std's, and not the user's.
const WHOLE: [&str; 2] = ["SystemTime", "Duration"];

/// A step of a path: in words, and for a field the name of its struct and its own.
#[derive(Clone)]
struct PathSegment(String, Option<[String; 2]>);

impl TestContext<'_> {
    /// Only digests are kept of observed values, so both worlds are run again for those.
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
            None => b"(no such step)\n".to_vec(),
        });
        if let ([Some((name, one)), Some((_, other))], true) = (&values, has_one_name) {
            let mut all = Vec::new();
            paths(one, other, &mut Vec::new(), &mut all);
            difference.path =
                all.first().map(|path| path.iter().fold(name.to_string(), |text, segment| text + &segment.0));
            let mut fields = all.iter().map(|path| path.last()?.1.clone());
            let first = fields.next().flatten();
            difference.field = first.filter(|first| fields.all(|field| field.as_ref() == Some(first)));
        }
        Ok(difference)
    }
}

/// Adds the path to each innermost place at which two values have one shape round a difference.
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
                .for_each(|(at, (a, b))| descend(PathSegment(format!(".{at}"), None), a, b));
        }
        (Value::List(one), Value::List(other)) if one.len() == other.len() && !is_shuffle(one, other) => {
            let unequal = one.iter().zip(other).enumerate().filter(|(_, (a, b))| a != b).take(MOST_PATHS);
            unequal.for_each(|(at, (a, b))| descend(PathSegment(format!("[{at}]"), None), a, b));
        }
        (Value::Map(one), Value::Map(other)) | (Value::OrderedMap(one), Value::OrderedMap(other))
            if same_keys(one, other) =>
        {
            let unequal = one.iter().zip(other).filter(|(a, b)| a != b).take(MOST_PATHS);
            unequal.for_each(|((key, a), (_, b))| descend(PathSegment(format!("[{key}]"), None), a, b));
        }
        (Value::Struct(name, one), Value::Struct(_, other))
            if same_keys(one, other) && !WHOLE.contains(name) =>
        {
            for ((field, a), (_, b)) in one.iter().zip(other) {
                let field = if let Value::Text(field) = field { field } else { "_" };
                descend(PathSegment(format!(".{field}"), Some([(*name).to_owned(), field.to_owned()])), a, b);
            }
        }
        // A collection is too much to leave out of the comparison, so it counts as no field.
        (Value::List(_) | Value::Set(_) | Value::Map(_) | Value::OrderedMap(_), _) => {
            found.push(path.iter().map(|segment| PathSegment(segment.0.clone(), None)).collect());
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
