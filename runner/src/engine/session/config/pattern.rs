//! The patterns by which `ndwasm.toml` names tests and targets.

use crate::report::TestId;
use wildmatch::WildMatch;

/// Selects tests by any of their names, from `name` to `package::kind/module::name`. `*` stands for any text, and `?` for one character.
#[derive(Debug)]
pub struct Pattern {
    pub text: String,
    matcher: WildMatch,
}

impl Pattern {
    pub fn new(text: String) -> Pattern {
        Pattern { matcher: WildMatch::new(&text), text }
    }

    pub fn matches(&self, test: &TestId) -> bool {
        let names = test.module_names().into_iter().map(|module| format!("{module}::{}", test.name));
        self.matcher.matches(&test.name) || names.into_iter().any(|name| self.matcher.matches(&name))
    }

    /// Whether it names the target that `test` is in.
    pub fn matches_target(&self, test: &TestId) -> bool {
        test.module_names().iter().any(|name| self.matcher.matches(name))
    }

    /// Whether it was written for one thing, and not for all that fit.
    pub fn is_for_one(&self) -> bool {
        !self.text.contains(['*', '?'])
    }
}
