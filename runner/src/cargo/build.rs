//! Builds as many of the selected tests as can be built for WebAssembly.

use super::invocation::{self, Transcript};
use super::shadow::Shadow;
use super::workaround::{Change, Graph, Memory, Remedy, Workaround};
use super::workspace::{Workspace, selected_targets};
use super::{Artifact, Built, CargoError, Request, TARGET, TargetId, census, toolchain, wrapper};
use crate::report::Unbuilt;
use cargo_metadata::Package;
use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::Arc;

struct Builder<'a> {
    /// Narrowed as members are given up.
    request: Request,
    /// Every workaround of this call, those that did not help too.
    tried: Vec<Workaround>,
    shadow: Shadow<'a>,
    memory: Memory,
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
        memory: Memory::load(&shadow),
        shadow,
        members,
        unbuilt: Vec::new(),
    };
    let transcript = builder.build()?;
    builder.memory.save(&builder.shadow);
    let artifacts = builder.sort_out(&transcript);
    builder.unbuilt.sort();
    let mut notes: Vec<_> = builder.memory.workarounds.iter().map(Workaround::note).collect();
    if transcript.is_optimised {
        notes.push("the tests are optimised, so a site may be a few lines off or in a function with the same body, and `home_dir` and `available_parallelism` give nothing".to_owned());
    }
    let unbuilt =
        builder.unbuilt.into_iter().map(|(target, reason)| described(workspace, target, reason)).collect();
    Ok(Built { artifacts, unbuilt, notes, ownership: workspace.ownership() })
}

fn described(workspace: &Workspace, target: TargetId, reason: String) -> Unbuilt {
    let file = workspace.first_file(&target);
    Unbuilt {
        package: target.package,
        kind: Some(target.kind),
        module: target.name,
        tests_in_source: file.as_ref().map(|file| census::Census::of(&workspace.root().join(file)).count()),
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

    /// Each failure brings a new workaround or ends a member, so this ends.
    fn build(&mut self) -> Result<Transcript, CargoError> {
        while !self.members.is_empty() {
            let transcript = self.attempt()?;
            if transcript.succeeded {
                return Ok(transcript);
            }
            if !self.adapt(&transcript)? {
                let complaints = transcript.complaints.trim();
                let error = complaints.find("error").map_or(complaints, |start| &complaints[start..]);
                return Err(CargoError::Cargo(error.trim_start_matches("error: ").to_owned()));
            }
        }
        Ok(Transcript::default())
    }

    fn attempt(&self) -> Result<Transcript, CargoError> {
        let workarounds = &self.memory.workarounds;
        self.shadow.update(workarounds)?;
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

    /// Gives whether the next attempt will be another.
    fn adapt(&mut self, transcript: &Transcript) -> Result<bool, CargoError> {
        let Some(culprit) = transcript.culprits.iter().find(|it| transcript.was_stopped_by(it)) else {
            return Ok(false);
        };
        let graph = Graph::of(&self.shadow, &self.request)?;
        let tried = [&self.tried[..], &self.memory.workarounds].concat();
        let remedy = |member: &Package| graph.remedy(&self.shadow, &member.name, culprit, &tried);
        let remedies: Vec<_> = self.members.iter().filter_map(|it| Some((*it, remedy(it)?))).collect();
        // One member's features can break a dependency for all, so none is given up while there is hope.
        let has_hope = remedies.iter().any(|(_, remedy)| matches!(remedy, Remedy::Try(_)));
        let adapts = !remedies.is_empty();
        // Turning off one of the culprit's own features was a guess, and it was wrong.
        let is_guess = |it: &Workaround| {
            it.culprit == culprit.name
                && matches!(&it.change, Change::Trim { key, .. } if *key == culprit.name)
        };
        self.memory.workarounds.retain(|it| !is_guess(it));
        self.tried = tried;
        for (member, remedy) in remedies {
            match remedy {
                Remedy::Try(new) if self.memory.workarounds.iter().all(|it| it.change != new.change) => {
                    self.memory.workarounds.push(new);
                }
                Remedy::GiveUp(why) if !has_hope => {
                    self.members.retain(|other| other.id != member.id);
                    self.unbuilt.extend(
                        selected_targets(member, &self.request).into_iter().map(|it| (it, why.clone())),
                    );
                }
                _ => {}
            }
        }
        if !has_hope {
            self.narrow();
        }
        Ok(adapts)
    }

    /// Cargo refuses a target or a feature that none of the members has, and some are gone now.
    fn narrow(&mut self) {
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

    /// Gives the binaries that can run, and notes the others as unbuilt.
    fn sort_out(&mut self, transcript: &Transcript) -> Vec<Artifact> {
        let mut artifacts = Vec::new();
        for (target, path) in &transcript.executables {
            let Some(member) = self.shadow.workspace.member(&target.package) else { continue };
            if path.extension().is_none_or(|extension| extension != "wasm") {
                self.unbuilt
                    .push((target.clone(), "Cargo builds a procedural macro only for the host".to_owned()));
            } else if path.metadata().is_ok_and(|it| it.len() == 0) {
                let error =
                    transcript.errors.get(target).map_or("rustc failed without an error", String::as_str);
                self.unbuilt.push((target.clone(), self.explained(target, error)));
            } else {
                let mut world = self.shadow.workspace.world_of(member, &self.directory().join(TARGET));
                if let Some(script) = transcript.scripts.get(&target.package) {
                    super::test_environment::add_build_script(&mut world, script, &self.shadow);
                }
                artifacts.push(Artifact {
                    target: target.clone(),
                    path: path.clone(),
                    world: Arc::new(world),
                    features: transcript.features.get(target).cloned().unwrap_or_default(),
                });
            }
        }
        artifacts.sort_by_key(|it| (it.target.package.clone(), it.target.name.clone(), it.target.kind));
        artifacts
    }

    /// Adds the reason, where an error is about a dependency that we changed.
    fn explained(&self, target: &TargetId, error: &str) -> String {
        let cause = self.memory.workarounds.iter().find(|it| {
            let (Change::Drop { key, .. } | Change::Trim { key, .. }) = &it.change;
            let is_others = matches!(&it.change, Change::Drop { member, .. } if *member != target.package);
            !is_others && error.contains(&format!("`{}", key.replace('-', "_")))
        });
        cause.map_or_else(|| error.to_owned(), |it| format!("{error}; {}", it.why))
    }
}
