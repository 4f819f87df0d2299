//! Reads Go's own table of functions and lines, which every Go program has in its data.
//!
//! The layout is that of Go 1.20 and later. A program counter is a function's slot in the module's
//! table, shifted left by 16 bits, plus the number of a place in that function.

use crate::wasm::module::parsed::ParsedModule;
use std::collections::BTreeMap;

/// The magic number, padding, the unit of program counters, and the size of a pointer.
const HEADER: &[u8] = b"\xf1\xff\xff\xff\0\0\x01\x08";
/// The slot of the first function.
pub const FIRST_SLOT: u32 = 0x1000;
/// A Go program's data leaves out only runs of zeros. Where the gaps come to more than this, the module is no Go
/// program, and must not make the host allocate for them.
const MOST_ZEROS: usize = 64 << 20;
/// Go inlines far less deeply. It ends the walk through a damaged table.
const MOST_INLINED: usize = 64;

/// Where the header has the offsets of the tables, in pointers.
mod header {
    pub const FUNCTION_COUNT: usize = 1;
    pub const TABLES: [usize; 5] = [4, 5, 6, 7, 8];
}

/// The record of a function, in bytes.
mod record {
    pub const NAME: usize = 4;
    pub const FRAME_SIZES: usize = 16;
    pub const FILES: usize = 20;
    pub const LINES: usize = 24;
    pub const PC_TABLE_COUNT: usize = 28;
    pub const UNIT: usize = 32;
    pub const FIRST_LINE: usize = 36;
    pub const DATA_COUNT: usize = 43;
    pub const PC_TABLES: usize = 44;
    /// Which of the tables, and which piece of the data, tell of inlined calls.
    pub const INLINE_INDEX: usize = 2;
    pub const INLINE_TREE: usize = 3;
}

/// Where the runtime's description of the module has the base of functions' data, in pointers.
const DATA_BASE: usize = 40;

pub struct Table {
    /// The program's memory before it starts.
    image: Vec<u8>,
    names: usize,
    units: usize,
    files: usize,
    values: usize,
    data_base: Option<usize>,
    /// The address of each function's record, by its slot.
    records: BTreeMap<u32, usize>,
}

/// One call, inlined or not.
pub struct Line<'a> {
    pub function: &'a str,
    pub file: &'a str,
    pub line: u32,
}

fn image(parsed: &ParsedModule) -> Option<Vec<u8>> {
    let end = parsed.data.iter().map(|(start, bytes)| *start as usize + bytes.len()).max()?;
    if end > parsed.bytes.len() + MOST_ZEROS {
        return None;
    }
    let mut image = vec![0; end];
    for (start, bytes) in &parsed.data {
        image[*start as usize..][..bytes.len()].copy_from_slice(bytes);
    }
    Some(image)
}

