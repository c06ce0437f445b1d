//! One store over plain objects, kept in a directory, in S3 or by the host. docs/stores.md has the layout.
//!
//! There are no transactions. One step decides instead: a record is written after all that it names,
//! is never replaced, and is removed first.

mod access;
mod backend;
mod dir;
mod layout;
mod quota;
mod record;
mod removal;
#[cfg(feature = "s3")]
mod s3;
mod share;
mod source;
mod survey;
mod upload;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{
    Artifact, CHUNK_BYTES, Checked, Collected, Options, READ_ACTIVITY, SessionInfo, Source, Stats, Storage,
    Upload,
};
use crate::call::Description;
use crate::error::{Error, Result};
use crate::locator::{Locator, SessionId};
pub use backend::{Backend, ObjectWriter};
use layout::{Entry, Folder, Role};
use quota::Quota;
use record::Record;
use source::ObjectSource;

const MAX_DIRECTORY_BYTES: u64 = 10 << 30;

pub(super) struct Objects {
    backend: Box<dyn Backend>,
    /// How much a scan reads at once: more, the dearer a read is.
    scan_bytes: usize,
    max_artifact_bytes: u64,
    quota: Option<Quota>,
    /// When this process last renewed each session that it has lately read.
    renewed: Mutex<HashMap<Folder, Instant>>,
}

impl Objects {
    pub fn in_directory(path: &Path, options: &Options) -> Result<Self> {
        let backend = Box::new(dir::Directory::open(path, options.relaxed)?);
        Ok(Self::new(backend, options, 8 * CHUNK_BYTES, Some(MAX_DIRECTORY_BYTES)))
    }

    #[cfg(feature = "s3")]
    pub fn in_s3(place: &[u8], options: &Options) -> Result<Self> {
        Ok(Self::new(Box::new(s3::Bucket::open(place, options)?), options, 128 * CHUNK_BYTES, None))
    }

    #[cfg(not(feature = "s3"))]
    pub fn in_s3(_place: &[u8], _options: &Options) -> Result<Self> {
        let message = "this build of libspill has no S3 support: build it with `--features s3`";
        Err(Error::new(crate::ErrorKind::Unsupported, message))
    }

    pub fn in_host(backend: Box<dyn Backend>, options: &Options) -> Self {
        Self::new(backend, options, 32 * CHUNK_BYTES, None)
    }

    fn new(backend: Box<dyn Backend>, options: &Options, scan_bytes: usize, limit: Option<u64>) -> Self {
        Self {
            backend,
            scan_bytes,
            max_artifact_bytes: options.max_artifact_bytes.unwrap_or(Options::MAX_ARTIFACT_BYTES),
            quota: options
                .max_store_bytes
                .or(limit)
                .map(|limit| Quota::new(limit, options.collect_when_full)),
            renewed: Mutex::default(),
        }
    }

    fn record(&self, session: &SessionId, locator: &Locator) -> Result<Record> {
        self.find(&Folder::of(session), locator)?.ok_or_else(Error::not_found)
    }

    fn mark_active(&self, folder: &Folder) -> Result<()> {
        self.put(folder, &folder.active(), &[], true)
    }

    /// Records activity, unless this process has lately tried to.
    fn renew(&self, folder: &Folder) -> Result<()> {
        let mut renewed = self.renewed.lock();
        if renewed.get(folder).is_some_and(|at| at.elapsed() < READ_ACTIVITY) {
            return Ok(());
        } else if renewed.len() == renewed.capacity() {
            renewed.retain(|_, at| at.elapsed() < READ_ACTIVITY);
        }
        renewed.insert(folder.clone(), Instant::now());
        drop(renewed);
        self.mark_active(folder)
    }

    /// The session's latest records, newest first. It reads no others.
    fn latest(&self, folder: &Folder, most: usize) -> Result<Vec<Record>> {
        let (entries, mut created) = (self.entries(folder)?, HashMap::new());
        for entry in &entries {
            if let Role::Lines(time) = entry.role {
                created.insert(entry.stem.as_str(), time);
            }
        }
        let mut locators: Vec<Locator> = entries.iter().filter_map(Entry::recorded).collect();
        locators.sort_by_key(|locator| Reverse(created.get(locator.as_str())));
        let found = locators.iter().filter_map(|locator| self.find_sound(folder, locator).transpose());
        let mut records = found.take(most).collect::<Result<Vec<_>>>()?;
        records.sort_by_key(|record| Reverse(record.created));
        Ok(records)
    }
}

impl Storage for Objects {
    fn max_artifact_bytes(&self) -> u64 {
        self.max_artifact_bytes
    }

    fn begin(self: Arc<Self>, session: &SessionId, description: Description) -> Result<Box<dyn Upload>> {
        Ok(Box::new(upload::ObjectUpload::new(self, session, description)))
    }

    fn touch(&self, session: &SessionId) -> Result<()> {
        self.mark_active(&Folder::of(session))
    }

    fn open(&self, session: &SessionId, locator: &Locator) -> Result<Box<dyn Source + '_>> {
        let record = self.record(session, locator)?;
        if record.created_at().elapsed().is_ok_and(|age| age >= READ_ACTIVITY) {
            // A reader may have no right to write.
            drop(self.renew(&record.folder()));
        }
        Ok(Box::new(ObjectSource::new(self, record)))
    }

    fn describe(&self, session: &SessionId, locator: &Locator) -> Result<Artifact> {
        self.record(session, locator).map(|record| self.artifact(record))
    }

    fn list(&self, session: &SessionId, most: usize) -> Result<Vec<Artifact>> {
        Ok(self.latest(&Folder::of(session), most)?.into_iter().map(|record| self.artifact(record)).collect())
    }

    fn grant(&self, session: &SessionId, which: Option<&Locator>, to: &SessionId) -> Result<u64> {
        share::grant(self, &Folder::of(session), which, to)
    }

    fn revoke(&self, session: &SessionId, which: Option<&Locator>, from: &SessionId) -> Result<u64> {
        share::revoke(self, &Folder::of(session), which, &Folder::of(from))
    }

    fn remove(&self, session: &SessionId, which: Option<&Locator>) -> Result<u64> {
        removal::remove(self, &Folder::of(session), which)
    }

    fn sessions(&self) -> Result<Vec<SessionInfo>> {
        survey::sessions(self)
    }

    fn stats(&self) -> Result<Stats> {
        survey::stats(self)
    }

    fn collect(&self, older_than: Duration, dry_run: bool) -> Result<Collected> {
        removal::collect(self, older_than, dry_run, None)
    }

    fn check(&self, progress: &mut dyn FnMut(u64, u64)) -> Result<Checked> {
        survey::check(self, progress)
    }
}
