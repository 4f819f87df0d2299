//! Reads the real machine in the ways that a recording must keep. The argument picks which.

use std::collections::HashSet;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{env, fs, io, process, thread};

fn everything() -> io::Result<()> {
    let start = Instant::now();
    println!("date {}", SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_nanos());
    println!("keys {:?}", (0..30).collect::<HashSet<_>>());
    println!("shown {:?}, at {:p}", env::var("SHOWN"), Box::new(0));
    let mut bytes = [0; 16];
    io::Read::read_exact(&mut fs::File::open("/dev/urandom")?, &mut bytes)?;
    println!("random {bytes:?}");
    for entry in fs::read_dir("/data")? {
        println!("entry {}", entry?.file_name().to_string_lossy());
    }
    let changed = fs::metadata("/data/a")?.modified()?.duration_since(UNIX_EPOCH).unwrap();
    println!("file {} of {}", fs::read_to_string("/data/a")?, changed.as_secs());
    fs::write("/data/a", "changed")?;
    fs::write(env::temp_dir().join("scratch"), "")?;
    println!("input {}, in process {}", io::read_to_string(io::stdin())?, process::id());
    thread::sleep(Duration::from_millis(20));
    println!("took {:?}", start.elapsed());
    Ok(())
}

fn main() -> io::Result<()> {
    match env::args().nth(1).unwrap_or_default().as_str() {
        "everything" => everything()?,
        "flag" => {
            let noise = (SystemTime::now(), (0..30).collect::<HashSet<_>>(), env::var("SHOWN"));
            assert!(env::var("NEW_CHECKOUT").is_err(), "{noise:?}"); // site: flag
        }
        "list" => println!("{:?}", env::vars().find(|(name, _)| name == "SHOWN")),
        "first" => {
            let first = fs::read_dir("/data")?.next().unwrap()?; // site: first
            assert_eq!(first.file_name(), "00");
        }
        "count" => assert!(env::vars().count() == 1 && fs::metadata("/tmp").is_err()),
        "secret" => assert!(env::var("PASSWORD").is_err()),
        "hang" => {
            while env::vars().any(|(name, _)| name == "SHOWN") {
                thread::sleep(Duration::from_secs(1))
            }
        }
        "other" => print!("{}", fs::read_to_string("/data/b")?),
        "reads" => println!("{:?}", (0..200_000).map(|_| Instant::now()).max()),
        _ => {}
    }
    Ok(())
}
