//! One sound test of each kind whose speed `cargo bench --bench speed` measures.

use rayon::prelude::*;
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

#[test]
fn over_tcp() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (mut server, _) = listener.accept().unwrap();
    client.write_all(b"ping").unwrap();
    drop(client);
    let mut received = String::new();
    server.read_to_string(&mut received).unwrap();
    assert_eq!(received, "ping");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn on_tokio() {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(2);
    for number in 1..=4 {
        let sender = sender.clone();
        tokio::spawn(async move { sender.send(number).await.unwrap() });
    }
    drop(sender);
    let mut sum = 0;
    while let Some(number) = receiver.recv().await {
        sum += number;
    }
    assert_eq!(sum, 10);
}

#[test]
fn on_rayon() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    assert_eq!(pool.install(|| (1..=100).into_par_iter().sum::<u32>()), 5_050);
}

#[test]
fn with_a_child() {
    let output = Command::new(env!("CARGO_BIN_EXE_speed")).arg("you").output().unwrap();
    assert_eq!(output.stdout, b"hello, you\n");
}

#[test]
fn computes() {
    let rounds: u64 = std::env::var("ROUNDS").map_or(0, |rounds| rounds.parse().unwrap());
    let mut numbers = Vec::from_iter((0..rounds).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20));
    numbers.sort();
    let mut digits = BTreeMap::new();
    for number in &numbers {
        *digits.entry(number % 1_000).or_insert(0) += number.to_string().len();
    }
    assert!(digits.values().sum::<usize>() >= numbers.len());
}
