//! One connection that writes, and as many as are needed to read. No transaction outlives a call.

use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rusqlite::Connection;

use super::fault::{Sql, locked, retry};
use super::file::{File, prepare};
use crate::error::Result;
use crate::store::Options;

const TIMEOUT: Duration = Duration::from_secs(5);
const IDLE_READERS: usize = 8;
/// SQLite restarts the log long before this, unless overlapping readers never let it.
const MAX_LOG_BYTES: u64 = 32 << 20;
/// Emptying the log holds off every writer while it waits for readers, so it waits briefly.
const LOG_PATIENCE: Duration = Duration::from_millis(250);
/// `secure_delete` clears what stays in a page; whole pages are cleared by the vacuum that follows a delete.
const WRITER_SETTINGS: &str = "PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY;
    PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 2000; PRAGMA journal_size_limit = 16777216";

/// When a commit must reach the disk.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Durability {
    /// Before it returns, and with it all earlier commits.
    Now,
    Later,
}

pub(super) struct Database {
    // Readers close first, so that the writer is the one to fold the log into the file.
    readers: Mutex<Vec<Connection>>,
    writer: Mutex<Writer>,
    /// `None` in memory, where the writer reads too.
    file: Option<File>,
    timeout: Duration,
    relaxed: bool,
    process: u32,
}

struct Writer {
    db: Connection,
    durability: Durability,
}

impl Database {
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let file = File::claim(path)?;
        let db = file.connect_writer(Instant::now() + options.timeout.unwrap_or(TIMEOUT))?;
        Self::new(db, Some(file), options)
    }

    pub fn in_memory(options: &Options) -> Result<Self> {
        let connect = || -> Sql<Connection> {
            let db = Connection::open_in_memory()?;
            prepare(&db)?;
            Ok(db)
        };
        Self::new(connect()?, None, options)
    }

    fn new(db: Connection, file: Option<File>, options: &Options) -> Result<Self> {
        let timeout = options.timeout.unwrap_or(TIMEOUT);
        db.set_prepared_statement_cache_capacity(64);
        retry(Instant::now() + timeout, || Ok(db.execute_batch(WRITER_SETTINGS)?))?;
        let writer = Mutex::new(Writer { db, durability: Durability::Later });
        Ok(Self {
            readers: Mutex::default(),
            writer,
            file,
            timeout,
            relaxed: options.relaxed,
            process: std::process::id(),
        })
    }

    pub fn is_forked(&self) -> bool {
        self.process != std::process::id()
    }

    /// Runs `work`, perhaps more than once. In a file it waits for no writer.
    pub fn read<T>(&self, mut work: impl FnMut(&Connection) -> Sql<T>) -> Result<T> {
        let deadline = Instant::now() + self.timeout;
        let Some(file) = &self.file else { return Ok(work(&self.writer(deadline)?.db)?) };
        let idle = self.readers.lock().pop();
        let db = idle.map_or_else(|| file.connect(), Ok)?;
        let result = retry(deadline, || work(&db));
        let mut readers = self.readers.lock();
        if readers.len() < IDLE_READERS {
            readers.push(db);
        }
        result
    }

    /// Runs `work` in a transaction, which an error rolls back.
    pub fn write<T>(&self, durability: Durability, work: impl FnOnce(&Connection) -> Sql<T>) -> Result<T> {
        let deadline = Instant::now() + self.timeout;
        let mut writer = self.writer(deadline)?;
        let value = self.transact(&mut writer, deadline, durability, work)?;
        if self.file.as_ref().is_some_and(|file| file.log_bytes() > MAX_LOG_BYTES) {
            // The commit stands whatever comes of this, and the next one tries again.
            drop(truncate_log(&writer.db));
        }
        MutexGuard::unlock_fair(writer);
        Ok(value)
    }

    /// Runs `work` in a transaction only if no one else is writing.
    pub fn write_if_idle(&self, work: impl FnOnce(&Connection) -> Sql<()>) -> Result<()> {
        let mut writer = self.writer.try_lock().ok_or_else(locked)?;
        self.transact(&mut writer, Instant::now(), Durability::Later, work)
    }

    /// The disk's free space, once the file has grown to `size`.
    pub fn free_bytes(&self, size: u64) -> u64 {
        self.file.as_ref().map_or(u64::MAX, |file| file.free_bytes(size))
    }

    /// Folds the log into the file and empties it, unless another program keeps a read open.
    pub fn flush_log(&self) -> Result<()> {
        let deadline = Instant::now() + self.timeout.min(4 * LOG_PATIENCE);
        match retry(deadline, || truncate_log(&self.writer(deadline)?.db)) {
            Err(error) if error == locked() => Ok(()),
            flushed => flushed,
        }
    }

    fn writer(&self, deadline: Instant) -> Result<MutexGuard<'_, Writer>> {
        self.writer.try_lock_until(deadline).ok_or_else(locked)
    }

    fn transact<T>(
        &self,
        writer: &mut Writer,
        deadline: Instant,
        durability: Durability,
        work: impl FnOnce(&Connection) -> Sql<T>,
    ) -> Result<T> {
        self.file.as_ref().map_or(Ok(()), File::expect_in_place)?;
        retry(deadline, || {
            if !self.relaxed && writer.durability != durability {
                let level = if durability == Durability::Now { "FULL" } else { "NORMAL" };
                writer.db.pragma_update(None, "synchronous", level)?;
                writer.durability = durability;
            }
            run(&writer.db, "BEGIN IMMEDIATE")
        })?;
        let open = RollBack(&writer.db);
        let value = work(open.0)?;
        run(open.0, "COMMIT")?;
        Ok(value)
    }
}

/// Ends a transaction that an error or a panic left open.
struct RollBack<'a>(&'a Connection);

impl Drop for RollBack<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            drop(run(self.0, "ROLLBACK"));
        }
    }
}

/// Steps through a statement that takes no parameters, to its end.
pub(super) fn run(db: &Connection, sql: &str) -> Sql<()> {
    let mut statement = db.prepare_cached(sql)?;
    let mut rows = statement.raw_query();
    while rows.next()?.is_some() {}
    Ok(())
}

/// The space in use, which is what the store's limit counts. Every delete vacuums, so no page is free.
pub(super) fn store_bytes(db: &Connection) -> Sql<u64> {
    let pages: u64 = db.prepare_cached("PRAGMA page_count")?.query_row([], |row| row.get(0))?;
    Ok(pages * super::file::PAGE_BYTES)
}

fn truncate_log(db: &Connection) -> Sql<()> {
    db.busy_timeout(LOG_PATIENCE)?;
    let blocked = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
    db.busy_timeout(Duration::ZERO)?;
    if blocked? { Err(locked().into()) } else { Ok(()) }
}
