//! The locks of POSIX threads.

use crate::common::{after, c};
use libc::*;
use std::cell::UnsafeCell;
use std::mem::zeroed;
use std::time::{Duration, Instant};
use std::{ptr, thread};

/// Something of C's that threads share.
struct Shared<T>(UnsafeCell<T>);

unsafe impl<T> Sync for Shared<T> {}

impl<T> Shared<T> {
    unsafe fn zeroed() -> Shared<T> {
        zeroed()
    }

    fn get(&self) -> *mut T {
        self.0.get()
    }
}

fn elsewhere<T: Send>(act: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(act).join().unwrap())
}

/// Runs `act` on three threads at once.
fn together<T: Send>(act: impl Fn() -> T + Sync) -> [T; 3] {
    thread::scope(|scope| [(); 3].map(|()| scope.spawn(&act)).map(|thread| thread.join().unwrap()))
}

#[test]
fn mutexes_of_each_type() {
    for kind in [PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK] {
        unsafe {
            let (mutex, mut attributes) = (Shared::zeroed(), zeroed());
            pthread_mutexattr_init(&mut attributes);
            assert_eq!(
                [
                    pthread_mutexattr_settype(&mut attributes, kind),
                    pthread_mutex_init(mutex.get(), &attributes)
                ],
                [0, 0]
            );
            let lock_briefly = || pthread_mutex_timedlock(mutex.get(), &after(CLOCK_REALTIME, 2));
            show!(
                pthread_mutex_lock(mutex.get()),
                pthread_mutex_trylock(mutex.get()),
                lock_briefly(),
                elsewhere(lock_briefly)
            );
            show!(pthread_mutex_destroy(mutex.get()), pthread_mutex_unlock(mutex.get()));
            if kind != PTHREAD_MUTEX_NORMAL {
                show!(
                    elsewhere(|| pthread_mutex_unlock(mutex.get())),
                    [(); 3].map(|()| pthread_mutex_unlock(mutex.get()))
                );
            }
            assert_eq!(pthread_mutex_destroy(mutex.get()), 0);
        }
    }
}

/// Has three threads count, in a way that loses a step unless `lock` keeps the others out.
unsafe fn count(lock: impl Fn() -> c_int + Sync, unlock: impl Fn() -> c_int + Sync) -> u32 {
    let count = Shared::<u32>::zeroed();
    together(|| {
        for _ in 0..3 {
            assert_eq!(lock(), 0);
            let seen = count.get().read_volatile();
            thread::yield_now();
            count.get().write_volatile(seen + 1);
            assert_eq!(unlock(), 0);
        }
    });
    *count.get()
}

#[test]
fn each_kind_of_lock_keeps_others_out() {
    unsafe {
        let (mutex, rwlock, spin, semaphore) =
            (Shared::zeroed(), Shared::zeroed(), Shared::zeroed(), Shared::zeroed());
        pthread_spin_init(spin.get(), 0);
        sem_init(semaphore.get(), 0, 1);
        assert_eq!(count(|| pthread_mutex_lock(mutex.get()), || pthread_mutex_unlock(mutex.get())), 9);
        assert_eq!(count(|| pthread_rwlock_wrlock(rwlock.get()), || pthread_rwlock_unlock(rwlock.get())), 9);
        assert_eq!(count(|| pthread_spin_lock(spin.get()), || pthread_spin_unlock(spin.get())), 9);
        assert_eq!(count(|| sem_wait(semaphore.get()), || sem_post(semaphore.get())), 9);
    }
}

#[test]
fn a_condition_wakes_its_waiters_or_times_out() {
    unsafe {
        let (mutex, condition, arrived, mut attributes) =
            (Shared::zeroed(), Shared::zeroed(), Shared::<u32>::zeroed(), zeroed());
        pthread_condattr_init(&mut attributes);
        show!([CLOCK_THREAD_CPUTIME_ID, CLOCK_MONOTONIC]
            .map(|clock| pthread_condattr_setclock(&mut attributes, clock)));
        pthread_cond_init(condition.get(), &attributes);
        together(|| {
            pthread_mutex_lock(mutex.get());
            *arrived.get() += 1;
            pthread_cond_broadcast(condition.get());
            while arrived.get().read_volatile() < 3 {
                pthread_cond_wait(condition.get(), mutex.get());
            }
            pthread_mutex_unlock(mutex.get());
        });
        let (start, deadline) = (Instant::now(), after(CLOCK_MONOTONIC, 5));
        pthread_mutex_lock(mutex.get());
        while pthread_cond_timedwait(condition.get(), mutex.get(), &deadline) != ETIMEDOUT {}
        assert!(start.elapsed() >= Duration::from_millis(5));
        show!(
            pthread_mutex_trylock(mutex.get()),
            pthread_mutex_unlock(mutex.get()),
            pthread_cond_destroy(condition.get())
        );
    }
}

#[test]
fn readers_share_and_a_writer_does_not() {
    unsafe {
        let lock = Shared::zeroed();
        show!(
            pthread_rwlock_rdlock(lock.get()),
            elsewhere(|| [pthread_rwlock_tryrdlock(lock.get()), pthread_rwlock_unlock(lock.get())])
        );
        assert_eq!(pthread_rwlock_trywrlock(lock.get()), EBUSY);
        show!(
            pthread_rwlock_unlock(lock.get()),
            pthread_rwlock_wrlock(lock.get()),
            pthread_rwlock_rdlock(lock.get())
        );
        show!(elsewhere(|| pthread_rwlock_tryrdlock(lock.get())), pthread_rwlock_unlock(lock.get()));
    }
}

#[test]
fn a_semaphore_counts() {
    unsafe {
        let (mut semaphore, mut value) = (zeroed(), 0);
        show!(
            c(sem_init(&mut semaphore, 0, u32::MAX)),
            c(sem_init(&mut semaphore, 0, 1)),
            [(); 2].map(|()| c(sem_trywait(&mut semaphore)))
        );
        show!(c(sem_timedwait(&mut semaphore, &after(CLOCK_REALTIME, 2))), c(sem_post(&mut semaphore)));
        assert_eq!((sem_getvalue(&mut semaphore, &mut value), value), (0, 1));
    }
}

#[test]
fn one_thread_runs_the_routine_and_one_leads_each_round() {
    static CALLS: Shared<u32> = Shared(UnsafeCell::new(0));
    static ONCE: Shared<pthread_once_t> = Shared(UnsafeCell::new(PTHREAD_ONCE_INIT));
    extern "C" fn routine() {
        thread::yield_now();
        unsafe { *CALLS.get() += 1 };
    }
    unsafe {
        assert_eq!(together(|| (pthread_once(ONCE.get(), routine), *CALLS.get())), [(0, 1); 3]);
        let barrier = Shared::zeroed();
        pthread_barrier_init(barrier.get(), ptr::null(), 3);
        let results = together(|| [(); 2].map(|()| pthread_barrier_wait(barrier.get())));
        show!(
            [0, 1].map(|round| results.iter().map(|result| result[round]).sum::<c_int>()),
            pthread_barrier_destroy(barrier.get())
        );
    }
}
