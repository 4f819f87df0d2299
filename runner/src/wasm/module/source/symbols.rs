//! From code addresses to functions and source lines, through the name section and DWARF, or a runtime's own table.

use super::names;
use super::ownership::Ownership;
use crate::wasm::module::parsed::ParsedModule;
use gimli::{EndianArcSlice, LittleEndian, Reader as _};
use ndwasm_kernel::trace::event::CodeAddress;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Reader = EndianArcSlice<LittleEndian>;

const TASK_SPAWN: &str = "(the spawn of the task)";

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Place {
    /// Relative to the directory of the build, where it lies inside that.
    pub file: String,
    /// Where the file was when it was compiled.
    pub path: PathBuf,
    pub line: u32,
    pub column: Option<u32>,
}

/// One call on a stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: Option<String>,
    pub place: Option<Place>,
    /// Whether it is in the user's own code, and not in std or a dependency.
    pub own: bool,
    /// Whether an explanation has found that one of its callers is the better line to show.
    pub is_helper: bool,
}

impl Frame {
    /// Stands between the calls of a child process and those that have spawned it.
    pub fn spawn() -> Frame {
        Frame {
            function: Some("(the start of the child process)".to_owned()),
            place: None,
            own: false,
            is_helper: false,
        }
    }

    /// Ends the stack of an async task. It is no call that is under way, so it is never the user's.
    pub fn task_spawn(place: Place) -> Frame {
        Frame { function: Some(TASK_SPAWN.to_owned()), place: Some(place), own: false, is_helper: false }
    }

    /// Where the async task was spawned that `stack` is in.
    pub fn spawn_of_task(stack: &[Frame]) -> Option<&Frame> {
        stack.last().filter(|frame| frame.function.as_deref() == Some(TASK_SPAWN))
    }

    /// Whether `stack` is that of a child which is in none of the user's code, so that its site is its spawn.
    pub fn ends_at_spawn(stack: &[Frame]) -> bool {
        stack
            .iter()
            .take_while(|frame| !frame.own || frame.place.is_none())
            .any(|frame| *frame == Frame::spawn())
    }
}

/// A runtime's own table of functions and lines, in place of DWARF.
pub trait LineTable: Send + Sync {
    /// Innermost first.
    fn frames(&self, address: CodeAddress) -> Vec<Frame>;

    /// The table's address for one that the engine has given.
    fn address_of(&self, engines: CodeAddress) -> CodeAddress;
}

/// The symbols of one module. DWARF is parsed only as far as addresses are asked about.
pub struct Symbols {
    /// Where each function's code starts, and its symbol.
    functions: Vec<(u32, Option<Box<str>>)>,
    pub ownership: Ownership,
    pub line_table: Option<Arc<dyn LineTable>>,
    lazy: Mutex<Lazy>,
}

/// What is filled in as addresses are asked about.
struct Lazy {
    dwarf: Option<gimli::Dwarf<Reader>>,
    context: Option<addr2line::Context<Reader>>,
    known: HashMap<CodeAddress, Vec<Frame>>,
}

impl Symbols {
    pub fn new(bytes: &Arc<[u8]>, parsed: &ParsedModule, ownership: Ownership) -> Symbols {
        let names: HashMap<_, _> = parsed.names.iter().copied().collect();
        let functions = parsed.bodies.iter().zip(parsed.imported_functions..).map(|(body, index)| {
            ((body.range().start - parsed.code_start) as u32, names.get(&index).map(|it| (*it).into()))
        });
        let whole = Reader::new(Arc::clone(bytes), LittleEndian);
        let section = |id: gimli::SectionId| {
            let range: Range<usize> = parsed.debug_sections.get(id.name()).cloned().unwrap_or(0..0);
            Ok::<_, ()>(whole.range(range))
        };
        let dwarf = gimli::Dwarf::load(section).ok();
        let lazy = Mutex::new(Lazy { dwarf, context: None, known: HashMap::new() });
        Symbols { functions: functions.collect(), ownership, line_table: None, lazy }
    }

    /// An address from a backtrace of the engine's, as [`Symbols::frames`] takes it.
    pub fn normalise(&self, address: CodeAddress) -> CodeAddress {
        self.line_table.as_ref().map_or(address, |table| table.address_of(address))
    }

    /// Innermost first. Inlined calls are frames too.
    pub fn frames(&self, stack: &[CodeAddress]) -> Vec<Frame> {
        let mut frames = Vec::new();
        self.each_frame(stack, |frame| {
            frames.push(frame.clone());
            ControlFlow::<()>::Continue(())
        });
        frames
    }

    /// The stretches of code that come from a file which is not std's or a download's, in order. That
    /// takes in the user's other packages too.
    pub fn own_lines(&self) -> Vec<(Range<u32>, Place)> {
        let mut lazy = self.lazy();
        let Lazy { context: Some(context), .. } = &mut *lazy else { return Vec::new() };
        let (mut files, mut rows) = (HashMap::new(), Vec::new());
        for (start, len, location) in context.find_location_range(1, u32::MAX.into()).into_iter().flatten() {
            let (Some(file), Some(line), Ok(end)) =
                (location.file, location.line, u32::try_from(start + len))
            else {
                continue;
            };
            let place = files.entry(file).or_insert_with(|| {
                let path = Path::new(file);
                let is_own = self.ownership.owns_file(path) || Ownership::default().owns_file(path);
                is_own.then(|| from_dwarf(context, start)?.into_iter().find_map(|(_, place)| place)).flatten()
            });
            rows.extend(
                place.clone().map(|place| (start as u32..end, Place { line, column: None, ..place })),
            );
        }
        rows.sort_by_key(|(range, _)| range.start);
        rows
    }

