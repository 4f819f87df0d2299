//! The calls that only the shell and the small tools make.

#[path = "../../../../../tools/protocol.rs"]
mod protocol;

use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::{Capability, Errno, Error, Stop};
use protocol::{TOOL_LACKS, TOOL_NAME};

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let answer = match syscall.number {
        TOOL_NAME => write_name,
        TOOL_LACKS => give_up,
        _ => return None,
    };
    let (tool, [address, len, ..]) = (call.os.process.program.tool()?, syscall.args);
    Some(answer(call, tool, address, len))
}

fn write_name(call: &mut HostCall, tool: &str, buffer: u64, room: u64) -> Answer {
    if tool.len() as u64 > room {
        return Err(Errno::Range.into());
    }
    call.memory.write(buffer, tool.as_bytes())?;
    Ok(tool.len() as u64)
}

/// An exit code would be a result that the real tool does not give, and a test could pass or fail on it.
fn give_up(call: &mut HostCall, tool: &str, text: u64, len: u64) -> Answer {
    let feature = String::from_utf8_lossy(call.memory.bytes(text, len)?).into_owned();
    Err(Error::Stop(Stop::Lacking(Capability::OfTool { tool: tool.to_owned(), feature })))
}
