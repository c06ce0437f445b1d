//! Every call of the back end. It may be the host's, so its answers are checked here.

use super::Objects;
use super::backend::ObjectWriter;
use super::layout::{Entry, Folder, Role, draft_name};
use super::record::{MAX_RECORD_BYTES, Record};
use crate::error::{Error, ErrorKind, Result, contain};
use crate::locator::Locator;
use crate::store::Artifact;

/// An object being written.
pub(super) struct Draft {
    /// Within its folder.
    pub name: String,
    /// `None` only while it is dropped.
    writer: Option<Box<dyn ObjectWriter>>,
    process: u32,
}

impl Draft {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let writer = self.writer.as_mut().filter(|_| !bytes.is_empty());
        writer.map_or(Ok(()), |writer| writer.write(bytes).map_err(fault))
    }

    pub fn commit(&mut self, key: &str, replace: bool) -> Result<()> {
        self.writer.as_mut().map_or(Ok(()), |writer| writer.commit(key, replace).map_err(fault))
    }

    pub fn keeps_its_key(&self) -> bool {
        self.writer.as_ref().is_some_and(|writer| writer.keeps_draft_key())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let writer = self.writer.take();
        if self.process != std::process::id() {
            // The parent is still writing it.
            return std::mem::forget(writer);
        }
        // A panic that left here during another would abort the host.
        drop(contain(|| {
            drop(writer);
            Ok(())
        }));
    }
}

impl Objects {
    pub(super) fn draft(&self, folder: &Folder) -> Result<Draft> {
        let name = draft_name()?;
        let writer = Some(self.backend.begin(&folder.key(&name)).map_err(fault)?);
        Ok(Draft { name, writer, process: std::process::id() })
    }

    pub(super) fn put(&self, folder: &Folder, key: &str, bytes: &[u8], replace: bool) -> Result<()> {
        let mut draft = self.draft(folder)?;
        draft.write(bytes)?;
        draft.commit(key, replace)
    }

    /// How many bytes were read, or `None` if there is no such object.
    pub(super) fn read(&self, key: &str, offset: u64, buffer: &mut [u8]) -> Result<Option<usize>> {
        match self.backend.read(key, offset, buffer) {
            Ok(len) if len > buffer.len() => {
                Err(Error::new(ErrorKind::Io, "the back end claims to have read more than it was asked for"))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        }
    }

    /// Whether there is an object of exactly this size.
    pub(super) fn has(&self, key: &str, size: u64) -> Result<bool> {
        Ok(self.read(key, size.saturating_sub(1), &mut [0; 2])? == Some(size.min(1) as usize))
    }

    pub(super) fn delete(&self, key: &str) -> Result<()> {
        match self.backend.remove(key) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    /// Visits our objects in one folder, or in all.
    pub(super) fn each_entry(&self, folder: Option<&Folder>, mut visit: impl FnMut(Entry)) -> Result<()> {
        let prefix = folder.map(|folder| folder.key("")).unwrap_or_default();
        let mut found = |key: &str, size, modified| {
            Entry::parse(key, size, modified).filter(|_| key.starts_with(&prefix)).map(&mut visit);
        };
        self.backend.list(&prefix, &mut found).map_err(fault)
    }

    /// A folder's objects, with line indexes first: that is the order in which leftovers must be removed.
    pub(super) fn entries(&self, folder: &Folder) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        self.each_entry(Some(folder), |entry| entries.push(entry))?;
        entries.sort_by_key(|entry| !matches!(entry.role, Role::Lines(_)));
        Ok(entries)
    }

    pub(super) fn find(&self, folder: &Folder, locator: &Locator) -> Result<Option<Record>> {
        let mut bytes = vec![0; MAX_RECORD_BYTES];
        let len = self.read(&folder.record(locator), 0, &mut bytes)?;
        len.map(|len| Record::decode(&bytes[..len], folder, locator)).transpose()
    }

    /// Like `find`, for work that should go on past a damaged record, which a check reports.
    pub(super) fn find_sound(&self, folder: &Folder, locator: &Locator) -> Result<Option<Record>> {
        match self.find(folder, locator) {
            Err(error) if error.kind() == ErrorKind::Corrupt => Ok(None),
            found => found,
        }
    }

    pub(super) fn artifact(&self, record: Record) -> Artifact {
        let hint = self.backend.hint(&record.content_key()).filter(|hint| !hint.is_empty());
        let created = record.created_at();
        Artifact {
            hint,
            ..Artifact::new(record.locator.to_string(), record.size, record.description, created)
        }
    }
}

/// Only the fence decides what is not found.
fn fault(error: Error) -> Error {
    if error.kind() == ErrorKind::NotFound { Error::new(ErrorKind::Io, error.to_string()) } else { error }
}
