//! Async tests that get stuck. A name starts with its verdict.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{mpsc, oneshot, Mutex, Notify};
use tokio::time::sleep;

async fn sleep_for_a_task_that_may_be_late(wait: Duration) {
    let notify = Arc::new(Notify::new());
    let of_task = Arc::clone(&notify);
    let listen = async move {
        of_task.notified().await; // site: notified
    };
    let task = tokio::spawn(listen); // site: spawn
    sleep(wait).await;
    notify.notify_waiters();
    task.await.unwrap(); // site: join
    assert_eq!(Arc::strong_count(&notify), 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn flaky_with_a_short_sleep_for_a_task() {
    sleep_for_a_task_that_may_be_late(Duration::from_millis(5)).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn flaky_with_a_long_sleep_for_a_task() {
    sleep_for_a_task_that_may_be_late(Duration::from_millis(500)).await;
}

#[tokio::test]
async fn fails_in_a_join_whose_last_branch_has_finished() {
    let finished = tokio::spawn(sleep(Duration::from_millis(1)));
    finished.await.unwrap();
    let (_sender, receiver) = oneshot::channel::<()>();
    let nap = async {
        sleep(Duration::from_millis(1)).await;
    };
    let (received, ()) = tokio::join!(receiver, nap); // site: both
    received.unwrap();
}

#[tokio::test]
async fn fails_with_many_tasks_at_one_lock() {
    let lock = Arc::new(Mutex::new(()));
    let _held = lock.lock().await;
    let (sender, mut receiver) = mpsc::channel(1);
    for _ in 0..20 {
        let (lock, sender) = (Arc::clone(&lock), sender.clone());
        tokio::spawn(async move {
            let _held = lock.lock().await; // site: lock
            sender.send(()).await.unwrap();
        });
    }
    let received = receiver.recv().await; // site: receive
    assert!(received.is_some());
}

#[tokio::test]
async fn flaky_with_a_hang_beside_a_task_that_ticks() {
    tokio::spawn(async {
        loop {
            sleep(Duration::from_millis(100)).await; // site: tick
        }
    });
    let notify = Notify::new();
    if std::env::var_os("CI").is_none() {
        notify.notify_one();
    }
    notify.notified().await; // site: never
    notify.notify_waiters();
}

struct ForgetsItsWaker;

impl std::future::Future for ForgetsItsWaker {
    type Output = ();

    fn poll(self: std::pin::Pin<&mut Self>, _: &mut std::task::Context) -> std::task::Poll<()> {
        std::task::Poll::Pending
    }
}

#[tokio::test]
async fn fails_with_futures_that_take_no_waker() {
    let task = tokio::spawn(async {
        sleep(Duration::from_millis(1)).await;
        std::future::pending::<()>().await; // site: pending
    });
    sleep(Duration::from_millis(1)).await;
    ForgetsItsWaker.await; // site: forgets
    drop(task);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn flaky_with_two_locks_in_two_orders() {
    let take_both = |first: Arc<Mutex<()>>, second: Arc<Mutex<()>>| async move {
        let _first = first.lock().await;
        let _second = second.lock().await; // site: second
    };
    let (left, right) = (Arc::default(), Arc::default());
    let one = tokio::spawn(take_both(Arc::clone(&left), Arc::clone(&right)));
    let other = tokio::spawn(take_both(right, left));
    assert!(tokio::try_join!(one, other).is_ok());
}

enum Flag {
    Atomic(AtomicBool),
    Locked(std::sync::Mutex<bool>),
    Awaited(Mutex<bool>),
}

impl Flag {
    async fn is_set(&self) -> bool {
        match self {
            Flag::Atomic(flag) => flag.load(SeqCst),
            Flag::Locked(flag) => *flag.lock().unwrap(),
            Flag::Awaited(flag) => *flag.lock().await,
        }
    }

    async fn set(&self) {
        match self {
            Flag::Atomic(flag) => flag.store(true, SeqCst),
            Flag::Locked(flag) => *flag.lock().unwrap() = true,
            Flag::Awaited(flag) => *flag.lock().await = true,
        }
    }
}

async fn wait_unless_set(shared: Arc<(Flag, Notify)>) {
    if !shared.0.is_set().await {
        shared.1.notified().await; // site: too late
    }
}

async fn set_and_notify(shared: Arc<(Flag, Notify)>) {
    shared.0.set().await;
    shared.1.notify_waiters();
}

/// In the baseline the flag is set before the task looks at it, so the task never waits.
async fn stop_a_task(flag: Flag) {
    let shared = Arc::new((flag, Notify::new()));
    let task = tokio::spawn(wait_unless_set(Arc::clone(&shared)));
    set_and_notify(shared).await;
    task.await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn flaky_with_a_stale_check_of_an_atomic() {
    stop_a_task(Flag::Atomic(false.into())).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn flaky_with_a_stale_check_under_a_lock() {
    stop_a_task(Flag::Locked(false.into())).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn flaky_with_a_stale_check_under_an_async_lock() {
    stop_a_task(Flag::Awaited(false.into())).await;
}

/// In the baseline one worker runs both tasks, so no two threads share their flag or their `Notify`.
#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn flaky_with_a_stale_check_between_two_tasks() {
    let shared = Arc::new((Flag::Atomic(false.into()), Notify::new()));
    let task = tokio::spawn(wait_unless_set(Arc::clone(&shared)));
    tokio::spawn(set_and_notify(shared));
    task.await.unwrap();
}
