//! Plays random sequences of file calls against our Linux, and against the real kernel in a temporary directory.

mod calls;
mod compare;
mod player;
