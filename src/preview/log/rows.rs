//! The held lines as rows to choose from. Each is cleaned when it is first asked for.

use std::ops::Range;

use memchr::memchr_iter;

use super::line::Line;
use super::pages::{Body, Page, Pages};

/// A line, or a run of identical lines.
pub(super) struct Row<'a> {
    pub numbers: Range<u64>,
    pub line: Line<'a>,
    /// The stored bytes of all its lines.
    pub stored: u64,
    /// The bytes needed to show the line whole.
    pub needs: usize,
    /// The bytes that it has been given, once it is chosen.
    pub width: Option<usize>,
    /// Whether it has taken in the identical lines on both sides.
    is_whole: bool,
}

/// A line of a raw page, or all the lines of any other.
#[derive(Clone, Copy)]
struct Slot {
    end: u32,
    row: Option<u32>,
}

pub(super) struct Rows<'a> {
    pages: &'a Pages,
    /// For each page; empty until one of its lines is asked for.
    slots: Vec<Vec<Slot>>,
    /// The page that was asked for last, and most likely will be next.
    latest: usize,
    pub all: Vec<Row<'a>>,
}

impl<'a> Rows<'a> {
    pub fn new(pages: &'a Pages) -> Self {
        Self { pages, slots: vec![Vec::new(); pages.held.len()], latest: 0, all: Vec::new() }
    }

    /// The index of the row with this line in it, if the line is held.
    pub fn find(&mut self, number: u64) -> Option<usize> {
        let index = self.clean(number)?;
        if !std::mem::replace(&mut self.all[index].is_whole, true) {
            while self.absorb(self.all[index].numbers.start - 1, index).is_some() {}
            while self.absorb(self.all[index].numbers.end, index).is_some() {}
        }
        Some(index)
    }

    /// Moves a neighbour into a row, if it is the same line again.
    fn absorb(&mut self, number: u64, index: usize) -> Option<()> {
        let other = self.clean(number)?;
        let [row, neighbour] = self.all.get_disjoint_mut([index, other]).ok()?;
        if neighbour.is_whole || !neighbour.line.repeats(&row.line) {
            return None;
        }
        row.stored += neighbour.stored;
        row.numbers =
            row.numbers.start.min(neighbour.numbers.start)..row.numbers.end.max(neighbour.numbers.end);
        // A long run must not leave a dead row behind for each of its lines.
        if other == self.all.len() - 1 {
            self.all.pop();
        }
        let (page, slot) = self.locate(number)?;
        self.slots[page][slot].row = Some(index as u32);
        Some(())
    }

    /// The index of this line's row, which may not have taken in its neighbours yet.
    fn clean(&mut self, number: u64) -> Option<usize> {
        let (page, slot) = self.locate(number)?;
        let (Page { lines, body }, slots) = (&self.pages.held[page], &mut self.slots[page]);
        if let Some(index) = slots[slot].row {
            return Some(index as usize);
        }
        let (line, numbers) = match body {
            Body::Single(line) => (line.borrowed(), lines.clone()),
            Body::Raw(raw) => {
                let start = slot.checked_sub(1).map_or(0, |before| slots[before].end);
                (Line::new(&raw[start as usize..slots[slot].end as usize]), number..number + 1)
            }
        };
        slots[slot].row = Some(self.all.len() as u32);
        let stored = line.stored * (numbers.end - numbers.start);
        self.all.push(Row { needs: line.width(), numbers, line, stored, width: None, is_whole: false });
        Some(self.all.len() - 1)
    }

    /// The indexes of a line's page and slot.
    #[inline]
    fn locate(&mut self, number: u64) -> Option<(usize, usize)> {
        if !self.pages.held.get(self.latest)?.lines.contains(&number) {
            self.latest = self.pages.find(number)?;
        }
        let index = self.latest;
        let (page, slots) = (&self.pages.held[index], &mut self.slots[index]);
        let slot = |end| Slot { end: end as u32, row: None };
        if slots.is_empty() {
            match &page.body {
                Body::Single(_) => slots.push(slot(0)),
                Body::Raw(raw) => {
                    slots.reserve_exact((page.lines.end - page.lines.start) as usize);
                    slots.extend(memchr_iter(b'\n', raw).map(|newline| slot(newline + 1)));
                }
            }
        }
        Some((index, (number - page.lines.start).min(slots.len() as u64 - 1) as usize))
    }
}
