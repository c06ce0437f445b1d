//! The way back from another thread. One serves all calls, since a thread-safe function for each is slow to make.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use napi::Status;
use napi::bindgen_prelude::{Env, ToNapiValue, Unknown};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use parking_lot::Mutex;

use crate::error::{Result, guard, refused};

pub type Ticket = u32;

/// A result that has yet to become a JavaScript value, which only the caller's thread can make.
pub type Answer = spill::Result<Box<dyn FnOnce(&Env) -> napi::Result<Unknown<'_>> + Send>>;

/// It is weak: JavaScript keeps the event loop alive, and only while it awaits a ticket.
type Bell = ThreadsafeFunction<Ticket, (), Ticket, Status, false, true>;

pub trait IntoJs: Send + 'static {
    fn into_js(self, env: &Env) -> napi::Result<Unknown<'_>>;
}

impl<T: ToNapiValue + Send + 'static> IntoJs for T {
    fn into_js(self, env: &Env) -> napi::Result<Unknown<'_>> {
        self.into_unknown(env)
    }
}

pub fn answer(result: spill::Result<impl IntoJs>) -> Answer {
    let value = result?;
    Ok(Box::new(move |env| value.into_js(env)))
}

#[napi]
#[derive(Clone)]
pub struct Mailbox(Arc<Shared>);

struct Shared {
    bell: Bell,
    next: AtomicU32,
    answers: Mutex<HashMap<Ticket, Answer>>,
}

#[napi]
impl Mailbox {
    /// `bell` is called with each ticket whose answer is ready.
    #[napi(constructor)]
    pub fn new(bell: Bell) -> Self {
        Self(Arc::new(Shared { bell, next: AtomicU32::new(0), answers: Mutex::default() }))
    }

    /// Returns the answer, or throws it.
    #[napi]
    pub fn take<'env>(&self, env: &'env Env, ticket: u32) -> Result<Unknown<'env>> {
        guard(|| {
            let answer = self.0.answers.lock().remove(&ticket).expect("the bell rang for this ticket");
            answer?(env).map_err(refused)
        })
    }
}

impl Mailbox {
    pub fn ticket(&self) -> Ticket {
        self.0.next.fetch_add(1, Ordering::Relaxed)
    }

    /// If the caller was a worker that has ended, nothing rings, and the answer goes with the mailbox.
    pub fn post(&self, ticket: Ticket, answer: Answer) {
        self.0.answers.lock().insert(ticket, answer);
        self.0.bell.call(ticket, ThreadsafeFunctionCallMode::NonBlocking);
    }
}
