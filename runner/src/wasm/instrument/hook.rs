//! How a runtime declares its hooks. A hook puts a wrapper round some of the guest's functions.
//!
//! All of a hook is in one place: which functions it is for, what the host does, and the wrapper's code.
//!
//! ```text
//! let id = hooks.host("process_id", |call: &mut HostCall| Ok(pid::id(&mut call.os.kernel.oracle)));
//! hooks.add("process id", move |w| _ = w.host(id)).on(function("getpid", ">i")).audit(Role::leaking(&[Pid]));
//! ```

use super::indices::HostFn;
use super::writer::Writer;
use crate::wasm::exec::host::host_function::{HostFunction, IntoHostFunction};
use crate::wasm::module::features::SystemInterface;
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::role::Role;
use crate::wasm::module::source::names;

/// The signature of a [`Pattern`] whose wrapper works for a function of any type.
pub const ANY: &str = "*";

/// Picks out one function by its name, or every copy of a generic one.
#[derive(Clone, Copy)]
pub struct Pattern {
    /// As [`names::path`] gives it. A `*` at its end stands for the rest.
    pub path: &'static str,
    /// As `ParsedModule::has_signature` takes it, or [`ANY`].
    signature: &'static str,
    callees: &'static [&'static str],
    generic_argument: Option<&'static str>,
    neighbour: Option<&'static str>,
    made_for: Option<&'static str>,
}

pub const fn function(path: &'static str, signature: &'static str) -> Pattern {
    Pattern { path, signature, callees: &[], generic_argument: None, neighbour: None, made_for: None }
}

impl Pattern {
    /// Only a function that calls all of these.
    pub const fn that_calls(self, callees: &'static [&'static str]) -> Pattern {
        Pattern { callees, ..self }
    }

    /// Only a copy whose generic arguments contain this text.
    pub const fn with_generic(self, text: &'static str) -> Pattern {
        Pattern { generic_argument: Some(text), ..self }
    }

    /// Only in a module that also has a function whose path starts so.
    pub const fn in_module_with(self, start: &'static str) -> Pattern {
        Pattern { neighbour: Some(start), ..self }
    }

    /// Only a copy of a generic function that was made for this item of a library. Its generic arguments say so or,
    /// where the mangling has none, the code that is inlined into it.
    pub const fn made_for(self, item: &'static str) -> Pattern {
        Pattern { made_for: Some(item), ..self }
    }

    /// The functions that it picks out, whatever their types.
    pub(super) fn candidates(&self, module: &FunctionIndex) -> Vec<u32> {
        let mut functions = match self.path.strip_suffix('*') {
            Some(start) => Vec::from_iter(module.matching(|path| path.starts_with(start))),
            None => module.named(self.path).to_vec(),
        };
        functions.retain(|function| self.holds_for(module, *function));
        functions
    }

    pub fn fits(&self, parsed: &ParsedModule, function: u32) -> bool {
        self.signature == ANY || parsed.has_signature(function, self.signature)
    }

    fn holds_for(&self, module: &FunctionIndex, function: u32) -> bool {
        let mentions =
            |text| module.symbol(function).is_some_and(|symbol| names::readable(symbol).contains(text));
        let has_generics = || module.symbol(function).is_some_and(|symbol| symbol.starts_with("_R"));
        let is_made_for = |item: &'static str| match has_generics() {
            true => mentions(item),
            false => module.has_inlined(function, item.split("::").next().unwrap_or(item)),
        };
        self.generic_argument.is_none_or(mentions)
            && self.callees.iter().all(|callee| module.calls(function, callee))
            && self.neighbour.is_none_or(|start| !module.matching(|path| path.starts_with(start)).is_empty())
            && self.made_for.is_none_or(is_made_for)
    }
}

type Condition = fn(&FunctionIndex) -> bool;
type Finder = Box<dyn Fn(&FunctionIndex) -> Vec<u32> + Send + Sync>;

pub struct Hook {
    pub name: &'static str,
    pub role: Role,
    pub patterns: Vec<Pattern>,
    /// The one system interface on which it applies, if it does not on both.
    pub(super) system: Option<SystemInterface>,
    pub(super) finder: Option<Finder>,
    pub(super) only_if: Condition,
    pub(super) relies_on: Condition,
    pub(super) write: Box<dyn Fn(&mut Writer) + Send + Sync>,
}

impl Hook {
    pub fn on(&mut self, pattern: Pattern) -> &mut Hook {
        self.patterns.push(pattern);
        self
    }

    /// For functions that no name picks out. `find` must check their types.
    pub fn found_by(
        &mut self,
        find: impl Fn(&FunctionIndex) -> Vec<u32> + Send + Sync + 'static,
    ) -> &mut Hook {
        self.finder = Some(Box::new(find));
        self
    }

    /// In any other module it is left out, and nothing is lost by that.
    pub fn only_if(&mut self, condition: Condition) -> &mut Hook {
        self.only_if = condition;
        self
    }

    /// In any other module it is left out, and the user is told that its function was not recognised.
    pub fn relies_on(&mut self, condition: Condition) -> &mut Hook {
        self.relies_on = condition;
        self
    }

    /// What its functions are to `audit`.
    pub fn audit(&mut self, role: Role) -> &mut Hook {
        self.role = role;
        self
    }
}

/// The hooks of all runtimes.
#[derive(Default)]
pub struct Hooks {
    /// Where two are for one function, the later has it.
    pub all: Vec<Hook>,
    pub host_functions: Vec<HostFunction>,
}

impl Hooks {
    /// Adds a function of the host for wrappers to call. Its WebAssembly type follows from the closure's.
    pub fn host<Signature>(
        &mut self,
        name: &'static str,
        function: impl IntoHostFunction<Signature>,
    ) -> HostFn {
        self.host_functions.push(function.into_host_function(name));
        HostFn(self.host_functions.len() as u32 - 1)
    }

    /// The hooks that `declare` adds are only for modules of this system interface.
    pub fn only_on(&mut self, system: SystemInterface, declare: impl FnOnce(&mut Hooks)) {
        let first = self.all.len();
        declare(self);
        self.all[first..].iter_mut().for_each(|hook| hook.system = Some(system));
    }

    /// Adds a hook whose wrapper `write` gives. It is for no function until it is told of some.
    pub fn add(
        &mut self,
        name: &'static str,
        write: impl Fn(&mut Writer) + Send + Sync + 'static,
    ) -> &mut Hook {
        self.all.push_mut(Hook {
            name,
            role: Role::Plain,
            patterns: Vec::new(),
            system: None,
            finder: None,
            only_if: |_| true,
            relies_on: |_| true,
            write: Box::new(write),
        })
    }
}
