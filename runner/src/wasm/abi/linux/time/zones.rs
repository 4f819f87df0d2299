//! The private call with which the libc converts to and from local time.

use crate::wasm::abi::linux::protocol::{TIME_ZONE, ZoneInfo};
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::exec::state::HostCall;
use std::mem::offset_of;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    (syscall.number == TIME_ZONE).then(|| describe(call, syscall.args))
}

fn describe(call: &mut HostCall, [seconds, is_local, is_summer, address, ..]: [u64; 6]) -> Answer {
    let (zone, seconds) = (call.os.time_zone(), seconds as i64);
    // A negative `tm_isdst` leaves it to the zone.
    let is_summer = u32::try_from(is_summer as i32).ok().map(|flag| flag > 0);
    let time = if is_local == 0 { seconds } else { zone.to_utc(seconds, is_summer) };
    let local = zone.at(time);
    let mut info = [0; size_of::<ZoneInfo>()];
    // The last byte stays zero, to end an abbreviation that is too long.
    let mut put = |offset: usize, bytes: &[u8]| {
        info[offset..size_of::<ZoneInfo>() - 1]
            .iter_mut()
            .zip(bytes)
            .for_each(|(place, byte)| *place = *byte);
    };
    put(offset_of!(ZoneInfo, time), &time.to_le_bytes());
    put(offset_of!(ZoneInfo, offset), &local.offset.to_le_bytes());
    put(offset_of!(ZoneInfo, is_summer), &[local.is_summer.into()]);
    put(offset_of!(ZoneInfo, abbreviation), local.abbreviation.as_bytes());
    call.memory.write(address, &info)?;
    Ok(0)
}
