//! Builds as many of the selected tests as can be built for WebAssembly.

use super::invocation::{self, BuildLog};
use super::shadow::Shadow;
use super::shadow::rewrite::Change;
use super::source::scan::SourceTests;
use super::workaround::{DependencyGraph, Remedy, SavedWorkarounds, Workaround};
use super::workspace::{Workspace, selected_targets};
use super::{CargoError, Request, TARGET, TargetId, toolchain, wrapper};
use crate::report::Unbuilt;
use crate::wasm::{self, Ownership};
use cargo_metadata::Package;
use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::Arc;

/// One test binary.
#[derive(Clone, Debug)]
pub struct Artifact {
    pub target: TargetId,
    pub path: PathBuf,
    /// The directory, environment variables and mounts that `cargo test` would give it.
    pub environment: Arc<wasm::Package>,
    pub features: Vec<String>,
}

/// What a build for WebAssembly gave.
#[derive(Debug)]
pub struct Built {
    pub artifacts: Vec<Artifact>,
    /// The targets that were selected and did not build, each with its first error.
    pub unbuilt: Vec<Unbuilt>,
    /// Notes for the user on the workarounds that were applied.
    pub notes: Vec<String>,
    pub ownership: Ownership,
}

struct Builder<'a> {
    /// The user's request, without the parts that name members which were given up.
    request: Request,
    /// Every workaround that was tried in this call, including those that did not help.
    tried: Vec<Workaround>,
    shadow: Shadow<'a>,
    saved: SavedWorkarounds,
    /// The members that are still worth building.
    members: Vec<&'a Package>,
    unbuilt: Vec<(TargetId, String)>,
}

/// Builds the selected tests, with Cargo's progress on standard error.
pub fn build(request: &Request) -> Result<(Workspace, Built), CargoError> {
    let (workspace, libraries) = std::thread::scope(|scope| {
        let libraries = scope.spawn(|| toolchain::libraries(TARGET));
        (Workspace::find(request.manifest_path.as_deref()), libraries.join())
    });
    let workspace = workspace?;
    let built = build_in(&workspace, request, libraries.unwrap_or_else(|panic| resume_unwind(panic))?)?;
    Ok((workspace, built))
}

fn build_in(workspace: &Workspace, request: &Request, libraries: PathBuf) -> Result<Built, CargoError> {
    let members = workspace.selected(request);
    if let Some(spec) = request.packages.iter().find(|spec| {
        workspace.selected(&Request { packages: vec![(*spec).clone()], ..Request::default() }).is_empty()
    }) {
        return Err(CargoError::Cargo(format!("`{spec}` names no member of the workspace")));
    }
    toolchain::require_target(TARGET, libraries)?;
    if request.unwind {
        toolchain::require_std_source()?;
    }

    let shadow = Shadow::open(workspace, request.kind())?;
    let mut builder = Builder {
        request: request.clone(),
        tried: Vec::new(),
        saved: SavedWorkarounds::load(&shadow),
        shadow,
        members,
        unbuilt: Vec::new(),
    };
    let log = builder.build()?;
    builder.saved.save(&builder.shadow);
    let artifacts = builder.collect_artifacts(&log);
    builder.unbuilt.sort();
    let mut notes: Vec<_> = builder.saved.workarounds.iter().map(Workaround::note).collect();
    if log.is_optimised {
        notes.push("the tests are optimised, so a site may be a few lines off or in a function with the same body, and `home_dir` and `available_parallelism` give nothing".to_owned());
    }
    let unbuilt = builder
        .unbuilt
        .into_iter()
        .map(|(target, reason)| unbuilt_target(workspace, target, reason))
        .collect();
    Ok(Built { artifacts, unbuilt, notes, ownership: workspace.ownership() })
}

fn unbuilt_target(workspace: &Workspace, target: TargetId, reason: String) -> Unbuilt {
    let file = workspace.first_file(&target);
    Unbuilt {
        package: target.package,
        kind: Some(target.kind),
        module: target.name,
        tests_in_source: file.as_ref().map(|file| SourceTests::of(&workspace.root().join(file)).count()),
        file,
        listed: false,
        accepted: None,
        reason,
    }
}

