//! Thread-specific values, by key.

use super::destructors::Destructor;
use crate::errno::{self, Result};
use crate::list::List;
use crate::lock::Lock;
use core::cell::RefCell;
use core::ptr::null_mut;
use libc::{EAGAIN, EINVAL, c_int, c_void, pthread_key_t};

pub const MOST_KEYS: usize = 1_024;
/// How often the destructors are gone through, since each may set values again.
pub const ROUNDS: usize = 4;

#[derive(Clone, Copy)]
struct Key {
    is_in_use: bool,
    /// How many keys have had this place. A value from an earlier one does not count.
    generation: u64,
    destructor: Option<Destructor>,
}

#[derive(Clone, Copy)]
struct Value {
    generation: u64,
    pointer: *mut c_void,
}

const NO_VALUE: Value = Value { generation: 0, pointer: null_mut() };

/// A key is its place here plus one. std takes zero for "no key", and would ask for a second.
static KEYS: Lock<List<Key>> = Lock::new(List::new());

#[thread_local]
static VALUES: RefCell<List<Value>> = RefCell::new(List::new());

fn place(key: pthread_key_t) -> usize {
    (key as usize).wrapping_sub(1)
}

fn key_at(place: usize) -> Result<Key> {
    KEYS.with(|keys| keys.get(place).copied()).filter(|key| key.is_in_use).ok_or(EINVAL)
}

/// The calling thread's value, if it has one, and the key.
fn value_at(place: usize) -> Option<(*mut c_void, Key)> {
    let value = VALUES.borrow().get(place).copied().filter(|value| !value.pointer.is_null())?;
    key_at(place).ok().filter(|key| key.generation == value.generation).map(|key| (value.pointer, key))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_key_create(key: *mut pthread_key_t, destructor: Option<Destructor>) -> c_int {
    errno::number(KEYS.with(|keys| {
        let place = keys.iter().position(|key| !key.is_in_use).unwrap_or(keys.len());
        if place == MOST_KEYS {
            return Err(EAGAIN);
        }
        keys.pad(place + 1, Key { is_in_use: false, generation: 0, destructor: None })?;
        keys[place] = Key { is_in_use: true, generation: keys[place].generation + 1, destructor };
        *key = place as pthread_key_t + 1;
        Ok(())
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_key_delete(key: pthread_key_t) -> c_int {
    let was_in_use =
        KEYS.with(|keys| keys.get_mut(place(key)).is_some_and(|key| core::mem::take(&mut key.is_in_use)));
    if was_in_use { 0 } else { EINVAL }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_getspecific(key: pthread_key_t) -> *mut c_void {
    value_at(place(key)).map_or(null_mut(), |(pointer, _)| pointer)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_setspecific(key: pthread_key_t, pointer: *const c_void) -> c_int {
    errno::number(key_at(place(key)).and_then(|Key { generation, .. }| {
        let mut values = VALUES.borrow_mut();
        values.pad(place(key) + 1, NO_VALUE)?;
        values[place(key)] = Value { generation, pointer: pointer.cast_mut() };
        Ok(())
    }))
}

/// For a thread that ends.
pub unsafe fn run_destructors() {
    for _ in 0..ROUNDS {
        let count = VALUES.borrow().len();
        for place in 0..count {
            if let Some((pointer, Key { destructor: Some(destructor), .. })) = value_at(place) {
                VALUES.borrow_mut()[place] = NO_VALUE;
                destructor(pointer);
            }
        }
    }
    VALUES.replace(List::new());
}
