//! The reply for a byte page. Its format is frozen.

use super::{Answer, MAX_REPLY_BYTES};
use crate::page::Page;
use crate::store::Source;
use crate::text::{self, ceil_boundary, floor_boundary};

pub(super) fn reply(source: &dyn Source, offset: u64, limit: Option<usize>, budget: usize) -> Answer {
    let limit = limit.unwrap_or(MAX_REPLY_BYTES).min(MAX_REPLY_BYTES).min(budget);
    let Page { content, offset, total_bytes } = Page::read(source, offset, limit)?;
    let mut len = text::head(&content, limit).len().max(ceil_boundary(&content, 1));
    loop {
        // The header's length depends on where the page ends, so the page shrinks until both fit.
        let end = offset + len as u64;
        let last = if end == total_bytes { ", end of artifact" } else { "" };
        let reply = format!("[bytes {offset}-{end} of {total_bytes}{last}]\n") + &text::show(&content[..len]);
        if reply.len() <= budget {
            return Ok(reply);
        }
        len = floor_boundary(&content, len - 1);
    }
}
