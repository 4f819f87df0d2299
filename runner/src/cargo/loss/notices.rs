//! Tells the user of each loss: as soon as the build meets it, and in the report of every call.

use super::cause::Loss;
use super::record::{CrateRecord, ScriptRecord};
use cargo_metadata::{Artifact, BuildScript, Message};
use std::collections::BTreeSet;
use std::time::SystemTime;

fn of_script(script: &BuildScript) -> (Vec<String>, Option<String>) {
    let ScriptRecord { losses, skipped, failure } = ScriptRecord::read(script.out_dir.as_ref());
    if let Some(error) = failure {
        let warning = |loss: &Loss| format!("`{}` does not build for WebAssembly: {error}", loss.package);
        return (Vec::new(), losses.first().map(warning));
    }
    let skipped = skipped.map(|loss| {
        format!(
            "a build script did without native code, so other Rust may be tested than natively: {}",
            loss.reason()
        )
    });
    (losses.iter().map(Loss::note).chain(skipped).collect(), None)
}

fn of_crate(artifact: &Artifact) -> Vec<String> {
    let record = artifact.filenames.iter().find_map(|file| CrateRecord::read(file.as_ref()));
    record.unwrap_or_default().losses.iter().map(Loss::note).collect()
}

/// The notes for a build. A crate that does not build has its own.
pub fn notes(scripts: &[BuildScript], artifacts: &[Artifact]) -> BTreeSet<String> {
    scripts.iter().flat_map(|script| of_script(script).0).chain(artifacts.iter().flat_map(of_crate)).collect()
}

/// Picks from Cargo's messages the losses that this build is the first to meet.
pub struct News {
    since: SystemTime,
    told: BTreeSet<String>,
}

impl News {
    pub fn from_now() -> News {
        News { since: SystemTime::now(), told: BTreeSet::new() }
    }

    pub fn of(&mut self, message: &Message) -> Vec<String> {
        // Cargo does not say whether it ran a script or remembered its output.
        let is_new = |script: &BuildScript| {
            let written = ScriptRecord::path(script.out_dir.as_ref()).metadata().and_then(|it| it.modified());
            written.is_ok_and(|time| time >= self.since)
        };
        let mut all = match message {
            Message::BuildScriptExecuted(script) => {
                let (mut notes, failure) = of_script(script);
                notes.extend(failure);
                if !is_new(script) {
                    self.told.extend(notes.drain(..));
                }
                notes
            }
            Message::CompilerArtifact(artifact) if !artifact.fresh => of_crate(artifact),
            _ => Vec::new(),
        };
        all.retain(|note| self.told.insert(note.clone()));
        all
    }
}
