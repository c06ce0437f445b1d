//! Which session holds which artifact, and by whose grant.

use rusqlite::{Connection, OptionalExtension, Row};

use super::fault::Sql;
use super::{now, time_of};
use crate::call::Description;
use crate::error::Error;
use crate::locator::{Locator, SessionId};
use crate::store::{Artifact, SessionInfo};

pub(super) fn touch(tx: &Connection, session: &SessionId) -> Sql<()> {
    let upsert = "INSERT INTO sessions VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET active = ?3";
    tx.prepare_cached(upsert)?.execute((session.key(), session.as_bytes(), now()))?;
    Ok(())
}

/// The artifact with this locator, if any session holds it.
pub(super) fn artifact_of(db: &Connection, locator: &Locator) -> Sql<Option<i64>> {
    let mut select = db.prepare_cached("SELECT artifact FROM holdings WHERE locator = ?1")?;
    Ok(select.query_row([locator.as_str()], |row| row.get(0)).optional()?)
}

/// Makes `session` hold an artifact in its own right.
pub(super) fn hold(tx: &Connection, session: &SessionId, locator: &Locator, artifact: i64) -> Sql<()> {
    let insert = "INSERT OR IGNORE INTO holdings VALUES (?1, ?2, x'', ?3)";
    tx.prepare_cached(insert)?.execute((locator.as_str(), session.key(), artifact))?;
    Ok(())
}

pub(super) fn grant(
    tx: &Connection,
    session: &SessionId,
    which: Option<&Locator>,
    to: &SessionId,
) -> Sql<u64> {
    // A row that is there already is replaced, so that it is counted.
    let grant =
        "REPLACE INTO holdings SELECT DISTINCT locator, ?2, ?1, artifact FROM holdings WHERE session = ?1";
    let granted = match which {
        Some(locator) => {
            tx.execute(&format!("{grant} AND locator = ?3"), (session.key(), to.key(), locator.as_str()))?
        }
        None => tx.execute(grant, (session.key(), to.key()))?,
    };
    if granted > 0 {
        touch(tx, session)?;
        touch(tx, to)?;
    }
    Ok(granted as u64)
}

pub(super) fn describe(db: &Connection, session: &SessionId, locator: &Locator) -> Sql<Artifact> {
    let mut select = db.prepare_cached(
        "SELECT a.locator, size, tool, call_id, label, name, time
         FROM holdings h LEFT JOIN artifacts a ON a.id = h.artifact AND a.locator = h.locator
         WHERE h.locator = ?1 AND h.session = ?2",
    )?;
    Ok(select
        .query_row((locator.as_str(), session.key()), artifact)
        .optional()?
        .ok_or_else(Error::not_found)?)
}

pub(super) fn list(db: &Connection, session: &SessionId, most: usize) -> Sql<Vec<Artifact>> {
    let mut select = db.prepare_cached(
        "SELECT a.locator, size, tool, call_id, label, name, time
         FROM holdings h JOIN artifacts a ON a.id = h.artifact AND a.locator = h.locator
         WHERE h.session = ?1 GROUP BY h.artifact ORDER BY h.artifact DESC",
    )?;
    Ok(select.query_map([session.key()], artifact)?.take(most).collect::<Result<_, _>>()?)
}

fn artifact(row: &Row) -> rusqlite::Result<Artifact> {
    let (locator, size, tool, call_id, label, name, created) = row.try_into()?;
    Ok(Artifact::new(locator, size, Description { tool, call_id, label, name }, time_of(created)))
}

pub(super) fn sessions(db: &Connection) -> Sql<Vec<SessionInfo>> {
    let mut select = db.prepare(
        "SELECT s.id, count(a.id), coalesce(sum(a.size), 0), s.active FROM sessions s
         LEFT JOIN artifacts a ON a.id IN (SELECT artifact FROM holdings WHERE session = s.key)
         GROUP BY s.key ORDER BY s.active DESC",
    )?;
    let rows = select.query_map([], |row| {
        let (id, artifacts, total_bytes, active) = row.try_into()?;
        Ok(SessionInfo { id, artifacts, total_bytes, active: time_of(active) })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}
