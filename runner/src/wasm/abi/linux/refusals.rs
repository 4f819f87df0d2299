//! Refuses the calls that no family serves, and says what each was for.

use super::protocol::{Lack, REFUSE};
use super::syscall::{Answer, Syscall, lacking};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::Capability;
use syscalls::x86_64::Sysno;

pub fn refuse(call: &mut HostCall, syscall: Syscall) -> Answer {
    lacking(call, needed_for(syscall))
}

fn needed_for(syscall: Syscall) -> Capability {
    use Sysno::*;
    let Some(known) = syscall.known() else {
        let is_named = |(lack, _): &(Lack, &str)| syscall.number == REFUSE && *lack as u64 == syscall.args[0];
        let lack = Lack::ALL.into_iter().find(is_named);
        return lack.map_or(Capability::UnknownCall(syscall.number), |(_, text)| Capability::Feature(text));
    };
    match known {
        fork | vfork | clone | clone3 => Capability::Fork,
        other => Capability::SystemCall(other.name()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_says_what_was_asked_for() {
        let reason = |number, first| needed_for(Syscall { number, args: [first, 0, 0, 0, 0, 0] }).to_string();
        assert!(reason(57, 0).starts_with("it calls `fork`"));
        assert_eq!(reason(101, 0), "it makes the system call `ptrace`, which the sandbox lacks");
        assert_eq!(reason(-1, 0), "it makes system call number -1, which the sandbox lacks");
        assert_eq!(
            reason(REFUSE, Lack::SharedLibrary as u64),
            "it needs a shared library, which the sandbox lacks"
        );
        assert!(reason(REFUSE, u64::MAX).contains("system call number"));
    }
}
