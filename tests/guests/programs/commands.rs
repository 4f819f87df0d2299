//! Commands whose output may depend on the machine. The first argument picks one.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::time::SystemTime;
use std::{env, fs, process};

fn main() {
    let args: Vec<String> = env::args().skip(1).collect();
    match args[0].as_str() {
        "names" => {
            println!("header");
            let names = HashSet::from(["ada", "brian", "grace"]);
            names.iter().for_each(|name| println!("{name}"));
            println!("footer");
        }
        "index" => {
            let entries = fs::read_dir("/site").unwrap();
            let names =
                Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
            fs::write("/site/index.txt", names.join("\n")).unwrap();
        }
        "scratch" => fs::write("/tmp/stamp", format!("{:?}", SystemTime::now())).unwrap(),
        "two-causes" => {
            println!("{}", process::id());
            println!("{:?}", env::var_os("NO_COLOR"));
        }
        "one-read" => println!("{}", io::stdin().read(&mut [0; 100]).unwrap()),
        "one-write" => _ = io::stderr().write(&[b'x'; 10_000]).unwrap(),
        "echo" => {
            println!("{:?} {:?} {:?}", &args[1..], env::var("GREETING"), fs::read_to_string("note.txt").ok());
            println!("{:?}", SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs());
            io::copy(&mut io::stdin(), &mut io::stdout()).unwrap();
        }
        other => panic!("no such command: {other}"),
    }
}
