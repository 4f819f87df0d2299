//! Puts a system call into words for `--strace`, in the same way for each ABI.

use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::trace::event::{Call, CallStage, Event, Piece};
use std::fmt::Display;

/// How much is shown of data, and of a path or a name.
pub const SHOWN_DATA: usize = 48;
pub const SHOWN_PATH: usize = 256;
/// How many entries are shown of a list.
pub const SHOWN_ENTRIES: u64 = 8;

/// A call, or its result.
#[derive(Default)]
pub struct Text(pub Vec<Piece>);

impl Text {
    pub fn plain(text: impl Display) -> Text {
        Text(vec![Piece::Plain(text.to_string())])
    }

    pub fn address(address: u64) -> Text {
        if address == 0 { Text::plain("NULL") } else { Text::plain(format_args!("{address:#x}")) }
    }

    /// The start of `bytes`.
    pub fn quoted(bytes: &[u8], most: usize) -> Text {
        Text(vec![Piece::quoted(bytes, most)])
    }

    /// The names of the flags in `bits`, and any other bits in hex.
    pub fn flags(mut bits: u64, names: &[(u64, &str)]) -> Text {
        let mut parts = Vec::new();
        for &(flag, name) in names {
            if bits & flag == flag {
                bits &= !flag;
                parts.push(name.to_owned());
            }
        }
        parts.extend((bits != 0).then(|| format!("{bits:#x}")));
        if parts.is_empty() { Text::plain(0) } else { Text::plain(parts.join("|")) }
    }

    /// The name of `value`, or else the number.
    pub fn named(value: u64, names: &[(u64, &str)]) -> Text {
        let name = names.iter().find(|(named, _)| *named == value);
        name.map_or_else(|| Text::plain(value as i32), |(_, name)| Text::plain(name))
    }

    pub fn then(mut self, next: Text) -> Text {
        self.0.extend(next.0);
        self
    }

    /// `items` with commas between them.
    pub fn joined(open: impl Display, items: impl IntoIterator<Item = Text>, close: &str) -> Text {
        let add = |text: Text, (index, item)| {
            if index == 0 { text } else { text.then(Text::plain(", ")) }.then(item)
        };
        items.into_iter().enumerate().fold(Text::plain(open), add).then(Text::plain(close))
    }

    /// The first of `count` entries, in brackets. `None` if one of those cannot be read.
    pub fn list(count: u64, entry: impl FnMut(u64) -> Option<Text>) -> Option<Text> {
        let entries: Option<Vec<_>> = (0..count.min(SHOWN_ENTRIES)).map(entry).collect();
        Some(Text::joined('[', entries?, if count > SHOWN_ENTRIES { ", ...]" } else { "]" }))
    }

    /// The start of the first `len` bytes in `count` buffers, each of which `buffer` gives.
    pub fn gathered<'a>(
        count: u64,
        len: u64,
        mut buffer: impl FnMut(u64) -> Option<&'a [u8]>,
    ) -> Option<Text> {
        let (mut bytes, most) = (Vec::new(), len.min(2 * SHOWN_DATA as u64) as usize);
        for index in 0..count.min(SHOWN_DATA as u64) {
            bytes.extend(buffer(index)?.iter().take(most - bytes.len()));
        }
        Some(Text::quoted(&bytes, SHOWN_DATA))
    }
}

/// One try at a call, from before it is made.
#[derive(Clone, Copy)]
pub struct Try {
    /// In nanoseconds. The only thread of a run sleeps within the try.
    time: u64,
    has_waited: bool,
}

impl Try {
    /// `None` unless the run lists its calls.
    #[inline]
    pub fn begin(call: &HostCall) -> Option<Try> {
        let os = &call.os;
        os.kernel
            .events
            .wants_calls()
            .then(|| Try { time: os.kernel.clock.elapsed(), has_waited: os.has_waited() })
    }

    /// Lists the call if it has a `result`, or if it has just begun to wait.
    pub fn end(self, call: &mut HostCall, text: impl FnOnce(&HostCall) -> Text, result: Option<Text>) {
        let stage = match result {
            Some(result) if self.has_waited => CallStage::Resumed(result.0),
            Some(result) => CallStage::Returned(result.0),
            None if call.os.has_waited() && !self.has_waited => CallStage::Blocked,
            None => return,
        };
        let text = text(call);
        self.emit(call, text, stage);
    }

    pub fn emit(self, call: &mut HostCall, Text(text): Text, stage: CallStage) {
        call.os.emit(Event::Call(&Call { thread: call.os.thread.id, time: self.time, text, stage }));
    }
}
