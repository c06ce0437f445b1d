//! Threads of our own. libuv's four also serve the host's file I/O, and a writer may wait seconds for a lock.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::error::{Result, contain, guard};
use crate::mailbox::{Answer, IntoJs, Mailbox, Ticket, answer};

const MAX_THREADS: usize = 16;
/// How long a thread without work stays.
const LINGER: Duration = Duration::from_millis(250);

type Job = (Ticket, Box<dyn FnOnce() -> Answer + Send>);

/// A queue of jobs, with threads that come and go as it needs them.
#[derive(Clone)]
pub struct Lane(Arc<Shared>);

struct Shared {
    mailbox: Mailbox,
    state: Mutex<State>,
    wake: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    threads: usize,
    busy: usize,
}

impl Lane {
    pub fn new(mailbox: &Mailbox) -> Self {
        Self(Arc::new(Shared { mailbox: mailbox.clone(), state: Mutex::default(), wake: Condvar::new() }))
    }

    pub fn run<T: IntoJs>(&self, work: impl FnOnce() -> spill::Result<T> + Send + 'static) -> Ticket {
        let ticket = self.0.mailbox.ticket();
        self.push((ticket, Box::new(|| answer(work()))));
        ticket
    }

    /// The whole of an export that only has to run `work` on a handle.
    pub fn call<H: Clone + Send + 'static, T: IntoJs>(
        &self,
        handle: &H,
        work: impl FnOnce(&H) -> spill::Result<T> + Send + 'static,
    ) -> Result<Ticket> {
        let handle = handle.clone();
        guard(|| Ok(self.run(move || work(&handle))))
    }

    fn push(&self, job: Job) {
        let mut state = self.0.state.lock();
        state.jobs.push_back(job);
        if state.busy + state.jobs.len() <= state.threads || state.threads == MAX_THREADS {
            drop(state);
            self.0.wake.notify_one();
            return;
        }
        let lane = self.0.clone();
        if thread::Builder::new().name("spill".to_owned()).spawn(move || lane.serve()).is_ok() {
            state.threads += 1;
        } else if state.threads == 0 {
            // The process can have no more threads. A stall is better than a failed tool call.
            self.0.drain(&mut state);
        }
    }
}

impl Shared {
    fn serve(&self) {
        let mut state = self.state.lock();
        loop {
            self.drain(&mut state);
            if self.wake.wait_for(&mut state, LINGER).timed_out() && state.jobs.is_empty() {
                state.threads -= 1;
                return;
            }
        }
    }

    fn drain(&self, state: &mut MutexGuard<State>) {
        while let Some((ticket, work)) = state.jobs.pop_front() {
            state.busy += 1;
            let answer = MutexGuard::unlocked(state, || contain(work));
            // Free before the answer goes out, or the caller's next job would start a second thread.
            state.busy -= 1;
            MutexGuard::unlocked(state, || self.mailbox.post(ticket, answer));
        }
    }
}
