//! Tests that use a library for commands, cases, locks, logs or a mock server. Each name begins with its verdict.

use serial_test::serial;
use std::io::{Read, Write};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

#[test]
fn steady_command() {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_frameworks"));
    command.args(["a", "b"]).assert().success().stdout("a+b\n");
}

#[rstest::rstest]
#[case(1)]
#[case(2)]
fn steady_cases(#[case] number: u32) {
    assert!(number < 3);
}

fn borrow(level: &AtomicU32, wanted: u32) {
    level.store(wanted, SeqCst);
    assert_eq!(level.swap(0, SeqCst), wanted);
}

static GUARDED: AtomicU32 = AtomicU32::new(0);
static UNDER_TWO_KEYS: AtomicU32 = AtomicU32::new(0);

#[test]
#[serial]
fn steady_one_at_a_time() {
    borrow(&GUARDED, 1);
}

#[test]
#[serial]
fn steady_one_at_a_time_too() {
    borrow(&GUARDED, 2);
}

#[test]
#[serial(one)]
fn flaky_under_one_key() {
    borrow(&UNDER_TWO_KEYS, 1);
}

#[test]
#[serial(other)]
fn flaky_under_another_key() {
    borrow(&UNDER_TWO_KEYS, 2);
}

#[test_log::test]
fn steady_with_a_logger() {
    assert!(log::set_logger(log::logger()).is_err());
}

#[test]
fn steady_with_a_mock_server() {
    let mut server = mockito::Server::new();
    let mock = server.mock("GET", "/hello").with_body("world").create();
    let (mut stream, mut answer) =
        (std::net::TcpStream::connect(server.host_with_port()).unwrap(), String::new());
    stream.write_all(b"GET /hello HTTP/1.1\r\nconnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.ends_with("world"), "{answer}");
    mock.assert();
}
