//! One direction of a pipe, a Unix stream or a TCP connection: a queue of bytes, some of which may still be on their way.
//!
//! Each byte has a position, which counts from the first that was ever written. The owner decides how much fits, and keeps
//! what belongs to a position, such as a passed descriptor or the end of a record.
//!
//! Pipes and Unix sockets use [`Stream::write`] and [`Stream::close`], which take effect at once. TCP uses [`Stream::send`] and
//! [`Stream::send_close`], which the `net` factor may delay. After those, the owner sets a timer for [`Stream::next_arrival`].
//! When that fires it calls [`Stream::arrive`], tells the reader, and sets the next. So each arrival is an edge for epoll.

use super::buffers::Buffers;
use crate::error::Result;
use crate::fd::buffer::WriteBuffer;
use ndwasm_model::Oracle;
use ndwasm_model::factors::net::{self, Split, Traffic};
use std::collections::VecDeque;

/// An empty stream keeps an allocation of up to this size for its next write.
const KEPT_CAPACITY: usize = 4_096;

/// At the time `at`, all that comes before `end` has arrived.
#[derive(Clone, Copy, Debug)]
struct Arrival {
    at: u64,
    end: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Ending {
    #[default]
    Open,
    /// The close arrives at this time.
    Sent(u64),
    Arrived,
}

/// Its owner must [`Stream::discard`] it in the end, to give its bytes back to the account.
#[derive(Debug, Default)]
pub struct Stream {
    /// The bytes from `start` on have not been read.
    bytes: Vec<u8>,
    start: usize,
    read_position: u64,
    arrived_position: u64,
    /// In the order of both time and position.
    in_flight: VecDeque<Arrival>,
    ending: Ending,
}

impl Stream {
    /// The position of the next byte to be read.
    pub fn read_position(&self) -> u64 {
        self.read_position
    }

    /// The position that the next byte to be written will have.
    pub fn write_position(&self) -> u64 {
        self.read_position + self.queued() as u64
    }

    /// How many bytes take up room: those that can be read, and those on their way.
    pub fn queued(&self) -> usize {
        self.bytes.len() - self.start
    }

    /// The bytes that have arrived and have not been read.
    pub fn readable(&self) -> &[u8] {
        &self.bytes[self.start..][..(self.arrived_position - self.read_position) as usize]
    }

    /// Whether the writer has closed it, even if the reader cannot know yet.
    pub fn is_closed(&self) -> bool {
        self.ending != Ending::Open
    }

    /// Whether the close has arrived. All bytes then have too, though some may be unread.
    pub fn has_ended(&self) -> bool {
        self.ending == Ending::Arrived
    }

    /// Adds the first `len` of `bytes` with no delay.
    pub fn write(&mut self, buffers: &mut Buffers, bytes: WriteBuffer, len: usize) -> Result<()> {
        self.append(buffers, bytes, len)?;
        self.dispatch(self.write_position(), 0, 0);
        Ok(())
    }

    /// Adds the first `len` of `bytes` at the time `now`. They arrive when and how this world has it.
    pub fn send(
        &mut self,
        buffers: &mut Buffers,
        oracle: &mut Oracle,
        now: u64,
        bytes: WriteBuffer,
        len: usize,
    ) -> Result<()> {
        let start = self.write_position();
        let len = self.append(buffers, bytes, len)?;
        if len == 0 {
            return Ok(());
        }
        let mut delay = net::delay(oracle, Traffic::Data);
        if let Some(Split { first, gap }) = net::split(oracle, len) {
            self.dispatch(start + first as u64, now, delay);
            delay = gap;
        }
        self.dispatch(self.write_position(), now, delay);
        Ok(())
    }

    /// Ends the stream with no delay of its own. Closing it again does nothing.
    pub fn close(&mut self) {
        self.dispatch_close(0, 0);
    }

    /// Ends the stream at the time `now`. The close arrives when this world has it, and never before the bytes.
    pub fn send_close(&mut self, oracle: &mut Oracle, now: u64) {
        if !self.is_closed() {
            self.dispatch_close(now, net::delay(oracle, Traffic::Close));
        }
    }

    /// When the next bytes or the close arrive, if any are on their way.
    pub fn next_arrival(&self) -> Option<u64> {
        let close = if let Ending::Sent(at) = self.ending { Some(at) } else { None };
        self.in_flight.front().map(|arrival| arrival.at).or(close)
    }

    /// Lets all arrive that is due at `now`, and gives whether there was any.
    pub fn arrive(&mut self, now: u64) -> bool {
        let is_due = self.next_arrival().is_some_and(|at| at <= now);
        while let Some(&Arrival { end, .. }) = self.in_flight.front().filter(|arrival| arrival.at <= now) {
            self.arrived_position = end;
            self.in_flight.pop_front();
        }
        if matches!(self.ending, Ending::Sent(at) if at <= now) {
            self.ending = Ending::Arrived;
        }
        is_due
    }

