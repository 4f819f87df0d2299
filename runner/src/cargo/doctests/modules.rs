//! From the wrapper's listings to modules, each with its tests and its environment.

use super::listing::{ListedDoctest, ListedModule, Listing, Status};
use crate::cargo::TargetId;
use crate::cargo::invocation::BuildLog;
use crate::cargo::workspace::Workspace;
use crate::report::Kind;
use crate::wasm::{Entry, Failure, Outcome, Package, Place, Refusal, Test};
use std::path::{Path, PathBuf};

/// The doctests of one library.
pub struct Library {
    pub target: TargetId,
    /// Each module's file and environment, or why there are none.
    pub modules: Result<Vec<(PathBuf, Package)>, String>,
}

/// The libraries whose doctests a build has reported. `built_in` is its directory for the target triple.
pub fn libraries(workspace: &Workspace, log: &BuildLog, built_in: &Path) -> Vec<Library> {
    let library = |Listing { package, modules }| {
        let member = workspace.members().iter().find(|member| member.name == package)?;
        let built = log.artifacts.iter().find(|it| it.package_id == member.id && is_library(&it.target))?;
        // A procedural macro lies in the host's directory for the profile, which has the same name.
        let is_profile =
            |it: &&Path| it.parent().is_some_and(|up| up == built_in || Some(up) == built_in.parent());
        let profile = built.filenames.first()?.as_std_path().ancestors().find(is_profile)?.file_name()?;
        let executable = executable(&built_in.join(profile));
        let environment = workspace.environment_of_built(member, built, &executable, log, built_in);
        let module = |ListedModule { path, doctests }| {
            let tests = doctests.into_iter().map(|doctest| test(doctest, workspace.root())).collect();
            (path, Package { doctests: Some(tests), ..environment.clone() })
        };
        Some(Library {
            target: TargetId::new(&member.name, &built.target).doctests(),
            modules: modules.map(|modules: Vec<_>| modules.into_iter().map(module).collect()),
        })
    };
    log.other_messages.iter().filter_map(|line| serde_json::from_str(line).ok()).filter_map(library).collect()
}

/// Where a doctest is told that its program is. The modules' own paths change with each build, which no test should see.
pub(in crate::cargo) fn executable(profile: &Path) -> PathBuf {
    profile.join("doctests/rust_out")
}

pub(in crate::cargo) fn is_library(target: &cargo_metadata::Target) -> bool {
    !target.is_custom_build() && TargetId::new("", target).kind == Kind::Lib
}

pub(in crate::cargo) fn test(
    ListedDoctest { name, lasting_name, file, line, status }: ListedDoctest,
    root: &Path,
) -> Test {
    let mut test = Test::command();
    (test.name, test.lasting_name) = (name, Some(lasting_name));
    test.declared = Some(Place { path: root.join(&file), file, line, column: None });
    test.entry = match status {
        Status::Runs { number, should_panic } => Entry::Doctest { number, should_panic },
        Status::Ignored(reason) => {
            test.ignored = Some(reason.clone());
            Entry::Compiled(Outcome::Skipped(reason))
        }
        Status::Compiles => Entry::Compiled(Outcome::Fail(Failure::Compiles)),
        Status::MayNotLink => Entry::Compiled(Outcome::Unsupported(Refusal::LinkError)),
        Status::Unbuilt(error) => Entry::Compiled(Outcome::Unsupported(Refusal::Unbuilt(error))),
    };
    test
}
