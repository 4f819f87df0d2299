//! Supplies a generator with its integers, and records the bounds and spans that it gives them.

use super::sequence::{Candidate, Fence, LabelledSpan, ROOT, Sequence};

/// Where a generator gets its integers.
///
/// A generator is a function from a `Source` to a value, or to `None` if the integers make none.
/// It must give the same value for the same integers, and a simpler value for lower ones.
pub struct Source<'a> {
    given: &'a [u64],
    position: usize,
    /// Where the readable part of `given` ends: at the fence while the fenced span is open, and else at
    /// its end.
    end: usize,
    fence: Option<Fence>,
    choose: Option<&'a mut dyn FnMut(u64) -> u64>,
    longest: usize,
    /// The index of the innermost span that is open.
    open: usize,
    read: Sequence,
}

impl<'a> Source<'a> {
    /// Makes a new case: `choose` is given each bound, and picks a number up to it.
    /// Gives the value, and the integers from which [`Reducer::generated`](super::Reducer::generated) makes it again.
    pub fn record<T>(
        mut choose: impl FnMut(u64) -> u64,
        generator: impl FnOnce(&mut Source) -> Option<T>,
    ) -> Option<(T, Vec<u64>)> {
        let source = Source { choose: Some(&mut choose), ..Source::new(&[], None, usize::MAX) };
        source.feed(generator).map(|(value, sequence)| (value, sequence.values))
    }

    /// Runs the generator on a candidate. `None` if it refuses, or reads more than `longest` values.
    pub(super) fn replay<T>(
        candidate: &Candidate,
        longest: usize,
        generator: impl FnOnce(&mut Source) -> Option<T>,
    ) -> Option<(T, Sequence)> {
        Source::new(&candidate.values, candidate.fence, longest).feed(generator)
    }

    fn new(given: &'a [u64], fence: Option<Fence>, longest: usize) -> Self {
        let read = Sequence::default();
        Source { given, position: 0, end: given.len(), fence, choose: None, longest, open: ROOT, read }
    }

    fn feed<T>(mut self, generator: impl FnOnce(&mut Source) -> Option<T>) -> Option<(T, Sequence)> {
        let value = self.span("", generator)?;
        Some((value, self.read))
    }

    fn bound_next(&mut self, max: u64) {
        if self.read.bounds.last().is_none_or(|(_, bound)| *bound != max) {
            self.read.bounds.push((self.read.len(), max));
        }
    }

    /// A number from zero to `max`. `None` means that this case is of no use, so pass it on with `?`.
    pub fn draw(&mut self, max: u64) -> Option<u64> {
        if self.read.len() >= self.longest {
            return None;
        }
        let value = if self.position < self.end {
            self.position += 1;
            self.given[self.position - 1]
        } else {
            self.choose.as_mut().map_or(0, |choose| choose(max))
        };
        self.bound_next(max);
        self.read.values.push(value.min(max));
        Some(value.min(max))
    }

    /// All the values that are left, each up to `max`.
    pub(super) fn rest(&mut self, max: u64) -> Option<&[u64]> {
        let (rest, start) = (&self.given[self.position..self.end], self.read.len());
        if start + rest.len() > self.longest {
            return None;
        }
        self.position = self.end;
        self.bound_next(max);
        self.read.values.extend(rest.iter().map(|value| *value.min(&max)));
        Some(&self.read.values[start..])
    }

    /// Marks what `part` draws as one span, which can be deleted, emptied or moved as a whole.
    /// Give one label to the parts that could stand in for each other.
    pub fn span<T>(&mut self, label: &'static str, part: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (index, start, parent) = (self.read.spans.len(), self.read.len(), self.open);
        self.read.spans.push(LabelledSpan { label, range: start..start, parent, after: index + 1 });
        let fence = self.fence.filter(|fence| fence.span == index && fence.end >= self.position);
        if let Some(fence) = fence {
            self.end = fence.end;
        }
        self.open = index;
        let value = part(self);
        self.open = parent;
        if let Some(fence) = fence {
            (self.position, self.end) = (fence.end, self.given.len());
        }
        self.read.spans[index].range.end = self.read.len();
        self.read.spans[index].after = self.read.spans.len();
        value
    }

    /// A list of any length. Each element is a span with this label, led by a 1, and a 0 ends them.
    pub fn list<T>(
        &mut self,
        label: &'static str,
        mut element: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        self.span("list", |source| {
            let mut elements = Vec::new();
            while source.draw(1)? == 1 {
                elements.push(source.span(label, &mut element)?);
            }
            Some(elements)
        })
    }

    /// A number from `-max` to `max`, which gets simpler towards 0, 1, -1, 2, -2.
    pub fn signed(&mut self, max: u64) -> Option<i128> {
        let size = self.draw(max)?;
        let is_negative = self.draw(size.min(1))? == 1;
        Some(if is_negative { -i128::from(size) } else { size.into() })
    }
}