impl Builder<'_> {
    fn directory(&self) -> PathBuf {
        let kind = self.request.kind();
        self.shadow.workspace.build_directory().join(format!("{kind}-{}", wrapper::REVISION))
    }

    /// Builds until it succeeds. Each failure either adds an untried workaround or gives up a member, so
    /// the loop ends.
    fn build(&mut self) -> Result<BuildLog, CargoError> {
        while !self.members.is_empty() {
            let log = self.attempt()?;
            if log.succeeded {
                return Ok(log);
            }
            if !self.work_around(&log)? {
                let other_output = log.other_output.trim();
                let error = other_output.find("error").map_or(other_output, |start| &other_output[start..]);
                return Err(CargoError::Cargo(error.trim_start_matches("error: ").to_owned()));
            }
        }
        Ok(BuildLog::default())
    }

    fn attempt(&self) -> Result<BuildLog, CargoError> {
        let workarounds = &self.saved.workarounds;
        self.shadow.update(&Vec::from_iter(workarounds.iter().map(|it| &it.change)))?;
        let mut cargo = invocation::command(
            &self.shadow,
            &self.request,
            &self.members,
            !workarounds.is_empty(),
            &self.directory(),
        )?;
        cargo.args(["--target", TARGET, "--config", &format!("profile.{}.lto=false", self.request.profile)]);
        if self.request.unwind {
            cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std=std,panic_unwind,test");
        }
        invocation::run(cargo, &self.shadow)
    }

    /// Reacts to a failed build with a workaround, or by giving up members. Returns whether anything
    /// changed.
    fn work_around(&mut self, log: &BuildLog) -> Result<bool, CargoError> {
        let Some(culprit) = log.failed_packages.iter().find(|it| log.was_stopped_by(it)) else {
            return Ok(false);
        };
        let graph = DependencyGraph::of(&self.shadow, &self.request)?;
        let tried = [&self.tried[..], &self.saved.workarounds].concat();
        let remedy = |member: &Package| graph.remedy(&self.shadow, &member.name, culprit, &tried);
        let remedies: Vec<_> = self.members.iter().filter_map(|it| Some((*it, remedy(it)?))).collect();
        // One member's features can break a dependency for all, so none is given up while any has a
        // workaround left.
        let has_more_to_try = remedies.iter().any(|(_, remedy)| matches!(remedy, Remedy::Try(_)));
        let has_changed = !remedies.is_empty();
        // If turning off one of the failing package's own features did not help, that guess is taken
        // back.
        let is_guess = |it: &Workaround| {
            it.culprit == culprit.name
                && matches!(&it.change, Change::Trim { key, .. } if *key == culprit.name)
        };
        self.saved.workarounds.retain(|it| !is_guess(it));
        self.tried = tried;
        for (member, remedy) in remedies {
            match remedy {
                Remedy::Try(new) if self.saved.workarounds.iter().all(|it| it.change != new.change) => {
                    self.saved.workarounds.push(new);
                }
                Remedy::GiveUp(why) if !has_more_to_try => {
                    self.members.retain(|other| other.id != member.id);
                    self.unbuilt.extend(
                        selected_targets(member, &self.request).into_iter().map(|it| (it, why.clone())),
                    );
                }
                _ => {}
            }
        }
        if !has_more_to_try {
            self.narrow_request();
        }
        Ok(has_changed)
    }

    /// Drops the targets and features of members that were given up, since Cargo rejects any that no
    /// member has.
    fn narrow_request(&mut self) {
        let request = &mut self.request;
        self.members.retain(|member| !selected_targets(member, request).is_empty());
        if !request.targets.is_empty() {
            let targets = self.members.iter().flat_map(|member| selected_targets(member, request));
            request.targets =
                BTreeSet::from_iter(targets.map(|target| target.words())).into_iter().flatten().collect();
        }
        let is_left = |feature: &&str| match feature.split_once('/') {
            Some((name, _)) => self
                .members
                .iter()
                .any(|it| it.name.as_str() == name || it.dependencies.iter().any(|it| it.name == name)),
            None => self.members.iter().any(|member| member.features.contains_key(*feature)),
        };
        for at in 1..request.settings.len() {
            if request.settings[at - 1] == "--features" {
                request.settings[at] =
                    Vec::from_iter(request.settings[at].split([' ', ',']).filter(is_left)).join(",");
            }
        }
    }

    /// Returns the binaries that can run, and records the other targets as unbuilt.
    fn collect_artifacts(&mut self, log: &BuildLog) -> Vec<Artifact> {
        let mut artifacts = Vec::new();
        for (target, path) in &log.executables {
            let Some(member) = self.shadow.workspace.member(&target.package) else { continue };
            if path.extension().is_none_or(|extension| extension != "wasm") {
                self.unbuilt
                    .push((target.clone(), "Cargo builds a procedural macro only for the host".to_owned()));
            } else if path.metadata().is_ok_and(|it| it.len() == 0) {
                let error = log.errors.get(target).map_or("rustc failed without an error", String::as_str);
                self.unbuilt.push((target.clone(), self.explain_error(target, error)));
            } else {
                let mut environment =
                    self.shadow.workspace.environment_of(member, &self.directory().join(TARGET));
                if let Some(script) = log.scripts.get(&target.package) {
                    super::test_environment::add_build_script(&mut environment, script, &self.shadow);
                }
                artifacts.push(Artifact {
                    target: target.clone(),
                    path: path.clone(),
                    environment: Arc::new(environment),
                    features: log.features.get(target).cloned().unwrap_or_default(),
                });
            }
        }
        artifacts.sort_by_key(|it| (it.target.package.clone(), it.target.name.clone(), it.target.kind));
        artifacts
    }

    /// If the error mentions a dependency that a workaround changed, adds why it was changed.
    fn explain_error(&self, target: &TargetId, error: &str) -> String {
        let cause = self.saved.workarounds.iter().find(|it| {
            let (Change::Drop { key, .. } | Change::Trim { key, .. }) = &it.change;
            let is_others = matches!(&it.change, Change::Drop { member, .. } if *member != target.package);
            !is_others && error.contains(&format!("`{}", key.replace('-', "_")))
        });
        cause.map_or_else(|| error.to_owned(), |it| format!("{error}; {}", it.why))
    }
}
