//! Each harness has one bug, but for `sound`. The `broken_` ones are at fault themselves.

use ndwasm_guest::harness;
use serde::Serialize;
use std::cell::Cell;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

type Stack = Vec<u8>;

#[derive(Debug, Serialize)]
enum Error {
    Empty,
    Full,
}

#[harness(pools(Stack = 2))]
mod sound {
    use super::*;

    #[action]
    fn new(is_large: bool) -> Option<Stack> {
        is_large.then(|| vec![0; 2])
    }

    #[action(guard = stack.len() < 5 && item != 2)]
    fn push(stack: &mut Stack, #[range(..4)] item: u8) {
        stack.push(item)
    }

    #[action(expect = Error::Empty)]
    fn pop(stack: &mut Stack) -> Result<u8, Error> {
        stack.pop().ok_or(Error::Empty)
    }

    #[action]
    fn clear(stack: &mut Stack) {
        stack.clear()
    }

    #[action]
    fn swap(one: &mut Stack, other: &mut Stack) {
        std::mem::swap(one, other)
    }

    #[action(none_fails)]
    fn top(stack: &Stack) -> Option<&u8> {
        stack.last()
    }

    #[action(opaque)]
    fn age(stack: &Stack) -> Result<Instant, Error> {
        stack.first().map(|_| Instant::now()).ok_or(Error::Empty)
    }

    #[cfg(any())]
    #[action]
    fn left_out() {}

    #[action(guard = stack.len() > 9)]
    fn never(stack: &Stack) -> usize {
        stack.len()
    }

    #[property]
    fn has_no_two(one: &Stack, other: &Stack) {
        assert!(!one.contains(&2) && other.len() <= 5)
    }
}

#[harness(pools(Stack = 1))]
mod property {
    use super::*;

    #[action]
    fn new() -> Stack {
        Stack::new()
    }

    #[action]
    fn push(stack: &mut Stack, #[range(0..200)] item: u8) {
        stack.push(item)
    }

    #[property]
    fn is_light(stack: &Stack) -> bool {
        stack.iter().filter(|item| **item > 99).count() < 2
    }
}

#[harness(pools(Stack = 1))]
mod rules {
    use super::*;

    #[action]
    fn new() -> Stack {
        Stack::new()
    }

    #[action(expect = Error::Empty)]
    fn push(stack: &mut Stack) -> Result<(), Error> {
        (stack.len() < 2).then(|| stack.push(1)).ok_or(Error::Full)
    }

    #[action(idempotent)]
    fn bump(stack: &mut Stack) {
        stack.iter_mut().for_each(|item| *item = item.wrapping_add(1))
    }

    #[action(none_fails)]
    fn second(stack: &mut Stack) -> Option<u8> {
        let second = stack.get(1).copied();
        stack.clear();
        second
    }

    #[action(no_retry)]
    fn drain(stack: &mut Stack) -> Result<(), Error> {
        stack.pop().map_or(Ok(()), |_| Err(Error::Full))
    }

    #[action]
    fn first(stack: &Stack) -> u8 {
        stack[0]
    }
}

/// Two values that share a cell, so that a call with one changes the other.
#[derive(Clone)]
struct Shared(Rc<Cell<u64>>, bool);

impl Serialize for Shared {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.1.then(|| self.0.get()).serialize(serializer)
    }
}

#[harness(pools(Shared = 2))]
mod aliased {
    use super::*;

    #[action]
    fn writer() -> Shared {
        Shared(Rc::default(), false)
    }

    #[action]
    fn reader(of: &Shared) -> Shared {
        Shared(of.0.clone(), true)
    }

    #[action(guard = !shared.1 && Rc::strong_count(&shared.0) > 1)]
    fn scribble(shared: &Shared) {
        shared.0.set(RandomState::new().hash_one(0))
    }
}

#[derive(Serialize)]
struct Token(u64);

#[harness(pools(Token = 2), varies(Token))]
mod tokens {
    use super::*;

    #[action]
    fn fresh() -> Token {
        Token(RandomState::new().hash_one(0))
    }

    #[action]
    fn counted() -> Token {
        thread_local!(static COUNT: Cell<u64> = const { Cell::new(0) });
        Token(COUNT.replace(COUNT.get() + 1))
    }
}

#[harness(pools(Stack = 1), reference(Stack = HashSet<u8>))]
mod twins {
    use super::*;

    #[action(reference = HashSet::new)]
    fn new() -> Stack {
        Stack::new()
    }

    fn insert(set: &mut HashSet<u8>, item: u8) {
        set.insert(item);
    }

    #[action(reference = insert)]
    fn add(stack: &mut Stack, #[range(3..9)] item: u8) {
        stack.push(item)
    }

    #[action(reference = HashSet::len)]
    fn count(stack: &Stack) -> usize {
        stack.len()
    }
}

#[derive(Serialize)]
struct Lease {
    #[serde(skip)]
    end: Option<Instant>,
    touched: Option<SystemTime>,
}

#[harness(pools(Lease = 1, Stack = 1))]
mod leases {
    use super::*;

    #[action]
    fn new() -> Lease {
        Lease { end: None, touched: None }
    }

    #[action]
    fn stack() -> Stack {
        Stack::new()
    }

    #[action]
    fn renew(lease: &mut Lease) {
        lease.end = Some(Instant::now() + Duration::from_secs(30))
    }

    #[action]
    fn is_held(lease: &Lease) -> bool {
        lease.end.is_some_and(|end| Instant::now() < end)
    }

    #[action]
    fn touch(lease: &mut Lease) {
        lease.touched = Some(SystemTime::now())
    }
}

#[harness(pools(Stack = 1))]
mod broken_start {
    use super::*;

    #[action]
    fn copy(stack: &Stack) -> Stack {
        stack.clone()
    }
}

#[harness(pools(Stack = 1))]
mod broken_guard {
    use super::*;

    #[action]
    fn new() -> Stack {
        Stack::new()
    }

    #[action(guard = stack[0] > 1)]
    fn pop(stack: &mut Stack) {
        stack.pop();
    }
}

type Lock = std::cell::RefCell<u8>;

#[harness(pools(Lock = 1))]
mod broken_value {
    use super::*;

    #[action]
    fn new() -> Lock {
        Lock::new(0)
    }

    #[action]
    fn hold(lock: &Lock) {
        std::mem::forget(lock.borrow_mut())
    }
}
