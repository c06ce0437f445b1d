//! The `auto` shape for logs and other lines: the failure with its context, or else both ends.
//!
//! The stream is cut into [`pages`], which are scanned for [`signals`]. The best [`findings`] keep
//! the pages around them alive. At the end, [`outcome`] says whether anything failed, and [`select`]
//! fills a [`sheet`] with [`rows`] from what is still held.

mod findings;
mod line;
mod outcome;
mod pages;
mod rows;
mod select;
mod sheet;
mod signals;
#[cfg(test)]
mod tests;

use super::{Ends, Excerpt};
use findings::Findings;
use pages::{Cutter, Page, Pages};
use sheet::Sheet;
use signals::Pull;

/// In less, the marks would crowd out the text.
const LEAST_ROOM: usize = 400;
/// Heavier than any finding, so both ends always show, but short: a line or two says what ran.
const START: Pull = Pull { weight: 8.0, before: 1.0, after: 4.0 };
const END: Pull = Pull { weight: 8.0, before: 50.0, after: 1.0 };
/// What follows a failed step is seldom more than tidying up.
const END_OF_CLEANUP: Pull = Pull { before: 10.0, ..END };

pub(super) struct Log {
    cutter: Cutter,
    pages: Pages,
    findings: Findings,
    /// The raw bytes held at each end, and on each side of the best finding. They are several times
    /// the cap, since colour codes and timestamps take none of it.
    reach: u64,
    /// The bytes of the pages added since any were dropped.
    unswept: u64,
}

impl Log {
    pub fn new(cap: usize) -> Self {
        let reach = (cap as u64).saturating_mul(4).max(64 << 10);
        Self {
            cutter: Cutter::new(cap),
            pages: Pages::default(),
            findings: Findings::default(),
            reach,
            unswept: 0,
        }
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        while let Some(page) = self.cutter.next(&mut bytes) {
            self.add(page);
        }
    }

    fn add(&mut self, page: Page) {
        self.unswept += page.size();
        self.findings.scan(&page);
        self.pages.push(page);
        if self.unswept / 4 > self.reach {
            self.unswept = 0;
            let ends = [1, self.pages.line_count()].map(|line| (line, self.reach));
            // Lesser findings get less of the preview, so they need less of their surroundings.
            let findings = self.findings.lines().zip(1..).map(|(line, rank)| (line, self.reach / rank));
            self.pages.keep_near(findings.chain(ends));
        }
    }

    /// The preview in at most `room` bytes, or `None` if that is too little to be of use.
    pub fn finish(mut self, ends: &Ends, room: usize) -> Option<Excerpt> {
        if room < LEAST_ROOM {
            return None;
        }
        while let Some(page) = self.cutter.flush() {
            self.add(page);
        }
        self.findings.end_step();
        let line_count = self.pages.line_count();
        let failed = outcome::is_failure(self.findings.strongest, &self.pages);
        let mut text = heading(line_count, failed, self.cutter.overwritten > ends.total() / 2);
        let mut sheet = Sheet::new(&self.pages, room - text.len())?;
        if failed {
            let end = if self.findings.has_culprit { END_OF_CLEANUP } else { END };
            let pulls = self.findings.pulls(line_count).chain([(1, START), (line_count, end)]);
            select::around(&mut sheet, pulls);
        } else {
            select::ends(&mut sheet);
        }
        let shown = sheet.write(&mut text);
        Some(Excerpt { text, omitted: ends.total() - shown })
    }
}

fn heading(line_count: u64, failed: bool, mostly_overwritten: bool) -> String {
    let lines = if line_count == 1 { "line" } else { "lines" };
    let parts = if failed { "start, likely errors and end" } else { "start and end" };
    let warning = match mostly_overwritten {
        true => ". Carriage returns overwrote most of it; read by offset to see that text",
        false => "",
    };
    format!("[Partial output: the {parts} of {line_count} {lines}{warning}]")
}
