//! Counting the matching lines in a range, many lines at a time and on two threads.

use std::ops::{Range, RangeInclusive};

use memchr::{memchr, memrchr};
use regex_automata::Input;
use regex_automata::meta::Regex;

use super::matches::{Matches, WINDOW_BYTES};
use super::pattern::Reading;
use crate::error::Result;
use crate::parallel;
use crate::store::{Cursor, Source};
use crate::text::{Cleaner, count_newlines};
use crate::tool::MAX_REPLY_BYTES;
use crate::tool::line::{Line, Lines};

/// Whole lines searched at once. Even shown at thrice its size, one of them fits the window that shows it.
const BLOCK_BYTES: usize = WINDOW_BYTES / 4;
/// What one thread searches at a time.
const PART_BYTES: u64 = 2 << 20;
/// How far past its part a thread first looks for the end of its last line.
const OVERHANG: u64 = 1024;
/// More than a reply can show, at three bytes a line.
const KEPT: usize = MAX_REPLY_BYTES / 3 + 1;

#[derive(Clone, Default)]
pub(super) struct Hits {
    pub count: u64,
    /// The numbers of the first matching lines.
    pub first: Vec<u64>,
}

impl Hits {
    fn add(&mut self, number: u64) {
        self.count += 1;
        if self.first.len() < KEPT {
            self.first.push(number);
        }
    }
}

/// The hits of each reading, in one pass over the artifact. Those after the first that has any are incomplete.
/// In the first line, only matches from `offset` count.
pub(super) fn count(
    source: &dyn Source,
    lines: &mut Lines,
    readings: &[Reading],
    range: RangeInclusive<u64>,
    offset: u64,
) -> Result<Vec<Hits>> {
    let mut found = vec![Hits::default(); readings.len()];
    if range.is_empty() {
        return Ok(found);
    }
    let end =
        if *range.end() == lines.index.lines() { source.size() } else { lines.start_of(range.end() + 1)? };
    let first = lines.get(*range.start())?;
    for (regex, hits) in contenders(readings, &mut found) {
        if has_match(&mut lines.cursor, regex, &first, offset)? {
            hits.add(*range.start());
        }
    }
    let (index, part_bytes) = (lines.index, PART_BYTES.max(source.scan_bytes() as u64));
    let base = first.end - first.end % part_bytes;
    let search = |part: usize| {
        let start = base + part as u64 * part_bytes;
        let lines = Lines { cursor: Cursor::scanning(source), index };
        count_part(lines, readings, start.max(first.end)..end.min(start + part_bytes), end)
    };
    parallel::in_order((end - base).div_ceil(part_bytes) as usize, search, |part| {
        for (hits, part) in found.iter_mut().zip(part) {
            hits.count += part.count;
            hits.first.extend(part.first.iter().take(KEPT - hits.first.len()));
        }
        Ok(())
    })?;
    Ok(found)
}

/// The readings that may still be the first to match.
fn contenders<'a>(
    readings: &'a [Reading],
    found: &'a mut [Hits],
) -> impl Iterator<Item = (&'a Regex, &'a mut Hits)> {
    let beaten = found.iter().position(|hits| hits.count > 0).map_or(found.len(), |first| first + 1);
    readings.iter().map(|reading| &reading.regex).zip(&mut found[..beaten])
}

fn has_match(cursor: &mut Cursor, regex: &Regex, line: &Line, offset: u64) -> Result<bool> {
    Ok(Matches::new(cursor, line, offset)?.next(cursor, regex)?.is_some())
}

/// Searches the lines that follow a newline in `part` and start before `end`.
fn count_part(mut lines: Lines, readings: &[Reading], part: Range<u64>, end: u64) -> Result<Vec<Hits>> {
    let (mut found, mut cleaner) = (vec![Hits::default(); readings.len()], Cleaner::default());
    let Some(newline) = lines.cursor.find_newline(part.clone())? else { return Ok(found) };
    let (mut start, mut number) = (newline + 1, lines.number_at(newline)? + 1);
    while start <= part.end && start < end {
        let block = lines.cursor.piece(start..end.min(part.end + OVERHANG), BLOCK_BYTES)?;
        let block = &block[..block.len().min(BLOCK_BYTES)];
        let owned = block.len().min((part.end - start) as usize);
        if let Some(len) =
            memchr(b'\n', &block[owned..]).map(|at| owned + at).or_else(|| memrchr(b'\n', block))
        {
            let (block, first) = (cleaner.clean(&block[..len]), number);
            for (regex, hits) in contenders(readings, &mut found) {
                number = count_block(block, regex, first, hits);
            }
            start += len as u64 + 1;
        } else {
            let line = Line::at(&mut lines.cursor, start)?;
            for (regex, hits) in contenders(readings, &mut found) {
                if has_match(&mut lines.cursor, regex, &line, 0)? {
                    hits.add(number);
                }
            }
            (start, number) = (line.end + 1, number + 1);
        }
    }
    Ok(found)
}

/// `block` is whole lines from `number`, without the last newline. Returns the number of the line after it.
fn count_block(mut block: &[u8], regex: &Regex, mut number: u64, hits: &mut Hits) -> u64 {
    while let Some(found) = regex.search_half(&Input::new(block).earliest(true)) {
        let (before, after) = block.split_at(found.offset());
        number += count_newlines(before) as u64;
        // An empty match between CR and LF is in no line.
        if !before.ends_with(b"\r") {
            hits.add(number);
        }
        number += 1;
        let Some(newline) = memchr(b'\n', after) else { return number };
        block = &after[newline + 1..];
    }
    number + count_newlines(block) as u64 + 1
}
