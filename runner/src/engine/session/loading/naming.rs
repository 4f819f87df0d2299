//! Gives the worlds of one test their tokens and their replay commands.

use super::modules::Module;
use crate::engine::describe::Naming;
use crate::engine::session::stored::tokens::module_fingerprints;
use crate::report::TestId;
use crate::report::text::quoted;
use crate::wasm::Test;
use ndwasm_model::World;
use ndwasm_model::factors::env;
use ndwasm_model::token::{Origin, Token, fingerprint};

/// One test of one module.
pub struct Named<'a> {
    pub module: &'a Module,
    pub test: &'a Test,
    /// The encoded steps, if the test is a harness.
    pub script: Vec<u8>,
    /// The deviations that all its worlds share.
    pub base: World,
}

impl<'a> Named<'a> {
    pub fn of(module: &'a Module, test: &'a Test) -> Self {
        Named { module, test, script: Vec::new(), base: World::BASELINE }
    }

    pub fn origin(&self) -> Origin {
        Origin {
            module: module_fingerprints(&self.id()).pop().unwrap_or_default(),
            build: self.module.sandbox.guest().build,
            test: fingerprint(self.test.key().as_bytes()),
            inputs: self.module.sandbox.declared,
            triple: self.module.triple(),
        }
    }
}

impl Naming for Named<'_> {
    fn id(&self) -> TestId {
        self.module.source.id_of(&self.test.name)
    }

    fn file(&self) -> String {
        let (source, here) = (&self.module.source, std::env::current_dir().unwrap_or_default());
        let of_module = || source.path.strip_prefix(here).unwrap_or(&source.path).display().to_string();
        source.first_file.clone().unwrap_or_else(of_module)
    }

    fn token(&self, world: &World) -> String {
        let recorded = self.module.source.recording.as_ref().map(|recording| &recording.token.world);
        let world = env::conceal(world, recorded.unwrap_or(&World::BASELINE)).upon(&self.base);
        Token { origin: self.origin(), world, script: self.script.clone() }.to_string()
    }

    fn replay(&self, token: &str) -> String {
        let words =
            ["ndwasm", "replay", token].into_iter().chain(self.module.words.iter().map(String::as_str));
        words.map(quoted).collect::<Vec<_>>().join(" ")
    }
}
