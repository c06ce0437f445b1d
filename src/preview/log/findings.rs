//! The lines most likely to explain a failure, ranked as they go by.
//!
//! A CI log is a series of steps. Those that pass print errors too, so a line is ranked within its step,
//! and keeps its weight only if that step turns out to have failed.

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
/// What is left of a finding's weight when the step that failed is another.
const BYSTANDER: f32 = 0.2;

struct Finding {
    line: u64,
    kind: Kind,
    weight: f32,
    pull: Pull,
}

impl Finding {
    fn enter(self, ranking: &mut Vec<Self>) {
        let quota = self.kind.quota();
        ranking.insert(ranking.partition_point(|it| it.weight >= self.weight), self);
        ranking.truncate(quota);
    }
}

/// What has been seen of one kind of line.
#[derive(Default)]
struct Tally {
    /// The best of the step that is running, heaviest first.
    best: Vec<Finding>,
    /// The best of the steps that have ended, heaviest first.
    settled: Vec<Finding>,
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
    /// The line that began the step that is running, if a runner marked one.
    step_start: Option<u64>,
    step_failed: bool,
    /// Whether any step has been found to be the one that failed.
    pub has_culprit: bool,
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
        self.strongest = self.strongest.max(kind);
        match kind {
            Kind::Step => {
                self.end_step();
                self.step_start = Some(line);
            }
            Kind::Cleanup if self.has_culprit => self.end_step(),
            // Some runners give the exit code only after they have tidied up.
            Kind::Halt | Kind::Cleanup => {
                self.rank(line, kind, message);
                self.blame_step();
                self.end_step();
            }
            Kind::Flagged => {
                self.rank(line, kind, message);
                self.blame_step();
            }
            _ => self.rank(line, kind, message),
        }
    }

    fn blame_step(&mut self) {
        (self.step_failed, self.has_culprit) = (true, true);
        if let Some(line) = self.step_start.take() {
            self.rank(line, Kind::Step, b"");
        }
    }

    /// The end of the input ends a step too.
    pub fn end_step(&mut self) {
        let share = if std::mem::take(&mut self.step_failed) { 1.0 } else { BYSTANDER };
        for Tally { best, settled, .. } in &mut self.tallies {
            for finding in best.drain(..) {
                Finding { weight: finding.weight * share, ..finding }.enter(settled);
            }
        }
        self.step_start = None;
        self.forms.clear();
    }

    fn rank(&mut self, line: u64, kind: Kind, message: &[u8]) {
        let Some(pull) = kind.pull() else { return };
        let Tally { best, last_line, burst, .. } = &mut self.tallies[kind as usize];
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
        Finding { line, kind, weight: weight / *count as f32, pull }.enter(best);
    }

    /// The lines that may yet be shown, heaviest first.
    pub fn lines(&self) -> impl Iterator<Item = u64> {
        let mut all: Vec<_> = self.tallies.iter().flat_map(|it| it.best.iter().chain(&it.settled)).collect();
        all.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        all.into_iter().map(|finding| finding.line).chain(self.step_start)
    }

    /// Each settled finding's line and pull. The best of a kind reaches furthest: one failure told in full,
    /// and the others by name, says more than a little of each.
    pub fn pulls(&self, line_count: u64) -> impl Iterator<Item = (u64, Pull)> {
        let ranked = self.tallies.iter().flat_map(|tally| tally.settled.iter().zip(1u8..));
        // Where no step is to blame, none is a bystander.
        let scale = lateness(line_count) * if self.has_culprit { 1.0 } else { BYSTANDER };
        ranked.flat_map(move |(&Finding { line, kind, weight, pull }, rank)| {
            let (weight, share) = (weight / scale, f32::from(rank).sqrt());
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
