//! The pipes of a run: their bytes, how many more fit, and who has them open.

use crate::error::{Errno, Result};
use crate::fd::buffer::WriteBuffer;
use crate::fd::readiness::DescriptionId;
use crate::fs::node::NodeId;
use crate::net::buffers::Buffers;
use crate::net::stream::Stream;
use std::collections::{BTreeMap, VecDeque};

/// It is also `PIPE_BUF`: a write of up to one page is never split.
const PAGE: usize = 4_096;
const DEFAULT_PAGES: usize = 16;

/// Linux's `fs.pipe-max-size`.
const LARGEST: u64 = 1 << 20;

/// Linux keeps a pipe's bytes in pages, and the pipe is full when all are in use, however little each holds.
struct Page {
    filled: usize,
    unread: usize,
    /// Whether a read ends with it, and drops what it has no room for. Nothing joins such a page.
    is_packet: bool,
}

/// The descriptions on one side of a pipe.
#[derive(Default)]
pub(crate) struct Side {
    pub open: Vec<DescriptionId>,
    /// How many there have ever been.
    pub opened: u64,
}

pub(crate) struct Pipe {
    stream: Stream,
    pages: VecDeque<Page>,
    most_pages: usize,
    pub readers: Side,
    pub writers: Side,
}

impl Default for Pipe {
    fn default() -> Pipe {
        Pipe {
            stream: Stream::default(),
            pages: VecDeque::new(),
            most_pages: DEFAULT_PAGES,
            readers: Side::default(),
            writers: Side::default(),
        }
    }
}

impl Pipe {
    pub fn unread(&self) -> &[u8] {
        self.stream.readable()
    }

    /// How many bytes fit into the pages that are free.
    pub fn room(&self) -> usize {
        (self.most_pages - self.pages.len()) * PAGE
    }

    pub fn capacity(&self) -> usize {
        self.most_pages * PAGE
    }

    pub fn set_capacity(&mut self, size: u32) -> Result<()> {
        let size = u64::from(size).max(PAGE as u64).next_power_of_two();
        match size as usize / PAGE {
            _ if size > 1 << 31 => Err(Errno::Inval.into()),
            _ if size > LARGEST => Err(Errno::Perm.into()),
            pages if pages < self.pages.len() => Err(Errno::Busy.into()),
            pages => {
                self.most_pages = pages;
                Ok(())
            }
        }
    }

    /// Adds as many of `bytes` as fit, and gives how many that is.
    pub fn put(&mut self, buffers: &mut Buffers, bytes: WriteBuffer, is_packet: bool) -> Result<usize> {
        // What a write has beyond whole pages joins the last page, if all of that fits there.
        let odd = bytes.size() % PAGE;
        let joined = if self.pages.back().is_some_and(|last| !last.is_packet && last.filled + odd <= PAGE) {
            odd
        } else {
            0
        };
        let fresh = self.room().min(bytes.size() - joined);
        self.stream.write(buffers, bytes, joined + fresh)?;
        if let Some(last) = self.pages.back_mut() {
            (last.filled, last.unread) = (last.filled + joined, last.unread + joined);
        }
        let lengths = (0..fresh).step_by(PAGE).map(|start| PAGE.min(fresh - start));
        self.pages.extend(lengths.map(|len| Page { filled: len, unread: len, is_packet }));
        Ok(joined + fresh)
    }

    /// How many bytes a read with room for `room` gets, and how many it takes away.
    pub fn extent_of_read(&self, room: usize) -> (usize, usize) {
        let mut end = 0;
        for page in &self.pages {
            if end >= room {
                break;
            }
            end += page.unread;
            if page.is_packet {
                return (end.min(room), end);
            }
        }
        (end.min(room), end.min(room))
    }

    /// Takes away the first `len` of the unread bytes.
    pub fn take(&mut self, buffers: &mut Buffers, mut len: usize) {
        self.stream.consume(buffers, len);
        while let Some(first) = self.pages.front_mut() {
            if first.unread > len {
                first.unread -= len;
                break;
            }
            len -= first.unread;
            self.pages.pop_front();
        }
    }
}

/// A pipe is known by its channel's number, and exists for as long as an end of it is open.
#[derive(Default)]
pub(crate) struct Pipes {
    all: BTreeMap<u64, Pipe>,
    /// The pipes of those named pipes that are open.
    pub named: BTreeMap<NodeId, u64>,
}

impl Pipes {
    pub fn get(&self, number: u64) -> Option<&Pipe> {
        self.all.get(&number)
    }

    /// Makes the pipe if it does not exist.
    pub fn entry(&mut self, number: u64) -> &mut Pipe {
        self.all.entry(number).or_default()
    }

    pub fn remove(&mut self, buffers: &mut Buffers, number: u64) {
        self.all.remove(&number).into_iter().for_each(|mut pipe| pipe.stream.discard(buffers));
    }
}
