//! The command line as `--help` tells it.

use super::args::choices;
use super::commands::{audit, check, clean, explore, forward, merge, record, reduce, replay, run, runner};
use crate::engine::session::config::file::Config;
use crate::engine::session::config::layer::Layer;
use crate::engine::session::config::settings::{Color, TerminalSettings};
use crate::report::Verbosity;
use clap::{Arg, Command, CommandFactory, Parser};
use std::ffi::OsString;

/// `-h` leaves out the options under these headings, and these options.
const SPECIAL_HEADINGS: [&str; 4] = ["Cargo", "Limits for one run", "Probability", "Coverage"];
const SPECIAL_OPTIONS: [&str; 12] = [
    "exact",
    "fix",
    "max-pause",
    "budget",
    "compare",
    "now",
    "bare",
    "in-package",
    "regressions",
    "color",
    "no-swarm",
    "no-retry",
];

const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    (
        "ndwasm",
        &[
            ("check", "the tests of this Cargo package"),
            ("replay TOKEN", "see one failure again"),
            ("check -o report.html", "a page to share"),
        ],
    ),
    (
        "check",
        &[
            ("check --workspace --filter parse", "some tests of all packages"),
            ("check tool.wasm --dir data::/data -- build", "a program's output"),
            ("check --format human --format junit -o junit.xml", "in CI"),
        ],
    ),
    (
        "attribute",
        &[
            ("attribute --filter totals", "every cause of these tests"),
            ("attribute --from run.json", "the cause in a recording"),
        ],
    ),
    (
        "replay",
        &[("replay TOKEN --trace", "list each choice with its line"), ("replay run.json", "a recording")],
    ),
    (
        "run",
        &[
            ("run tool.wasm --dir data::/data -- build", "in the baseline"),
            ("run tool.wasm --seed 7", "in another world"),
        ],
    ),
    ("record", &[("record tool.wasm -o run.json -- build", "save one real run")]),
    ("explore", &[("explore --write-tests tests/found.rs", "keep each finding as a test")]),
    ("reduce", &[("reduce tool.wasm --input big.txt -o small.txt", "keep it flaky, or failing")]),
    ("audit", &[("audit --deterministic 'shop::total*'", "fail if these can reach a source")]),
    ("test", &[("test --workspace -- --nocapture", "a flaky test fails")]),
    ("nextest", &[("nextest run --workspace", "a flaky test fails")]),
    ("runner", &[("runner tests.wasm --nocapture", "as Cargo calls it")]),
    ("merge", &[("merge shard-1.json shard-2.json -o report.html", "one page from two shards")]),
    ("clean", &[("clean --dry-run", "see what is there, and how large it is")]),
    ("completions", &[("completions bash", "for ~/.local/share/bash-completion/completions/ndwasm")]),
];

/// Finds flaky tests, names the cause and the source line, and replays the failure exactly.
///
/// With no WASM, a command builds and uses the tests of the Cargo package in the current directory.
#[derive(Parser)]
#[command(name = "ndwasm", bin_name = "ndwasm", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub subcommand: Subcommand,
    #[command(flatten)]
    pub output_args: OutputArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Print only findings, errors and the counts
    #[arg(short, long, global = true, overrides_with = "verbose")]
    quiet: bool,
    /// Also list every test, show each finding in full, and give the times of slow and flaky tests
    #[arg(short, long, global = true)]
    verbose: bool,
    /// When to use colours. NO_COLOR turns them off too [default: auto]
    #[arg(long, global = true, value_name = "WHEN", value_parser = choices::color())]
    color: Option<Color>,
}

