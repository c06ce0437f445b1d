//! Filling a reply with whole entries, and ending one that was cut with the next call.

use std::fmt::Write;

use serde_json::Value;

use super::{Answer, MAX_REPLY_BYTES, mistake};
use crate::locator::Locator;

/// An entry is never made smaller than this: a line number, an offset and a few characters.
const MIN_ENTRY_BYTES: usize = 56;

/// What a reply may take, and the arguments that the next call repeats.
pub(super) struct Spec {
    pub budget: usize,
    arguments: String,
}

impl Spec {
    pub fn new(locator: &Locator, budget: usize, limit: Option<usize>) -> Self {
        let budget = budget.min(limit.unwrap_or(usize::MAX)).min(MAX_REPLY_BYTES);
        Self { budget, arguments: format!("\"locator\":\"{locator}\"") }.repeating("limit", limit)
    }

    pub fn repeating(mut self, name: &str, value: Option<impl Into<Value>>) -> Self {
        if let Some(value) = value {
            write!(self.arguments, ",\"{name}\":{}", value.into()).expect("a String takes any write");
        }
        self
    }

    pub fn more(&self, next: Next) -> String {
        let argument =
            |name, value: Option<u64>| value.map_or(String::new(), |value| format!(",\"{name}\":{value}"));
        format!(
            "[more: {{{}{}{}}}]",
            self.arguments,
            argument("start_line", next.start_line),
            argument("offset", next.offset)
        )
    }
}

/// Where the next call takes up.
#[derive(Clone, Copy)]
pub(super) struct Next {
    pub start_line: Option<u64>,
    pub offset: Option<u64>,
}

impl Next {
    pub fn offset(offset: u64) -> Self {
        Self { start_line: None, offset: Some(offset) }
    }
}

pub(super) struct Sheet {
    spec: Spec,
    body: String,
    /// For the body of a reply that is not cut, and of one that is.
    whole_room: usize,
    cut_room: usize,
    /// Where each entry starts, and the call that would begin with it.
    entries: Vec<(usize, Next)>,
    is_cut: bool,
}

impl Sheet {
    /// Priced with the longest header and the longest next call that can occur.
    pub fn new(spec: Spec, header_bytes: usize, furthest: Next) -> Self {
        let whole_room = spec.budget - header_bytes;
        let cut_room = whole_room.saturating_sub(spec.more(furthest).len());
        Self { spec, body: String::new(), whole_room, cut_room, entries: Vec::new(), is_cut: false }
    }

    /// The size to which an entry must be held, so that the first always fits and the next call advances.
    pub fn entry_room(&self) -> usize {
        self.cut_room.max(MIN_ENTRY_BYTES)
    }

    /// Adds whole lines of text, and says whether there is room to go on.
    pub fn push(&mut self, entry: &str, from: Next) -> bool {
        if self.body.len() + entry.len() > self.whole_room {
            self.cut(from);
        } else {
            self.entries.push((self.body.len(), from));
            self.body += entry;
        }
        !self.is_cut
    }

    pub fn cut(&mut self, next: Next) {
        self.entries.push((self.body.len(), next));
        self.is_cut = true;
    }

    /// `header` gets the number of entries that stay.
    pub fn finish(self, header: impl FnOnce(usize) -> String) -> Answer {
        if !self.is_cut {
            return Ok(header(self.entries.len()) + &self.body);
        }
        match self.entries.iter().rposition(|&(start, _)| start <= self.cut_room) {
            Some(kept) if kept > 0 => {
                let (len, next) = self.entries[kept];
                Ok(header(kept) + &self.body[..len] + &self.spec.more(next))
            }
            _ => Err(mistake(
                format!(
                    "The arguments are too long to repeat in a reply of {} bytes. Shorten them.",
                    self.spec.budget
                ),
                r#""pattern":"error""#,
            )),
        }
    }
}
