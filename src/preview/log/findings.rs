//! The lines most likely to explain a failure, ranked as they go by.

use std::collections::HashMap;
use std::ops::Range;

use memchr::{memchr, memrchr};
use xxhash_rust::xxh3::xxh3_64;

use super::line::Line;
use super::pages::{Body, Page};
use super::signals::{self, CLASSIFIED_BYTES, KINDS, Kind, Pull};
use crate::text::count_newlines;

/// When this many forms have been counted, the count starts over.
const MOST_FORMS: usize = 3000;
/// Findings of a kind that are no more lines apart than this belong to one burst.
const BURST_LINES: u64 = 20;
/// Past this length a burst weakens no further, so that a new message stands out in an endless one.
const LONGEST_BURST: u8 = 12;
/// What the best verdicts and exit codes weigh as lone lines, without context.
const HEADLINE_WEIGHT: f32 = 4.0;

struct Finding {
    line: u64,
    kind: Kind,
    weight: f32,
    pull: Pull,
}

/// What has been seen of one kind of line.
#[derive(Default)]
struct Tally {
    /// Heaviest first.
    best: Vec<Finding>,
    last_line: u64,
    burst: u8,
}

#[derive(Default)]
pub(super) struct Findings {
    tallies: [Tally; KINDS],
    /// How many lines have had each form.
    forms: HashMap<u64, u64>,
    /// The number of the line after the one last noted, and the hash of the noted one.
    previous: (u64, u64),
    /// The strongest evidence of a failure so far.
    pub strongest: Kind,
}

impl Findings {
    pub fn scan(&mut self, page: &Page) {
        match &page.body {
            Body::Single(line) => {
                let start = &line.text[..line.text.len().min(CLASSIFIED_BYTES)];
                if signals::find_trigger(start).is_some() {
                    self.note(page.lines.clone(), start);
                }
            }
            Body::Raw(raw) => {
                let (mut number, mut rest) = (page.lines.start, &raw[..]);
                while let Some(at) = signals::find_trigger(rest) {
                    let start = memrchr(b'\n', &rest[..at]).map_or(0, |newline| newline + 1);
                    let end = memchr(b'\n', &rest[at..]).map_or(rest.len(), |newline| at + newline + 1);
                    number += count_newlines(&rest[..start]) as u64;
                    self.note(number..number + 1, &Line::new(&rest[start..end]).text);
                    (number, rest) = (number + 1, &rest[end..]);
                }
            }
        }
    }

    /// Weighs `text`, which each of these lines holds.
    fn note(&mut self, lines: Range<u64>, text: &[u8]) {
        let (line, hash) = (lines.start, xxh3_64(text));
        if std::mem::replace(&mut self.previous, (lines.end, hash)) == (line, hash) {
            return;
        }
        let message = signals::message(text);
        let kind = signals::classify(message);
        let Some(pull) = kind.pull() else { return };
        self.strongest = self.strongest.max(kind);

        let Tally { best, last_line, burst } = &mut self.tallies[kind as usize];
        let continues = !best.is_empty() && line - *last_line <= BURST_LINES;
        (*last_line, *burst) = (line, if continues { LONGEST_BURST.min(*burst + 1) } else { 0 });
        // The first error of a burst tends to cause the rest, and a run tends to stop soon after what broke it.
        let weight = pull.weight * lateness(line) / (1.0 + 0.3 * f32::from(*burst));
        if best.get(kind.quota() - 1).is_some_and(|least| least.weight >= weight) {
            return;
        }
        if self.forms.len() == MOST_FORMS {
            self.forms.clear();
        }
        let count = self.forms.entry(form(message)).or_default();
        *count += 1;
        let weight = weight / *count as f32;
        best.insert(best.partition_point(|it| it.weight >= weight), Finding { line, kind, weight, pull });
        best.truncate(kind.quota());
    }

    /// The findings' line numbers, heaviest first.
    pub fn lines(&self) -> impl Iterator<Item = u64> {
        let mut all: Vec<_> = self.tallies.iter().flat_map(|tally| &tally.best).collect();
        all.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        all.into_iter().map(|finding| finding.line)
    }

    /// Each finding's line and pull. The best of a kind reaches furthest: one failure told in full,
    /// and the others by name, says more than a little of each.
    pub fn pulls(&self, line_count: u64) -> impl Iterator<Item = (u64, Pull)> {
        let ranked = self.tallies.iter().flat_map(|tally| tally.best.iter().zip(1u8..));
        ranked.flat_map(move |(&Finding { line, kind, weight, pull }, rank)| {
            let (weight, share) = (weight / lateness(line_count), f32::from(rank).sqrt());
            let context = Pull { weight, before: pull.before / share, after: pull.after / share };
            // Without this, one long stack trace could push out the verdict.
            let headline = (rank <= 3 && kind >= Kind::Verdict).then_some(Pull {
                weight: HEADLINE_WEIGHT,
                before: 1.0,
                after: 1.0,
            });
            [Some(context), headline].into_iter().flatten().map(move |pull| (line, pull))
        })
    }
}

/// Grows slowly with the line number. Unlike other powers, square roots are the same on every platform.
fn lateness(line: u64) -> f32 {
    (line as f32).sqrt().sqrt().sqrt()
}

/// A hash that messages share if they differ only in words with digits: counts, times and ids.
fn form(message: &[u8]) -> u64 {
    let words = message.split(|byte| !byte.is_ascii_alphanumeric() && byte.is_ascii());
    let letters = words.filter(|word| !word.iter().any(u8::is_ascii_digit)).flatten();
    letters.fold(0, |hash: u64, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}
