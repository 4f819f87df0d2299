//! What all the work of one call shares.

use super::config::file::Config;
use super::config::settings::TestSettings;
use super::events::{EventSink, SessionEvent};
use crate::report::TestId;
use crate::wasm::Companion;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Session<'a> {
    pub config: &'a Config,
    /// The settings from the command line, which win over all of `config`.
    pub typed: TestSettings,
    /// How many worlds run at a time. `None` is one for each core.
    pub jobs: Option<u16>,
    /// Where compiled code is kept, if anywhere.
    pub cache_directory: Option<PathBuf>,
    /// The shell and the small tools, for the modules that this call has not built.
    pub tools: Arc<Companion>,
    /// A directory of the build system whose links a guest may follow.
    pub runfiles: Option<PathBuf>,
    /// The seed of the tests whose settings have none.
    pub default_seed: Option<u64>,
    pub events: &'a dyn EventSink,
}

impl Session<'_> {
    pub fn emit(&self, event: SessionEvent) {
        self.events.receive(event);
    }

    pub fn warn(&self, words: &str) {
        self.emit(SessionEvent::Warning(words));
    }

    /// The settings that no override has changed.
    pub fn settings(&self) -> TestSettings {
        self.settings_with(&[])
    }

    pub fn settings_for(&self, test: &TestId) -> TestSettings {
        self.settings_with(&self.overrides_for(test))
    }

    /// The positions of the overrides that apply to a test.
    pub fn overrides_for(&self, test: &TestId) -> Vec<usize> {
        let overrides = self.config.overrides.iter().enumerate();
        overrides.filter(|(_, it)| it.pattern.matches(test)).map(|(index, _)| index).collect()
    }

    /// The file's settings, then these of its overrides, and then what was typed.
    pub fn settings_with(&self, overrides: &[usize]) -> TestSettings {
        let mut settings = self.config.tests.clone();
        for entry in overrides.iter().map(|index| &self.config.overrides[*index]) {
            settings.apply(&entry.settings, &entry.named);
        }
        settings.apply(&self.typed, &[]);
        settings
    }
}
