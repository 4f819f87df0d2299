//! Whether a command is the last thing that its process does.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Inner,
    /// Unless there are traps, its program can take the shell's place, and a subshell needs no process of its own.
    Last,
}

impl Position {
    /// That of a part of this command.
    pub fn only_if(self, is_last: bool) -> Position {
        if is_last { self } else { Position::Inner }
    }
}
