//! What ndwasm knows about Go programs: which functions get a hook, and whose code is whose.
//!
//! Go keeps its stacks in linear memory, and after a switch of goroutines the engine's own stack has
//! lost their older frames. So the sandbox walks Go's stack, with the help of [`Program::caller`].

use super::table::{Line, Table};
use crate::wasm::instrument::abi::GoEvent;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::symbols::{CodeAddress, Frame, Place};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};
use wasmparser::Operator;

const HOOKS: &[(&str, GoEvent)] = &[
    ("runtime.rand", GoEvent::Drew),
    ("syscall.Getenv", GoEvent::Getenv),
    ("syscall.Environ", GoEvent::Environ),
    ("testing.(*common).Fail", GoEvent::Fail),
    ("runtime.gopanic", GoEvent::Panic),
    ("os/exec.(*Cmd).Start", GoEvent::Process),
    ("os.StartProcess", GoEvent::Process),
    ("os.Pipe", GoEvent::Lacking),
    ("os.executable", GoEvent::Lacking),
    // The other stubs are inlined, and leave nothing but their `ENOSYS`.
    ("syscall.Errno.Error", GoEvent::Errno),
];
/// The function that hands a call on to an import is no longer than this, in bytes.
const LONGEST_STUB: usize = 512;
/// A stack ends at one of these, or goes on elsewhere.
const OUTERMOST: &[&str] = &[
    "runtime.goexit",
    "runtime.mcall",
    "runtime.morestack",
    "runtime.mstart",
    "runtime.rt0_go",
    "runtime.systemstack",
];
/// The first directories of the standard library's files. With `-trimpath` nothing else tells them.
const STANDARD: &str = "archive bufio bytes cmp compress container context crypto database debug embed \
    encoding errors expvar flag fmt go hash html image index internal io iter log maps math mime net os path \
    plugin reflect regexp runtime slices sort strconv strings structs sync syscall testing text time unicode \
    unique unsafe vendor weak";

/// What a function is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Package {
    Runtime,
    Time,
    Testing,
    /// These hand the runtime's random numbers out as such.
    Random,
    /// The rest of the standard library, and generated code.
    Standard,
    /// The user's code, or a dependency.
    Other,
}

/// What a return address says.
pub struct Caller {
    pub address: CodeAddress,
    /// `None` for the outermost frame.
    pub frame_size: Option<u32>,
    /// One for each inlined call and one for the function itself, innermost first.
    pub packages: Vec<Package>,
}

pub struct Program {
    table: Table,
    /// Where each function's code starts, by its slot. In Go's code an address is that start plus the
    /// place that a call returns to, or plus nothing where that is not known.
    starts: HashMap<u32, u32>,
    slots: BTreeMap<u32, u32>,
    /// The directory of the standard library, with its last slash. It is empty with `-trimpath`.
    standard: String,
    /// The directory that holds all of the user's files.
    root: PathBuf,
    callers: RwLock<HashMap<u64, Arc<Caller>>>,
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program").field("root", &self.root).finish_non_exhaustive()
    }
}

impl Program {
    /// `None` unless Go's own compiler built the module.
    pub fn read(parsed: &ParsedModule) -> Option<Program> {
        let table = Table::read(parsed)?;
        let start = |(slot, _)| {
            let body = parsed.body(*parsed.table.get(&slot)?)?;
            Some((slot, (body.range().start - parsed.code_start) as u32))
        };
        let starts: HashMap<_, _> = table.functions().filter_map(start).collect();
        let (main, _) = table.functions().find(|(_, name)| *name == "runtime.main")?;
        let standard = table.declaration(main)?.file.strip_suffix("runtime/proc.go")?.to_owned();
        let slots = starts.iter().map(|(slot, start)| (*start, *slot)).collect();
        let (root, callers) = Default::default();
        let mut program = Program { table, starts, slots, standard, root, callers };
        program.root = program.common_directory().unwrap_or_default();
        Some(program)
    }

    fn common_directory(&self) -> Option<PathBuf> {
        let files = self.table.functions().filter_map(|(slot, _)| Some(self.table.declaration(slot)?.file));
        // A `//line` directive can name a file with no directory.
        let directories = files
            .filter(|file| self.owns(file) && file.contains('/'))
            .filter_map(|file| Path::new(file).parent());
        let common =
            directories.reduce(|all, one| all.ancestors().find(|it| one.starts_with(it)).unwrap_or(all));
        common.map(Path::to_owned)
    }

    fn is_standard(&self, file: &str) -> bool {
        let inside = file.strip_prefix(&self.standard).and_then(|rest| rest.split('/').next());
        inside.is_some_and(|first| STANDARD.split(' ').any(|it| it == first))
            || file.ends_with("_testmain.go")
            || file.ends_with("<autogenerated>")
    }

