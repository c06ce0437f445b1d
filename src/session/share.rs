//! Changing what a session holds. These are the host's calls; the model's tool has none of them.

use super::Session;
use crate::error::{Error, Result};
use crate::locator::{Locator, SessionId};

impl Session {
    /// Lets the session `to` read an artifact by the same locator, and keeps it alive for that session.
    pub fn grant(&self, locator: &str, to: impl AsRef<[u8]>) -> Result<()> {
        let to = SessionId::new(to.as_ref())?;
        found(self.with_storage(|storage, id| storage.grant(id, Some(&Locator::parse(locator)?), &to))?)
    }

    /// Grants all that this session holds now, and returns how many artifacts that is.
    pub fn grant_all(&self, to: impl AsRef<[u8]>) -> Result<u64> {
        let to = SessionId::new(to.as_ref())?;
        self.with_storage(|storage, id| storage.grant(id, None, &to))
    }

    /// Takes back a grant that this session made. What `from` saved itself, was granted by another,
    /// or has granted onward, stays.
    pub fn revoke(&self, locator: &str, from: impl AsRef<[u8]>) -> Result<()> {
        let from = SessionId::new(from.as_ref())?;
        match self.with_storage(|storage, id| storage.revoke(id, Some(&Locator::parse(locator)?), &from))? {
            0 => Err(Error::new(crate::ErrorKind::NotFound, "this session has made no such grant")),
            _ => Ok(()),
        }
    }

    /// Takes back every grant that this session made to `from`, and returns how many.
    pub fn revoke_all(&self, from: impl AsRef<[u8]>) -> Result<u64> {
        let from = SessionId::new(from.as_ref())?;
        self.with_storage(|storage, id| storage.revoke(id, None, &from))
    }

    /// Removes an artifact from this session. Its content is erased once no session holds it.
    pub fn remove(&self, locator: &str) -> Result<()> {
        found(self.with_storage(|storage, id| storage.remove(id, Some(&Locator::parse(locator)?)))?)
    }

    /// Removes all that this session holds, and returns how many artifacts that was.
    pub fn remove_all(&self) -> Result<u64> {
        self.with_storage(|storage, id| storage.remove(id, None))
    }
}

fn found(count: u64) -> Result<()> {
    if count == 0 { Err(Error::not_found()) } else { Ok(()) }
}
