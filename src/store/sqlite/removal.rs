//! Letting go of artifacts, and giving their space back.
//!
//! One transaction takes an artifact out of reach and marks it. Its chunks then go in short transactions,
//! so that other writers get their turn and the log stays small. Any later removal finishes a sweep that died.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, params_from_iter, types::ToSql};

use super::database::{Database, Durability, run};
use super::fault::Sql;
use super::{chunk, millis, now};
use crate::error::Result;
use crate::locator::{Locator, SessionKey};
use crate::store::Collected;

/// Rows in one transaction. As chunks, at most 4 MiB.
const BATCH_ROWS: usize = 128;
/// Between two transactions: long enough for a writer in another process to find the lock free.
const PAUSE: Duration = Duration::from_micros(500);

/// Takes holdings from a session: of one artifact or all, and by one grantor or any. Counts the artifacts.
pub(super) fn release(
    db: &Database,
    session: &SessionKey,
    which: Option<&Locator>,
    grantor: Option<&SessionKey>,
) -> Result<u64> {
    let released =
        db.write(Durability::Now, |tx| release_in(tx, session, which, grantor, &mut Collected::default()))?;
    if released > 0 {
        sweep(db)?;
    }
    Ok(released)
}

fn release_in(
    tx: &Connection,
    session: &SessionKey,
    which: Option<&Locator>,
    grantor: Option<&SessionKey>,
    marked: &mut Collected,
) -> Sql<u64> {
    let locator = which.map(Locator::as_str);
    let mut values: Vec<&dyn ToSql> = vec![session, &grantor];
    values.extend(locator.as_ref().map(|locator| locator as &dyn ToSql));
    let only = if which.is_some() { "AND locator = ?3" } else { "" };
    let delete = format!(
        "DELETE FROM holdings WHERE session = ?1 AND (?2 IS NULL OR grantor = ?2) {only} RETURNING artifact, locator"
    );
    let mut released: Vec<(i64, String)> = tx
        .prepare_cached(&delete)?
        .query_map(params_from_iter(values), |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    released.sort_unstable();
    released.dedup();
    let mut mark = tx.prepare_cached(
        "UPDATE artifacts SET locator = NULL, time = NULL
         WHERE id = ?1 AND locator = ?2 AND NOT EXISTS (SELECT 1 FROM holdings WHERE locator = ?2) RETURNING size",
    )?;
    for (id, locator) in &released {
        if let Some(size) = mark.query_row((id, locator), |row| row.get::<_, u64>(0)).optional()? {
            marked.artifacts += 1;
            marked.total_bytes += size;
        }
    }
    let forget =
        "DELETE FROM sessions WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM holdings WHERE session = ?1)";
    tx.prepare_cached(forget)?.execute([session])?;
    run(tx, "PRAGMA incremental_vacuum")?;
    Ok(released.len() as u64)
}

/// Removes an unfinished write.
pub(super) fn abandon(db: &Database, id: i64) -> Result<()> {
    // On a full disk it is the log that took the space, and nothing can be written until that is back.
    drop(db.flush_log());
    let mark = "UPDATE artifacts SET time = NULL WHERE id = ?1 AND locator IS NULL";
    db.write(Durability::Later, |tx| Ok(tx.execute(mark, [id])?))?;
    sweep(db)
}

pub(super) fn collect(db: &Database, older_than: Duration, dry_run: bool) -> Result<Collected> {
    let cutoff = now().saturating_sub(millis(older_than));
    if dry_run {
        return db.read(|db| count_idle(db, cutoff));
    }
    // As in `abandon`: on a full disk, the log's space is what lets the rest proceed.
    drop(db.flush_log());
    let mut collected = Collected::default();
    let mark = "UPDATE artifacts SET time = NULL WHERE locator IS NULL AND (time IS NULL OR time <= ?1)";
    collected.unfinished = db.write(Durability::Later, |tx| Ok(tx.execute(mark, [cutoff])?))? as u64;
    let mut after = Vec::new();
    while db.write(Durability::Later, |tx| release_idle(tx, cutoff, &mut after, &mut collected))? {
        std::thread::sleep(PAUSE);
    }
    sweep(db)?;
    Ok(collected)
}

/// Releases a batch of idle sessions whose keys follow `after`, and says whether more may remain.
fn release_idle(tx: &Connection, cutoff: i64, after: &mut Vec<u8>, collected: &mut Collected) -> Sql<bool> {
    let mut next =
        tx.prepare_cached("SELECT key FROM sessions WHERE key > ?1 AND active <= ?2 ORDER BY key")?;
    let mut rows = 0;
    while rows < BATCH_ROWS as u64 {
        let key: Option<SessionKey> = next.query_row((&*after, cutoff), |row| row.get(0)).optional()?;
        let Some(key) = key else { return Ok(false) };
        rows += 1 + release_in(tx, &key, None, None, collected)?;
        collected.sessions += 1;
        *after = key.to_vec();
    }
    Ok(true)
}

fn count_idle(db: &Connection, cutoff: i64) -> Sql<Collected> {
    let count = "SELECT (SELECT count(*) FROM sessions WHERE active <= ?1), count(*), coalesce(sum(size), 0),
            (SELECT count(*) FROM artifacts WHERE locator IS NULL AND (time IS NULL OR time <= ?1))
        FROM artifacts a WHERE locator IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM holdings h JOIN sessions s ON s.key = h.session WHERE h.locator = a.locator AND active > ?1)";
    let (sessions, artifacts, total_bytes, unfinished) =
        db.query_row(count, [cutoff], |row| row.try_into())?;
    Ok(Collected { sessions, artifacts, total_bytes, unfinished })
}

/// Deletes every marked artifact, then empties the log, which still holds copies of their pages.
fn sweep(db: &Database) -> Result<()> {
    while db.write(Durability::Later, sweep_batch)? {
        std::thread::sleep(PAUSE);
    }
    db.flush_log()
}

/// Says whether more may remain. The newest chunks go first, since pages at the file's end need no moving.
fn sweep_batch(tx: &Connection) -> Sql<bool> {
    let mut next = tx
        .prepare_cached("SELECT id FROM artifacts WHERE locator IS NULL AND time IS NULL ORDER BY id DESC")?;
    let mut delete = tx.prepare_cached(
        "DELETE FROM chunks WHERE id IN (SELECT id FROM chunks WHERE id >= ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3)",
    )?;
    let mut left = BATCH_ROWS;
    while left > 0 {
        let Some(id) = next.query_row([], |row| row.get::<_, i64>(0)).optional()? else { break };
        left -= delete.execute((chunk::id(id, 0), chunk::id(id + 1, 0), left))?;
        if left > 0 {
            tx.prepare_cached("DELETE FROM artifacts WHERE id = ?1")?.execute([id])?;
            left -= 1;
        }
    }
    run(tx, "PRAGMA incremental_vacuum")?;
    Ok(left == 0)
}
