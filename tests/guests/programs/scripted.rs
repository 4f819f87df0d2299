//! Follows a script of letters. Each small letter prints a line, led by the factor that it reads.

use std::collections::{HashMap, HashSet};
use std::hint::black_box;
use std::io::{Read, Write};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{env, fs, process, thread};

#[link(wasm_import_module = "wasi_snapshot_preview1")]
extern "C" {
    fn random_get(bytes: *mut u8, len: usize) -> i32;
    fn path_filestat_get(fd: u32, flags: u32, path: *const u8, len: usize, status: *mut [u64; 8]) -> i32;
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    // SAFETY: the pointer and the length describe one array.
    assert_eq!(unsafe { random_get(bytes.as_mut_ptr(), N) }, 0);
    bytes
}

fn listing() -> Vec<String> {
    fs::read_dir("/data").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn modified(path: &str) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// How long this takes depends on the order, which the clock must not notice.
fn hash_order() -> [u32; 8] {
    let set: HashSet<u32> = (0..8).collect();
    let mut items = set.iter();
    let order = std::array::from_fn(|_| *items.next().unwrap());
    (0..order[0] * 1_000).for_each(|turn| _ = black_box(turn));
    order
}

/// What every healthy machine does.
fn healthy(start: Instant, slept: Duration) {
    let (wall, before) = (SystemTime::now(), Instant::now());
    let days = wall.duration_since(UNIX_EPOCH).unwrap().as_secs() / 86_400;
    assert!((20_887..20_887 + 15 * 366).contains(&days));
    thread::sleep(Duration::from_millis(5));
    assert!(before.elapsed() >= Duration::from_millis(5));
    assert!(wall.elapsed().unwrap() >= Duration::from_millis(5));
    assert!(start.elapsed() < slept + Duration::from_millis(2_050));

    fs::write("/tmp/whole", [7; 2_000]).unwrap();
    assert!(modified("/tmp/whole").unwrap() <= SystemTime::now());
    assert_eq!(fs::File::open("/tmp/whole").unwrap().read(&mut [0; 2_000]).unwrap(), 2_000);
    assert_eq!(std::io::stderr().write(&[b'.'; 512]).unwrap(), 512);
    assert_eq!(listing(), listing());
    assert!(env::temp_dir().is_dir() && env::home_dir().unwrap().is_dir());

    let (one, other) = (random::<8>(), random::<8>());
    assert!(one != other && one != [0; 8] && one != [0xff; 8]);
    assert_eq!(env::var_os("SERVICE_URL"), None);
    assert_eq!(env::vars().collect::<HashMap<_, _>>().get("USER"), env::var("USER").ok().as_ref());
    let block = black_box(vec![1_u8; 3]);
    assert_eq!(block.as_ptr() as usize % 16, 0);
    assert!((1..1 << 22).contains(&process::id()));
}

// `soft_link` is deprecated, but it is the only stable way to make a symlink on WASI.
#[allow(deprecated)]
fn main() {
    let (start, mut slept) = (Instant::now(), Duration::ZERO);
    for (turn, letter) in env::args().nth(1).unwrap_or_default().chars().enumerate() {
        let file = ["/data/a.txt", "/data/b.txt", "/data/sub/d.txt"][turn % 3];
        match letter {
            'c' => println!("clock {:?}", SystemTime::now()),
            'm' => println!("clock {:?}", start.elapsed()),
            's' => {
                thread::sleep(Duration::from_millis(30));
                slept += Duration::from_millis(30);
            }
            'w' => println!("clock {:?}", fs::write("/tmp/new", "x").map(|()| modified("/tmp/new")).ok()),
            'h' => println!("hash {:?}", hash_order()),
            'r' => println!("random {:?}", random::<4>()),
            'e' => println!("env {:?}", ["CI", "USER", "LANG", "SERVICE_URL"].map(env::var_os)),
            'v' => println!("env {:?} {:?}", Vec::from_iter(env::vars()), thread::available_parallelism()),
            'l' => println!("fs {:?}", listing()),
            't' => println!("fs {:?}", modified(file)),
            'i' => {
                let mut status = [0; 8];
                // SAFETY: the path has that length, and a `filestat` has 64 bytes.
                unsafe { path_filestat_get(3, 0, "a.txt".as_ptr(), 5, &mut status) };
                println!("fs inode {}", status[1]);
            }
            'a' => println!("layout {:p} {:p}", Box::new(turn), &turn),
            'p' => println!("pid {}", process::id()),
            'n' => println!("nan {:x}", (black_box(0.0_f64) / black_box(0.0)).to_bits()),
            'j' => {
                let order = std::sync::Mutex::new(Vec::with_capacity(3));
                let worker = |name| {
                    order.lock().unwrap().push(name);
                    (random::<2>(), hash_order())
                };
                let draws = thread::scope(|scope| {
                    [0, 1, 2].map(|name| scope.spawn(move || worker(name))).map(|it| it.join().unwrap())
                });
                println!("schedule {:?}", order.into_inner().unwrap());
                println!("random {:?}\nhash {:?}", draws.map(|it| it.0), draws.map(|it| it.1));
            }
            'F' => assert!(random::<1>()[0] % 40 != 7),
            'O' if env::var_os("CI").is_some() => (0..u64::MAX).for_each(|line| println!("{line}")),
            'O' => {}
            'H' => healthy(start, slept),
            'W' => _ = fs::write(file, "changed"),
            'D' => _ = fs::remove_file(file),
            'R' => _ = fs::rename("/data/sub", format!("/data/sub-{turn}")),
            'L' => _ = fs::hard_link(file, format!("/data/../data/link-{turn}")),
            'M' => _ = fs::create_dir_all(format!("/data/sub/made-{turn}")),
            'S' => _ = fs::soft_link("..", "/data/up").and(fs::write("/data/up/out.txt", "x")),
            'T' => _ = fs::File::options().write(true).open(file).and_then(|it| it.set_modified(UNIX_EPOCH)),
            _ => panic!("no such letter: {letter}"),
        }
    }
}

#[test]
fn computes_and_prints() {
    println!("{:?}", Vec::from_iter(1..5));
}

#[test]
fn returns_a_result() -> Result<(), std::num::ParseIntError> {
    "7".parse::<u8>().map(drop)
}

#[test]
#[should_panic(expected = "on purpose")]
fn panics() {
    panic!("on purpose");
}
