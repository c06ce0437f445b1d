//! A store, with the threads that serve it.

use napi_derive::napi;

use crate::answers::{Collected, Stats};
use crate::error::{Result, guard};
use crate::lane::Lane;
use crate::mailbox::{Mailbox, Ticket};
use crate::session::Session;
use crate::settings::{self, Options, Policy, millis};

/// Each store has its own two, so a call that waits for a lock holds up no read and no other store.
#[derive(Clone)]
pub struct Lanes {
    pub(crate) reads: Lane,
    pub(crate) writes: Lane,
}

impl Lanes {
    fn new(mailbox: &Mailbox) -> Self {
        Self { reads: Lane::new(mailbox), writes: Lane::new(mailbox) }
    }
}

#[napi]
pub struct Store {
    core: spill::Store,
    lanes: Lanes,
}

#[napi]
pub fn open(mailbox: &Mailbox, location: String, options: Option<Options>) -> Result<Ticket> {
    guard(|| {
        let (options, lanes) = (settings::options(options)?, Lanes::new(mailbox));
        let writes = lanes.writes.clone();
        Ok(writes.run(move || Ok(Store { core: spill::Store::open_with(location, &options)?, lanes })))
    })
}

#[napi]
pub fn without_store(mailbox: &Mailbox, policy: Option<Policy>) -> Result<Session> {
    guard(|| Ok(Session::new(spill::Session::without_store(&settings::policy(policy)?), Lanes::new(mailbox))))
}

/// Lets the tests see that a panic is caught, in an export and on a thread.
#[cfg(debug_assertions)]
#[napi]
pub fn panic_now(mailbox: Option<&Mailbox>) -> Result<Ticket> {
    guard(|| Ok(Lane::new(mailbox.expect("in an export")).run::<()>(|| panic!("on a thread"))))
}

#[napi]
impl Store {
    #[napi]
    pub fn session(&self, id: String, policy: Option<Policy>) -> Result<Session> {
        guard(|| {
            Ok(Session::new(self.core.session_with(id, &settings::policy(policy)?)?, self.lanes.clone()))
        })
    }

    #[napi]
    pub fn stats(&self) -> Result<Ticket> {
        self.lanes.reads.call(&self.core, |store| store.stats().map(Stats::from))
    }

    #[napi]
    pub fn collect(&self, older_than: f64, dry_run: bool) -> Result<Ticket> {
        self.lanes
            .writes
            .call(&self.core, move |store| store.collect(millis(older_than), dry_run).map(Collected::from))
    }

    #[napi]
    pub fn close(&self) -> Result<Ticket> {
        self.lanes.writes.call(&self.core, |store| {
            store.close();
            Ok(())
        })
    }
}
