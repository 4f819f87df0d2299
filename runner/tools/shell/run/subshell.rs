//! Subshells without `fork`. The shell starts itself again, and passes all that it knows in the arguments.
//!
//! So a subshell is a process as on Linux, with its own id, descriptors, working directory and signals.

use super::position::Position;
use super::redirections::move_to;
use crate::host::lacks;
use crate::shell::dialect::Dialect;
use crate::shell::state::{Flow, Shell};
use crate::shell::syntax::commands::parse_next;
use crate::shell::syntax::input::Input;
use crate::shell::syntax::tree::{Code, Node};
use crate::shell::variables::Variable;
use crate::system::Program;
use libc::{c_int, pid_t};
use std::fmt::Display;
use std::str::FromStr;

/// The first argument of a subshell.
const MARK: &str = "--subshell-of-ndwasm";
/// Linux takes no argument longer than 128 KiB, so the state is cut into several.
const LONGEST_ARGUMENT: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Foreground,
    /// `$(...)`.
    Substitution,
    /// A job ignores the signals of the keyboard, and its first process reads nothing.
    FirstOfJob,
    LaterInJob,
}

const ROLES: [Role; 4] = [Role::Foreground, Role::Substitution, Role::FirstOfJob, Role::LaterInJob];

/// Each value is written after its length and a colon.
#[derive(Default)]
struct Writer(String);

impl Writer {
    fn put(&mut self, value: impl Display) -> &mut Writer {
        let value = value.to_string();
        self.0 += &format!("{}:{value}", value.len());
        self
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        put: impl Fn(&mut Writer, T) -> &mut Writer,
    ) -> &mut Writer {
        let items = Vec::from_iter(items);
        self.put(items.len());
        items.into_iter().fold(self, put)
    }

    fn code(&mut self, code: &Code) -> &mut Writer {
        self.put(&code.unit.text).put(code.unit.first_line).put(code.id)
    }
}

struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn get<T: FromStr>(&mut self) -> Option<T> {
        let (len, rest) = self.0.split_once(':')?;
        let value;
        (value, self.0) = rest.split_at_checked(len.parse().ok()?)?;
        value.parse().ok()
    }

    fn list<T, All: FromIterator<T>>(&mut self, get: impl Fn(&mut Self) -> Option<T>) -> Option<All> {
        (0..self.get::<usize>()?).map(|_| get(self)).collect()
    }

    fn optional<T: FromStr>(&mut self) -> Option<Option<T>> {
        Some(self.list::<T, Vec<T>>(Reader::get)?.pop())
    }

    fn code(&mut self, dialect: Dialect) -> Option<Code> {
        let mut input = Input::from_line(&self.get::<String>()?, self.get()?);
        Some(parse_next(&mut input, dialect)?.at(self.get()?))
    }
}

impl Shell {
    fn write(&self, code: &Code, role: Role, has_other_input: bool) -> String {
        let mut out = Writer::default();
        out.put(self.dialect as usize).put(role as usize).put(&self.name).list(&self.arguments, Writer::put);
        out.put(self.id)
            .put(self.status)
            .list(self.last_background, Writer::put)
            .list(&self.options, Writer::put);
        out.list(&self.variables.0, |out, (name, variable)| {
            out.put(name)
                .list(&variable.value, Writer::put)
                .put(variable.is_exported)
                .put(variable.is_read_only)
        });
        out.list(&self.functions, |out, (name, body)| out.put(name).code(body));
        // Of its traps a subshell keeps only those that ignore a signal.
        out.list(
            self.traps.iter().filter(|(_, action)| action.is_empty()).map(|(signal, _)| signal),
            Writer::put,
        );
        out.put(self.calls.len()).put(self.is_tested).put(self.loops).put(self.line).put(&self.directory);
        out.put(has_other_input).code(code);
        out.0
    }

    fn read(from: &mut Reader) -> Option<(Shell, Code, Role)> {
        let (dialect, role) = (*Dialect::ALL.get(from.get::<usize>()?)?, *ROLES.get(from.get::<usize>()?)?);
        let mut shell = Shell { is_subshell: true, ..Shell::new(dialect, from.get()?) };
        (shell.arguments, shell.id, shell.status) = (from.list(Reader::get)?, from.get()?, from.get()?);
        (shell.last_background, shell.options) = (from.optional()?, from.list(Reader::get)?);
        shell.variables.0 = from.list(|from| {
            Some((
                from.get()?,
                Variable { value: from.optional()?, is_exported: from.get()?, is_read_only: from.get()? },
            ))
        })?;
        shell.functions = from.list(|from| Some((from.get()?, from.code(dialect)?)))?;
        shell.traps = from.list(|from| Some((from.get()?, String::new())))?;
        shell.calls.resize(from.get()?, Vec::new());
        (shell.is_tested, shell.loops, shell.line) = (from.get()?, from.get()?, from.get()?);
        (shell.directory, shell.has_other_input) = (from.get()?, from.get()?);
        Some((shell, from.code(dialect)?, role))
    }

    pub fn spawn_subshell(&mut self, code: &Code, role: Role, duplicates: &[(c_int, c_int)]) -> Flow<pid_t> {
        let has_other_input =
            self.has_other_input || duplicates.iter().any(|(_, fd)| *fd == libc::STDIN_FILENO);
        let state = Vec::from_iter(self.write(code, role, has_other_input).chars());
        let pieces = state.chunks(LONGEST_ARGUMENT).map(String::from_iter);
        let args = Vec::from_iter([self.name.clone(), MARK.to_owned()].into_iter().chain(pieces));
        let program = Program {
            file: "/proc/self/exe",
            args: &args,
            variables: &self.variables.exported(),
            search_path: "",
        };
        match program.spawn(duplicates) {
            Err(error) if error.raw_os_error() == Some(libc::E2BIG) => {
                lacks("a subshell with more variables than a program can be given")
            }
            spawned => spawned.or_else(|_| self.fail("Cannot fork")),
        }
    }
}

/// Returns only if these are not the arguments of a subshell.
pub fn resume_if_asked(args: &[String]) {
    let Some((mut shell, code, role)) =
        args.get(1).filter(|it| *it == MARK).and_then(|_| Shell::read(&mut Reader(&args[2..].concat())))
    else {
        return;
    };
    if role == Role::FirstOfJob {
        move_to(unsafe { libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY) }, libc::STDIN_FILENO);
    }
    if matches!(role, Role::FirstOfJob | Role::LaterInJob) {
        [libc::SIGINT, libc::SIGQUIT].into_iter().for_each(|signal| shell.set_trap(signal, Some("")));
    }
    if !shell.dialect.is_dash() {
        shell.loops = 0;
    }
    if role == Role::Substitution {
        shell.is_tested = false;
        shell.options.retain(|it| it != "errexit" || shell.dialect.is_dash());
        // To bash, `$(<file)` is the file's text.
        if let Node::Sequence(commands) = code.node()
            && let [only] = commands[..]
            && matches!(code.at(only).node(), Node::Simple(it) if it.words.is_empty() && it.assignments.is_empty())
        {
            shell.dialect.refuse_unless_dash("$(<...)");
        }
    }
    _ = shell.run(&code, Position::Last);
    shell.exit()
}
