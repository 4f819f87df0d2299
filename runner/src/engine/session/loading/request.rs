//! From settings to what Cargo is asked to build.

use crate::cargo::Request;
use crate::engine::session::config::settings::CargoSettings;
use crate::engine::session::error::Error;
use std::path::PathBuf;

fn words(switches: &[(&str, bool)], lists: &[(&str, &[String])]) -> Vec<String> {
    let switches = switches.iter().filter(|(_, on)| *on).map(|(flag, _)| (*flag).to_owned());
    let lists = lists
        .iter()
        .flat_map(|(flag, values)| values.iter().flat_map(|value| [(*flag).to_owned(), value.clone()]));
    switches.chain(lists).collect()
}

impl CargoSettings {
    /// For a subcommand that works on whole modules. One module holds many doctests, and is no program by itself.
    pub fn refuse_doctests(&self, subcommand: &str) -> Result<(), Error> {
        let cause = || format!("`{subcommand}` does not take doctests");
        if self.doc {
            Err(Error::usage(cause(), "select another target, or use `ndwasm check --doc`"))
        } else {
            Ok(())
        }
    }

    /// `cache` is ndwasm's cache directory.
    pub fn request(&self, cache: Option<PathBuf>) -> Request {
        Request {
            manifest_path: self.manifest_path.clone(),
            workspace: self.workspace,
            packages: self.package.clone(),
            excluded: self.exclude.clone(),
            triple: self.target,
            cache,
            unwind: self.unwind,
            is_for_audit: false,
            targets: if self.doc {
                vec!["--doc".to_owned()]
            } else {
                words(
                    &[
                        ("--lib", self.lib),
                        ("--bins", self.bins),
                        ("--examples", self.examples),
                        ("--tests", self.tests),
                        ("--benches", self.benches),
                        ("--all-targets", self.all_targets),
                    ],
                    &[
                        ("--bin", &self.bin),
                        ("--example", &self.example),
                        ("--test", &self.test),
                        ("--bench", &self.bench),
                    ],
                )
            },
            settings: words(
                &[
                    ("--all-features", self.all_features),
                    ("--no-default-features", self.no_default_features),
                    ("--release", self.release),
                    ("--locked", self.locked),
                    ("--offline", self.offline),
                    ("--frozen", self.frozen),
                ],
                &[("--features", &self.features), ("--profile", self.profile.as_slice())],
            ),
        }
    }
}
