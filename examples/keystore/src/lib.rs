//! A key-value store in the manner of Redis: texts, lists and sets, with expiry and pipelines.

use serde::Serialize;
use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

#[derive(Debug, PartialEq, Serialize)]
pub enum Error {
    NoSuchKey,
    WrongType,
    NotANumber,
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Serialize)]
enum Value {
    Text(String),
    List(VecDeque<u8>),
    Set(HashSet<u8>),
}

#[derive(Serialize)]
struct Entry {
    value: Value,
    /// As in a server, nobody sees this but by asking.
    #[serde(skip)]
    deadline: Option<Instant>,
}

#[derive(Default, Serialize)]
pub struct Store {
    entries: HashMap<String, Entry>,
}

/// Commands that wait to be executed together.
#[derive(Default, Serialize)]
pub struct Pipeline(Vec<Command>);

#[derive(Serialize)]
pub enum Command {
    Set(String, String),
    Incr(String),
    Del(String),
}

impl Pipeline {
    pub fn push(&mut self, command: Command) {
        self.0.push(command);
    }
}

impl Entry {
    fn is_live(&self) -> bool {
        self.deadline.is_none_or(|deadline| Instant::now() < deadline)
    }
}

/// One of `items`, at random. They are sorted first, so that the draw alone decides.
fn any_of<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    let index = (getrandom::u32().ok()? as usize).checked_rem(items.len())?;
    Some(items.swap_remove(index))
}

/// Keys of any type.
impl Store {
    fn live(&self, key: &str) -> Option<&Value> {
        self.entries.get(key).filter(|entry| entry.is_live()).map(|entry| &entry.value)
    }

    /// The value of a key, or `new` if it has none or has expired.
    fn live_or(&mut self, key: &str, new: Value) -> &mut Value {
        if !self.exists(key) {
            self.entries.remove(key);
        }
        &mut self.entries.entry(key.to_owned()).or_insert(Entry { value: new, deadline: None }).value
    }

    fn live_keys(&self) -> impl Iterator<Item = String> + '_ {
        self.entries.iter().filter(|(_, entry)| entry.is_live()).map(|(key, _)| key.clone())
    }

    pub fn exists(&self, key: &str) -> bool {
        self.live(key).is_some()
    }

    pub fn del(&mut self, key: &str) -> bool {
        self.entries.remove(key).is_some_and(|entry| entry.is_live())
    }

    pub fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        self.live(old).ok_or(Error::NoSuchKey)?;
        let entry = self.entries.remove(old).ok_or(Error::NoSuchKey)?;
        self.entries.insert(new.to_owned(), entry);
        Ok(())
    }

    pub fn keys(&self) -> Vec<String> {
        self.live_keys().collect()
    }

    pub fn randomkey(&self) -> Option<String> {
        any_of(self.live_keys())
    }

    pub fn dbsize(&self) -> usize {
        self.live_keys().count()
    }

    pub fn expire(&mut self, key: &str, seconds: u64) -> Result<()> {
        let entry = self.entries.get_mut(key).filter(|entry| entry.is_live()).ok_or(Error::NoSuchKey)?;
        entry.deadline = Some(Instant::now() + Duration::from_secs(seconds));
        Ok(())
    }

    pub fn persist(&mut self, key: &str) {
        if let Some(entry) = self.entries.get_mut(key).filter(|entry| entry.is_live()) {
            entry.deadline = None;
        }
    }

    /// The whole seconds that a key has left, if it expires.
    pub fn ttl(&self, key: &str) -> Option<u64> {
        Some(self.entries.get(key)?.deadline?.checked_duration_since(Instant::now())?.as_secs())
    }

    /// Gives whether each command had an effect.
    pub fn execute(&mut self, pipeline: &mut Pipeline) -> Vec<bool> {
        let execute = |command| match command {
            Command::Set(key, text) => {
                self.set(&key, &text);
                true
            }
            Command::Incr(key) => self.incr(&key).is_ok(),
            Command::Del(key) => self.del(&key),
        };
        pipeline.0.drain(..).map(execute).collect()
    }
}

/// Texts.
impl Store {
    pub fn set(&mut self, key: &str, text: &str) {
        self.entries.insert(key.to_owned(), Entry { value: Value::Text(text.to_owned()), deadline: None });
    }

    pub fn setex(&mut self, key: &str, text: &str, seconds: u64) {
        let deadline = Some(Instant::now() + Duration::from_secs(seconds));
        self.entries.insert(key.to_owned(), Entry { value: Value::Text(text.to_owned()), deadline });
    }

    pub fn get(&self, key: &str) -> Result<&str> {
        let Value::Text(text) = self.live(key).ok_or(Error::NoSuchKey)? else { return Err(Error::WrongType) };
        Ok(text)
    }

    pub fn append(&mut self, key: &str, more: &str) -> Result<usize> {
        let Value::Text(text) = self.live_or(key, Value::Text(String::new())) else {
            return Err(Error::WrongType);
        };
        text.push_str(more);
        Ok(text.len())
    }

    pub fn incr(&mut self, key: &str) -> Result<i64> {
        let Value::Text(text) = self.live_or(key, Value::Text("0".to_owned())) else {
            return Err(Error::WrongType);
        };
        let number = text.parse::<i64>().ok().and_then(|it| it.checked_add(1)).ok_or(Error::NotANumber)?;
        *text = number.to_string();
        Ok(number)
    }
}

/// Lists and sets.
impl Store {
    fn list(&mut self, key: &str) -> Result<&mut VecDeque<u8>> {
        let Value::List(list) = self.live_or(key, Value::List(VecDeque::new())) else {
            return Err(Error::WrongType);
        };
        Ok(list)
    }

    fn members(&mut self, key: &str) -> Result<&mut HashSet<u8>> {
        let empty = Value::Set(HashSet::new());
        let Value::Set(set) = self.live_or(key, empty) else { return Err(Error::WrongType) };
        Ok(set)
    }

    pub fn lpush(&mut self, key: &str, item: u8) -> Result<()> {
        self.list(key).map(|list| list.push_front(item))
    }

    pub fn rpop(&mut self, key: &str) -> Result<Option<u8>> {
        self.list(key).map(VecDeque::pop_back)
    }

    pub fn sadd(&mut self, key: &str, member: u8) -> Result<bool> {
        self.members(key).map(|set| set.insert(member))
    }

    pub fn srem(&mut self, key: &str, member: u8) -> Result<bool> {
        self.members(key).map(|set| set.remove(&member))
    }

    pub fn smembers(&self, key: &str) -> Result<&HashSet<u8>> {
        let Value::Set(set) = self.live(key).ok_or(Error::NoSuchKey)? else { return Err(Error::WrongType) };
        Ok(set)
    }

    pub fn srandmember(&self, key: &str) -> Result<Option<u8>> {
        Ok(any_of(self.smembers(key)?.iter().copied()))
    }

    pub fn spop(&mut self, key: &str) -> Result<Option<u8>> {
        let set = self.members(key)?;
        let first = set.iter().next().copied();
        Ok(first.and_then(|member| set.take(&member)))
    }
}
