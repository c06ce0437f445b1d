//! Saving content of any size, with no preview.

use std::{fmt, io};

use super::Session;
use crate::call::Call;
use crate::error::Result;
use crate::store::{Artifact, Saver};

impl Session {
    /// Stores `content` verbatim, however small. Saving the same content again stores nothing more.
    pub fn save(&self, content: &[u8], call: &Call) -> Result<Artifact> {
        let mut saver = self.saver(call)?;
        saver.write(content)?;
        saver.finish()
    }

    /// [`save`](Self::save) for content too large to hold.
    pub fn save_writer(&self, call: &Call) -> Result<SaveWriter> {
        self.saver(call).map(SaveWriter)
    }

    pub(super) fn saver(&self, call: &Call) -> Result<Saver> {
        let (store, id) = self.fence()?;
        Saver::new(store, id, call.description())
    }
}

/// A save in pieces. Nothing can be read until [`finish`](Self::finish), and dropping it stores nothing.
///
/// It holds no lock between writes. A write's [`io::Error`] wraps an [`Error`](crate::Error), and converts
/// back to it with `into`.
pub struct SaveWriter(Saver);

impl SaveWriter {
    /// Publishes the artifact.
    pub fn finish(self) -> Result<Artifact> {
        self.0.finish()
    }
}

impl io::Write for SaveWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for SaveWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SaveWriter").finish_non_exhaustive()
    }
}
