//! Tells a module, binary or text, from the other files that people hand us.

use super::error::Problem;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const LARGEST: u64 = 1 << 30;
const MAGIC: &[u8] = b"\0asm";
/// ELF, PE, and the Mach-O kinds.
const NATIVE_MAGIC: [&[u8]; 5] =
    [b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

/// The binary core module in the file at `path`.
pub fn read(path: &Path) -> Result<Vec<u8>, Problem> {
    if path.is_dir() {
        return Err(Problem::Directory);
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > LARGEST {
        return Err(Problem::TooLarge);
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(LARGEST).read_to_end(&mut bytes)?;
    let bytes = if bytes.starts_with(MAGIC) { bytes } else { assemble(&bytes)? };
    if wasmparser::Parser::is_component(&bytes) { Err(Problem::Component) } else { Ok(bytes) }
}

fn assemble(bytes: &[u8]) -> Result<Vec<u8>, Problem> {
    let text = str::from_utf8(bytes).map(|text| text.trim_start_matches('\u{feff}'));
    match text {
        Ok(text) if text.trim().is_empty() => Err(Problem::Empty),
        _ if MAGIC.starts_with(bytes) => Err(Problem::Truncated),
        _ if NATIVE_MAGIC.iter().any(|magic| bytes.starts_with(magic)) => Err(Problem::Native),
        Ok(text) if text.trim_start().starts_with(['(', ';']) => {
            wat::parse_str(text).map_err(|error| Problem::BadText(error.to_string()))
        }
        _ => Err(Problem::NotWasm),
    }
}
