//! The calls on environment variables, for a guest that keeps none itself. Names and values are any bytes but zero.

use crate::context::Context;
use crate::error::{Capability, Errno, Result};
use crate::personality::ROOTS_HOME;
use crate::trace::event::{AccessKind, Resource};

/// Linux passes no longer variable to a program. The oracle remembers each name that is read, so that needs a bound.
pub const LONGEST_NAME: usize = 128 << 10;

fn is_valid(name: &[u8]) -> bool {
    (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(&b'=') && !name.contains(&0)
}

impl Context<'_> {
    pub fn variable(&mut self, name: &[u8]) -> Option<Vec<u8>> {
        if !is_valid(name) {
            return None;
        }
        // Rust's std reads this to print a panic, which is no choice of the test's.
        if self.thread.is_reporting_failure && name == b"RUST_BACKTRACE" {
            return self.process.environment.get_bytes(None, name);
        }
        self.note_access(Resource::Variable(&String::from_utf8_lossy(name)), AccessKind::Read);
        let value = self.process.environment.get_bytes(Some(&mut self.kernel.oracle), name);
        value.inspect(|value| self.note_told(name, value))
    }

    /// A home that the guest is told of is one that it can use. The file system follows only now, since a world's answer must
    /// change nothing in a run that never asks for it.
    fn note_told(&mut self, name: &[u8], value: &[u8]) {
        if (name, value) == (b"HOME", ROOTS_HOME.as_bytes()) && !self.process.environment.has_set(name) {
            self.kernel.fs.take_over_roots_home();
        }
    }

    /// The names and values of all variables.
    pub fn variables(&mut self) -> Vec<(Vec<u8>, Vec<u8>)> {
        self.note_access(Resource::Environment, AccessKind::Read);
        let all = self.process.environment.current(&mut self.kernel.oracle);
        all.iter().for_each(|(name, value)| self.note_told(name, value));
        all
    }

    /// With no `value` it unsets the variable.
    pub fn set_variable(&mut self, name: &[u8], value: Option<&[u8]>, overwrites: bool) -> Result<()> {
        if !is_valid(name) || value.is_some_and(|value| value.contains(&0)) {
            return Err(Errno::Inval.into());
        }
        if !overwrites && self.variable(name).is_some() {
            return Ok(());
        }
        self.note_access(Resource::Variable(&String::from_utf8_lossy(name)), AccessKind::Write);
        self.note_access(Resource::Environment, AccessKind::Write);
        if !self.process.environment.store(name, value) {
            self.kernel.refuse(Capability::Feature("room for a huge environment"));
            return Err(Errno::Nomem.into());
        }
        Ok(())
    }

    pub fn clear_variables(&mut self) {
        self.note_access(Resource::Environment, AccessKind::Write);
        self.process.environment.clear();
    }
}

#[cfg(test)]
mod tests {
    use crate::System;
    use crate::error::{Errno, Error};
    use crate::testing::boot;

    #[test]
    fn a_variable_is_any_bytes_and_can_be_kept_replaced_and_unset() {
        let mut system = boot();
        let mut os = system.context(System::MAIN_THREAD);
        os.set_variable(b"\xff", Some(b"\xfe"), false).unwrap();
        os.set_variable(b"\xff", Some(b"other"), false).unwrap();
        os.set_variable(b"GONE", Some(b"1"), true).unwrap();
        os.set_variable(b"GONE", None, true).unwrap();
        assert_eq!(os.variables(), [(b"\xff".to_vec(), b"\xfe".to_vec())]);
        assert_eq!((os.variable(b"\xff"), os.variable(b"GONE")), (Some(b"\xfe".to_vec()), None));
        for name in [&b""[..], b"A=B", b"A\0"] {
            assert!(matches!(os.set_variable(name, Some(b""), true), Err(Error::Errno(Errno::Inval))));
        }
    }

    #[test]
    fn the_environment_has_a_bound_and_a_replaced_value_counts_once() {
        let mut system = boot();
        let (mut os, value) = (system.context(System::MAIN_THREAD), vec![b'x'; 12 << 20]);
        for name in [b"A", b"A", b"A", b"B"] {
            os.set_variable(name, Some(&value), true).unwrap();
        }
        assert!(os.kernel.refused.is_none());
        assert!(matches!(os.set_variable(b"C", Some(&value), true), Err(Error::Errno(Errno::Nomem))));
        assert!(os.kernel.refused.is_some());
        os.clear_variables();
        os.set_variable(b"C", Some(&value), true).unwrap();
    }
}