    /// Takes away the first `len` of the readable bytes, or all of them if they are fewer.
    pub fn consume(&mut self, buffers: &mut Buffers, len: usize) {
        let len = len.min(self.readable().len());
        buffers.release(len);
        self.start += len;
        self.read_position += len as u64;
        // Moving the rest only when it is the smaller part keeps the cost for each byte constant.
        if self.start >= self.queued() {
            self.bytes.drain(..std::mem::take(&mut self.start));
            self.bytes.shrink_to(KEPT_CAPACITY.max(2 * self.bytes.len()));
        }
    }

    /// Drops all bytes, those on their way too. A close that is on its way still arrives.
    pub fn discard(&mut self, buffers: &mut Buffers) {
        self.in_flight.clear();
        self.arrived_position = self.write_position();
        self.consume(buffers, usize::MAX);
    }

    fn append(&mut self, buffers: &mut Buffers, bytes: WriteBuffer, len: usize) -> Result<usize> {
        let len = len.min(bytes.size());
        buffers.charge(len)?;
        bytes.first(len).for_each(|piece| self.bytes.extend_from_slice(piece));
        Ok(len)
    }

    /// When something arrives that is `delay` behind all that was sent before it. `None` is at once.
    fn arrival_time(&self, now: u64, delay: u64) -> Option<u64> {
        let ahead = self.in_flight.back().map(|arrival| arrival.at);
        if delay == 0 { ahead } else { Some(ahead.unwrap_or(now).max(now).saturating_add(delay)) }
    }

    /// Puts the bytes before `end` on their way.
    fn dispatch(&mut self, end: u64, now: u64, delay: u64) {
        match (self.arrival_time(now, delay), self.in_flight.back_mut()) {
            (None, _) => self.arrived_position = end,
            (Some(at), Some(last)) if last.at == at => last.end = end,
            (Some(at), _) => self.in_flight.push_back(Arrival { at, end }),
        }
    }

    fn dispatch_close(&mut self, now: u64, delay: u64) {
        if !self.is_closed() {
            self.ending = self.arrival_time(now, delay).map_or(Ending::Arrived, Ending::Sent);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndwasm_model::factors::net::Answer;
    use ndwasm_model::{Deviation, Span, Trace};

    struct Line {
        stream: Stream,
        buffers: Buffers,
        oracle: Oracle,
    }

    impl Line {
        fn new<const N: usize>(answers: [(Answer, u64); N]) -> Line {
            let world =
                answers.into_iter().map(|(answer, at)| Deviation::new(answer, Span::at(at))).collect();
            let oracle = Oracle::new("test", world, Trace::Nothing);
            Line { stream: Stream::default(), buffers: Buffers::new(20_000), oracle }
        }

        fn send(&mut self, now: u64, bytes: &[u8]) -> Result<()> {
            self.stream.send(&mut self.buffers, &mut self.oracle, now, WriteBuffer(&[bytes]), bytes.len())
        }
    }

    #[test]
    fn positions_count_every_byte_that_was_written() {
        let Line { mut stream, mut buffers, .. } = Line::new([]);
        stream.write(&mut buffers, WriteBuffer(&[b"abc", b"defg"]), 5).unwrap();
        stream.consume(&mut buffers, 3);
        stream.write(&mut buffers, WriteBuffer(&[b"h"]), 1).unwrap();
        stream.close();
        assert_eq!((stream.read_position(), stream.write_position()), (3, 6));
        assert_eq!((stream.readable(), stream.has_ended(), stream.next_arrival()), (&b"deh"[..], true, None));
    }

    #[test]
    fn neither_data_nor_a_close_overtakes_late_data() {
        let mut line = Line::new([(Answer::Late(Traffic::Data, 50), 1)]);
        [b"a", b"b", b"c"].into_iter().for_each(|bytes| line.send(100, bytes).unwrap());
        line.stream.send_close(&mut line.oracle, 110);
        assert!(!line.stream.arrive(149));
        assert_eq!((line.stream.readable(), line.stream.has_ended()), (&b"a"[..], false));
        assert!(line.stream.arrive(150));
        assert_eq!((line.stream.readable(), line.stream.has_ended()), (&b"abc"[..], true));
    }

    #[test]
    fn each_part_and_a_late_close_arrive_by_themselves() {
        let mut line = Line::new([(Answer::Parts(10), 0), (Answer::Late(Traffic::Close, 5), 0)]);
        line.send(0, &[1; 4_096]).unwrap();
        line.send(0, &[2; 10_000]).unwrap();
        line.stream.send_close(&mut line.oracle, 0);
        assert_eq!((line.stream.readable().len(), line.stream.next_arrival()), (4_096 + 5_001, Some(10)));
        line.stream.arrive(10);
        assert_eq!((line.stream.readable().len(), line.stream.next_arrival()), (14_096, Some(15)));
        assert!(line.stream.is_closed() && !line.stream.has_ended());
    }

    #[test]
    fn the_account_holds_what_is_queued_and_no_more() {
        let mut line = Line::new([(Answer::Late(Traffic::Data, 1), 1)]);
        line.send(0, &[0; 10_000]).unwrap();
        line.send(0, &[0; 10_000]).unwrap();
        assert!(line.send(0, b"x").is_err());
        line.stream.consume(&mut line.buffers, 1);
        line.send(0, b"x").unwrap();
        line.stream.discard(&mut line.buffers);
        line.send(0, &[0; 20_000]).unwrap();
    }
}
