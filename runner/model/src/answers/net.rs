//! The questions of the `net` factor, and its deviating answers.

use super::clock;
use super::describe::Describe;
use crate::choice::CountsAsChoice;
use crate::{Extent, Factor, Question, Span, units};
use serde::{Deserialize, Serialize};

const fn each(slot: u8) -> Question {
    Question::new(Factor::Net, slot, Extent::Each).per_thread()
}

/// When the bytes of a TCP write, or a UDP datagram, arrive.
pub const DATA: Question = each(0);
/// When a listener sees a connection.
pub const CONNECTION: Question = each(1);
/// When the peer sees that a connection was closed.
pub const CLOSE: Question = each(2);
/// Whether a large TCP write arrives in parts.
pub const LARGE_WRITE: Question = each(3);
/// Whether a small one does.
pub const SMALL_WRITE: Question = each(4).counting(CountsAsChoice::WhenExtreme);
/// Which port a socket gets that asks for none.
pub const PORT: Question = each(5);
/// Whether that is the port which was released last. It is asked only where there is one.
pub const REUSE: Question = each(6);
/// The order in which one wait reports several sockets.
pub const EVENTS: Question = each(7);
/// Whether a UDP datagram arrives, and in its turn.
pub const DATAGRAM: Question = each(8).counting(CountsAsChoice::WhenExtreme);
/// Whether another program has taken a port that the test released and now binds again.
pub const RIVAL: Question = each(9).counting(CountsAsChoice::WhenExtreme);

/// What travels over the loopback interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Traffic {
    Data,
    Connection,
    /// An orderly close, a shutdown or a reset.
    Close,
}

impl Traffic {
    pub(crate) const ALL: [Traffic; 3] = [Traffic::Data, Traffic::Connection, Traffic::Close];

    pub(crate) fn question(self) -> Question {
        match self {
            Traffic::Data => DATA,
            Traffic::Connection => CONNECTION,
            Traffic::Close => CLOSE,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Traffic::Data => "data",
            Traffic::Connection => "a connection",
            Traffic::Close => "a close",
        }
    }
}

/// How the network differs from the baseline's. Times are in nanoseconds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    /// It arrives this long after it was sent, or after what is ahead of it has arrived.
    Late(Traffic, u64),
    /// The second part of a large write arrives this long after the first.
    Parts(u64),
    /// The same for a small write.
    SmallParts(u64),
    /// Ports that this seed picks.
    Ports(u32),
    ReusedPort,
    ReversedEvents,
    Lost,
    /// A datagram goes ahead of the one before it, if that has not been read yet.
    Overtakes,
    PortTaken,
}

/// Computing takes no time, so the shortest delay stands for any that lasts until the test next waits.
fn span_of_time(nanos: u64) -> String {
    if nanos <= 1_000 { "a moment".to_owned() } else { units::time(nanos) }
}

impl Describe for Answer {
    fn question(&self) -> Question {
        match self {
            Answer::Late(traffic, _) => traffic.question(),
            Answer::Parts(_) => LARGE_WRITE,
            Answer::SmallParts(_) => SMALL_WRITE,
            Answer::Ports(_) => PORT,
            Answer::ReusedPort => REUSE,
            Answer::ReversedEvents => EVENTS,
            Answer::Lost | Answer::Overtakes => DATAGRAM,
            Answer::PortTaken => RIVAL,
        }
    }

    fn reseeded(&self, seed: u32) -> Option<Self> {
        matches!(self, Answer::Ports(_)).then_some(Answer::Ports(seed))
    }

    fn delay(&self) -> Option<u64> {
        match *self {
            Answer::Late(_, nanos) | Answer::Parts(nanos) | Answer::SmallParts(nanos) => Some(nanos),
            _ => None,
        }
    }

    fn margin(&self) -> Option<String> {
        let what = if let Answer::Late(traffic, _) = self { traffic.noun() } else { "a part of a write" };
        Some(format!("{what} is {} late", units::time(self.delay()?)))
    }

    fn describe(&self, span: Span) -> String {
        match *self {
            Answer::Late(traffic, nanos) => {
                let often = if span.is_single() { "" } else { ", several times" };
                format!("{} arrives {} late{often}", traffic.noun(), span_of_time(nanos))
            }
            Answer::Parts(nanos) | Answer::SmallParts(nanos) => {
                format!("a write arrives in two parts, {} apart", span_of_time(nanos))
            }
            Answer::Ports(_) => "a socket gets another port".to_owned(),
            Answer::ReusedPort => "a socket gets the port that was just released".to_owned(),
            Answer::ReversedEvents => "sockets that are ready are reported in another order".to_owned(),
            Answer::Lost => "a datagram is lost".to_owned(),
            Answer::Overtakes => "a datagram overtakes the one before it".to_owned(),
            Answer::PortTaken => "another program takes a port that was released".to_owned(),
        }
    }

    fn point_out(&self, span: Span) -> String {
        match *self {
            Answer::Late(traffic, nanos) => {
                let what = match traffic {
                    Traffic::Data => "what is sent here arrives",
                    Traffic::Connection => "the listener sees this connection",
                    Traffic::Close => "the close or reset that this causes arrives",
                };
                format!("{what} {} late", span_of_time(nanos))
            }
            Answer::Parts(nanos) | Answer::SmallParts(nanos) => {
                format!("this write arrives in two parts, {} apart", span_of_time(nanos))
            }
            Answer::Ports(_) => "this socket gets another port".to_owned(),
            Answer::ReusedPort => "this socket gets the port that was just released".to_owned(),
            Answer::Lost => "this datagram is lost".to_owned(),
            Answer::Overtakes => "this datagram overtakes the one before it".to_owned(),
            Answer::PortTaken => "another program has taken this port since it was released".to_owned(),
            Answer::ReversedEvents => self.describe(span),
        }
    }

    fn rarity(&self) -> u32 {
        match *self {
            // Linux must first put off the delivery, and then be slow to get to it.
            Answer::Late(_, nanos) | Answer::Parts(nanos) => clock::rarity_of_pause(nanos) + 2,
            Answer::Ports(_) => 1,
            Answer::ReversedEvents => 3,
            Answer::ReusedPort => 4,
            Answer::SmallParts(_) | Answer::Lost | Answer::Overtakes | Answer::PortTaken => 7,
        }
    }

    fn advice(&self) -> &'static str {
        match self {
            Answer::Late(Traffic::Data, _) => {
                "what was sent may not have arrived yet: wait for it, and read until the message is whole"
            }
            Answer::Late(Traffic::Connection, _) => {
                "`connect` can return before the listener is ready: wait in `accept`, or for readiness"
            }
            Answer::Late(Traffic::Close, _) => {
                "a close is seen later: read until the stream ends, and do not count on a write to fail"
            }
            Answer::Parts(_) | Answer::SmallParts(_) => {
                "one read need not hold a whole write: use `read_exact`, or read until the message ends"
            }
            Answer::Ports(_) => "the system picks any free port: keep it out of what is compared or sorted",
            Answer::ReusedPort | Answer::PortTaken => {
                "a released port is anyone's: keep the socket that was bound to port 0, and pass it on"
            }
            Answer::ReversedEvents => "events come in no set order: tell them apart by their tokens",
            Answer::Lost => "UDP can drop a datagram: send it again after a timeout",
            Answer::Overtakes => "UDP keeps no order: number the datagrams",
        }
    }
}
