//! Starting, naming, joining and detaching threads.

use crate::common::{c, text};
use libc::c_void;
use std::hint::black_box;
use std::mem::zeroed;
use std::sync::mpsc::channel;
use std::{ptr, thread};

extern "C" fn double(number: *mut c_void) -> *mut c_void {
    (number as usize * 2) as _
}

#[test]
fn a_thread_gives_its_result() {
    unsafe {
        let (mut id, mut attributes, mut result) = (zeroed(), zeroed(), ptr::null_mut());
        libc::pthread_attr_init(&mut attributes);
        show!(
            [1, 1 << 20].map(|size| libc::pthread_attr_setstacksize(&mut attributes, size)),
            libc::pthread_attr_setdetachstate(&mut attributes, 9)
        );
        show!(
            libc::pthread_create(&mut id, &attributes, double, 21 as _),
            libc::pthread_join(id, &mut result)
        );
        assert_eq!(result as usize, 42);
        show!(
            libc::pthread_join(libc::pthread_self(), &mut result),
            libc::pthread_attr_destroy(&mut attributes)
        );
    }
}

fn name() -> [Option<String>; 2] {
    let [mut first, mut second] = [[0; 16]; 2];
    unsafe {
        libc::pthread_getname_np(libc::pthread_self(), first.as_mut_ptr(), first.len());
        libc::prctl(libc::PR_GET_NAME, second.as_mut_ptr());
        [text(first.as_ptr()), text(second.as_ptr())]
    }
}

#[test]
fn names() {
    assert_eq!(thread::current().name(), Some("threads::lifecycle::names"));
    show!(name(), thread::spawn(name).join().unwrap());
    show!(thread::Builder::new()
        .name("a name that is too long".to_owned())
        .spawn(name)
        .unwrap()
        .join()
        .unwrap());
    unsafe {
        show!(libc::pthread_setname_np(libc::pthread_self(), c"a name that is too long".as_ptr()));
        show!(c(libc::prctl(libc::PR_SET_NAME, c"another that is too long".as_ptr())), name());
    }
}

/// The size of the calling thread's stack, which must hold its variables.
fn stack_size() -> usize {
    unsafe {
        let (mut attributes, mut bottom, mut size) = (zeroed(), ptr::null_mut(), 0);
        assert_eq!(libc::pthread_getattr_np(libc::pthread_self(), &mut attributes), 0);
        libc::pthread_attr_getstack(&attributes, &mut bottom, &mut size);
        assert!(
            (bottom as usize..bottom as usize + size).contains(&(black_box(&raw const attributes) as usize))
        );
        libc::pthread_attr_destroy(&mut attributes);
        size
    }
}

#[test]
fn stacks_are_as_large_as_asked_and_never_tiny() {
    let of_size = |size| thread::Builder::new().stack_size(size).spawn(stack_size).unwrap().join().unwrap();
    assert!(stack_size() >= 1 << 20 && of_size(1_024) >= 16 << 10 && of_size(5 << 20) >= 5 << 20);
}

#[test]
fn slow_ten_thousand_threads_come_and_go() {
    let (sender, receiver) = channel();
    for number in 0..10_000 {
        let sender = sender.clone();
        let thread = thread::spawn(move || sender.send(number).unwrap());
        assert_eq!(receiver.recv(), Ok(number));
        // The others are detached.
        if number % 2 == 0 {
            thread.join().unwrap();
        }
    }
}

#[test]
fn a_thread_can_end_itself_with_a_value() {
    extern "C" fn routine(argument: *mut libc::c_void) -> *mut libc::c_void {
        unsafe { libc::pthread_exit(argument) }
    }
    let (mut thread, mut value) = (unsafe { std::mem::zeroed() }, std::ptr::null_mut());
    unsafe {
        show!(
            libc::pthread_create(&mut thread, std::ptr::null(), routine, 7 as _),
            libc::pthread_join(thread, &mut value)
        )
    };
    assert_eq!(value as usize, 7);
}
