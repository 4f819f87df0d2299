//! A process's environment variables.
//!
//! A variable is in one of three layers. Those that the guest has set itself come first, then those that the user has
//! declared. Any other is ambient: the `env` factor decides it, when the guest first reads it.

use ndwasm_model::Oracle;
use ndwasm_model::factors::env;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A guest that sets more variables than this is taken to have set them all, so that it cannot fill the host's memory.
const MOST_SET: usize = 4_096;
/// How many bytes a guest may set where the kernel has the only copy. Linux passes no more than 6 MiB to a new program.
const MOST_BYTES: usize = 32 << 20;
/// What the host needs for a variable besides its name and value.
const BYTES_AN_ENTRY: usize = 128;

/// The environment before the guest or a world has changed it.
#[derive(Clone, Debug, Default)]
pub struct InitialEnvironment {
    /// The variables that are the same in every world.
    declared: BTreeMap<String, String>,
    has_ambient: bool,
    /// All variables of the baseline, each as `NAME=value`, sorted by name.
    baseline: Vec<String>,
}

impl InitialEnvironment {
    pub fn new(declared: BTreeMap<String, String>, has_ambient: bool) -> InitialEnvironment {
        let ambient = env::ambient_names().filter_map(|name| Some((name, env::baseline(name)?)));
        let all: BTreeMap<_, _> = ambient
            .filter(|_| has_ambient)
            .chain(declared.iter().map(|(name, value)| (&**name, &**value)))
            .collect();
        let baseline = all.iter().map(|(name, value)| format!("{name}={value}")).collect();
        InitialEnvironment { declared, has_ambient, baseline }
    }
}

/// How a variable in this world differs from the baseline's.
pub enum Deviating {
    Set(String),
    Unset,
}

/// One `NAME=value` of a list, with whatever the caller knows it by if it was in the baseline's list.
pub struct Entry<T> {
    pub text: String,
    pub original: Option<T>,
}

pub struct Environment {
    initial: Arc<InitialEnvironment>,
    /// What the guest has set, or with `None` unset.
    set: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
    /// What [`Environment::store`] has put there.
    stored_bytes: usize,
    /// The names that the program was started with, in their order, if a guest has started it.
    inherited: Option<Vec<Vec<u8>>>,
    /// Set if its parent has passed its own variables on: the names of those that a guest has changed. Any other is asked
    /// of the world again when it is read. That gives the same value, and makes the child's line the site.
    changed: Option<BTreeSet<Vec<u8>>>,
    /// What [`Environment::current`] has given the last two times. For a spawn, std may list twice and pass on the first.
    recent_lists: Vec<BTreeMap<Vec<u8>, Vec<u8>>>,
    /// Whether no variable is left for a world to decide, as after `clearenv`.
    is_all_set: bool,
}

fn name_of(entry: &str) -> &str {
    entry.split_once('=').map_or(entry, |(name, _)| name)
}

impl Environment {
    pub(crate) fn new(initial: Arc<InitialEnvironment>) -> Environment {
        Environment {
            initial,
            set: BTreeMap::new(),
            stored_bytes: 0,
            inherited: None,
            changed: None,
            recent_lists: Vec::new(),
            is_all_set: false,
        }
    }

    /// That of a program which is started with these entries, each `NAME=value`. Of two for one name the first counts.
    pub(crate) fn given(&self, entries: &[Vec<u8>]) -> Environment {
        let mut given = Environment { is_all_set: true, ..Environment::new(Arc::clone(&self.initial)) };
        let mut names = Vec::new();
        for entry in entries {
            let Some(equals) = entry.iter().position(|byte| *byte == b'=') else { continue };
            let (name, value) = (&entry[..equals], &entry[equals + 1..]);
            if !given.set.contains_key(name) && given.store(name, Some(value)) {
                names.push(name.to_vec());
            }
        }
        given.inherited = Some(names);
        given.changed = self.changes_in(&given);
        given
    }

    /// The names whose values in `child` are not simply the world's. `None` if that may be all.
    fn changes_in(&self, child: &Environment) -> Option<BTreeSet<Vec<u8>>> {
        let latest = self.recent_lists.first()?;
        let mut changed =
            if self.is_all_set { self.changed.clone()? } else { self.set.keys().cloned().collect() };
        let differs = |name: &&Vec<u8>| {
            self.recent_lists
                .iter()
                .all(|list| list.get(*name) != child.set.get(*name).and_then(Option::as_ref))
        };
        changed.extend(latest.keys().chain(child.set.keys()).filter(differs).cloned());
        Some(changed)
    }

    /// Notes that the guest has set a variable, or unset it.
    pub fn set(&mut self, name: String, value: Option<String>) {
        if self.set.len() < MOST_SET {
            self.set.insert(name.into_bytes(), value.map(String::into_bytes));
        } else {
            self.is_all_set = true;
        }
    }

    /// Sets or unsets a variable for a guest that keeps no copy of its own. Gives whether there was room.
    pub(crate) fn store(&mut self, name: &[u8], value: Option<&[u8]>) -> bool {
        let size = |value: Option<&[u8]>| BYTES_AN_ENTRY + name.len() + value.map_or(0, <[u8]>::len);
        let freed = self.set.get(name).map_or(0, |old| size(old.as_deref()));
        let total = self.stored_bytes.saturating_sub(freed) + size(value);
        if total <= MOST_BYTES {
            self.stored_bytes = total;
            self.changed.iter_mut().for_each(|changed| _ = changed.insert(name.to_vec()));
            self.set.insert(name.to_vec(), value.map(<[u8]>::to_vec));
        }
        total <= MOST_BYTES
    }

