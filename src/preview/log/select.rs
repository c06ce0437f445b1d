//! Spends the room. Excerpts grow a row at a time, from both ends and from each finding.
//!
//! An excerpt's next row costs more the further it has come, and the cheapest step is always taken
//! next. So the room is shared out in proportion to each pull's weight and reach.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use xxhash_rust::xxh3::xxh3_64;

use super::sheet::Sheet;
use super::signals::{self, Kind, Pull};

/// The cost of the first line of a pull with a weight of one.
const UNIT: f32 = 1e7;
/// A longer line is cut at first, and is widened by this much a step.
const CUT_WIDTH: usize = 400;
/// A passage of this many bytes that the preview already has is passed over.
const KNOWN_BYTES: usize = 64;
/// How many times faster an excerpt's cost grows once it has crossed into another step of a CI job.
const OTHER_STEP: u64 = 16;
/// Lines start alike if this many bytes are the same, digits aside.
const OPENING_BYTES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Move {
    Down(u64),
    Up(u64),
    Widen(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    cost: u64,
    to: Move,
    /// What each byte adds to the cost.
    slope: u64,
    /// How the excerpt's last line with any text began. `None` until it has taken its first.
    opening: Option<u64>,
    /// The bytes it has passed over.
    skipped: usize,
}

impl Step {
    fn after(self, bytes: usize, to: Move) -> Reverse<Self> {
        Reverse(Self { cost: self.cost.saturating_add(self.slope.saturating_mul(bytes as u64)), to, ..self })
    }
}

/// Both ends in equal parts, in whole lines unless a line would take most of its part.
pub(super) fn ends(sheet: &mut Sheet) {
    let width = sheet.left / 5 * 2;
    let (mut next, mut spent) = ([Some(1), Some(sheet.line_count)], [0, 0]);
    let mut cut = Vec::new();
    while let Some(side) = (0..2).filter(|&side| next[side].is_some()).min_by_key(|&side| spent[side]) {
        let index = next[side].take().and_then(|number| sheet.rows.find(number));
        let Some(index) = index.filter(|&index| sheet.rows.all[index].width.is_none()) else { continue };
        if sheet.take(index, width) {
            let row = &sheet.rows.all[index];
            spent[side] += row.needs.min(width) + 1;
            next[side] = Some([row.numbers.end, row.numbers.start - 1][side]);
            cut.extend((row.needs > width).then_some(index));
        }
    }
    for (done, &index) in cut.iter().enumerate() {
        sheet.widen(index, sheet.left / (cut.len() - done));
    }
}

/// What these lines pull in. A passage that occurs several times is shown once.
pub(super) fn around(sheet: &mut Sheet, pulls: impl Iterator<Item = (u64, Pull)>) {
    let room = sheet.left;
    let width = CUT_WIDTH.min(room / 3);
    let mut queue = BinaryHeap::new();
    for (number, Pull { weight, before, after }) in pulls {
        for (to, reach) in [(Move::Up(number), before), (Move::Down(number), after)] {
            let (cost, slope) = ((UNIT / weight) as u64, (UNIT / weight / reach) as u64);
            queue.push(Reverse(Step { cost, to, slope, opening: None, skipped: 0 }));
        }
    }
    let mut known = HashSet::with_capacity(room.min(1 << 16) / 64);
    // For each row, the gentlest slope that has left it in each direction.
    let mut passed: Vec<[u64; 2]> = Vec::new();
    while let Some(Reverse(step)) = queue.pop() {
        let (number, down) = match step.to {
            Move::Up(number) => (number, false),
            Move::Down(number) => (number, true),
            Move::Widen(index) => {
                sheet.widen(index, CUT_WIDTH);
                let row = &sheet.rows.all[index];
                if sheet.left > 0 && row.width < Some(row.needs) {
                    // One endless line must not take the room of everything else.
                    let slope = step.slope.saturating_add(step.slope / 4);
                    queue.push(Step { slope, ..step }.after(CUT_WIDTH / 4, step.to));
                }
                continue;
            }
        };
        let toward = if down { Move::Down } else { Move::Up };
        let Some(index) = sheet.rows.find(number) else { continue };
        if step.opening.is_some() {
            let (bytes, beyond) = known_passage(sheet, &known, index, down, room / 4);
            if bytes >= KNOWN_BYTES {
                let step = Step { skipped: step.skipped + bytes, ..step };
                // Passing over text spends no room, so it needs a limit of its own.
                if step.skipped < room {
                    queue.push(step.after(bytes / 3, toward(beyond)));
                }
                continue;
            }
        }
        let is_new = sheet.rows.all[index].width.is_none();
        if !sheet.take(index, width) {
            continue;
        }
        let (rows, row) = (&sheet.rows.all, &sheet.rows.all[index]);
        if is_new {
            known.insert(xxh3_64(&row.line.text));
            queue.extend((row.needs > width).then(|| step.after(CUT_WIDTH / 4, Move::Widen(index))));
        }
        passed.resize(rows.len(), [u64::MAX; 2]);
        // An excerpt that came this way sooner, and on no steeper a slope, will always be ahead.
        if step.slope >= passed[index][usize::from(down)] {
            continue;
        }
        passed[index][usize::from(down)] = step.slope;
        let message = signals::message(&row.line.text);
        let kind = signals::classify(message);
        let (tenths, opening) = pace(message, kind, step.opening.unwrap_or(0), down);
        let leaves_step = step.opening.is_some() && matches!(kind, Kind::Step | Kind::Cleanup | Kind::Halt);
        let slope = step.slope.saturating_mul(if leaves_step { OTHER_STEP } else { 1 });
        let to = toward(if down { row.numbers.end } else { row.numbers.start - 1 });
        // Even a blank line moves the excerpt on.
        let bytes = row.needs.min(width) * tenths / 10 + 4;
        queue.push(Step { opening: Some(opening), slope, ..step }.after(bytes, to));
    }
    sheet.close_small_gaps();
}

/// The bytes of the unchosen rows from `index` on that are shown elsewhere, and the line beyond them.
/// Every row looked at takes memory, so there are none once `most_rows` exist.
fn known_passage(
    sheet: &mut Sheet,
    known: &HashSet<u64>,
    index: usize,
    down: bool,
    most_rows: usize,
) -> (usize, u64) {
    let (mut bytes, mut beyond, mut next) = (0, 0, Some(index));
    while let Some(row) = next.map(|index| &sheet.rows.all[index])
        && row.width.is_none()
        && bytes < sheet.left
        && sheet.rows.all.len() < most_rows
        && known.contains(&xxh3_64(&row.line.text))
    {
        bytes += row.line.text.len() + 1;
        beyond = if down { row.numbers.end } else { row.numbers.start - 1 };
        next = sheet.rows.find(beyond);
    }
    (bytes, beyond)
}

/// How many tenths of a line's bytes count toward an excerpt's length, and how the line begins.
fn pace(message: &[u8], kind: Kind, previous: u64, down: bool) -> (usize, u64) {
    let Some(first) = message.first() else { return (0, previous) };
    let letters = message.iter().take(OPENING_BYTES).filter(|byte| !byte.is_ascii_digit());
    let opening = letters.fold(0, |hash: u64, &byte| hash.rotate_left(5) ^ u64::from(byte));
    let tenths = if kind == Kind::Routine {
        // The excerpt has left the failure behind.
        160
    } else if first.is_ascii_whitespace() {
        // Stack frames, diffs and source excerpts hang below what they explain.
        if down { 2 } else { 6 }
    } else if opening == previous && kind < Kind::Logged && signals::find_trigger(message).is_none() {
        // Lines that start alike are a list, and one item tells as much as many.
        60
    } else {
        10
    };
    (tenths, opening)
}
