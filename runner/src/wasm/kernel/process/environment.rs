//! The guest's variables. libc holds the baseline's, and hooks lay this world's over them.

use crate::wasm::inputs::Setting;
use ndwasm_model::Oracle;
use ndwasm_model::factors::env;
use std::collections::BTreeMap;
use std::ops::Range;
use wiggle::{GuestError, GuestMemory, GuestPtr};

/// Names and values are cut to this length. No variable that a world sets comes near it.
const LONGEST: usize = 4_096;
/// A guest that sets more variables than this is taken to own them all.
const MOST_OWN: usize = 4_096;
/// Room for the text of every ambient variable that one world can set.
const TEXT_ROOM: usize = 1_536;
/// No system lets all variables together be longer.
const MOST_TEXT: usize = 16 << 20;

#[derive(Default)]
pub struct Environment {
    /// What the guest has set or unset itself. No world changes these.
    own: BTreeMap<String, Option<String>>,
    owns_all: bool,
    /// Guest memory for the host's values.
    scratch: Range<u32>,
    scratch_wanted: u32,
    extra_text: Option<usize>,
    placed: BTreeMap<Vec<u8>, u32>,
    /// For a module without hooks: the list that it is given, once it has asked.
    whole: Option<Vec<String>>,
}

pub fn c_string(memory: &GuestMemory, address: u32) -> Result<String, GuestError> {
    Ok(String::from_utf8_lossy(&c_bytes(memory, address)?).into_owned())
}

/// The C string at `address`, cut to a length that no name of ours and no valid path has.
pub fn c_bytes(memory: &GuestMemory, address: u32) -> Result<Vec<u8>, GuestError> {
    let mut bytes = Vec::new();
    for address in (address..=u32::MAX).take(LONGEST) {
        match memory.read(GuestPtr::<u8>::new(address))? {
            0 => break,
            byte => bytes.push(byte),
        }
    }
    Ok(bytes)
}

fn name_of(entry: &str) -> &str {
    entry.split_once('=').map_or(entry, |(name, _)| name)
}

impl Environment {
    /// Notes that the guest has set a variable, or unset it.
    pub fn set(&mut self, name: String, value: Option<String>) {
        if self.own.len() < MOST_OWN {
            self.own.insert(name, value);
        } else {
            self.owns_all = true;
        }
    }

    pub fn clear(&mut self) {
        self.own.clear();
        self.owns_all = true;
    }

    fn is_fixed(&self, setting: &Setting, name: &str) -> bool {
        setting.inputs.is_bare
            || self.owns_all
            || self.own.contains_key(name)
            || setting.variables.contains_key(name)
    }

    /// A variable's value as the guest would read it now.
    pub fn value(&self, setting: &Setting, oracle: &mut Oracle, name: &str) -> Option<String> {
        match (self.own.get(name), setting.variables.get(name)) {
            (Some(own), _) => own.clone(),
            _ if self.owns_all => None,
            (None, Some(declared)) => Some(declared.clone()),
            (None, None) if setting.inputs.is_bare => None,
            (None, None) => env::variable(oracle, name).map(Into::into),
        }
    }

    /// Asks for a variable, and gives its value where that is not what libc holds.
    fn deviating(&self, setting: &Setting, oracle: &mut Oracle, name: &str) -> Option<Option<String>> {
        if self.is_fixed(setting, name) || name.is_empty() {
            return None;
        }
        let value = env::variable(oracle, name);
        (value.as_deref() != env::baseline(name)).then(|| value.map(Into::into))
    }

    /// Makes the baseline's list into this world's. An entry keeps its address, if it had one.
    fn vary(&self, setting: &Setting, oracle: &mut Oracle, entries: &mut Vec<(String, Option<u32>)>) {
        for name in env::listed_names(oracle) {
            if let Some(value) = self.deviating(setting, oracle, &name) {
                entries.retain(|(entry, _)| name_of(entry) != name);
                entries.extend(value.map(|value| (format!("{name}={value}"), None)));
            }
        }
        env::order(oracle, entries, |(entry, _)| name_of(entry).as_bytes());
    }

