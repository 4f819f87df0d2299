//! Session tokens that last until the end of the day on which they were issued.

use std::collections::HashMap;
use std::time::{SystemTime, UNIX_EPOCH};

/// Whole days since 1970.
pub fn day_of(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() / 86_400)
}

/// Proof that a user logged in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub user: String,
    pub day: u64,
}

impl Token {
    pub fn issue(user: &str) -> Token {
        Token::issue_at(user, SystemTime::now())
    }

    pub fn issue_at(user: &str, now: SystemTime) -> Token {
        Token { user: user.to_lowercase(), day: day_of(now) }
    }

    pub fn is_valid_at(&self, now: SystemTime) -> bool {
        self.day == day_of(now)
    }
}

/// The newest token of each user.
#[derive(Default)]
pub struct Sessions(HashMap<String, Token>);

impl Sessions {
    pub fn log_in(&mut self, user: &str) {
        let token = Token::issue(user);
        self.0.insert(token.user.clone(), token);
    }

    /// Sorted, so that the map's order does not leak.
    pub fn users(&self) -> Vec<&str> {
        let mut users: Vec<_> = self.0.keys().map(String::as_str).collect();
        users.sort_unstable();
        users
    }
}
