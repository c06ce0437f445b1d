//! The limit for a whole store, kept by listing it now and then and adding what this process writes.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::layout::Folder;
use super::{Objects, removal};
use crate::error::{Error, ErrorKind, Result};

/// A count is trusted for this long, or for this many times as long as it took, so counting stays cheap.
const TRUST: (Duration, u32) = (Duration::from_secs(1), 20);

pub(super) struct Quota {
    limit: u64,
    collect_when_full: Option<Duration>,
    /// The bytes in use, and until when that may be believed.
    tally: Mutex<(u64, Instant)>,
}

impl Quota {
    pub fn new(limit: u64, collect_when_full: Option<Duration>) -> Self {
        Self { limit, collect_when_full, tally: Mutex::new((0, Instant::now())) }
    }

    /// Lets a draft grow by `more` bytes to `size`. Only a fresh count refuses.
    pub fn admit(&self, store: &Objects, folder: &Folder, draft: &str, size: u64, more: u64) -> Result<()> {
        let mut tally = self.tally.lock();
        if Instant::now() < tally.1 && tally.0.saturating_add(more) <= self.limit {
            tally.0 += more;
            return Ok(());
        }
        drop(tally);
        let draft = folder.key(draft);
        if self.fits(store, &draft, size)? {
            return Ok(());
        } else if let Some(age) = self.collect_when_full {
            removal::collect(store, age, false, Some(folder))?;
            if self.fits(store, &draft, size)? {
                return Ok(());
            }
        }
        Err(Error::new(
            ErrorKind::StoreFull,
            format!("the store has reached its limit of {} bytes", self.limit),
        ))
    }

    fn fits(&self, store: &Objects, draft: &str, size: u64) -> Result<bool> {
        let (started, mut used) = (Instant::now(), size);
        store.each_entry(None, |entry| {
            used = used.saturating_add(if entry.key == draft { 0 } else { entry.size });
        })?;
        *self.tally.lock() = (used, Instant::now() + TRUST.0.max(started.elapsed() * TRUST.1));
        Ok(used <= self.limit)
    }
}
