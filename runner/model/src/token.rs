//! Tokens: a test and a world, as one shell-safe word.
//!
//! A token is its format version as one character, then unpadded URL-safe Base64 of the
//! postcard encoding of [`Token`] and three bytes of that encoding's BLAKE3 digest. Format 1 is of a build for
//! `wasm32-wasip1-threads` or of a WASI module that a user brought. Format 2 has the target's byte before the encoding, and
//! its digest also covers the version.

use crate::{Triple, World};
use data_encoding::BASE64URL_NOPAD;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// The target of every token in format 1.
const FIRST_TRIPLE: Triple = Triple::WasiThreads;
/// With three bytes, one mistyped token in 16 million is accepted, and they cost four characters.
const CHECK_BYTES: usize = 3;

/// The first bytes of a BLAKE3 digest: enough to tell a few things apart.
pub fn fingerprint<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut short = [0; N];
    short.copy_from_slice(&blake3::hash(bytes).as_bytes()[..N]);
    short
}

/// All that is needed to repeat one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub origin: Origin,
    pub world: World,
    /// What a harness is to do. Its bytes follow the encoding of the rest.
    #[serde(skip)]
    pub script: Vec<u8>,
}

/// Fingerprints of everything that a run depends on besides its world. They are short so that tokens are:
/// they catch mistakes, and are no defence against a forgery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// Identifies the module among those of a package, by its name.
    pub module: [u8; 2],
    /// Covers the module's code and data, so that a rebuild is noticed.
    pub build: [u8; 3],
    /// Identifies the test by its name. It is the longest, since a module can have thousands of tests.
    pub test: [u8; 5],
    /// Covers the declared inputs, so that a missing one is noticed.
    pub inputs: [u8; 2],
    /// What the test was built for. A world means nothing on another target, whose std makes other choices.
    #[serde(skip, default = "first_triple")]
    pub triple: Triple,
}

fn first_triple() -> Triple {
    FIRST_TRIPLE
}

/// Why a string is not a valid token.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    #[error("it is cut short or mistyped")]
    Damaged,
    #[error("it is mistyped, or in format {0} of a later ndwasm")]
    Version(char),
}

fn check_bytes(version: char, body: &[u8]) -> [u8; CHECK_BYTES] {
    if version == '1' { fingerprint(body) } else { fingerprint(&[&[version as u8], body].concat()) }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (version, bytes) = match self.origin.triple {
            FIRST_TRIPLE => ('1', postcard::to_stdvec(self)),
            triple => ('2', postcard::to_stdvec(&(triple, self))),
        };
        let mut bytes = bytes.map_err(|_| fmt::Error)?;
        bytes.extend(&self.script);
        bytes.extend(check_bytes(version, &bytes));
        write!(f, "{version}{}", BASE64URL_NOPAD.encode(&bytes))
    }
}

impl FromStr for Token {
    type Err = TokenError;

