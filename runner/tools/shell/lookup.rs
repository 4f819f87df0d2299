//! What the name of a command can stand for.

use super::state::{Flow, Shell};
use super::syntax::tree::Code;

/// It is given the arguments after its name, and gives its exit code.
pub type Builtin = fn(&mut Shell, &[String]) -> Flow<i32>;

pub enum Lookup {
    /// Its assignments last, and an error in it ends the shell.
    Special(Builtin),
    Function(Code),
    Regular(Builtin),
    Program,
}
