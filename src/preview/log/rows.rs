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
        let place = self.locate(number)?;
        if let Some(index) = self.slots[place.0][place.1].row {
            return Some(index as usize);
        }
        let (line, numbers) = self.claim(place, |_| true)?;
        let mut row =
            Row { stored: stored(&line, &numbers), needs: line.width(), numbers, line, width: None };
        while self.absorb(row.numbers.start - 1, &mut row).is_some() {}
        while self.absorb(row.numbers.end, &mut row).is_some() {}
        self.all.push(row);
        Some(self.all.len() - 1)
    }

    /// Adds a neighbour to the row being made, if it is the same line again.
    fn absorb(&mut self, number: u64, row: &mut Row) -> Option<()> {
        let place = self.locate(number).filter(|&(page, slot)| self.slots[page][slot].row.is_none())?;
        let (line, numbers) = self.claim(place, |line| line.repeats(&row.line))?;
        row.stored += stored(&line, &numbers);
        row.numbers = row.numbers.start.min(numbers.start)..row.numbers.end.max(numbers.end);
        Some(())
    }

    /// Cleans the line in a slot and, if it is wanted, assigns it to the row being made.
    fn claim(
        &mut self,
        (page, slot): (usize, usize),
        wanted: impl Fn(&Line) -> bool,
    ) -> Option<(Line<'a>, Range<u64>)> {
        let (Page { lines, body, .. }, slots) = (&self.pages.held[page], &mut self.slots[page]);
        let found = match body {
            Body::Single(line) => (line.borrowed(), lines.clone()),
            Body::Raw(raw) => {
                let start = slot.checked_sub(1).map_or(0, |before| slots[before].end);
                let number = lines.start + slot as u64;
                (Line::new(&raw[start as usize..slots[slot].end as usize]), number..number + 1)
            }
        };
        wanted(&found.0).then(|| {
            slots[slot].row = Some(self.all.len() as u32);
            found
        })
    }

    /// The indexes of a line's page and slot.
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

fn stored(line: &Line, numbers: &Range<u64>) -> u64 {
    line.stored * (numbers.end - numbers.start)
}
