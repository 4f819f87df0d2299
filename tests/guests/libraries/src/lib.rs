//! A flaky test for each library that ndwasm knows, most after an innocent use of the same library.
//!
//! A `blame:` comment marks each line that a site must name, with its factor.
#![cfg(test)]

use std::hash::BuildHasher;
use std::hint::black_box;
use std::time::Duration;

#[test]
fn flaky_hashbrown() {
    black_box(hashbrown::HashSet::<u8>::new());
    let set: hashbrown::HashSet<u8> = (0..3).collect(); // blame: hash
    assert_ne!(set.iter().next(), Some(&1));
}

#[test]
fn flaky_hashbrown_15() {
    black_box(hashbrown_15::HashSet::<u8>::new());
    let set: hashbrown_15::HashSet<u8> = (0..3).collect(); // blame: hash
    assert_ne!(set.iter().next(), Some(&1));
}

#[test]
fn flaky_ahash() {
    black_box(ahash::AHashSet::<u8>::new());
    let set: ahash::AHashSet<u8> = (0..3).collect(); // blame: hash
    assert_ne!(set.iter().next(), Some(&1));
}

#[test]
fn flaky_ahash_by_the_seed_that_all_its_maps_share() {
    let hasher = ahash::RandomState::with_seed(1); // blame: hash
    assert_ne!(hasher.hash_one(1) % 4, 1);
}

#[test]
fn flaky_hashbrown_14_by_that_seed_alone() {
    let mut set = hashbrown_14::HashSet::new();
    set.extend(0..3_u8); // blame: hash
    assert_ne!(set.iter().next(), Some(&1));
}

#[test]
fn steady_ahash_with_all_its_seeds() {
    let hash = || ahash::RandomState::with_seeds(1, 2, 3, 4).hash_one(1);
    assert_eq!(hash(), hash());
}

#[test]
fn steady_with_a_cell_like_the_one_for_ahashs_seed() {
    static SEEDS: once_cell::race::OnceBox<[[u64; 4]; 2]> = once_cell::race::OnceBox::new();
    assert_eq!(SEEDS.get_or_init(|| Box::new([[7; 4]; 2])), &[[7; 4]; 2]);
}

#[test]
fn flaky_indexmap() {
    // In optimised code, two maps that one function makes in a row share a draw.
    black_box(indexmap::IndexSet::<u8>::new as fn() -> _)();
    let set = indexmap::IndexSet::<u8>::new(); // blame: hash
    assert_ne!(set.hasher().hash_one(1) % 4, 1);
}

#[test]
fn steady_indexmap_keeps_its_order() {
    let set: indexmap::IndexSet<u8> = (0..9).collect();
    assert!(set.into_iter().eq(0..9));
}

/// In optimised code the generator's seed is the one choice, made at its first use.
fn innocent_draw<T>(draw: fn() -> T) {
    if cfg!(debug_assertions) {
        black_box(draw());
    }
}

#[test]
fn flaky_rand() {
    innocent_draw(rand::random::<u64>);
    assert_ne!(rand::random::<u32>() % 9, 4); // blame: random
}

#[test]
fn flaky_rand_bytes() {
    innocent_draw(rand::random::<u32>);
    let mut bytes = [0_u8; 3];
    rand::fill(&mut bytes); // blame: random
    assert_ne!(bytes[1] % 9, 4);
}

#[test]
fn flaky_rand_8() {
    innocent_draw(rand_8::random::<u32>);
    assert_ne!(rand_8::random::<u64>() % 9, 4); // blame: random
}

#[test]
fn steady_rand_with_a_seed() {
    use rand_8::{rngs::StdRng, Rng, SeedableRng};
    assert_eq!(StdRng::seed_from_u64(1).gen::<u64>(), StdRng::seed_from_u64(1).gen::<u64>());
}

#[test]
fn flaky_getrandom() {
    black_box(getrandom::u32().unwrap());
    assert_ne!(getrandom::u32().unwrap() % 9, 4); // blame: random
}

#[test]
fn flaky_uuid() {
    black_box(uuid::Uuid::new_v4());
    assert!(!uuid::Uuid::new_v4().to_string().starts_with('0')); // blame: random
}

#[test]
fn flaky_fastrand() {
    assert_ne!(fastrand::u8(..9), 4); // blame: random
}

#[test]
fn flaky_chrono() {
    black_box(chrono::Utc::now());
    assert!(chrono::Utc::now().timestamp() < 2_000_000_000); // blame: clock
}

#[test]
fn flaky_time() {
    black_box(time::OffsetDateTime::now_utc());
    assert!(time::OffsetDateTime::now_utc().year() < 2033); // blame: clock
}

#[test]
fn flaky_jiff() {
    black_box(jiff::Timestamp::now());
    assert!(jiff::Timestamp::now().as_second() < 2_000_000_000); // blame: clock
}

#[tokio::test]
async fn flaky_tokio_timer() {
    let start = tokio::time::Instant::now();
    tokio::time::sleep(Duration::from_millis(50)).await;
    assert!(start.elapsed() < Duration::from_millis(500)); // blame: clock
}

#[tokio::test]
async fn steady_tokio_timer() {
    let start = tokio::time::Instant::now();
    tokio::time::sleep(Duration::from_secs(3_600)).await;
    assert!(start.elapsed() >= Duration::from_secs(3_600));
}

#[test]
fn flaky_tokio_select() {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let first = builder.build().unwrap().block_on(async {
        tokio::select! { () = async {} => true, () = async {} => false } // blame: random
    });
    assert!(first);
}

#[tokio::test]
async fn flaky_tokio_task() {
    let work = async {
        tokio::select! { () = async {} => true, () = async {} => false } // blame: random
    };
    assert!(tokio::spawn(work).await.unwrap()); // site: spawn
}
