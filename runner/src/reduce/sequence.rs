//! What the reducer shrinks: a sequence of bounded integers with labelled spans, and the ways to edit
//! one.

use std::iter::successors;
use std::ops::Range;

/// The span that covers a whole sequence.
pub const ROOT: usize = 0;

/// A stretch of values that make one part of a case. Spans nest, and are listed as they open.
#[derive(Clone, Debug)]
pub struct LabelledSpan {
    /// Spans with one label can stand in for each other.
    pub label: &'static str,
    pub range: Range<usize>,
    pub parent: usize,
    /// The index of the first span that is not inside this one.
    pub after: usize,
}

/// The values that a generator read, with the bounds and spans that it gave them.
#[derive(Clone, Debug, Default)]
pub struct Sequence {
    pub values: Vec<u64>,
    /// Each stretch with one bound: where it starts, and its largest allowed value.
    pub bounds: Vec<(usize, u64)>,
    pub spans: Vec<LabelledSpan>,
}

/// Values for a generator to read. What it makes of them is the next sequence.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub values: Vec<u64>,
    pub fence: Option<Fence>,
    /// Whether to drop the candidate unless the generator reads fewer values than the best has.
    pub must_be_shorter: bool,
}

/// Keeps an edit from shifting what follows its span. The span gets zeros for what it reads past
/// `end`, and what it leaves unread is skipped.
#[derive(Clone, Copy, Debug)]
pub struct Fence {
    pub span: usize,
    pub end: usize,
}

/// A hash of the values of a sequence, by which tried cases are remembered.
pub type SequenceKey = u128;

/// A stretch of a sequence, and what takes its place.
pub type Splice<'a> = (Range<usize>, &'a [u64]);

impl Sequence {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Shortlex: the shorter is smaller, and of two with one length the one that is first lower.
    pub fn is_smaller_than(&self, other: &Sequence) -> bool {
        (self.len(), &self.values) < (other.len(), &other.values)
    }

    pub fn key(&self) -> SequenceKey {
        let mut bytes = Vec::with_capacity(self.len());
        for value in &self.values {
            match u8::try_from(*value) {
                Ok(small) if small < u8::MAX => bytes.push(small),
                _ => bytes.extend([u8::MAX].into_iter().chain(value.to_le_bytes())),
            }
        }
        let mut key = [0; 16];
        blake3::Hasher::new().update(&bytes).finalize_xof().fill(&mut key);
        SequenceKey::from_le_bytes(key)
    }

    pub fn bound(&self, position: usize) -> u64 {
        self.bounds[self.bounds.partition_point(|(start, _)| *start <= position) - 1].1
    }

    /// Whether it has no spans but the root, as bytes have.
    pub fn is_flat(&self) -> bool {
        self.spans.len() == 1
    }

    /// The values of a span.
    pub fn of(&self, span: usize) -> &[u64] {
        &self.values[self.spans[span].range.clone()]
    }

    pub fn children(&self, span: usize) -> impl Iterator<Item = usize> + Clone {
        let inside = move |child: usize| (child < self.spans[span].after).then_some(child);
        successors(inside(span + 1), move |child| inside(self.spans[*child].after))
    }

    /// The innermost span that holds a position.
    pub fn owner(&self, position: usize) -> usize {
        let mut span = self.spans.partition_point(|span| span.range.start <= position) - 1;
        while !self.spans[span].range.contains(&position) {
            span = self.spans[span].parent;
        }
        span
    }

    /// Values of one kind play the same role, as the elements of a list do.
    pub fn kind(&self, position: usize) -> (&'static str, u64) {
        (self.spans[self.owner(position)].label, self.bound(position))
    }

    /// The children of a span or, in a flat sequence, the single values.
    pub fn parts(&self, span: usize) -> Vec<Range<usize>> {
        if self.is_flat() {
            return (0..self.len()).map(|position| position..position + 1).collect();
        }
        self.children(span).map(|child| self.spans[child].range.clone()).collect()
    }

    /// The parts of a span, each with the values just before it, such as the 1 that announces a list's
    /// element.
    pub fn entries(&self, span: usize) -> Vec<Range<usize>> {
        let mut parts = self.parts(span);
        let are_led = !matches!(&parts[..], [first, second, ..] if first.end == second.start);
        if are_led {
            let mut start = self.spans[span].range.start;
            parts.iter_mut().for_each(|part| part.start = std::mem::replace(&mut start, part.end));
        }
        parts
    }

    /// The splices must be in order, and lie before the end of the `fenced` span.
    pub fn spliced(&self, splices: &[Splice], fenced: Option<usize>) -> Candidate {
        let (mut values, mut done) = (Vec::with_capacity(self.len()), 0);
        for (range, new) in splices {
            values.extend_from_slice(&self.values[done..range.start]);
            values.extend_from_slice(new);
            done = range.end;
        }
        let fence = fenced.map(|span| Fence { span, end: values.len() + self.spans[span].range.end - done });
        values.extend_from_slice(&self.values[done..]);
        Candidate { values, fence, must_be_shorter: false }
    }

    /// Without these stretches of a span, which must be in order.
    pub fn without(&self, ranges: &[Range<usize>], span: usize) -> Candidate {
        let splices: Vec<Splice> = ranges.iter().map(|range| (range.clone(), &[][..])).collect();
        Candidate { must_be_shorter: true, ..self.spliced(&splices, Some(span)) }
    }

    /// With other values at some positions. The first one's span is fenced.
    pub fn with(&self, changes: impl IntoIterator<Item = (usize, u64)>) -> Candidate {
        let (mut values, mut fence) = (self.values.clone(), None);
        for (position, value) in changes {
            values[position] = value;
            fence.get_or_insert_with(|| {
                let span = self.owner(position);
                Fence { span, end: self.spans[span].range.end }
            });
        }
        Candidate { values, fence, must_be_shorter: false }
    }
}
