//! Scripts, lists, branches and loops.

use super::position::Position;
use crate::shell::state::{Flow, Jump, Shell};
use crate::shell::syntax::commands::parse_next;
use crate::shell::syntax::input::Input;
use crate::shell::syntax::tree::{Arm, Code, Node, Word};
use crate::text;

impl Shell {
    pub fn read_script(&mut self, path: &str) -> Flow<String> {
        match std::fs::read(text::path(path)) {
            Ok(bytes) => Ok(text::decode(&bytes)),
            Err(error) => self.fail_to_open("open", path, &error),
        }
    }

    /// Each line runs before the next is parsed.
    pub fn run_script(&mut self, mut input: Input, position: Position) -> Flow {
        let mut status = 0;
        while let Some(code) = parse_next(&mut input, self.dialect) {
            self.run(&code, position.only_if(position == Position::Last && input.peek().is_none()))?;
            status = self.status;
        }
        self.status = status;
        Ok(())
    }

    /// Runs a command whose exit code decides what comes next, and gives whether it has succeeded.
    fn holds(&mut self, code: &Code) -> Flow<bool> {
        let was_tested = std::mem::replace(&mut self.is_tested, true);
        let flow = self.run(code, Position::Inner);
        self.is_tested = was_tested;
        flow.map(|()| self.status == 0)
    }

    pub fn run(&mut self, code: &Code, position: Position) -> Flow {
        // bash as `-c` keeps its process for what is inside a compound command.
        let inside = position.only_if(self.is_subshell);
        match code.node() {
            Node::Simple(simple) => self.run_simple(code, simple, position)?,
            Node::Pipeline(commands) => self.run_pipeline(code, commands)?,
            Node::Not(command) => self.status = self.holds(&code.at(*command))?.into(),
            Node::And(left, right) | Node::Or(left, right) => {
                if self.holds(&code.at(*left))? == matches!(code.node(), Node::And(..)) {
                    self.run(&code.at(*right), position)?;
                }
            }
            Node::Sequence(commands) if commands.is_empty() => self.status = 0,
            Node::Sequence(commands) => {
                for (index, command) in commands.iter().enumerate() {
                    self.run(&code.at(*command), position.only_if(index + 1 == commands.len()))?;
                }
            }
            Node::Background(command) => self.start_job(&code.at(*command))?,
            Node::Subshell(body) if inside == Position::Last && !self.has_traps() && self.jobs.is_empty() => {
                self.run(&code.at(*body), position)?;
            }
            Node::Subshell(body) => self.run_subshell(&code.at(*body))?,
            Node::Redirected { line, body, redirections } => {
                self.line = *line;
                match self.redirect(code, redirections, inside) {
                    Ok(saved) => {
                        let had_other_input = self.has_other_input;
                        self.has_other_input |= redirections.iter().any(|it| it.fd == libc::STDIN_FILENO);
                        let flow = self.run(&code.at(*body), inside);
                        self.has_other_input = had_other_input;
                        saved.restore();
                        flow?;
                    }
                    Err(_) => self.exit_if_failed()?,
                }
            }
            Node::If { condition, then, otherwise } => {
                match if self.holds(&code.at(*condition))? { Some(*then) } else { *otherwise } {
                    Some(branch) => self.run(&code.at(branch), inside)?,
                    None => self.status = 0,
                }
            }
            Node::Loop { is_until, condition, body } => {
                self.repeat(&code.at(*body), |shell| Ok(shell.holds(&code.at(*condition))? != *is_until))?;
            }
            Node::For { name, words, body } => {
                let values = match words {
                    Some(words) => self.fields(code, words)?,
                    None => self.arguments.clone(),
                };
                let mut values = values.into_iter();
                self.repeat(&code.at(*body), |shell| {
                    Ok(values.next().map(|it| shell.assign(name, it)).transpose()?.is_some())
                })?;
            }
            Node::Case { word, arms } => self.run_case(code, word, arms, inside)?,
            Node::Function { name, body } => {
                self.functions.insert(name.clone(), code.at(*body));
                self.status = 0;
            }
        }
        self.run_traps()?;
        match code.node() {
            Node::Simple(_) | Node::Pipeline(_) | Node::Subshell(_) => self.exit_if_failed(),
            _ => Ok(()),
        }
    }

    /// `set -e`.
    fn exit_if_failed(&mut self) -> Flow {
        if self.status != 0 && !self.is_tested && self.has_option("errexit") {
            Err(self.begin_exit())
        } else {
            Ok(())
        }
    }

    /// Runs `body` for as long as `goes_on` says so.
    fn repeat(&mut self, body: &Code, mut goes_on: impl FnMut(&mut Shell) -> Flow<bool>) -> Flow {
        let mut status = 0;
        loop {
            self.loops += 1;
            let turn =
                goes_on(self).and_then(|runs| runs.then(|| self.run(body, Position::Inner)).transpose());
            self.loops -= 1;
            match turn {
                Ok(Some(())) | Err(Jump::Continue(1)) => status = self.status,
                Ok(None) => break,
                Err(Jump::Break(1)) => return Ok(()),
                Err(Jump::Break(loops)) => return Err(Jump::Break(loops - 1)),
                Err(Jump::Continue(loops)) => return Err(Jump::Continue(loops - 1)),
                Err(jump) => return Err(jump),
            }
        }
        self.status = status;
        Ok(())
    }

    fn run_case(&mut self, code: &Code, word: &Word, arms: &[Arm], position: Position) -> Flow {
        let value = Vec::from_iter(self.string(code, word)?.chars());
        for arm in arms {
            for pattern in &arm.patterns {
                if self.pattern(code, pattern)?.matches(&value) {
                    return self.run(&code.at(arm.body), position);
                }
            }
        }
        self.status = 0;
        Ok(())
    }
}
