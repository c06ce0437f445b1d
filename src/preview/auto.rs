//! The `auto` shape. What a result is shows only at its end, so it is read both as JSON and as a log.

use super::log::Log;
use super::outline::JsonOutline;
use super::{Ends, Excerpt};

pub(super) struct Auto {
    json: JsonOutline,
    log: Log,
}

impl Auto {
    pub fn new(cap: usize) -> Self {
        Self { json: JsonOutline::new(cap), log: Log::new(cap) }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.json.push(bytes);
        self.log.push(bytes);
    }

    /// `None` where neither reading says more than a head and tail would.
    pub fn finish(self, ends: &Ends, room: usize) -> Option<Excerpt> {
        self.json.finish(ends.total(), room).or_else(|| self.log.finish(ends, room))
    }
}
