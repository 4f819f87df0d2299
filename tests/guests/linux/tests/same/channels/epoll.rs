//! epoll.

use super::{add, count, counter, link, own, pipe, put, state, take};
use crate::common::{c, scratch};
use libc::{EPOLLET, EPOLLEXCLUSIVE, EPOLLIN, EPOLLONESHOT, EPOLLOUT, EPOLLRDHUP, O_NONBLOCK};
use libc::{EPOLL_CTL_ADD as ADD, EPOLL_CTL_DEL as DELETE, EPOLL_CTL_MOD as MODIFY};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::thread;
use std::time::Instant;

fn epoll() -> File {
    own(unsafe { libc::epoll_create1(libc::EPOLL_CLOEXEC) })
}

fn watch(epoll: &File, operation: i32, file: &File, events: i32, data: u64) -> Result<i64, String> {
    let mut event = libc::epoll_event { events: events as u32, u64: data };
    c(unsafe { libc::epoll_ctl(epoll.as_raw_fd(), operation, file.as_raw_fd(), &mut event) })
}

/// The data and the bits of each event.
fn wait(epoll: &File, most: usize, millis: i32) -> Result<Vec<(u64, u32)>, String> {
    let mut events = vec![libc::epoll_event { events: 0, u64: 0 }; most];
    let count = c(unsafe { libc::epoll_wait(epoll.as_raw_fd(), events.as_mut_ptr(), most as i32, millis) })?;
    Ok(events[..count as usize].iter().map(|event| (event.u64, event.events)).collect())
}

fn ready(epoll: &File) -> Vec<(u64, u32)> {
    wait(epoll, 16, 0).unwrap()
}

#[test]
fn a_level_lasts_and_an_edge_or_a_shot_comes_once() {
    for mode in [0, EPOLLET, EPOLLONESHOT] {
        let (epoll, (reader, writer)) = (epoll(), pipe(O_NONBLOCK));
        show!(mode, watch(&epoll, ADD, &reader, EPOLLIN | EPOLLRDHUP | mode, 1), ready(&epoll));
        show!(
            put(&writer, 2),
            ready(&epoll),
            ready(&epoll),
            take(&reader, 1),
            ready(&epoll),
            put(&writer, 1),
            ready(&epoll)
        );
        show!(watch(&epoll, MODIFY, &reader, EPOLLIN | mode, 2), ready(&epoll), ready(&epoll));
        show!(put(&writer, 1), take(&reader, 9), ready(&epoll), drop(writer), ready(&epoll), ready(&epoll));
    }
}

#[test]
fn a_writer_has_an_edge_when_a_full_pipe_gets_room_or_loses_its_reader() {
    let (epoll, (reader, writer)) = (epoll(), pipe(O_NONBLOCK));
    show!(
        watch(&epoll, ADD, &writer, EPOLLOUT | EPOLLET, 1),
        ready(&epoll),
        put(&writer, 1),
        take(&reader, 1),
        ready(&epoll)
    );
    show!(put(&writer, 70_000), take(&reader, 4_095), ready(&epoll), take(&reader, 1), ready(&epoll));
    show!(take(&reader, 4_096), ready(&epoll), drop(reader), ready(&epoll));
}

#[test]
fn each_write_to_an_eventfd_is_an_edge() {
    let (epoll, sum) = (epoll(), counter(0, 0));
    show!(watch(&epoll, ADD, &sum, EPOLLIN | EPOLLET, 1), add(&sum, 0), ready(&epoll));
    show!(add(&sum, 1), ready(&epoll), add(&sum, 1), ready(&epoll), ready(&epoll));
    show!(
        watch(&epoll, MODIFY, &sum, EPOLLOUT | EPOLLET, 1),
        ready(&epoll),
        add(&sum, 1),
        ready(&epoll),
        count(&sum),
        ready(&epoll)
    );
}

