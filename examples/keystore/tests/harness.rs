use keystore::{Command, Pipeline, Result, Store};
use std::collections::HashSet;

/// A pool goes by how its type is written, so the `String` that `get` returns does not become a key.
type Key = String;

#[ndwasm_guest::harness(pools(Store = 1, Key = 3, Pipeline = 1))]
mod store {
    use super::*;

    #[action]
    fn open() -> Store {
        Store::default()
    }

    #[action]
    fn key(#[range('a'..='d')] name: char) -> Key {
        name.to_string()
    }

    #[action(idempotent)]
    fn set(store: &mut Store, key: &Key, #[values("1", "x")] text: &str) {
        store.set(key, text)
    }

    #[action]
    fn get(store: &Store, key: &Key) -> Result<String> {
        store.get(key).map(str::to_owned)
    }

    #[action]
    fn append(store: &mut Store, key: &Key, #[values("1", "x")] text: &str) -> Result<usize> {
        store.append(key, text)
    }

    #[action]
    fn incr(store: &mut Store, key: &Key) -> Result<i64> {
        store.incr(key)
    }

    #[action]
    fn del(store: &mut Store, key: &Key) -> bool {
        store.del(key)
    }

    #[action]
    fn exists(store: &Store, key: &Key) -> bool {
        store.exists(key)
    }

    #[action]
    fn rename(store: &mut Store, old: &Key, new: &Key) -> Result<()> {
        store.rename(old, new)
    }

    #[action]
    fn keys(store: &Store) -> Vec<String> {
        store.keys()
    }

    #[action]
    fn randomkey(store: &Store) -> Option<String> {
        store.randomkey()
    }

    #[action]
    fn dbsize(store: &Store) -> usize {
        store.dbsize()
    }

    #[action]
    fn expire(store: &mut Store, key: &Key, #[range(1..=10)] seconds: u64) -> Result<()> {
        store.expire(key, seconds)
    }

    #[action]
    fn setex(store: &mut Store, key: &Key, #[range(1..=10)] seconds: u64) {
        store.setex(key, "1", seconds)
    }

    #[action]
    fn persist(store: &mut Store, key: &Key) {
        store.persist(key)
    }

    #[action]
    fn ttl(store: &Store, key: &Key) -> Option<u64> {
        store.ttl(key)
    }

    #[action]
    fn lpush(store: &mut Store, key: &Key, #[range(0..4)] item: u8) -> Result<()> {
        store.lpush(key, item)
    }

    #[action]
    fn rpop(store: &mut Store, key: &Key) -> Result<Option<u8>> {
        store.rpop(key)
    }

    #[action]
    fn sadd(store: &mut Store, key: &Key, #[range(0..4)] item: u8) -> Result<bool> {
        store.sadd(key, item)
    }

    #[action]
    fn srem(store: &mut Store, key: &Key, #[range(0..4)] item: u8) -> Result<bool> {
        store.srem(key, item)
    }

    #[action]
    fn smembers(store: &Store, key: &Key) -> Result<HashSet<u8>> {
        store.smembers(key).cloned()
    }

    #[action]
    fn srandmember(store: &Store, key: &Key) -> Result<Option<u8>> {
        store.srandmember(key)
    }

    #[action]
    fn spop(store: &mut Store, key: &Key) -> Result<Option<u8>> {
        store.spop(key)
    }

    #[action]
    fn pipeline() -> Pipeline {
        Pipeline::default()
    }

    #[action]
    fn queue_set(pipeline: &mut Pipeline, key: &Key) {
        pipeline.push(Command::Set(key.to_owned(), "1".to_owned()))
    }

    #[action]
    fn queue_incr(pipeline: &mut Pipeline, key: &Key) {
        pipeline.push(Command::Incr(key.to_owned()))
    }

    #[action]
    fn queue_del(pipeline: &mut Pipeline, key: &Key) {
        pipeline.push(Command::Del(key.to_owned()))
    }

    #[action]
    fn execute(store: &mut Store, pipeline: &mut Pipeline) -> Vec<bool> {
        store.execute(pipeline)
    }

    #[property]
    fn holds_only_the_keys_that_it_was_given(store: &Store) -> bool {
        store.dbsize() <= 4
    }
}
