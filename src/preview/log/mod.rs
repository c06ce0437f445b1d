//! The `auto` shape for logs and other lines: the failure with its context, or else both ends.
//!
//! The stream is cut into [`pages`], which are scanned for [`signals`]. The best [`findings`] keep
//! the pages around them alive. At the end, [`select`] fills a [`sheet`] from what is still held.

mod findings;
mod line;
mod pages;
mod select;
mod sheet;
mod signals;

use super::{Ends, Excerpt};
use findings::Findings;
use pages::{Cutter, Page, Pages};
use sheet::Sheet;

/// In less, the marks would crowd out the text.
const LEAST_ROOM: usize = 400;

pub(super) struct Log {
    cutter: Cutter,
    pages: Pages,
    findings: Findings,
    /// The raw bytes held at each end, and on each side of the best finding. They are several times
    /// the cap, since colour codes and timestamps take none of it.
    reach: u64,
    /// The place in the stream at which pages were last dropped.
    swept: u64,
}

impl Log {
    pub fn new(cap: usize) -> Self {
        let reach = (cap as u64).saturating_mul(4).max(64 << 10);
        Self {
            cutter: Cutter::new(cap),
            pages: Pages::default(),
            findings: Findings::default(),
            reach,
            swept: 0,
        }
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        while let Some(page) = self.cutter.next(&mut bytes) {
            self.add(page);
        }
    }

    fn add(&mut self, page: Page) {
        let place = page.place.end;
        self.findings.scan(&page);
        self.pages.push(page);
        if (place - self.swept) / 4 > self.reach {
            self.swept = place;
            let ends = [1, self.pages.line_count()].map(|line| (line, self.reach));
            // Lesser findings get less of the preview, so they need less of their surroundings.
            let findings = self.findings.best.iter().zip(1..).map(|(it, rank)| (it.line, self.reach / rank));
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
        let line_count = self.pages.line_count();
        let findings = if self.findings.failed { &self.findings.best[..] } else { &[] };
        let mut text = heading(line_count, !findings.is_empty(), self.cutter.overwritten > ends.total() / 2);
        let mut sheet = Sheet::new(&self.pages, room - text.len())?;
        select::select(&mut sheet, line_count, findings);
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