    /// The list that WASI gives libc.
    pub fn initial<'a>(&'a mut self, setting: &'a Setting, oracle: &mut Oracle) -> &'a [String] {
        if setting.features.variables {
            return &setting.environ;
        }
        if self.whole.is_none() {
            self.whole = Some(self.varied(setting, oracle));
        }
        self.whole.as_deref().unwrap_or_default()
    }

    /// Asks for all variables, and gives this world's list.
    pub fn varied(&self, setting: &Setting, oracle: &mut Oracle) -> Vec<String> {
        let mut entries = setting.environ.iter().map(|entry| (entry.clone(), None)).collect();
        self.vary(setting, oracle, &mut entries);
        entries.into_iter().map(|(entry, _)| entry).collect()
    }

    fn most_entries(&self, setting: &Setting) -> usize {
        setting.environ.len() + self.own.len() + env::ambient_names().count()
    }

    /// How many bytes the guest should allocate before it reads a variable. Zero if there is room.
    pub fn scratch_wanted(&mut self, setting: &Setting, oracle: &mut Oracle) -> u32 {
        let needed = TEXT_ROOM
            + *self.extra_text.get_or_insert_with(|| env::extra_text(oracle).min(MOST_TEXT))
            + 4 * (self.most_entries(setting) + 1);
        self.scratch_wanted = if self.scratch.len() < needed { 2 * needed as u32 } else { 0 };
        self.scratch_wanted
    }

    pub fn scratch_given(&mut self, address: u32) {
        if address != 0 {
            self.scratch = address..address.saturating_add(self.scratch_wanted);
        }
    }

    /// The address of a copy of `bytes` and four zeros, which end a string or a list.
    fn place(&mut self, memory: &mut GuestMemory, bytes: &[u8]) -> Result<u32, GuestError> {
        if let Some(address) = self.placed.get(bytes) {
            return Ok(*address);
        }
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().next_multiple_of(4) + 4, 0);
        if padded.len() > self.scratch.len() {
            return Err(GuestError::PtrOverflow);
        }
        let address = self.scratch.start;
        memory.copy_from_slice(&padded, GuestPtr::new((address, padded.len() as u32)))?;
        self.scratch.start += padded.len() as u32;
        self.placed.insert(bytes.to_vec(), address);
        Ok(address)
    }

    /// What `getenv` gives, where libc's own gave `found`.
    pub fn getenv(
        &mut self,
        setting: &Setting,
        oracle: &mut Oracle,
        memory: &mut GuestMemory,
        name: &str,
        found: u32,
    ) -> Result<u32, GuestError> {
        match self.deviating(setting, oracle, name) {
            None => Ok(found),
            Some(None) => Ok(0),
            Some(Some(value)) => self.place(memory, value.as_bytes()),
        }
    }

    /// The address of this world's list of variables, where libc's own is at `list`.
    pub fn environ(
        &mut self,
        setting: &Setting,
        oracle: &mut Oracle,
        memory: &mut GuestMemory,
        list: u32,
    ) -> Result<u32, GuestError> {
        if self.owns_all || list == 0 {
            return Ok(list);
        }
        let mut entries = Vec::new();
        for slot in GuestPtr::<u32>::new(list).as_array(self.most_entries(setting) as u32).iter() {
            match memory.read(slot?)? {
                0 => break,
                address => entries.push((c_string(memory, address)?, Some(address))),
            }
        }
        self.vary(setting, oracle, &mut entries);
        let mut addresses = Vec::new();
        for (entry, address) in entries {
            let address = address.map_or_else(|| self.place(memory, entry.as_bytes()), Ok)?;
            addresses.extend(address.to_le_bytes());
        }
        self.place(memory, &addresses)
    }
}
