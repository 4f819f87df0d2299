//! From a Cargo package to guests.

pub mod toolchain;

use cargo_metadata::{Message, MetadataCommand, TargetKind};
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

const TARGET: &str = "wasm32-wasip1";

/// Which tests to build, in Cargo's own terms.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub manifest_path: Option<PathBuf>,
    /// The options that select packages and targets.
    pub selectors: Vec<String>,
    /// The options that change what is built: features, the profile and the like.
    pub settings: Vec<String>,
}

/// One test binary.
#[derive(Clone, Debug)]
pub struct Artifact {
    /// The Cargo target's name.
    pub name: String,
    pub path: PathBuf,
    /// The options that select this target alone.
    pub selectors: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum CargoError {
    #[error("cannot run `{0}`: {1}\nhelp: install Rust through rustup, or name a .wasm file")]
    Missing(&'static str, #[source] io::Error),
    #[error(
        "cannot read the Cargo package: {0}\nhelp: run this in a package's folder, pass `--manifest-path`, or name a .wasm file"
    )]
    Package(String),
    #[error(
        "the Rust target {0} is not installed, and rustup could not add it\nhelp: run `rustup target add {0}`, or install it as you installed Rust"
    )]
    Target(&'static str),
    #[error("the tests do not build for {TARGET}\nhelp: mend the errors that Cargo printed above")]
    Build,
}

fn cargo() -> OsString {
    std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

/// Builds the selected tests, with Cargo's progress on standard error.
pub fn build(request: &Request) -> Result<Vec<Artifact>, CargoError> {
    let mut metadata = MetadataCommand::new();
    if let Some(path) = &request.manifest_path {
        metadata.manifest_path(path);
    }
    let metadata = metadata.no_deps().exec().map_err(|error| match error {
        cargo_metadata::Error::Io(error) => CargoError::Missing("cargo", error),
        cargo_metadata::Error::CargoMetadata { stderr } => {
            CargoError::Package(stderr.trim().trim_start_matches("error: ").to_owned())
        }
        other => CargoError::Package(other.to_string()),
    })?;
    toolchain::require_target(TARGET)?;

    let mut command = Command::new(cargo());
    command.args(["test", "--no-run", "--message-format=json-render-diagnostics", "--target", TARGET]);
    command.arg("--target-dir").arg(metadata.target_directory.join("ndwasm"));
    command.args(["--config", "profile.release.debug='limited'", "--config", "profile.release.strip=false"]);
    command
        .args(request.manifest_path.iter().flat_map(|path| ["--manifest-path".as_ref(), path.as_os_str()]));
    command.args(&request.selectors).args(&request.settings);
    let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| CargoError::Missing("cargo", error))?;
    if !output.status.success() {
        return Err(CargoError::Build);
    }

    let mut artifacts = Vec::new();
    for message in Message::parse_stream(output.stdout.as_slice()).map_while(Result::ok) {
        let Message::CompilerArtifact(built) = message else { continue };
        let (Some(path), true) = (built.executable, built.profile.test) else { continue };
        let package = metadata.packages.iter().find(|it| it.id == built.package_id);
        let package = package.filter(|_| metadata.packages.len() > 1).map(|it| it.name.to_string());
        let mut selectors: Vec<_> = package.into_iter().flat_map(|name| ["-p".to_owned(), name]).collect();
        let name = built.target.name;
        selectors.extend(match built.target.kind.first() {
            Some(kind @ (TargetKind::Test | TargetKind::Bin | TargetKind::Example | TargetKind::Bench)) => {
                vec![format!("--{kind}"), name.clone()]
            }
            _ => vec!["--lib".to_owned()],
        });
        artifacts.push(Artifact { name, path: path.into(), selectors });
    }
    artifacts.sort_by(|a, b| (&a.name, &a.selectors).cmp(&(&b.name, &b.selectors)));
    Ok(artifacts)
}