    /// Whether some of `code` was inlined from a source file of the published crate `library`, and none from
    /// the user's.
    pub fn has_code_of(&self, code: Range<usize>, library: &str) -> bool {
        let is_its_directory = |name: &str| {
            let rest = name.strip_prefix(library);
            rest.is_some_and(|rest| {
                rest.is_empty() || rest.starts_with('-') && rest[1..].starts_with(char::is_numeric)
            })
        };
        let is_its = |place: &Place| place.path.iter().filter_map(|name| name.to_str()).any(is_its_directory);
        let lazy = self.lazy();
        let Some(context) = &lazy.context else { return false };
        let rows = context.find_location_range(code.start as u64, code.end as u64).into_iter().flatten();
        let frames = rows.filter_map(|(address, ..)| from_dwarf(context, address)).flatten();
        let (its, others): (Vec<_>, Vec<_>) = frames.filter_map(|(_, place)| place).partition(is_its);
        !its.is_empty() && !others.iter().any(|place| self.ownership.owns_file(&place.path))
    }

    fn lazy(&self) -> MutexGuard<'_, Lazy> {
        let mut lazy = self.lazy.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(dwarf) = lazy.dwarf.take() {
            lazy.context = addr2line::Context::from_dwarf(dwarf).ok();
        }
        lazy
    }

    /// The same one by one, so that no more debug information is read than `visit` needs.
    pub fn each_frame<T>(
        &self,
        stack: &[CodeAddress],
        mut visit: impl FnMut(&Frame) -> ControlFlow<T>,
    ) -> Option<T> {
        let mut lazy = self.lazy();
        let Lazy { context, known, .. } = &mut *lazy;
        stack
            .iter()
            .try_for_each(|address| {
                let found = known.entry(*address).or_insert_with(|| self.look_up(context.as_ref(), *address));
                found.iter().try_for_each(&mut visit)
            })
            .break_value()
    }

    /// The head of a loop has no line. This is the first address from `head` on that has one, which is in that loop.
    pub fn start_of_loop(&self, head: CodeAddress) -> CodeAddress {
        let lazy = self.lazy();
        let start = u64::from(head.offset);
        let rows = lazy.context.as_ref().and_then(|it| it.find_location_range(start, u32::MAX.into()).ok());
        let first = rows.into_iter().flatten().find(|(.., location)| location.line.is_some());
        let found = first.map(|(offset, ..)| CodeAddress { offset: offset.max(start) as u32, ..head });
        found.filter(|it| self.symbol_at(*it) == self.symbol_at(head)).unwrap_or(head)
    }

    /// The symbol of the function that holds an address. This reads no debug information.
    pub fn symbol_at(&self, address: CodeAddress) -> Option<&str> {
        let after = self.functions.partition_point(|(start, _)| *start <= address.offset);
        self.functions[after.checked_sub(1)?].1.as_deref()
    }

    fn look_up(&self, context: Option<&addr2line::Context<Reader>>, address: CodeAddress) -> Vec<Frame> {
        if let Some(table) = &self.line_table {
            return table.frames(address);
        }
        let mut found = context.and_then(|it| from_dwarf(it, address.offset.into())).unwrap_or_default();
        if found.is_empty() {
            found.push((None, None));
        }
        // Line tables alone name a function without its path, and the name section has it whole.
        if let (Some(outermost), Some(symbol)) = (found.last_mut(), self.symbol_at(address)) {
            outermost.0 = Some(symbol.to_owned());
        }
        let frame = |(symbol, place): (Option<String>, Option<Place>)| Frame {
            own: match (&place, &symbol) {
                (Some(place), _) => self.ownership.owns_file(&place.path),
                (None, Some(symbol)) => self.ownership.owns_function(symbol),
                (None, None) => false,
            },
            function: symbol.as_deref().map(names::readable),
            place,
            is_helper: false,
        };
        found.into_iter().map(frame).collect()
    }
}

/// The symbols and places at an address, innermost first.
fn from_dwarf(
    context: &addr2line::Context<Reader>,
    address: u64,
) -> Option<Vec<(Option<String>, Option<Place>)>> {
    let unit = context.find_dwarf_and_unit(address).skip_all_loads()?;
    let built_in = unit.comp_dir.as_ref().and_then(|dir| Some(dir.to_string_lossy().ok()?.into_owned()));
    let place = |location: addr2line::Location| {
        let path = Path::new(location.file?);
        let inside = built_in.as_ref().and_then(|dir| path.strip_prefix(dir).ok());
        Some(Place {
            file: inside.unwrap_or(path).to_string_lossy().into_owned(),
            path: path.to_owned(),
            line: location.line?,
            column: location.column.filter(|column| *column > 0),
        })
    };
    let mut frames = context.find_frames(address).skip_all_loads().ok()?;
    let mut found = Vec::new();
    while let Ok(Some(frame)) = frames.next() {
        let symbol = frame.function.and_then(|name| Some(name.raw_name().ok()?.into_owned()));
        found.push((symbol, frame.location.and_then(place)));
    }
    Some(found)
}