    fn from_str(word: &str) -> Result<Self, TokenError> {
        let (version, text) = match word.chars().next() {
            Some(version @ ('1' | '2')) => (version, &word[1..]),
            Some(later @ '3'..='9') => return Err(TokenError::Version(later)),
            _ => return Err(TokenError::Damaged),
        };
        let bytes = BASE64URL_NOPAD.decode(text.as_bytes()).map_err(|_| TokenError::Damaged)?;
        let checked = bytes.split_last_chunk().filter(|(body, check)| **check == check_bytes(version, body));
        let (body, _) = checked.ok_or(TokenError::Damaged)?;
        let (triple, body) = match version {
            '1' => (FIRST_TRIPLE, body),
            _ => postcard::take_from_bytes(body).map_err(|_| TokenError::Damaged)?,
        };
        let (token, script): (Token, _) = postcard::take_from_bytes(body).map_err(|_| TokenError::Damaged)?;
        Ok(Token { origin: Origin { triple, ..token.origin }, world: token.world, script: script.to_vec() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::factors::{clock, env, fs, hash, layout, net, order, pid, random, schedule};
    use crate::testing::seeded;
    use crate::{Answer, Deviation, Span};
    use proptest::prelude::*;

    /// One of every kind of answer that one thread can meet. This token is stored, so a new kind of
    /// answer needs a test of its own.
    fn every_answer() -> Token {
        // Day 1, second 2 and nanosecond 3, at a later read 4 ns into the run.
        let moment = postcard::from_bytes(&[1, 1, 1, 2, 1, 3, 4, 1]).unwrap();
        let answers: [Answer; _] = [
            clock::Answer::Date(moment).into(),
            clock::Answer::Resolution(1).into(),
            clock::Answer::FileResolution(2).into(),
            clock::Answer::Pause(3).into(),
            clock::Answer::StepBack(4).into(),
            hash::Answer::Keys(5).into(),
            random::Answer::Stream(6).into(),
            random::Answer::Forced { offset: 1, len: 2, value: 3 }.into(),
            random::Answer::Repeat { len: 2 }.into(),
            env::Answer::Variable { name: "CI".into(), value: Some("1".into()) }.into(),
            env::Answer::Order(7).into(),
            env::Answer::Cpus(8).into(),
            fs::Answer::Listing(fs::Order::Hashed(9)).into(),
            fs::Answer::Inodes(10).into(),
            fs::Answer::MountedTimes(11).into(),
            fs::Answer::ShortStream.into(),
            fs::Answer::Transfer(fs::Mishap::DiskFull).into(),
            layout::Answer::Place { seed: 12, which: layout::Which::Half }.into(),
            layout::Answer::Content(13).into(),
            layout::Answer::Unaligned.into(),
            layout::Answer::Stack(16).into(),
            pid::Answer(14).into(),
        ];
        let origin =
            Origin { module: [1; 2], build: [2; 3], test: [3; 5], inputs: [4; 2], triple: FIRST_TRIPLE };
        Token {
            origin,
            script: Vec::new(),
            world: answers.into_iter().map(|it| Deviation::new(it, Span::of(1..3))).collect(),
        }
    }

    #[test]
    fn a_stored_token_of_format_1_opens_whole() {
        let stored = include_str!("../../../tests/stored/format-1.world").trim();
        assert_eq!(every_answer().to_string(), stored);
        assert_eq!(stored.parse(), Ok(every_answer()));
    }

    #[test]
    fn a_stored_token_with_threads_and_other_tests_opens_whole() {
        let answers: [Answer; _] = [
            schedule::Answer::Preempt { to: Some(1) }.into(),
            schedule::Answer::Stall(2).into(),
            schedule::Answer::Next(3).into(),
            schedule::Answer::Priorities { seed: 4, changes: vec![5] }.into(),
            schedule::Answer::WakeLast.into(),
            schedule::Answer::Spurious.into(),
            order::Answer::After("a".to_owned()).into(),
            order::Answer::Beside { test: "b".to_owned(), theirs: Some(6), ours: None }.into(),
        ];
        let token =
            Token { world: answers.into_iter().map(Deviation::throughout).collect(), ..every_answer() };
        let stored = include_str!("../../../tests/stored/format-1-threads.world").trim();
        assert_eq!(token.to_string(), stored);
        assert_eq!(stored.parse(), Ok(token));
    }

    #[test]
    fn a_stored_token_with_uptime_and_shared_seeds_opens_whole() {
        let answers: [Answer; _] = [
            clock::Answer::Uptime(1).into(),
            clock::Answer::Computing.into(),
            hash::Answer::Shared(2).into(),
            env::Answer::Recorded { name: "KEY".into() }.into(),
        ];
        let token =
            Token { world: answers.into_iter().map(Deviation::throughout).collect(), ..every_answer() };
        let stored = include_str!("../../../tests/stored/format-1-uptime.world").trim();
        assert_eq!(token.to_string(), stored);
        assert_eq!(stored.parse(), Ok(token));
    }

    #[test]
    fn a_stored_token_with_the_network_opens_whole() {
        let answers = [
            net::Answer::Late(net::Traffic::Data, 1),
            net::Answer::Late(net::Traffic::Connection, 2),
            net::Answer::Late(net::Traffic::Close, 3),
            net::Answer::Parts(4),
            net::Answer::SmallParts(5),
            net::Answer::Ports(6),
            net::Answer::ReusedPort,
            net::Answer::ReversedEvents,
            net::Answer::Lost,
            net::Answer::Overtakes,
            net::Answer::PortTaken,
        ];
        let origin = Origin { triple: Triple::Linux, ..every_answer().origin };
        let token = Token {
            origin,
            script: Vec::new(),
            world: answers.into_iter().map(Deviation::throughout).collect(),
        };
        let stored = include_str!("../../../tests/stored/format-2-net.world").trim();
        assert_eq!(token.to_string(), stored);
        assert_eq!(stored.parse(), Ok(token));
    }

    #[test]
    fn a_stored_token_with_a_harnesses_steps_opens_whole() {
        use ndwasm_guest::wire::script::{self, Script, Step, Task};
        let task = Task::Play(vec![Step { action: 1, args: vec![2, 300], slot: 4 }]);
        let script = Script { task, retries: true, final_pools: Some(vec![5]), constant: vec![6] };
        let token = Token { script: script::encode(&script), world: World::BASELINE, ..every_answer() };
        let stored = include_str!("../../../tests/stored/format-1-steps.world").trim();
        assert_eq!(token.to_string(), stored);
        assert_eq!(script::decode(&stored.parse::<Token>().unwrap().script), Some(script));
    }

    #[test]
    fn a_token_names_its_target_and_cannot_be_taken_for_the_other_format() {
        for (triple, other) in [(Triple::Linux, "1"), (Triple::WasiThreads, "2"), (Triple::Wasi, "1")] {
            let token = Token {
                origin: Origin { triple, ..every_answer().origin },
                script: vec![7],
                ..every_answer()
            };
            let word = token.to_string();
            assert_eq!(word.parse(), Ok(token));
            assert_eq!(format!("{other}{}", &word[1..]).parse::<Token>(), Err(TokenError::Damaged));
        }
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn a_token_that_is_cut_or_mistyped_is_refused(at in any::<prop::sample::Index>(), letter in "[A-Za-z0-9]") {
            let word = every_answer().to_string();
            let (before, after) = word.split_at(at.index(word.len()));
            prop_assert!(before.parse::<Token>().is_err());
            let mistyped = format!("{before}{letter}{}", &after[1..]);
            prop_assert_eq!(mistyped.parse::<Token>().is_ok(), mistyped == word);
        }
    }
}