fn varint(bytes: &mut impl Iterator<Item = u8>) -> Option<u32> {
    let mut value = 0;
    for (shift, byte) in (0..32).step_by(7).zip(bytes) {
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

impl Table {
    pub fn read(parsed: &ParsedModule) -> Option<Table> {
        if !parsed.table.contains_key(&FIRST_SLOT) || parsed.table.contains_key(&(FIRST_SLOT - 1)) {
            return None;
        }
        let (image, records) = (image(parsed)?, BTreeMap::new());
        let mut table = Table { image, names: 0, units: 0, files: 0, values: 0, data_base: None, records };
        // A program that reads Go's tables has the magic number once more, but nothing points at that.
        let headers = table.places_of(HEADER).collect::<Vec<_>>();
        headers.into_iter().take(8).find_map(|start| table.read_from(start))?;
        Some(table)
    }

    fn places_of<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        (0..self.image.len()).step_by(4).filter(|at| self.image[*at..].starts_with(bytes))
    }

    fn read_from(&mut self, start: usize) -> Option<()> {
        let [names, units, files, values, functions] =
            header::TABLES.map(|index| Some(start + self.word(start + 8 * index)?));
        (self.names, self.units, self.files, self.values) = (names?, units?, files?, values?);
        let pointers = [start, self.names].map(|it| (it as u64).to_le_bytes()).concat();
        let module = self.places_of(&pointers).next()?;
        self.data_base = self.word(module + 8 * DATA_BASE);
        // Before Go 1.25 entries count program counters, and since then slots.
        let functions = functions?;
        let first = self.word(functions)?;
        let shift = if self.word(functions + 8)?.checked_sub(first)? >= 1 << 16 { 16 } else { 0 };
        let entry = |index: usize| {
            let slot = u32::try_from(self.word(functions + 8 * index)?.checked_sub(first)? >> shift).ok()?;
            Some((slot.checked_add(FIRST_SLOT)?, functions + self.word(functions + 8 * index + 4)?))
        };
        self.records =
            (0..self.word(start + 8 * header::FUNCTION_COUNT)?).map(entry).collect::<Option<_>>()?;
        Some(())
    }

    /// Also the low half of a pointer, which is all of it.
    fn word(&self, address: usize) -> Option<usize> {
        Some(u32::from_le_bytes(*self.image.get(address..)?.first_chunk()?) as usize)
    }

    fn text(&self, address: usize) -> Option<&str> {
        std::ffi::CStr::from_bytes_until_nul(self.image.get(address..)?).ok()?.to_str().ok()
    }

    /// The value at `place` of the table whose offset is at `field`. A table is pairs of a change in
    /// the value, and for how many places it then holds.
    fn value(&self, field: usize, place: u32) -> Option<usize> {
        let offset = self.word(field).filter(|offset| *offset > 0)?;
        let mut bytes = self.image.get(self.values + offset..)?.iter().copied();
        let (mut value, mut end) = (-1_i32, 0_u32);
        while end <= place {
            let change = varint(&mut bytes).filter(|change| *change != 0 || end == 0)?;
            value = value.wrapping_add((change >> 1) as i32 ^ -((change & 1) as i32));
            end = end.checked_add(varint(&mut bytes)?)?;
        }
        usize::try_from(value).ok()
    }

    pub fn name(&self, slot: u32) -> Option<&str> {
        self.text(self.names + self.word(self.records.get(&slot)? + record::NAME)?)
    }

    /// Each function's slot and name.
    pub fn functions(&self) -> impl Iterator<Item = (u32, &str)> {
        self.records.keys().filter_map(|slot| Some((*slot, self.name(*slot)?)))
    }

    /// The bytes of stack that a function has taken at `place`.
    pub fn frame_size(&self, slot: u32, place: u32) -> Option<u32> {
        u32::try_from(self.value(self.records.get(&slot)? + record::FRAME_SIZES, place)?).ok()
    }

    fn file(&self, record: usize, place: u32) -> Option<&str> {
        let index = self.word(record + record::UNIT)? + self.value(record + record::FILES, place)?;
        self.text(self.files + self.word(self.units + 4 * index)?)
    }

    /// Where a function is declared.
    pub fn declaration(&self, slot: u32) -> Option<Line<'_>> {
        let record = *self.records.get(&slot)?;
        let line = self.word(record + record::FIRST_LINE)? as u32;
        Some(Line { function: self.name(slot)?, file: self.file(record, 0)?, line })
    }

    /// The name of the function that is inlined at `place`, and the place of its call.
    fn inlined(&self, record: usize, place: u32) -> Option<(&str, u32)> {
        let tables = self.word(record + record::PC_TABLE_COUNT).filter(|it| *it > record::INLINE_INDEX)?;
        self.image.get(record + record::DATA_COUNT).filter(|it| usize::from(**it) > record::INLINE_TREE)?;
        let index = self.value(record + record::PC_TABLES + 4 * record::INLINE_INDEX, place)?;
        let tree = self.word(record + record::PC_TABLES + 4 * (tables + record::INLINE_TREE))?;
        let call = self.data_base? + tree + 16 * index;
        Some((self.text(self.names + self.word(call + 4)?)?, self.word(call + 8)? as u32))
    }

    /// The calls under way at a place of a function, innermost first.
    pub fn lines(&self, slot: u32, place: u32) -> Vec<Line<'_>> {
        let mut next = self.records.get(&slot).map(|record| (*record, place));
        let lines = std::iter::from_fn(|| {
            let (record, place) = next?;
            let inlined = self.inlined(record, place);
            next = inlined.map(|(_, call)| (record, call));
            Some(Line {
                function: inlined.map(|(name, _)| name).or_else(|| self.name(slot))?,
                file: self.file(record, place)?,
                line: self.value(record + record::LINES, place)? as u32,
            })
        });
        lines.take(MOST_INLINED).collect()
    }
}
