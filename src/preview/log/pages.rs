//! The stream as numbered lines, of which only those near a place of interest are held.
//!
//! Lines stay raw, in pages, until one is asked for: most are never looked at. Where a page ends
//! depends on the content alone, so nothing here can tell how the input was chunked.

use std::ops::Range;

use memchr::{memchr, memrchr};

use super::line::{Line, Screen};
use crate::text::count_newlines;

const PAGE_BYTES: usize = 4096;

pub(super) struct Page {
    /// The numbers of its lines.
    pub lines: Range<u64>,
    pub body: Body,
}

impl Page {
    /// The memory that holding it takes.
    pub fn size(&self) -> u64 {
        match &self.body {
            Body::Raw(_) => PAGE_BYTES as u64,
            Body::Single(line) => (line.text.len() + size_of::<Self>()) as u64,
        }
    }
}

pub(super) enum Body {
    /// Whole lines as they were stored.
    Raw(Vec<u8>),
    /// A line longer than a page, or one that repeats for a page or more.
    Single(Line<'static>),
}

/// Cuts the stream into pages.
pub(super) struct Cutter {
    /// Bytes to keep at each end of a long line.
    keep: usize,
    buffer: Vec<u8>,
    long_line: Option<Screen>,
    next_line: u64,
    /// Bytes of long lines that carriage returns hid.
    pub overwritten: u64,
}

impl Cutter {
    pub fn new(cap: usize) -> Self {
        let keep = (cap / 2).max(PAGE_BYTES);
        Self { keep, buffer: Vec::new(), long_line: None, next_line: 1, overwritten: 0 }
    }

    /// Takes from `input` until a page is complete.
    pub fn next(&mut self, input: &mut &[u8]) -> Option<Page> {
        while !input.is_empty() {
            let (taken, rest) = input.split_at(input.len().min(PAGE_BYTES - self.buffer.len()));
            self.buffer.extend_from_slice(taken);
            *input = rest;
            if self.buffer.len() == PAGE_BYTES
                && let Some(page) = self.cut()
            {
                return Some(page);
            }
        }
        None
    }

    /// The pages that are left when the stream has ended, one a call.
    pub fn flush(&mut self) -> Option<Page> {
        self.cut().or_else(|| self.end_long_line())
    }

    /// Empties the buffer up to a newline, or into a long line if it has none.
    fn cut(&mut self) -> Option<Page> {
        if self.long_line.is_none()
            && let Some(last) = memrchr(b'\n', &self.buffer)
        {
            let mut rest = Vec::with_capacity(PAGE_BYTES);
            rest.extend_from_slice(&self.buffer[last + 1..]);
            self.buffer.truncate(last + 1);
            let raw = std::mem::replace(&mut self.buffer, rest);
            let count = count_newlines(&raw);
            let width = raw.len() / count;
            let repeats = count > 2 && raw[width - 1] == b'\n' && raw[width..] == raw[..raw.len() - width];
            let body = if repeats {
                let line = Line::new(&raw[..width]);
                Body::Single(Line { text: line.text.into_owned().into(), ..line })
            } else {
                Body::Raw(raw)
            };
            return Some(self.page(count, body));
        }
        if self.buffer.is_empty() {
            return None;
        }
        let newline = memchr(b'\n', &self.buffer);
        let end = newline.map_or(self.buffer.len(), |at| at + 1);
        self.long_line.get_or_insert_with(|| Screen::new(self.keep)).feed(&self.buffer[..end]);
        self.buffer.drain(..end);
        newline.and_then(|_| self.end_long_line())
    }

    fn end_long_line(&mut self) -> Option<Page> {
        let screen = self.long_line.take()?;
        self.overwritten += screen.overwritten;
        let mut line = screen.into_line();
        line.text.to_mut().shrink_to_fit();
        Some(self.page(1, Body::Single(line)))
    }

    fn page(&mut self, count: usize, body: Body) -> Page {
        let lines = self.next_line..self.next_line + count as u64;
        self.next_line = lines.end;
        Page { lines, body }
    }
}

/// The pages that are held, in order. The first and the last are always among them.
#[derive(Default)]
pub(super) struct Pages {
    pub held: Vec<Page>,
}

impl Pages {
    pub fn push(&mut self, page: Page) {
        // A flood of one line stays one page, so that all of it can be counted.
        if let Some(Page { lines, body: Body::Single(last), .. }) = self.held.last_mut()
            && let Body::Single(line) = &page.body
            && line.repeats(last)
            && line.stored == last.stored
        {
            lines.end = page.lines.end;
        } else {
            self.held.push(page);
        }
    }

    /// Drops every page that is not near one of these lines. Each comes with the bytes to hold on either side.
    pub fn keep_near(&mut self, lines: impl Iterator<Item = (u64, u64)>) {
        let mut wanted = vec![false; self.held.len()];
        for (index, reach) in lines.filter_map(|(line, reach)| Some((self.find(line)?, reach))) {
            let before = count_within(self.held[..index].iter().rev(), reach);
            let after = count_within(self.held[index + 1..].iter(), reach);
            wanted[index - before..=index + after].fill(true);
        }
        let mut wanted = wanted.into_iter();
        self.held.retain(|_| wanted.next() == Some(true));
    }

    pub fn line_count(&self) -> u64 {
        self.held.last().map_or(0, |page| page.lines.end - 1)
    }

    /// The index of the page with this line in it, if it is held.
    pub fn find(&self, number: u64) -> Option<usize> {
        let index = self.held.partition_point(|page| page.lines.end <= number);
        self.held.get(index)?.lines.contains(&number).then_some(index)
    }
}

/// How many of these pages fit in `reach` bytes, or in one page's worth if that is more.
fn count_within<'a>(pages: impl Iterator<Item = &'a Page>, reach: u64) -> usize {
    let spend = |left: &mut u64, page: &Page| left.checked_sub(page.size()).map(|rest| *left = rest);
    pages.scan(reach.max(PAGE_BYTES as u64), spend).count()
}
