//! The lines most likely to explain a failure, ranked as they go by.

use std::collections::HashMap;

use memchr::{memchr, memrchr};

use super::line::Line;
use super::pages::{Body, Page};
use super::signals::{self, Kind};
use crate::text::count_newlines;

const MOST_FINDINGS: usize = 48;
const MOST_FORMS: usize = 4096;

pub(super) struct Finding {
    pub line: u64,
    pub kind: Kind,
    pub weight: f32,
    form: u64,
}

#[derive(Default)]
pub(super) struct Findings {
    /// Heaviest first.
    pub best: Vec<Finding>,
    /// How many lines had each form.
    seen: HashMap<u64, u64>,
    pub failed: bool,
}

impl Findings {
    pub fn scan(&mut self, page: &Page) {
        let mut number = page.lines.start;
        match &page.body {
            Body::Single(line) if signals::find_trigger(&line.text).is_some() => {
                self.note(number, &line.text)
            }
            Body::Single(_) => {}
            Body::Raw(raw, _) => {
                let mut rest = &raw[..];
                while let Some(at) = signals::find_trigger(rest) {
                    let start = memrchr(b'\n', &rest[..at]).map_or(0, |newline| newline + 1);
                    let end = memchr(b'\n', &rest[at..]).map_or(rest.len(), |newline| at + newline + 1);
                    number += count_newlines(&rest[..start]) as u64;
                    self.note(number, &Line::new(&rest[start..end]).text);
                    (number, rest) = (number + 1, &rest[end..]);
                }
            }
        }
    }

    fn note(&mut self, line: u64, text: &[u8]) {
        let Some(kind) = signals::classify(text).filter(|&kind| kind != Kind::Benign) else { return };
        self.failed |= kind >= Kind::Error;
        if self.seen.len() == MOST_FORMS {
            self.seen.retain(|form, _| self.best.iter().any(|finding| finding.form == *form));
        }
        let form = form(text);
        let count = self.seen.entry(form).or_default();
        *count += 1;
        let weight = if kind >= Kind::Error { 1.0 } else { 0.2 } / *count as f32;
        let rank = self.best.partition_point(|finding| finding.weight >= weight);
        if rank < MOST_FINDINGS {
            self.best.truncate(MOST_FINDINGS - 1);
            self.best.insert(rank, Finding { line, kind, weight, form });
        }
    }
}

/// A hash that lines share if they differ only in their numbers.
fn form(text: &[u8]) -> u64 {
    let letters = text.iter().take(256).filter(|byte| !byte.is_ascii_digit());
    letters.fold(0, |hash: u64, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}