#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// Is anything flaky? Explain the first disagreement of each test
    Check(check::Args),
    /// What does each test depend on? Vary one factor at a time, and give each cause
    Attribute(check::Args),
    /// Run the world of a token again, and show the guest's output
    Replay(replay::Args),
    /// Run a program once, hermetically, with its own output and exit code
    Run(run::Args),
    /// Run once against the real clock, entropy, environment and files, and save that world
    Record(record::Args),
    /// Generate step sequences for a harness of the guest SDK, and reduce what goes wrong
    Explore(explore::Args),
    /// Shrink a program's standard input while it stays flaky, or keeps failing the same way
    Reduce(reduce::Args),
    /// Without running: which functions can reach a source of nondeterminism, and how
    Audit(audit::Args),
    /// Run `cargo test` for the Linux target, with ndwasm as its runner
    Test(forward::Args),
    /// Run `cargo nextest` for the Linux target, with ndwasm as its runner
    Nextest(forward::Args),
    /// Be the target runner of `cargo test` or nextest, under which a flaky test fails
    Runner(runner::Args),
    /// Join JSON reports, and render them in any format
    Merge(merge::Args),
    /// Say what ndwasm keeps on disk, and remove it: the builds of all packages, and the cache
    Clean(clean::Args),
    /// Print the completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
    /// Print the JSON Schema of a report of tests. Those of the other reports are under its `$defs`
    Schema,
}

impl OutputArgs {
    /// `leading` are the words before the subcommand.
    pub fn apply<'a>(&self, config: &Config, leading: impl Iterator<Item = &'a OsString>) {
        // The later of `--quiet` and `--verbose` wins. clap sees to that only on one side of the subcommand.
        let before = <OutputArgs as clap::Args>::augment_args(Command::new("")).try_get_matches_from(leading);
        let is_replaced = self.verbose && before.is_ok_and(|before| before.get_flag("quiet"));
        let quiet = self.quiet && !is_replaced;
        let settings = TerminalSettings { quiet, verbose: self.verbose && !quiet, color: self.color }
            .over(&config.terminal);
        match (settings.quiet, settings.verbose) {
            (_, true) => Verbosity::Verbose,
            (true, _) => Verbosity::Quiet,
            _ => Verbosity::Normal,
        }
        .choose();
        match settings.color {
            Some(Color::Always) => anstream::ColorChoice::Always.write_global(),
            Some(Color::Never) => anstream::ColorChoice::Never.write_global(),
            Some(Color::Auto) | None => {}
        }
    }
}

/// Each example of a subcommand, and what it is for.
pub fn examples(subcommand: &str) -> impl Iterator<Item = (String, &'static str)> {
    let own = EXAMPLES.iter().filter(move |(name, _)| *name == subcommand).flat_map(|(_, all)| *all);
    own.map(|(words, about)| (format!("ndwasm {words}"), *about))
}

fn with_examples(command: Command) -> Command {
    let lines =
        String::from_iter(examples(command.get_name()).map(|(line, about)| format!("\n  {line}  # {about}")));
    let heading = *command.get_styles().get_header();
    if lines.is_empty() {
        command
    } else {
        command.after_help(format!("{heading}Examples:{heading:#}{lines}"))
    }
}

pub fn command() -> Command {
    let shortened = |arg: Arg| {
        let is_special = arg.get_help_heading().is_some_and(|it| SPECIAL_HEADINGS.contains(&it))
            || arg.get_long().is_some_and(|it| SPECIAL_OPTIONS.contains(&it));
        arg.hide_short_help(is_special)
    };
    with_examples(
        Cli::command()
            .mut_args(shortened)
            .mut_subcommands(|subcommand| with_examples(subcommand.mut_args(shortened))),
    )
}

#[cfg(test)]
mod tests {
    use crate::engine::session::config::file::setting_keys;
    use std::collections::BTreeSet;

    #[test]
    fn the_keys_of_the_file_are_the_options_of_the_command_line() {
        let command = super::command();
        // What `clean` removes is never left to a file.
        let subcommands = command.get_subcommands().filter(|it| it.get_name() != "clean");
        let options = subcommands.chain([&command]).flat_map(clap::Command::get_arguments);
        let options = options.filter_map(clap::Arg::get_long).chain(["args"]).map(str::to_owned);
        assert_eq!(BTreeSet::from_iter(options), BTreeSet::from_iter(setting_keys()));
    }
}
