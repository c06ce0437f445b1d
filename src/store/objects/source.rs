//! Reading an artifact from its objects.

use super::Objects;
use super::record::Record;
use crate::error::{Error, Result};
use crate::store::{CHUNK_BYTES, LineIndex, Source};

pub(super) struct ObjectSource<'a> {
    store: &'a Objects,
    record: Record,
    content_key: String,
}

impl<'a> ObjectSource<'a> {
    pub fn new(store: &'a Objects, record: Record) -> Self {
        Self { store, content_key: record.content_key(), record }
    }

    fn fill(&self, key: &str, what: &str, offset: u64, buffer: &mut [u8]) -> Result<()> {
        match self.store.read(key, offset, buffer)? {
            Some(len) if len == buffer.len() => Ok(()),
            Some(_) => Err(Error::corrupt(format_args!("{what} is shorter than its record says"))),
            // Nothing holds the objects in place, so the artifact may have been removed since it was opened.
            None => match self.store.find(&self.record.folder(), &self.record.locator)? {
                Some(record) if record.created == self.record.created => {
                    Err(Error::corrupt(format_args!("{what} is missing")))
                }
                _ => Err(Error::not_found()),
            },
        }
    }
}

impl Source for ObjectSource<'_> {
    fn size(&self) -> u64 {
        self.record.size
    }

    fn hash(&self) -> blake3::Hash {
        self.record.hash
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        if buffer.is_empty() { Ok(()) } else { self.fill(&self.content_key, "the content", offset, buffer) }
    }

    fn line_index(&self) -> Result<LineIndex> {
        // Two bytes a chunk, a flag and a checksum.
        let mut bytes = vec![0; 2 * self.size().div_ceil(CHUNK_BYTES as u64) as usize + 1 + 8];
        self.fill(&self.record.lines_key(), "the line index", 0, &mut bytes)?;
        LineIndex::decode(&bytes, self.size())
    }

    fn scan_bytes(&self) -> usize {
        self.store.scan_bytes
    }

    fn verifies_reads(&self) -> bool {
        false
    }
}
