//! Reads a log from standard input, and prints how often each kind of error is in it.

use std::collections::HashMap;
use std::io::{self, BufRead};

fn main() -> io::Result<()> {
    let mut counts: HashMap<String, u32> = HashMap::new();
    for line in io::stdin().lock().lines() {
        let line = line?;
        let mut words = line.split(' ').skip_while(|word| *word != "ERROR");
        if let Some(kind) = words.nth(1) {
            *counts.entry(kind.to_owned()).or_default() += 1;
        }
    }
    for (kind, count) in counts {
        println!("{count:6} {kind}");
    }
    Ok(())
}
