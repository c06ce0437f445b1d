//! Writing an artifact: its content as a draft, then its line index, its content's key, and last its record.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Objects;
use super::access::Draft;
use super::layout::{Folder, OWN, content_name, folded};
use super::record::Record;
use super::source::ObjectSource;
use crate::call::Description;
use crate::error::{Error, ErrorKind, Result};
use crate::locator::SessionId;
use crate::store::{Artifact, Digest, READ_ACTIVITY, Source, Upload};

/// Small writes are gathered up to this, and the replay of a small result then writes no content.
const BUFFER_BYTES: usize = 128 * 1024;
/// How often a slow writer passes on what it has, which shows a collection that it is alive.
const HEARTBEAT: Duration = Duration::from_millis(250);

/// Content on its way into a folder, counted against the store's limit.
pub(super) struct Content {
    folder: Folder,
    draft: Draft,
    size: u64,
}

impl Content {
    pub fn begin(store: &Objects, folder: Folder) -> Result<Self> {
        Ok(Self { draft: store.draft(&folder)?, folder, size: 0 })
    }

    pub fn write(&mut self, store: &Objects, bytes: &[u8]) -> Result<()> {
        self.admit(store, bytes.len())?;
        self.draft.write(bytes)
    }

    fn admit(&mut self, store: &Objects, more: usize) -> Result<()> {
        self.size += more as u64;
        let Some(quota) = &store.quota else { return Ok(()) };
        quota.admit(store, &self.folder, &self.draft.name, self.size, more as u64)
    }

    /// Publishes `record`, and returns the one that stands, which is another writer's if that came first.
    pub fn publish(mut self, store: &Objects, mut record: Record, lines: &[u8]) -> Result<Record> {
        record.content = if self.draft.keeps_its_key() {
            self.draft.name.clone()
        } else {
            content_name(&record.locator, &record.description.name)
        };
        let encoded = record.encode();
        self.admit(store, encoded.len() + lines.len())?;
        // After a failure, what is written stays for a collection: the record may have got through.
        store.put(&self.folder, &record.lines_key(), lines, true)?;
        self.draft.commit(&record.content_key(), true)?;
        store.put(&self.folder, &record.key(), &encoded, false)?;

        let standing = store.find(&self.folder, &record.locator)?.ok_or_else(expired)?;
        if folded(&standing.content) != folded(&record.content) {
            store.delete(&record.content_key())?;
        }
        if standing.created != record.created {
            store.delete(&record.lines_key())?;
        } else if !store.has(&record.lines_key(), lines.len() as u64)? {
            // A collection took this for a dead write before its record was there.
            store.delete(&record.key())?;
            return Err(expired());
        }
        Ok(standing)
    }
}

pub(super) struct ObjectUpload {
    session: SessionId,
    description: Description,
    buffer: Vec<u8>,
    content: Option<Content>,
    begun: Instant,
    flushed: Instant,
    process: u32,
    /// After the content, since a back end must outlive its writers.
    store: Arc<Objects>,
}

impl ObjectUpload {
    pub fn new(store: Arc<Objects>, session: &SessionId, description: Description) -> Self {
        let (session, now, process) = (session.clone(), Instant::now(), std::process::id());
        Self {
            session,
            description,
            buffer: Vec::new(),
            content: None,
            begun: now,
            flushed: now,
            process,
            store,
        }
    }

    /// The content, with all that was gathered written to it.
    fn flush(&mut self) -> Result<Content> {
        let begin = || Content::begin(&self.store, Folder::of(&self.session));
        let mut content = self.content.take().map_or_else(begin, Ok)?;
        content.write(&self.store, &self.buffer)?;
        self.buffer.clear();
        self.flushed = Instant::now();
        Ok(content)
    }

    /// Files get edited or deleted and objects expire, and a replay has the bytes to put back.
    fn restore(&mut self, record: Record, lines: &[u8]) -> Result<Record> {
        let (store, folder) = (self.store.clone(), record.folder());
        let source = ObjectSource::new(&store, record.clone());
        if !store.has(&record.content_key(), record.size)?
            || is_damaged(<dyn Source>::verify(&source, |_| {}))?
        {
            let mut content = self.flush()?;
            if content.draft.keeps_its_key() {
                store.delete(&record.key())?;
                store.delete(&record.content_key())?;
                return content.publish(&store, record, lines);
            }
            content.draft.commit(&record.content_key(), true)?;
        }
        if !store.has(&record.lines_key(), lines.len() as u64)? || is_damaged(source.line_index())? {
            store.put(&folder, &record.lines_key(), lines, true)?;
        }
        Ok(record)
    }
}

impl Upload for ObjectUpload {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if self.buffer.len() + bytes.len() <= BUFFER_BYTES && self.flushed.elapsed() < HEARTBEAT {
            self.buffer.extend_from_slice(bytes);
            return Ok(());
        }
        let mut content = self.flush()?;
        content.write(&self.store, bytes)?;
        if self.begun.elapsed() >= READ_ACTIVITY {
            // A host's back end need not list its drafts.
            self.store.renew(&content.folder)?;
        }
        self.content = Some(content);
        Ok(())
    }

    fn commit(mut self: Box<Self>, digest: &Digest) -> Result<Artifact> {
        let (store, folder, lines) = (self.store.clone(), Folder::of(&self.session), digest.lines.encode());
        let record = match store.find(&folder, &digest.locator)? {
            Some(record) => {
                store.mark_active(&folder)?;
                self.restore(record, &lines)?
            }
            None => {
                let record = Record {
                    session: self.session.clone(),
                    locator: digest.locator.clone(),
                    content: String::new(),
                    size: digest.size,
                    hash: digest.hash,
                    created: Record::now(),
                    granted: false,
                    description: self.description.clone(),
                };
                self.flush()?.publish(&store, record, &lines)?
            }
        };
        if record.granted {
            store.put(&folder, &folder.hold(&record.locator, OWN), &[], true)?;
        }
        Ok(store.artifact(record))
    }
}

impl Drop for ObjectUpload {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            // This may be the last handle, and the back end is the parent's.
            std::mem::forget(self.store.clone());
        }
    }
}

fn is_damaged<T>(read: Result<T>) -> Result<bool> {
    match read {
        Err(error) if error.kind() == ErrorKind::Corrupt => Ok(true),
        read => read.map(|_| false),
    }
}

pub(super) fn expired() -> Error {
    Error::new(ErrorKind::Expired, "the write sat idle until a collection removed it")
}
