//! Letting go of artifacts, idle sessions and dead writes.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, SystemTime};

use super::Objects;
use super::layout::{Entry, Folder, Role};
use super::survey::{self, Holdings};
use crate::error::Result;
use crate::locator::Locator;
use crate::store::Collected;

pub(super) fn remove(store: &Objects, folder: &Folder, which: Option<&Locator>) -> Result<u64> {
    let (entries, mut removed) = (store.entries(folder)?, 0);
    for locator in entries.iter().filter_map(Entry::recorded) {
        if which.is_none_or(|only| *only == locator) {
            erase(store, folder, &locator, &entries)?;
            removed += 1;
        }
    }
    if removed > 0 {
        forget_if_empty(store, folder)?;
    }
    Ok(removed)
}

/// Removes an artifact, even one whose record is damaged. `entries` is its folder's listing.
pub(super) fn erase(store: &Objects, folder: &Folder, locator: &Locator, entries: &[Entry]) -> Result<()> {
    let content = store.find_sound(folder, locator)?.map(|record| record.content_key());
    store.delete(&folder.record(locator))?;
    let is_part = |entry: &&Entry| {
        entry.role != Role::Record && (entry.stem == locator.as_str() || Some(&entry.key) == content.as_ref())
    };
    sweep(store, folder, entries.iter().filter(is_part))
}

pub(super) fn forget_if_empty(store: &Objects, folder: &Folder) -> Result<()> {
    match &*store.entries(folder)? {
        [only] if only.role == Role::Active => store.delete(&only.key),
        _ => Ok(()),
    }
}

/// Removes objects that no record named when they were listed.
fn sweep<'a>(store: &Objects, folder: &Folder, entries: impl Iterator<Item = &'a Entry>) -> Result<()> {
    for entry in entries {
        store.delete(&entry.key)?;
        // Their writer may have been alive after all. It looks for its line index once its record is there,
        // and we look for its record once the index is gone, so one of us takes that record back.
        if let (Role::Lines(created), Ok(locator)) = (&entry.role, Locator::parse(&entry.stem))
            && let Some(record) = store.find_sound(folder, &locator)?
            && record.created == *created
        {
            store.delete(&record.key())?;
        }
    }
    Ok(())
}

/// `spared` is the folder of a writer that wants the space.
pub(super) fn collect(
    store: &Objects,
    older_than: Duration,
    dry_run: bool,
    spared: Option<&Folder>,
) -> Result<Collected> {
    let Some(cutoff) = SystemTime::now().checked_sub(older_than) else { return Ok(Collected::default()) };
    let (mut collected, mut gone, mut kept) = (Collected::default(), HashMap::new(), HashSet::new());
    for folder in survey::folders(store)? {
        // Listed only now, since a session may wake while others are being removed.
        let holdings = Holdings::read(store, &folder)?;
        let is_open = spared != Some(&folder);
        let is_idle = is_open && holdings.active() <= cutoff;
        let mut dead = holdings.unfinished();
        dead.retain(|write| is_open && write.iter().all(|entry| entry.modified <= cutoff));
        collected.unfinished += dead.len() as u64;
        collected.sessions += u64::from(is_idle && holdings.holds_any());
        for record in &holdings.records {
            if is_idle {
                gone.insert(record.locator.to_string(), record.size);
            } else {
                kept.insert(record.locator.to_string());
            }
        }
        if dry_run {
            continue;
        } else if is_idle {
            let (records, rest) = holdings.entries.iter().partition::<Vec<_>, _>(|e| e.role == Role::Record);
            sweep(store, &folder, records.into_iter().chain(rest))?;
        } else {
            sweep(store, &folder, dead.into_iter().flatten())?;
        }
    }
    gone.retain(|locator, _| !kept.contains(locator));
    Ok(Collected { artifacts: gone.len() as u64, total_bytes: gone.values().sum(), ..collected })
}
