//! How far the test of one run has come. The code that runs it writes this, and its end is judged by it.

use crate::wasm::run::result::Sequence;
use crate::wasm::type_map::TypeMap;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestEnd {
    ReturnedOk,
    ReturnedError,
    /// With the payload, if that is a string. Only the Linux target's runner catches a panic and says so.
    Panicked(Option<String>),
}

#[derive(Default)]
pub struct Progress {
    /// Whether the world has another test that exists.
    pub has_other: bool,
    pub sequence: Sequence,
    pub has_begun: bool,
    pub end: Option<TestEnd>,
}

impl Progress {
    pub fn end(locals: &TypeMap) -> Option<&TestEnd> {
        locals.get::<Progress>()?.end.as_ref()
    }
}