#[test]
fn events_come_in_the_order_of_their_readiness_and_take_turns() {
    let (epoll, sums) = (epoll(), [(); 5].map(|()| counter(0, 0)));
    for (index, sum) in sums.iter().enumerate() {
        watch(&epoll, ADD, sum, EPOLLIN | if index == 4 { EPOLLET } else { 0 }, index as u64).unwrap();
    }
    show!([3, 0, 4, 2, 1, 3].map(|index| add(&sums[index], 1).unwrap()));
    show!([2, 2, 1, 3].map(|most| wait(&epoll, most, 0)), count(&sums[0]), ready(&epoll));
}

#[test]
fn an_entry_lasts_as_long_as_its_description() {
    let (epoll, sum) = (epoll(), counter(0, 0));
    let copy = sum.try_clone().unwrap();
    show!(
        watch(&epoll, ADD, &sum, EPOLLIN, 1),
        watch(&epoll, ADD, &copy, EPOLLIN, 2),
        add(&sum, 1),
        ready(&epoll)
    );
    show!(watch(&epoll, DELETE, &copy, 0, 0), drop(sum), ready(&epoll), drop(copy), ready(&epoll));
    show!(watch(&epoll, ADD, &counter(1, 0), EPOLLIN, 3), ready(&epoll));
}

#[test]
fn what_cannot_be_watched_is_refused() {
    let _scratch = scratch();
    let (epoll, sum) = (epoll(), counter(0, 0));
    for file in [File::create("file"), File::open("."), File::open("/dev/null")] {
        show!(watch(&epoll, ADD, file.as_ref().unwrap(), EPOLLIN, 0));
    }
    show!([MODIFY, DELETE, ADD, ADD, 9].map(|operation| watch(&epoll, operation, &sum, EPOLLIN, 0)));
    show!(
        watch(&epoll, ADD, &epoll, EPOLLIN, 0),
        watch(&sum, ADD, &epoll, EPOLLIN, 0),
        wait(&sum, 1, 0),
        wait(&epoll, 0, 0)
    );
    show!(watch(&epoll, MODIFY, &sum, EPOLLIN | EPOLLEXCLUSIVE, 0), watch(&epoll, DELETE, &sum, 0, 0));
    show!([EPOLLONESHOT, EPOLLET].map(|mode| watch(&epoll, ADD, &sum, EPOLLIN | EPOLLEXCLUSIVE | mode, 0)));
    show!(watch(&epoll, MODIFY, &sum, EPOLLIN, 0), take(&epoll, 8), link(&epoll));
    show!(c(unsafe { libc::epoll_create(0) }), c(unsafe { libc::epoll_create1(1) }));
}

#[test]
fn epolls_watch_each_other_but_not_in_a_circle() {
    let (chain, sum) = ([(); 5].map(|()| epoll()), counter(0, 0));
    show!([0, 1, 2, 3].map(|index| watch(
        &chain[index],
        ADD,
        &chain[index + 1],
        EPOLLIN | EPOLLET,
        index as u64
    )));
    show!(watch(&chain[2], ADD, &chain[1], EPOLLIN, 0), watch(&epoll(), ADD, &chain[0], EPOLLIN, 0));
    show!(watch(&chain[4], ADD, &sum, EPOLLIN, 9), state(&chain[0]), add(&sum, 1), state(&chain[0]));
    show!(
        ready(&chain[0]),
        ready(&chain[0]),
        add(&sum, 1),
        ready(&chain[0]),
        add(&sum, 1),
        count(&sum),
        state(&chain[0])
    );
}

#[test]
fn a_wait_ends_with_an_event_a_new_entry_or_its_timeout() {
    let (epoll, sums, start) = (epoll(), [0, 1].map(|count| counter(count, 0)), Instant::now());
    watch(&epoll, ADD, &sums[0], EPOLLIN | EPOLLET, 0).unwrap();
    show!(wait(&epoll, 1, 5), start.elapsed().as_millis() >= 5);
    thread::scope(|scope| {
        scope.spawn(|| add(&sums[0], 1));
        show!(wait(&epoll, 1, -1));
        scope.spawn(|| watch(&epoll, ADD, &sums[1], EPOLLIN, 1));
        show!(wait(&epoll, 1, -1));
    });
}
