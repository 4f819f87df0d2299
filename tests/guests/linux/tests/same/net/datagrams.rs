//! UDP: whole messages, refusals, lists of messages, and what a header says.

use super::{ready, receive, send, set};
use crate::common::{c, done};
use libc::{MSG_PEEK, MSG_TRUNC};
use std::mem::zeroed;
use std::net::UdpSocket;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;
use std::thread;

fn pair() -> (UdpSocket, UdpSocket) {
    let [near, far] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    near.connect(far.local_addr().unwrap()).unwrap();
    far.connect(near.local_addr().unwrap()).unwrap();
    (near, far)
}

#[test]
fn a_datagram_is_cut_to_the_buffer() {
    let (near, far) = pair();
    show!(["abcdef", "", "gh"].map(|text| send(&near, text, 0)));
    show!(
        receive(&far, 2, MSG_PEEK | MSG_TRUNC),
        receive(&far, 4, 0),
        receive(&far, 4, 0),
        receive(&far, 4, 0)
    );
    show!(done(near.send(&vec![0; 65_507])), done(near.send(&vec![0; 65_508])));
}

#[test]
fn a_connected_socket_is_told_that_nobody_listens() {
    // The port is held, and its socket takes datagrams only from its peer.
    let ((_near, far), stranger) = (pair(), UdpSocket::bind("127.0.0.1:0").unwrap());
    show!(send(&stranger, "a", 0));
    stranger.connect(far.local_addr().unwrap()).unwrap();
    show!(send(&stranger, "a", 0), ready(&stranger, 0), receive(&stranger, 1, 0));
}

/// Makes a call with one message for each buffer, and gives its result and the length of each.
fn with_list(
    buffers: &mut [[u8; 2]],
    call: impl FnOnce(*mut libc::mmsghdr, u32) -> i32,
) -> (Result<i64, String>, Vec<u32>) {
    let mut pieces = Vec::from_iter(
        buffers.iter_mut().map(|it| libc::iovec { iov_base: it.as_mut_ptr().cast(), iov_len: 2 }),
    );
    let mut list = vec![unsafe { zeroed::<libc::mmsghdr>() }; pieces.len()];
    for (message, piece) in list.iter_mut().zip(&mut pieces) {
        (message.msg_hdr.msg_iov, message.msg_hdr.msg_iovlen) = (piece, 1);
    }
    (c(call(list.as_mut_ptr(), list.len() as u32)), list.iter().map(|message| message.msg_len).collect())
}

#[test]
fn a_list_of_messages_is_waited_for() {
    let ((near, far), mut buffers) = (pair(), [[0; 2]; 3]);
    let sender = thread::spawn(move || {
        let sent = with_list(&mut [*b"ab", *b"cd"], |list, len| unsafe {
            libc::sendmmsg(near.as_raw_fd(), list, len, 0)
        });
        (sent, send(&near, "e", 0))
    });
    let received = with_list(&mut buffers, |list, len| unsafe {
        libc::recvmmsg(far.as_raw_fd(), list, len, 0, null_mut())
    });
    show!(received, buffers, sender.join().unwrap());
}

#[test]
fn a_receiver_can_ask_for_the_header() {
    let (near, far) = pair();
    for name in [libc::IP_PKTINFO, libc::IP_RECVTTL, libc::IP_RECVTOS] {
        set(&far, libc::SOL_IP, name, 1).unwrap();
    }
    near.set_ttl(9).unwrap();
    set(&near, libc::SOL_IP, libc::IP_TOS, 0x12).unwrap();
    send(&near, "a", 0).unwrap();
    let (mut control, mut message) = ([0_u32; 24], unsafe { zeroed::<libc::msghdr>() });
    (message.msg_control, message.msg_controllen) = (control.as_mut_ptr().cast(), 96);
    show!(
        c(unsafe { libc::recvmsg(far.as_raw_fd(), &mut message, 0) }),
        message.msg_flags,
        message.msg_controllen,
        control
    );
}
