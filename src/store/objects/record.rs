//! The small object that describes an artifact, and whose presence means that a session holds it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::layout::{Folder, Role, classify, hex, unhex};
use crate::call::Description;
use crate::error::{Error, ErrorKind, Result};
use crate::locator::{Locator, SessionId};
use crate::store::options::ARTIFACT_CEILING;

const FORMAT: u64 = 1;
/// More than the longest description and session id take, with every character escaped.
pub(super) const MAX_RECORD_BYTES: usize = 32 * 1024;

#[derive(Clone)]
pub(super) struct Record {
    pub session: SessionId,
    pub locator: Locator,
    /// The content's key within the session's folder.
    pub content: String,
    pub size: u64,
    pub hash: blake3::Hash,
    /// In microseconds since 1970: fine enough to order one thread's saves.
    pub created: u64,
    /// It came by a grant, so it lasts only while it has a hold.
    pub granted: bool,
    pub description: Description,
}

impl Record {
    pub fn now() -> u64 {
        SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64
    }

    pub fn created_at(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_micros(self.created)
    }

    pub fn folder(&self) -> Folder {
        Folder::of(&self.session)
    }

    pub fn key(&self) -> String {
        self.folder().record(&self.locator)
    }

    pub fn content_key(&self) -> String {
        self.folder().key(&self.content)
    }

    pub fn lines_key(&self) -> String {
        self.folder().lines(&self.locator, self.created)
    }

    pub fn encode(&self) -> Vec<u8> {
        let Description { tool, call_id, label, name } = &self.description;
        let record = json!({
            "format": FORMAT, "session": hex(self.session.as_bytes()), "locator": self.locator.as_str(),
            "content": self.content, "total_bytes": self.size, "blake3": self.hash.to_hex().as_str(),
            "created": self.created, "granted": self.granted,
            "tool": tool, "call_id": call_id, "label": label, "name": name,
        });
        format!("{record}\n").into_bytes()
    }

    /// A record counts only in the place that it was written for, and can't point outside its folder.
    pub fn decode(bytes: &[u8], folder: &Folder, locator: &Locator) -> Result<Self> {
        let value: Value = serde_json::from_slice(bytes).unwrap_or_default();
        if let Some(format) = value["format"].as_u64().filter(|&format| format > FORMAT) {
            let message = format!("{locator} is in format {format}, and this release reads format {FORMAT}");
            return Err(Error::new(ErrorKind::NewerFormat, message));
        }
        Self::from_json(&value)
            .filter(|record| record.folder() == *folder && record.locator == *locator)
            .filter(|record| match classify(&record.content) {
                Some((stem, Role::Content)) => stem == locator.as_str(),
                other => matches!(other, Some((_, Role::Draft))),
            })
            .ok_or_else(|| Error::corrupt("an artifact's record is malformed"))
    }

    fn from_json(value: &Value) -> Option<Self> {
        let text = |field: &str| value[field].as_str().map(str::to_owned);
        value["format"].as_u64().filter(|&format| format == FORMAT)?;
        Some(Self {
            session: SessionId::new(&unhex(&text("session")?)?).ok()?,
            locator: Locator::parse(&text("locator")?).ok()?,
            content: text("content")?,
            size: value["total_bytes"].as_u64().filter(|&size| size <= ARTIFACT_CEILING)?,
            hash: text("blake3")?.parse().ok()?,
            created: value["created"].as_u64()?,
            granted: value["granted"].as_bool()?,
            description: Description {
                tool: text("tool")?,
                call_id: text("call_id")?,
                label: text("label")?,
                name: text("name")?,
            },
        })
    }
}
