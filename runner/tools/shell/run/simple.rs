//! Simple commands: their assignments, and the function, built-in command or program that they name.

use super::position::Position;
use super::redirections::set_aside;
use crate::shell::builtins;
use crate::shell::lookup::{Builtin, Lookup};
use crate::shell::state::{Flow, Jump, Shell};
use crate::shell::syntax::tree::{Code, Simple};
use crate::shell::variables::Hidden;
use crate::{system, text};
use std::os::fd::AsRawFd;

/// An error in an ordinary command is only its exit code.
fn survive(flow: Flow) -> Flow {
    if let Err(Jump::Error) = flow { Ok(()) } else { flow }
}

impl Shell {
    pub fn look_up(&self, name: &str, finds_functions: bool) -> Lookup {
        let function = self.functions.get(name).filter(|_| finds_functions);
        let found = match (builtins::special(name, self.dialect), function, builtins::regular(name)) {
            (Some(special), ..) if self.dialect.is_dash() => Lookup::Special(special),
            (_, Some(function), _) => return Lookup::Function(function.clone()),
            (Some(builtin), ..) | (.., Some(builtin)) => Lookup::Regular(builtin),
            _ => Lookup::Program,
        };
        self.dialect.check_command(name, !matches!(found, Lookup::Program));
        found
    }

    pub fn run_simple(&mut self, code: &Code, simple: &Simple, position: Position) -> Flow {
        (self.line, self.substitution_status) = (simple.line, 0);
        let args = self.fields(code, &simple.words)?;
        let found = args.first().map(|name| self.look_up(name, true));
        let (is_special, is_exec) =
            (matches!(found, Some(Lookup::Special(_))), args.first().is_some_and(|it| it == "exec"));
        // bash as `-c` keeps its process for a command with redirections.
        let position = position.only_if(self.is_subshell || simple.redirections.is_empty());
        let trace = self.has_option("xtrace").then(|| set_aside(libc::STDERR_FILENO)).flatten();
        let saved = match self.redirect(code, &simple.redirections, position) {
            Ok(saved) => saved,
            Err(jump) => return if is_special { Err(jump) } else { Ok(()) },
        };
        let mut hidden = Hidden::new();
        let is_lasting = found.is_none() || (is_special && !(is_exec && args.len() > 1));
        let flow = self.assign_all(code, simple, (!is_lasting).then_some(&mut hidden)).and_then(|assigned| {
            if let Some(trace) = trace {
                let prompt = self.variables.get("PS4").unwrap_or_default();
                let line = format!("{prompt}{}\n", [assigned, args.clone()].concat().join(" "));
                _ = system::write_all(trace.as_raw_fd(), &text::encode(&line));
            }
            let Some(found) = found else {
                self.status = self.substitution_status;
                return Ok(());
            };
            self.run_found(found, &args, position)
        });
        self.variables.restore(hidden);
        if !is_exec {
            saved.restore();
        }
        flow
    }

    /// With `hidden` they are for the command alone, and exported. Gives each as `NAME=value`.
    fn assign_all(
        &mut self,
        code: &Code,
        simple: &Simple,
        mut hidden: Option<&mut Hidden>,
    ) -> Flow<Vec<String>> {
        let mut assigned = Vec::new();
        for (name, word) in &simple.assignments {
            let value = self.string(code, word)?;
            assigned.push(format!("{name}={value}"));
            if let Some(hidden) = &mut hidden {
                self.variables.hide(name, hidden);
                self.variables.entry(name).is_exported = true;
            }
            self.assign(name, value)?;
        }
        Ok(assigned)
    }

    pub fn run_found(&mut self, found: Lookup, args: &[String], position: Position) -> Flow {
        match found {
            Lookup::Special(builtin) => self.run_builtin(builtin, args),
            Lookup::Regular(builtin) => survive(self.run_builtin(builtin, args)),
            Lookup::Function(body) => self.call(&body, &args[1..]),
            Lookup::Program if position == Position::Last && !self.has_traps() => self.become_program(args),
            Lookup::Program => self.run_program(args),
        }
    }

    fn run_builtin(&mut self, builtin: Builtin, args: &[String]) -> Flow {
        let outer = self.builtin.replace(args[0].clone());
        let status = builtin(self, &args[1..]);
        self.builtin = outer;
        self.status = status?;
        Ok(())
    }

    fn call(&mut self, body: &Code, args: &[String]) -> Flow {
        let outer = (std::mem::replace(&mut self.arguments, args.to_vec()), std::mem::take(&mut self.loops));
        self.calls.push(Hidden::new());
        let flow = self.run(body, Position::Inner);
        self.calls.pop().into_iter().for_each(|hidden| self.variables.restore(hidden));
        (self.arguments, self.loops) = outer;
        if let Err(Jump::Return) = flow { Ok(()) } else { flow }
    }
}
