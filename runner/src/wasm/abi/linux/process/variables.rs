//! The private calls for the program's arguments and environment variables.

use crate::wasm::abi::linux::protocol::{
    ARGUMENTS, CLEAR_VARIABLES, GET_VARIABLE, LIST_VARIABLES, SET_VARIABLE,
};
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::variables::LONGEST_NAME;
use ndwasm_kernel::fs::name;
use ndwasm_kernel::{Context, Errno, Result, ThreadId};

/// An answer that did not fit. Its thread comes back with more room, and to read it anew then would be a second choice,
/// which could have another answer.
struct Unsent {
    thread: ThreadId,
    /// `None` for the list of all variables.
    name: Option<Vec<u8>>,
    answer: Vec<u8>,
}

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, ..] = syscall.args;
    Some(match syscall.number {
        ARGUMENTS => {
            let with_zero = |text: &String| [&name::to_bytes(text)[..], &[0]].concat();
            let arguments = Vec::from_iter(call.os.process.args.iter().flat_map(with_zero));
            send(call, &arguments, a, b)
        }
        GET_VARIABLE => match call.memory.bytes(a, b) {
            Ok(name) if name.len() > LONGEST_NAME => Err(Errno::Noent.into()),
            Ok(name) => send_once(call, Some(name.to_vec()), c, d),
            Err(bad) => Err(bad.into()),
        },
        LIST_VARIABLES => send_once(call, None, a, b),
        SET_VARIABLE => set(call, syscall.args),
        CLEAR_VARIABLES => {
            call.os.clear_variables();
            Ok(0)
        }
        _ => return None,
    })
}

/// Writes `answer` if it fits, and gives its length.
fn send(call: &mut HostCall, answer: &[u8], buffer: u64, room: u64) -> Answer {
    call.os.kernel.work.bytes += answer.len() as u64;
    if answer.len() as u64 <= room {
        call.memory.write(buffer, answer)?;
    }
    Ok(answer.len() as u64)
}

fn read(os: &mut Context, name: Option<&[u8]>) -> Result<Vec<u8>> {
    let entry = |(name, value): (Vec<u8>, Vec<u8>)| [&name[..], b"=", &value, b"\0"].concat();
    match name {
        Some(name) => Ok(os.variable(name).ok_or(Errno::Noent)?),
        None => Ok(os.variables().into_iter().flat_map(entry).collect()),
    }
}

fn send_once(call: &mut HostCall, name: Option<Vec<u8>>, buffer: u64, room: u64) -> Answer {
    let thread = call.os.thread.id;
    let answer = match call.locals.entry::<Option<Unsent>>().take_if(|unsent| unsent.thread == thread) {
        Some(unsent) if unsent.name == name => unsent.answer,
        _ => read(&mut call.os, name.as_deref())?,
    };
    let len = send(call, &answer, buffer, room)?;
    if len > room {
        *call.locals.entry() = Some(Unsent { thread, name, answer });
    }
    Ok(len)
}

fn set(call: &mut HostCall, [name, name_len, value, value_len, overwrites, _]: [u64; 6]) -> Answer {
    let name = call.memory.bytes(name, name_len)?;
    let value = (value != 0).then(|| call.memory.bytes(value, value_len)).transpose()?;
    call.os.kernel.work.bytes += (name.len() + value.map_or(0, <[u8]>::len)) as u64;
    call.os.set_variable(name, value, overwrites != 0).map(|()| 0)
}
