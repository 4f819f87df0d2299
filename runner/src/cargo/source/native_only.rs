//! The tests that `cfg` leaves out of a build for WebAssembly.

use super::scan::SourceTests;
use crate::cargo::{Artifact, Built, CargoError, Workspace};
use crate::report::{Kind, TestId};

/// The tests that only a native build has. They are found in the source, so those that a macro generates
/// are missed.
pub fn native_only(workspace: &Workspace, built: &Built) -> Result<Vec<TestId>, CargoError> {
    let [host, guest] = built.compiler.options()?;
    let of_target = |artifact: &Artifact| {
        let tests = SourceTests::of(&workspace.root().join(workspace.first_file(&artifact.target)?));
        let features = artifact.features.iter().filter_map(|name| format!("feature = {name:?}").parse().ok());
        let [natively, here] = [&host, &guest]
            .map(|options| tests.under(&Vec::from_iter(options.iter().cloned().chain(features.clone()))));
        Some(Vec::from_iter(natively.difference(&here).map(|name| artifact.target.test(name))))
    };
    let with_functions = built.artifacts.iter().filter(|it| it.target.kind != Kind::Doc);
    let mut all = Vec::from_iter(with_functions.filter_map(of_target).flatten());
    all.sort();
    Ok(all)
}
