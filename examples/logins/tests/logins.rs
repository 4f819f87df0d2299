//! One of these tests fails if midnight falls in the microsecond between two of its lines.

use logins::{day_of, Sessions, Token};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

// ANCHOR: flaky
#[test]
fn token_carries_its_day() {
    let token = Token::issue("Ada");
    let today = day_of(SystemTime::now());
    assert_eq!(token.day, today);
}
// ANCHOR_END: flaky

// ANCHOR: fixed
#[test]
fn token_is_valid_when_issued() {
    let now = SystemTime::now();
    assert!(Token::issue_at("Ada", now).is_valid_at(now));
}
// ANCHOR_END: fixed

#[test]
fn each_user_has_one_session() {
    let mut sessions = Sessions::default();
    ["Grace", "Ada", "grace"].into_iter().for_each(|user| sessions.log_in(user));
    assert_eq!(sessions.users(), ["ada", "grace"]);
}

#[test]
fn token_lapses_the_next_day() {
    let token = Token::issue_at("Ada", UNIX_EPOCH);
    assert!(!token.is_valid_at(UNIX_EPOCH + Duration::from_secs(86_400)));
}
