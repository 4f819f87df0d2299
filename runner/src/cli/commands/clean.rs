//! `clean`: says what ndwasm keeps on disk, and removes it.

use crate::cargo::Workspace;
use crate::cli::ci::detect::cache_directory;
use crate::cli::terminal::print::{print, warn};
use crate::engine::clean::{Inventory, Item, Kind, Outcome, Remover};
use crate::engine::session::error::Error;
use crate::report::{ExitCode, Verbosity, text};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Only say what would be removed
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH", help_heading = "Cargo")]
    manifest_path: Option<PathBuf>,
}

pub fn execute(args: &Args) -> Result<u8, Error> {
    let target = target_directory(args.manifest_path.as_deref())?;
    let inventory = Inventory::take(cache_directory().as_deref(), target.as_deref());
    for link in &inventory.links {
        warn(&format!("{} is a symbolic link, so what lies behind it is left alone", link.display()));
    }
    let mut remover = Remover::new(args.dry_run);
    let (mut removed, mut in_use, mut errors) = (None, None, Vec::new());
    for item in &inventory.items {
        let (size, mut remark) = (remover.size(item), "");
        match remover.remove(item) {
            Outcome::Removed => *removed.get_or_insert(0) += size,
            Outcome::InUse => {
                *in_use.get_or_insert(0) += size;
                remark = "  (in use)";
            }
            Outcome::Failed(error) => {
                errors.push(format!("cannot remove all of {}: {error}", item.directory.display()));
                remark = "  (not removed)";
            }
        }
        if !Verbosity::Quiet.is_chosen() {
            let line =
                format!("{:>10}  {}  {}{remark}", shown_size(size), item.directory.display(), about(item));
            _ = print(&format!("{}\n", text::inline(&line)));
        }
    }
    remover.finish(&inventory);

    let (remove, keep) = if args.dry_run { ("Would remove", "would keep") } else { ("Removed", "kept") };
    let done = removed.map_or(format!("{remove} nothing"), |size| format!("{remove} {}", shown_size(size)));
    let kept = in_use.map(|size| format!(", and {keep} {} that a running ndwasm uses", shown_size(size)));
    _ = print(&format!("{done}{}\n", kept.unwrap_or_default()));
    if errors.is_empty() {
        Ok(ExitCode::Success as u8)
    } else {
        Err(Error::usage(errors.join("\n"), "check who owns it, or remove it by hand"))
    }
}

/// Cargo's target directory for this manifest or the current directory. Outside a package the user may still have one.
fn target_directory(manifest: Option<&Path>) -> Result<Option<PathBuf>, Error> {
    match Workspace::find(manifest) {
        Ok(workspace) => Ok(Some(workspace.target_directory().to_owned())),
        Err(error) if manifest.is_some() => Err(error.into()),
        Err(_) => {
            let here = std::env::current_dir().unwrap_or_default();
            let package = here.ancestors().find(|it| it.join("Cargo.toml").is_file());
            if let Some(package) = package {
                warn(&format!(
                    "Cargo cannot read the package in {}, so its build may be missed",
                    package.display()
                ));
            }
            let configured = cargo_config2::Config::load().ok().and_then(|config| config.build.target_dir);
            Ok(configured.or(package.map(|it| it.join("target"))))
        }
    }
}

fn about(item: &Item) -> String {
    match &item.kind {
        Kind::Build(Some(workspace)) if !item.directory.starts_with(workspace) => {
            format!("builds of {}", workspace.display())
        }
        Kind::Build(_) => "builds".to_owned(),
        Kind::Code => "compiled code".to_owned(),
        Kind::Results => "stored results".to_owned(),
        Kind::Worlds => "worlds that were too long for a token".to_owned(),
        Kind::Store => "built once for all packages".to_owned(),
    }
}

fn shown_size(bytes: u64) -> String {
    let units = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    match units.into_iter().find(|(_, unit)| bytes >= *unit) {
        Some((name, unit)) => format!("{:.1} {name}", bytes as f64 / unit as f64),
        None => format!("{bytes} B"),
    }
}
