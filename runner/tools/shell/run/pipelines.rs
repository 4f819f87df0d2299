//! The commands that run in processes of their own: pipelines, jobs, `(...)` and `$(...)`.

use super::subshell::Role;
use crate::shell::lookup::Lookup;
use crate::shell::state::{Flow, Job, Shell};
use crate::shell::syntax::tree::{Code, Node, NodeId, Operation, Part};
use crate::{system, text};
use libc::{STDIN_FILENO, STDOUT_FILENO, c_int, pid_t};
use std::io::{PipeReader, PipeWriter};
use std::os::fd::AsRawFd;

/// Whether expanding it changes nothing and cannot fail, so that the shell may do that in its subshell's place.
fn is_inert(part: &Part) -> bool {
    match part {
        Part::Bare(_)
        | Part::Quoted(_)
        | Part::Home
        | Part::Parameter { operation: Operation::Value, .. } => true,
        Part::DoubleQuoted(inside) => inside.iter().all(is_inert),
        _ => false,
    }
}

impl Shell {
    fn pipe(&mut self) -> Flow<(PipeReader, PipeWriter)> {
        std::io::pipe().or_else(|_| self.fail("Pipe call failed"))
    }

    /// Starts the program of a plain command, which spares the start of a subshell that would only become that program.
    /// `None` if it is no such command, or if that fails, which the subshell then reports.
    fn spawn_directly(&mut self, code: &Code, duplicates: &[(c_int, c_int)]) -> Option<pid_t> {
        let simple = match code.node() {
            Node::Sequence(commands) if commands.len() == 1 => {
                return self.spawn_directly(&code.at(commands[0]), duplicates);
            }
            Node::Simple(simple) if simple.assignments.is_empty() && simple.redirections.is_empty() => simple,
            _ => return None,
        };
        if self.has_option("xtrace")
            || self.has_option("nounset")
            || !simple.words.iter().flatten().all(is_inert)
        {
            return None;
        }
        let args = self.fields(code, &simple.words).ok()?;
        matches!(self.look_up(args.first()?, true), Lookup::Program)
            .then(|| self.spawn_program(&args, duplicates).ok())?
    }

    fn start_process(&mut self, code: &Code, role: Role, duplicates: &[(c_int, c_int)]) -> Flow<pid_t> {
        let is_in_foreground = matches!(role, Role::Foreground | Role::Substitution);
        match is_in_foreground.then(|| self.spawn_directly(code, duplicates)).flatten() {
            Some(child) => Ok(child),
            None => self.spawn_subshell(code, role, duplicates),
        }
    }

    /// `roles` are that of the first command, and that of the others.
    fn start_pipeline(&mut self, code: &Code, commands: &[NodeId], roles: [Role; 2]) -> Flow<Vec<pid_t>> {
        let (mut processes, mut input) = (Vec::new(), None::<PipeReader>);
        for (index, command) in commands.iter().enumerate() {
            let (next_input, output) = (index + 1 < commands.len()).then(|| self.pipe()).transpose()?.unzip();
            let reading = input.iter().map(|it| (it.as_raw_fd(), STDIN_FILENO));
            let duplicates =
                Vec::from_iter(reading.chain(output.iter().map(|it| (it.as_raw_fd(), STDOUT_FILENO))));
            processes.push(self.start_process(&code.at(*command), roles[index.min(1)], &duplicates)?);
            input = next_input;
        }
        Ok(processes)
    }

    pub fn run_pipeline(&mut self, code: &Code, commands: &[NodeId]) -> Flow {
        let processes = self.start_pipeline(code, commands, [Role::Foreground; 2])?;
        self.status = self.wait_in_foreground(&processes);
        Ok(())
    }

    pub fn run_subshell(&mut self, code: &Code) -> Flow {
        self.run_pipeline(code, &[code.id])
    }

    pub fn start_job(&mut self, code: &Code) -> Flow {
        let commands = if let Node::Pipeline(commands) = code.node() { commands } else { &[code.id][..] };
        let first =
            if self.has_other_input && !self.dialect.is_dash() { Role::LaterInJob } else { Role::FirstOfJob };
        let processes = self.start_pipeline(code, commands, [first, Role::LaterInJob])?;
        (self.last_background, self.status) = (processes.last().copied(), 0);
        self.jobs.push(Job { processes });
        Ok(())
    }

    /// What the command prints, without the newlines at its end.
    pub fn output_of(&mut self, code: &Code) -> Flow<String> {
        let (reader, writer) = self.pipe()?;
        let child = self.start_process(code, Role::Substitution, &[(writer.as_raw_fd(), STDOUT_FILENO)])?;
        drop(writer);
        let output = system::read_to_end(reader.as_raw_fd()).unwrap_or_default();
        drop(reader);
        self.substitution_status = self.wait_in_foreground(&[child]);
        Ok(text::decode(&output).replace('\0', "").trim_end_matches('\n').to_owned())
    }
}