    /// A dependency lies in a directory that ends in its version, or is vendored.
    fn owns(&self, file: &str) -> bool {
        let is_versioned = |rest: &str| rest.starts_with(|first: char| first.is_ascii_digit());
        !(self.is_standard(file) || file.split("@v").skip(1).any(is_versioned) || file.contains("/vendor/"))
    }

    fn package(&self, line: &Line) -> Package {
        let name = line.function;
        match name.split(['.', '/']).next().unwrap_or_default() {
            _ if !self.is_standard(line.file) => Package::Other,
            "runtime" | "internal" => Package::Runtime,
            "time" => Package::Time,
            "testing" if name.starts_with("testing.") => Package::Testing,
            "math" | "os" | "crypto" | "net" => Package::Random,
            _ => Package::Standard,
        }
    }

    /// Each function that gets a hook, by its index.
    pub fn hooks(&self, parsed: &ParsedModule) -> BTreeMap<u32, GoEvent> {
        let hook = |(slot, name): (u32, &str)| {
            let function = *parsed.table.get(&slot)?;
            let calls_import = || {
                let is_import = |it| matches!(it, Operator::Call { function_index } if function_index < parsed.imported_functions);
                parsed.body(function).is_some_and(|body| body.range().len() <= LONGEST_STUB)
                    && parsed.operators(function).any(is_import)
            };
            let known = HOOKS.iter().find(|(known, _)| *known == name).map(|(_, event)| *event);
            let event = known.or_else(|| calls_import().then_some(GoEvent::Import))?;
            (parsed.signature(function) == "i>i").then_some((function, event))
        };
        self.table.functions().filter_map(hook).collect()
    }

    /// Whether it is a test binary.
    pub fn has_tests(&self) -> bool {
        self.table.functions().any(|(_, name)| name == "testing.(*M).Run")
    }

    /// Where each function is declared, by its name without its package. A `//line` directive can put a
    /// test into any file, so one in a file of tests is only preferred.
    pub fn declarations(&self) -> HashMap<&str, Place> {
        let mut lines =
            Vec::from_iter(self.table.functions().filter_map(|(slot, _)| self.table.declaration(slot)));
        lines.sort_by_key(|line| (line.file.ends_with("_test.go"), self.owns(line.file)));
        lines.iter().filter_map(|line| Some((line.function.rsplit_once('.')?.1, self.place(line)))).collect()
    }

    /// What the return address `counter` says. `None` if it is none.
    pub fn caller(&self, counter: u64) -> Option<Arc<Caller>> {
        if let Some(known) = self.callers.read().unwrap_or_else(PoisonError::into_inner).get(&counter) {
            return Some(Arc::clone(known));
        }
        let (slot, after) = (u32::try_from(counter >> 16).ok()?, counter as u32 & 0xffff);
        let (name, place) = (self.table.name(slot)?, after.checked_sub(1)?);
        let frame_size = self.table.frame_size(slot, place)?;
        let caller = Arc::new(Caller {
            address: CodeAddress(self.starts.get(&slot)?.checked_add(after)?),
            frame_size: (!OUTERMOST.contains(&name)).then_some(frame_size),
            packages: self.table.lines(slot, place).iter().map(|line| self.package(line)).collect(),
        });
        self.callers.write().unwrap_or_else(PoisonError::into_inner).insert(counter, Arc::clone(&caller));
        Some(caller)
    }

    /// The engine knows in which function a frame is, and not at which of Go's places.
    pub fn start_of(&self, address: CodeAddress) -> CodeAddress {
        self.slots.range(..=address.0).next_back().map_or(address, |(start, _)| CodeAddress(*start))
    }

    fn place(&self, line: &Line) -> Place {
        let path = Path::new(line.file);
        let inside = path.strip_prefix(&self.root).ok().filter(|_| self.owns(line.file));
        let file = inside.unwrap_or(path).to_string_lossy().into_owned();
        Place { file, path: path.to_owned(), line: line.line, column: None }
    }

    /// Innermost first.
    pub fn frames(&self, address: CodeAddress) -> Vec<Frame> {
        let Some((start, slot)) = self.slots.range(..=address.0).next_back() else { return Vec::new() };
        let place = (address.0 - start).checked_sub(1);
        let lines = match place {
            Some(place) => self.table.lines(*slot, place),
            None => Vec::from_iter(self.table.declaration(*slot)),
        };
        let frame = |line: &Line| Frame {
            function: Some(line.function.to_owned()),
            place: place.map(|_| self.place(line)),
            own: self.owns(line.file),
        };
        lines.iter().map(frame).collect()
    }
}
