//! What every factor says about its deviating answers.

use crate::{Question, Span};

/// What an answer means, apart from any test or run.
pub trait Describe: Sized {
    /// The question that this is an answer to.
    fn question(&self) -> Question;

    /// What the question is about, such as a path or an environment variable. Empty for most questions.
    fn resource(&self) -> &str {
        ""
    }

    /// The same kind of answer with another seed, if it has a seed.
    fn reseeded(&self, _seed: u32) -> Option<Self> {
        None
    }

    /// Completes the sentence "fails once ...", for an answer that can be the threshold of a failure.
    fn margin(&self) -> Option<String> {
        None
    }

    /// For how many nanoseconds it holds up a thread or some traffic each time, if it does.
    fn delay(&self) -> Option<u64> {
        None
    }

    /// What happens, as a clause for a report.
    fn describe(&self, span: Span) -> String;

    /// What happens, worded as a label on the source line where it does.
    fn point_out(&self, span: Span) -> String {
        self.describe(span)
    }

    /// A rough guess at how rare this is, used to rank findings: about one real run in 10^rarity meets
    /// it.
    fn rarity(&self) -> u32;

    /// One line on how to stop depending on it.
    fn advice(&self) -> &'static str;
}
