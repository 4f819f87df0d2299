//! A `reaches:` comment says what the audit must give the function below it. A `?` marks a guess.

use std::collections::HashMap;
use std::fmt;
use std::sync::Mutex;
use std::time::SystemTime;

trait Source {
    fn read(&self) -> u64;
}

struct Wall;

impl Source for Wall {
    fn read(&self) -> u64 {
        seconds()
    }
}

trait Shape {
    fn area(&self) -> u64;
}

impl Shape for u8 {
    fn area(&self) -> u64 {
        u64::from(*self).pow(2)
    }
}

struct Stamp;

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", seconds())
    }
}

type Command = fn() -> u32;
type Hook = fn(u8, u8, u8) -> bool;

static COMMANDS: [(&str, Command); 2] = [("one", || 1), ("pid", process)];
static HOOK: Mutex<Option<Hook>> = Mutex::new(None);

// reaches: clock
fn seconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

// reaches: pid
fn process() -> u32 {
    std::process::id()
}

// reaches: clock?
fn handed_a_trait_object(source: &dyn Source) -> u64 {
    source.read()
}

// reaches:
fn handed_another_trait(shapes: &[&dyn Shape]) -> u64 {
    shapes.iter().map(|shape| shape.area()).sum()
}

// reaches: env?
fn through_a_static() -> bool {
    HOOK.lock().unwrap().is_some_and(|hook| hook(1, 2, 3))
}

// reaches: hash
fn walking_a_map(map: &HashMap<u8, u8>) -> Option<u8> {
    map.keys().next().copied()
}

// reaches: hash
fn printing_a_map(map: &HashMap<u8, u8>) -> String {
    format!("{map:?}")
}

// reaches: env
fn choosing_a_variable(is_other: bool) -> bool {
    std::env::var(if is_other { "OTHER" } else { "CI" }).is_ok()
}

// reaches:
fn asking_a_map(map: &HashMap<u8, u8>) -> bool {
    map.contains_key(&1) && map == &map.clone()
}

// reaches: clock
#[test]
fn making_a_trait_object() {
    assert!(handed_a_trait_object(&Wall) > 0);
}

// reaches: clock
#[test]
fn behind_display() {
    assert!(!Stamp.to_string().is_empty());
}

// reaches: pid
#[test]
fn in_a_table() {
    assert!(COMMANDS.iter().all(|(_, command)| command() > 0));
}

// reaches: env
#[test]
fn in_a_boxed_closure() {
    let read: Box<dyn Fn() -> bool> = Box::new(|| std::env::var("CI").is_ok());
    *HOOK.lock().unwrap() = Some(|_, _, _| std::env::var_os("CI").is_some());
    assert_eq!(read(), through_a_static());
}

// reaches: hash
#[test]
fn making_a_map() {
    let map = HashMap::from([(1, 2)]);
    assert_eq!(printing_a_map(&map), "{1: 2}");
    assert!(asking_a_map(&map) && walking_a_map(&map) == Some(1));
}

// reaches: env
#[test]
fn with_either_variable() {
    assert!(!choosing_a_variable(true));
}

// reaches: layout
#[test]
fn printing_an_address() {
    assert!(format!("{:p}", &Wall).starts_with("0x"));
}

// reaches:
#[test]
fn printing_and_asserting() {
    println!("{:?} {}", vec![1.5], handed_another_trait(&[&2]));
    eprintln!("{}", "7".parse::<u8>().unwrap());
    assert_eq!(handed_another_trait(&[&2, &3]), 13);
}