    pub fn clear(&mut self) {
        self.set.clear();
        (self.stored_bytes, self.changed, self.recent_lists) = (0, None, Vec::new());
        self.is_all_set = true;
    }

    /// Whether a guest has given this variable its value, and not the user or the world.
    pub(crate) fn has_set(&self, name: &[u8]) -> bool {
        self.set.contains_key(name)
    }

    pub fn is_all_set(&self) -> bool {
        self.is_all_set
    }

    /// The variables that a parent has given it, each as `NAME=value`. `None` for the first process.
    pub fn inherited(&self) -> Option<Vec<String>> {
        let entry = |name: &Vec<u8>| {
            let text = [name, &b"="[..], self.set.get(name)?.as_ref()?].concat();
            Some(String::from_utf8_lossy(&text).into_owned())
        };
        Some(self.inherited.as_ref()?.iter().filter_map(entry).collect())
    }

    /// Gives a child a variable as if its parent had.
    pub(crate) fn add_inherited(&mut self, name: &[u8], value: &[u8]) {
        let is_new = !self.has_set(name);
        if self.store(name, Some(value)) && is_new {
            self.inherited.iter_mut().for_each(|names| names.push(name.to_vec()));
        }
    }

    /// The baseline's variables, each as `NAME=value`. This makes no choice.
    pub fn baseline(&self) -> &[String] {
        &self.initial.baseline
    }

    /// No list of this process's variables is longer, in any world.
    pub fn most_entries(&self) -> usize {
        self.initial.baseline.len() + self.set.len() + env::ambient_names().count()
    }

    fn is_ambient(&self, name: &str) -> bool {
        self.initial.has_ambient
            && !self.is_all_set
            && !self.set.contains_key(name.as_bytes())
            && !self.initial.declared.contains_key(name)
    }

    /// Reads a variable.
    pub fn get(&self, oracle: &mut Oracle, name: &str) -> Option<String> {
        let value = self.get_bytes(Some(oracle), name.as_bytes())?;
        Some(String::from_utf8_lossy(&value).into_owned())
    }

    /// Reads a variable that need not be UTF-8. With no oracle it makes no choice, and an ambient one is the baseline's.
    pub(crate) fn get_bytes(&self, mut oracle: Option<&mut Oracle>, name: &[u8]) -> Option<Vec<u8>> {
        if let (Some(changed), Some(oracle), Ok(text)) =
            (&self.changed, oracle.as_deref_mut(), str::from_utf8(name))
            && self.initial.has_ambient
            && !changed.contains(name)
            && !self.initial.declared.contains_key(text)
        {
            return env::variable(oracle, text).map(|value| value.into_owned().into_bytes());
        }
        if let Some(value) = self.set.get(name) {
            return value.clone();
        }
        let name = str::from_utf8(name).ok().filter(|_| !self.is_all_set)?;
        let value = match (self.is_ambient(name), oracle) {
            (true, Some(oracle)) => env::variable(oracle, name).map(Into::into),
            (true, None) => env::baseline(name).map(Into::into),
            (false, _) => self.initial.declared.get(name).cloned(),
        };
        value.map(String::into_bytes)
    }

    /// Reads a variable for a guest that has the baseline's value already, and says if that is wrong in this world.
    pub fn deviating(&self, oracle: &mut Oracle, name: &str) -> Option<Deviating> {
        if !self.is_ambient(name) || name.is_empty() {
            return None;
        }
        let value = env::variable(oracle, name);
        (value.as_deref() != env::baseline(name))
            .then(|| value.map_or(Deviating::Unset, |value| Deviating::Set(value.into())))
    }

    /// Reads all variables, and turns a list that has the baseline's into this world's.
    pub fn vary<T>(&self, oracle: &mut Oracle, entries: &mut Vec<Entry<T>>) {
        // A child's list is this world's already.
        if self.inherited.is_some() {
            return;
        }
        for name in env::listed_names(oracle) {
            let Some(deviating) = self.deviating(oracle, &name) else { continue };
            entries.retain(|entry| name_of(&entry.text) != name);
            if let Deviating::Set(value) = deviating {
                entries.push(Entry { text: format!("{name}={value}"), original: None });
            }
        }
        env::order(oracle, entries, |entry| name_of(&entry.text).as_bytes());
    }

    /// Reads all variables, and gives the list with which the process starts in this world.
    pub fn list(&self, oracle: &mut Oracle) -> Vec<String> {
        let entry = |text: &String| Entry { text: text.clone(), original: Some(()) };
        let mut entries = self.baseline().iter().map(entry).collect();
        self.vary(oracle, &mut entries);
        entries.into_iter().map(|entry| entry.text).collect()
    }

    /// Reads all variables as they are now, and gives their names and values in this world's order.
    pub(crate) fn current(&mut self, oracle: &mut Oracle) -> Vec<(Vec<u8>, Vec<u8>)> {
        let inherited = if self.is_all_set { Vec::new() } else { self.list(oracle) };
        let inherited = inherited.iter().filter_map(|entry| entry.split_once('='));
        let kept = inherited.filter(|(name, _)| !self.set.contains_key(name.as_bytes()));
        // On Linux a new variable goes to the end.
        let first = BTreeSet::from_iter(self.inherited.iter().flatten());
        let names =
            self.inherited.iter().flatten().chain(self.set.keys().filter(|name| !first.contains(name)));
        let own = names.filter_map(|name| Some((name.clone(), self.set.get(name)?.clone()?)));
        let all = Vec::from_iter(kept.map(|(name, value)| (name.into(), value.into())).chain(own));
        self.recent_lists.truncate(1);
        self.recent_lists.insert(0, all.iter().cloned().collect());
        all
    }
}
