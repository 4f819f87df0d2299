//! `record`: runs once against the real machine, and saves that world.

use crate::cli::args::run::{JobsArg, RunArgs};
use crate::cli::call::Call;
use crate::cli::protect::{InputRole, Product, Protected};
use crate::cli::terminal::guest_output::Piped;
use crate::cli::terminal::progress::Reporter;
use crate::engine::session::config::settings::TestSettings;
use crate::engine::session::error::Error;
use crate::engine::session::stored::recording::Recording;
use crate::engine::session::tasks::record::{self, RecordOptions, record_module};
use crate::report::ExitCode;
use crate::report::render::human;
use crate::report::text::quoted;
use crate::wasm::interrupt;
use ndwasm_model::units::count;
use std::io::Write;
use std::path::PathBuf;

/// The summary names this many variables or files, so that it stays a few lines long.
const MOST_NAMED: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// A command or test binary, as .wasm or .wat
    #[arg(value_name = "WASM")]
    file: PathBuf,
    /// Arguments for the guest
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<String>,
    /// Where to save the recording. It may hold secrets
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Save only a digest of each file that the guest reads. A replay then needs the same files
    #[arg(long)]
    digests: bool,
    #[command(flatten)]
    jobs: JobsArg,
    #[command(flatten)]
    run: RunArgs,
}

pub fn execute(args: &Args, call: &Call) -> Result<u8, Error> {
    let (config, reporter) = (&call.config, Reporter::plain(Piped::AsTheyAre));
    let session = call.session(
        TestSettings { run: args.run.settings(), ..TestSettings::default() },
        &args.jobs,
        &reporter,
    );
    Protected::new(config, Product::Recording, [&args.output])
        .reading(InputRole::Module, [&args.file])
        .running(&session)
        .check()?;
    let options = RecordOptions {
        file: args.file.clone(),
        args: call.guest_args(&args.args),
        output: args.output.clone(),
        digests: args.digests || config.commands.digests,
    };
    let (recording, report) = record_module(&session, &options)?;
    if report.guest_exit_code.is_none() && !interrupt::is_asked() {
        _ = writeln!(anstream::stderr(), "\n{}", human::ending(&report));
    }
    _ = write!(
        anstream::stderr(),
        "{}",
        human::paragraphs(&[args.summary(&recording)]).trim_end().to_owned() + "\n"
    );
    Ok(if interrupt::is_asked() { ExitCode::Interrupted as u8 } else { report.own_exit_code() })
}

fn named<'a>(noun: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let names = Vec::from_iter(names);
    let more = if names.len() > MOST_NAMED { ", ..." } else { "" };
    let shown = names[..names.len().min(MOST_NAMED)].join(", ");
    (!names.is_empty()).then(|| format!("{} ({shown}{more})", count(names.len() as u64, noun)))
}

impl Args {
    fn summary(&self, recording: &Recording) -> String {
        let read = recording
            .token
            .world
            .deviations
            .iter()
            .filter_map(record::variable)
            .filter(|(_, value)| value.is_some());
        let held = [
            (!recording.args.is_empty()).then(|| "the arguments".to_owned()),
            (!recording.stdin.0.is_empty()).then(|| "standard input".to_owned()),
            named("declared variable", recording.env.keys().map(String::as_str)),
            named("variable", read.map(|(name, _)| name)),
            named("file", Vec::from_iter(recording.files.whole()).iter().map(AsRef::as_ref)),
            named("digest", recording.files.digests().map(|(path, _)| path)),
        ];
        let held = Vec::from_iter(held.into_iter().flatten()).join("; ");
        let held = if held.is_empty() { "no variable and no file" } else { &held };
        let path = self.output.display().to_string();
        format!(
            "saved {path}. A recording may hold secrets, so only what the guest was given or read is in it\n\
             it holds: {held}\n\
             replay it with: ndwasm replay {}",
            quoted(&path)
        )
    }
}
