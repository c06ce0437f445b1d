//! The rows chosen so far, what they cost, and how they are written out.

use std::fmt::Write;
use std::ops::Range;

use super::pages::Pages;
use super::rows::{Row, Rows};

/// Repeats of a line that take no more than this are easier to read than a mark that counts them.
const SPELLED_OUT_BYTES: u64 = 120;

pub(super) struct Sheet<'a> {
    pub rows: Rows<'a>,
    pub line_count: u64,
    /// The unshown lines, in order.
    gaps: Vec<Range<u64>>,
    /// The most that the mark of a gap can take.
    gap_bytes: usize,
    /// The room that is not yet spent.
    pub left: usize,
}

impl<'a> Sheet<'a> {
    /// An empty sheet is one gap, so `None` if `room` can't hold that.
    pub fn new(pages: &'a Pages, room: usize) -> Option<Self> {
        let line_count = pages.line_count();
        let mut widest = String::new();
        write_gap(&(line_count..line_count + 1), &mut widest);
        let gaps = std::iter::once(1..line_count + 1).collect();
        let left = room.checked_sub(widest.len())?;
        Some(Self { rows: Rows::new(pages), line_count, gaps, gap_bytes: widest.len(), left })
    }

    /// Chooses a row and gives it at most `width` bytes, unless it does not fit.
    pub fn take(&mut self, index: usize, width: usize) -> bool {
        let row = &mut self.rows.all[index];
        if row.width.is_some() {
            return true;
        }
        let at = self.gaps.partition_point(|gap| gap.end <= row.numbers.start);
        let sides = [self.gaps[at].start..row.numbers.start, row.numbers.end..self.gaps[at].end];
        let marks = sides.iter().filter(|side| !side.is_empty()).count();
        let width = width.min(row.needs);
        let cost = 1 + width + repeats(row).len() + marks * self.gap_bytes;
        let Some(left) = (self.left + self.gap_bytes).checked_sub(cost) else { return false };
        (self.left, row.width) = (left, Some(width));
        self.gaps.splice(at..=at, sides.into_iter().filter(|side| !side.is_empty()));
        true
    }

    /// Gives a row that was cut up to `more` bytes of what is left.
    pub fn widen(&mut self, index: usize, more: usize) {
        if let Row { width: Some(width), needs, .. } = &mut self.rows.all[index] {
            let more = more.min(*needs - *width).min(self.left);
            *width += more;
            self.left -= more;
        }
    }

    /// Shows each lone omitted line that is shorter than the mark of its gap.
    pub fn close_small_gaps(&mut self) {
        for gap in self.gaps.clone().into_iter().filter(|gap| gap.end - gap.start == 1) {
            if let Some(index) =
                self.rows.find(gap.start).filter(|&it| self.rows.all[it].needs < self.gap_bytes)
            {
                self.take(index, self.gap_bytes);
            }
        }
    }

    /// Appends the chosen rows in order with their marks, and returns the stored bytes shown.
    pub fn write(&self, out: &mut String) -> u64 {
        let mut chosen: Vec<_> = self.rows.all.iter().filter_map(|row| Some((row, row.width?))).collect();
        chosen.sort_unstable_by_key(|(row, _)| row.numbers.start);
        out.reserve(
            chosen.iter().map(|(_, width)| width + 1).sum::<usize>() + self.gaps.len() * self.gap_bytes,
        );
        let (mut next, mut stored) = (1, 0);
        for (row, width) in chosen {
            write_gap(&(next..row.numbers.start), out);
            next = row.numbers.end;
            out.push('\n');
            stored += if width < row.needs {
                row.line.write_cut(width, out)
            } else {
                row.line.write(out);
                if is_spelled_out(row) { row.stored } else { row.line.stored }
            };
            out.push_str(&repeats(row));
        }
        write_gap(&(next..self.line_count + 1), out);
        stored
    }
}

fn write_gap(lines: &Range<u64>, out: &mut String) {
    if !lines.is_empty() {
        _ = write!(out, "\n[… lines {}-{} …]", lines.start, lines.end - 1);
    }
}

fn is_spelled_out(row: &Row) -> bool {
    let copies = row.numbers.end - row.numbers.start - 1;
    copies.saturating_mul((row.needs as u64).saturating_add(1)) <= SPELLED_OUT_BYTES
}

/// What follows a row's line to stand for its repeats.
#[inline]
fn repeats(row: &Row) -> String {
    let (first, last) = (row.numbers.start + 1, row.numbers.end - 1);
    let mut out = String::new();
    if is_spelled_out(row) {
        for _ in first..row.numbers.end {
            out.push('\n');
            row.line.write(&mut out);
        }
    } else {
        _ = write!(out, "\n[… lines {first}-{last}: {} more of the line above …]", last + 1 - first);
    }
    out
}
