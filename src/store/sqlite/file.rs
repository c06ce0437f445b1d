//! Creating, recognising and connecting to a store's file.
//!
//! Closing any descriptor of a live database drops the process's locks on it, so only SQLite opens it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use parking_lot::Mutex;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, MAIN_DB, OpenFlags, Transaction, TransactionBehavior};

use super::fault::{Sql, retry};
use crate::error::{Error, ErrorKind, Result};
use crate::store::private;

/// "SPIL".
const APPLICATION_ID: i32 = 0x5350_494c;
const FORMAT_VERSION: i32 = 1;
pub(super) const PAGE_BYTES: u64 = 4096;
const INCREMENTAL: u8 = 2;
const SMALLEST_DATABASE: u64 = 512;

/// Every file that is open in this address space. SQLite keeps its own such table, and a forked child
/// inherits it without the locks that it records, so there the file can't be opened safely even anew.
static OPEN: Mutex<Vec<Claim>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq)]
struct Claim {
    inode: (u64, u64),
    process: u32,
}

pub(super) struct File {
    /// Absolute, so that SQLite never takes it for a URI and the host may change its directory.
    path: PathBuf,
    log_path: PathBuf,
    claim: Claim,
}

impl File {
    /// Creates the file, empty, if it is missing.
    pub fn claim(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path)?;
        if let Some(folder) = path.parent().filter(|_| !path.exists()) {
            private::create_folders(folder)?;
            match private::temporary_file(folder)?.into_temp_path().persist_noclobber(&path) {
                Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => {
                    return Err(lost.error.into());
                }
                _ => {}
            }
        }
        let path = fs::canonicalize(path)?;
        let metadata = fs::metadata(&path)?;
        if metadata.is_dir() {
            return Err(not_a_store("it is a folder; for a store of plain files, put \"dir:\" before it"));
        }
        // SQLite would take a file of one byte for an empty one, and overwrite it.
        if !metadata.is_file() || (1..SMALLEST_DATABASE).contains(&metadata.len()) {
            return Err(not_a_store("it is not a database"));
        }
        let claim = Claim { inode: (metadata.dev(), metadata.ino()), process: std::process::id() };
        let mut open = OPEN.lock();
        if open.iter().any(|other| other.inode == claim.inode && other.process != claim.process) {
            let message = "the store was open when this process forked: close it before the fork, or exec";
            return Err(Error::new(ErrorKind::Forked, message));
        }
        open.push(claim);
        let mut log_path = path.clone().into_os_string();
        log_path.push("-wal");
        Ok(Self { path, log_path: log_path.into(), claim })
    }

    /// The first connection: it refuses a file that is not ours, and sets up one that is empty.
    pub fn connect_writer(&self, deadline: Instant) -> Result<Connection> {
        let db = self.connect()?;
        // A file that we refuse must stay as it is, and closing would fold its log into it.
        let keep_log = |keep: bool| Ok(db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep)?);
        retry(deadline, || {
            keep_log(self.log_bytes() > 0)?;
            prepare(&db)?;
            if !db.is_readonly(MAIN_DB)? {
                db.pragma_update(None, "journal_mode", "WAL")?;
            }
            keep_log(false)
        })?;
        Ok(db)
    }

    pub fn connect(&self) -> Sql<Connection> {
        self.expect_in_place()?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(&self.path, flags)?;
        db.busy_timeout(Duration::ZERO)?;
        Ok(db)
    }

    /// A save into a file that has been deleted would be acknowledged and lost.
    pub fn expect_in_place(&self) -> Result<()> {
        match fs::metadata(&self.path) {
            Ok(metadata) if (metadata.dev(), metadata.ino()) == self.claim.inode => Ok(()),
            _ => Err(Error::new(ErrorKind::Io, "the store's file was removed or replaced while it was open")),
        }
    }

    pub fn free_bytes(&self, size: u64) -> u64 {
        let growth = fs::metadata(&self.path).map_or(0, |metadata| size.saturating_sub(metadata.len()));
        // Some file systems report no size at all.
        let disk = rustix::fs::statvfs(&self.path).ok().filter(|disk| disk.f_blocks > 0);
        disk.map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize).saturating_sub(growth))
    }

    pub fn log_bytes(&self) -> u64 {
        fs::metadata(&self.log_path).map_or(0, |metadata| metadata.len())
    }
}

impl Drop for File {
    fn drop(&mut self) {
        let mut open = OPEN.lock();
        if let Some(index) = open.iter().position(|claim| *claim == self.claim) {
            open.swap_remove(index);
        }
    }
}

/// Leaves `db` a store of this format, or untouched.
pub(super) fn prepare(db: &Connection) -> Sql<()> {
    if is_blank(db)? {
        // Both must precede the first table and the switch to WAL, or the file could never shrink.
        db.pragma_update(None, "page_size", PAGE_BYTES)?;
        db.pragma_update(None, "auto_vacuum", INCREMENTAL)?;
        let layout = "SELECT page_size, auto_vacuum FROM pragma_page_size, pragma_auto_vacuum";
        if db.query_row(layout, [], |row| <(u64, u8)>::try_from(row))? != (PAGE_BYTES, INCREMENTAL) {
            return Err(not_a_store("it is an empty database that another program set up").into());
        }
        let tx = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
        if is_blank(db)? {
            tx.execute_batch(include_str!("schema.sql"))?;
            tx.pragma_update(None, "application_id", APPLICATION_ID)?;
            tx.pragma_update(None, "user_version", FORMAT_VERSION)?;
        }
        tx.commit()?;
    }
    Ok(())
}

/// Whether `db` holds nothing yet; an error unless it is that or a store of this format.
fn is_blank(db: &Connection) -> Sql<bool> {
    let stamp = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match db.query_row(stamp, [], |row| <(i32, i32, bool)>::try_from(row))? {
        (0, 0, false) => Ok(true),
        (APPLICATION_ID, FORMAT_VERSION, _) => Ok(false),
        (APPLICATION_ID, version, _) if version > FORMAT_VERSION => {
            let message = format!(
                "the store has format version {version}, and this libspill reads up to {FORMAT_VERSION}"
            );
            Err(Error::new(ErrorKind::NewerFormat, message).into())
        }
        _ => Err(not_a_store("it is another program's database").into()),
    }
}

fn not_a_store(reason: &str) -> Error {
    Error::new(ErrorKind::NotAStore, format!("not a libspill store: {reason}"))
}
