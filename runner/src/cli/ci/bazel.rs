//! Bazel's protocol for tests: its environment variables, and the files that it expects.

use crate::engine::session::config::partition::Partition;
use crate::engine::session::config::settings::Format;
use crate::engine::session::error::Error;
use std::path::PathBuf;

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The only directory in which a test may keep anything.
pub fn scratch() -> Option<PathBuf> {
    path("TEST_TMPDIR")
}

/// The directory of a test's inputs. Under Bazel each is a link to a file elsewhere.
pub fn runfiles() -> Option<PathBuf> {
    path("TEST_SRCDIR").or_else(|| path("RUNFILES_DIR"))
}

/// From `--test_filter`.
pub fn filters() -> Vec<String> {
    variable("TESTBRIDGE_TEST_ONLY")
        .iter()
        .flat_map(|all| all.split(','))
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

/// From `--runs_per_test`, so that each run tries other worlds.
pub fn seed() -> Option<u64> {
    variable("TEST_RANDOM_SEED")?.parse().ok()
}

fn touch(name: &str) -> Result<(), Error> {
    let Some(path) = path(name) else { return Ok(()) };
    std::fs::write(&path, "").map_err(|error| {
        Error::usage(
            format!("cannot write to {}: {error}", path.display()),
            format!("point `{name}` at a file that can be written"),
        )
    })
}

/// From `shard_count`. Bazel is told that it is obeyed.
pub fn partition() -> Result<Option<Partition>, Error> {
    let Some(count) = variable("TEST_TOTAL_SHARDS") else { return Ok(None) };
    let index = variable("TEST_SHARD_INDEX").unwrap_or_default();
    let numbers = index.parse::<u64>().ok().zip(count.parse().ok());
    let partition = numbers
        .and_then(|(index, count)| Partition::by_count(index.checked_add(1)?, count))
        .ok_or_else(|| {
            let cause = format!("`TEST_SHARD_INDEX={index}` is no shard of `TEST_TOTAL_SHARDS={count}`");
            Error::usage(cause, "shards count from 0; or unset both, and use `--partition`")
        })?;
    touch("TEST_SHARD_STATUS_FILE")?;
    Ok(Some(partition))
}

/// Gives the formats and files of the reports that Bazel wants. Until [`end`], an exit is premature.
pub fn begin() -> Result<Vec<(Format, Option<PathBuf>)>, Error> {
    touch("TEST_PREMATURE_EXIT_FILE")?;
    let kept = |name| Some(path("TEST_UNDECLARED_OUTPUTS_DIR")?.join(name));
    let files = [
        (Format::Junit, path("XML_OUTPUT_FILE")),
        (Format::Json, kept("ndwasm.json")),
        (Format::Html, kept("ndwasm.html")),
    ];
    Ok(files.into_iter().filter(|(_, path)| path.is_some()).collect())
}

pub fn end() {
    _ = path("TEST_PREMATURE_EXIT_FILE").map(std::fs::remove_file);
}
