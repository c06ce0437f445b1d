//! The lines chosen so far, what they cost, and how they are written out.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use super::line::Line;
use super::pages::Pages;

/// The least of a cut line that is worth showing.
const NARROWEST: usize = 80;

/// A line, or a run of identical lines that is shown once.
pub(super) struct Entry<'a> {
    pub lines: Range<u64>,
    pub line: Line<'a>,
    /// The bytes needed to show all of the line.
    pub needs: usize,
    /// The bytes it has been given.
    pub width: usize,
}

pub(super) struct Sheet<'a> {
    pages: &'a Pages,
    pub entries: Vec<Entry<'a>>,
    /// The index of each entry, by its first line.
    order: BTreeMap<u64, usize>,
    /// The most that the mark of a gap can take.
    gap_bytes: usize,
    pub left: usize,
}

impl<'a> Sheet<'a> {
    /// An empty sheet is one gap, so `None` if `room` can't hold that.
    pub fn new(pages: &'a Pages, room: usize) -> Option<Self> {
        let mut widest = String::new();
        write_gap(pages.line_count()..pages.line_count() + 2, &mut widest);
        let left = room.checked_sub(widest.len())?;
        Some(Self { pages, entries: Vec::new(), order: BTreeMap::new(), gap_bytes: widest.len(), left })
    }

    /// The index of the entry that shows this line. A new one gets at most `width` bytes.
    /// `None` if the line is not held or does not fit.
    pub fn take(&mut self, number: u64, width: usize) -> Option<usize> {
        let before = self.order.range(..=number).next_back().map(|(_, &index)| index);
        let free_from = before.map_or(1, |index| self.entries[index].lines.end);
        if number < free_from {
            return before;
        }
        let after = self.order.range(number..).next();
        let free = free_from..after.map_or(self.pages.line_count() + 1, |(&first, _)| first);
        let (line, lines) = self.run_at(number, &free)?;
        let needs = line.width();
        let entry = Entry { lines, line, needs, width: needs.min(width.max(NARROWEST)) };
        // The entry replaces one gap with none, one or two.
        let gaps = usize::from(free.start < entry.lines.start) + usize::from(entry.lines.end < free.end);
        let cost = entry.width + 1 + repeats(&entry).len() + gaps * self.gap_bytes;
        self.left = (self.left + self.gap_bytes).checked_sub(cost)?;
        self.order.insert(entry.lines.start, self.entries.len());
        self.entries.push(entry);
        Some(self.entries.len() - 1)
    }

    /// Gives a cut line up to `more` bytes of what is left.
    pub fn widen(&mut self, index: usize, more: usize) {
        let entry = &mut self.entries[index];
        let more = more.min(entry.needs - entry.width).min(self.left);
        entry.width += more;
        self.left -= more;
    }

    /// A line, and the lines within `free` that repeat it without a break.
    fn run_at(&self, number: u64, free: &Range<u64>) -> Option<(Line<'a>, Range<u64>)> {
        let (line, mut run) = self.pages.line(number)?;
        let same = |number: u64| {
            let (other, run) = free.contains(&number).then(|| self.pages.line(number))??;
            (line.missing == 0 && other.missing == 0 && other.text == line.text).then_some(run)
        };
        while let Some(earlier) = same(run.start - 1) {
            run.start = earlier.start;
        }
        while let Some(later) = same(run.end) {
            run.end = later.end;
        }
        Some((line, run))
    }

    /// Appends the lines in order with their marks, and returns the stored bytes shown.
    pub fn write(&self, out: &mut String) -> u64 {
        let (mut next, mut stored) = (1, 0);
        for entry in self.order.values().map(|&index| &self.entries[index]) {
            write_gap(next..entry.lines.start, out);
            next = entry.lines.end;
            out.push('\n');
            stored += match entry.width < entry.needs {
                true => entry.line.write_cut(entry.width, out),
                false => entry.line.write(out),
            };
            let repeats = repeats(entry);
            out.push_str(&repeats);
            if !repeats.is_empty() && is_spelled_out(entry) {
                let copies = (entry.lines.start + 1..next).filter_map(|number| self.pages.line(number));
                stored += copies.map(|(line, _)| line.stored).sum::<u64>();
            }
        }
        write_gap(next..self.pages.line_count() + 1, out);
        stored
    }
}

fn write_gap(lines: Range<u64>, out: &mut String) {
    _ = match lines.end - lines.start {
        0 => Ok(()),
        _ => write!(out, "\n[… lines {}-{} omitted …]", lines.start, lines.end - 1),
    };
}

/// Whether the repeats of a line are shorter than a mark that counts them.
fn is_spelled_out(entry: &Entry) -> bool {
    let copies = entry.lines.end - entry.lines.start - 1;
    copies.saturating_mul((entry.needs as u64).saturating_add(1)) <= 64
}

/// What follows an entry's line to stand for its repeats.
fn repeats(entry: &Entry) -> String {
    let Range { start, end } = entry.lines;
    let mut out = String::new();
    if is_spelled_out(entry) {
        for _ in start + 1..end {
            out.push('\n');
            entry.line.write(&mut out);
        }
    } else {
        _ = write!(
            out,
            "\n[… lines {}-{}: {} more of the line above …]",
            start + 1,
            end - 1,
            end - start - 1
        );
    }
    out
}
