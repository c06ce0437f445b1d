//! Spends the room: excerpts grow a line at a time from each finding and from both ends.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::findings::Finding;
use super::sheet::Sheet;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Move {
    Up(u64),
    Down(u64),
    Widen(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    cost: u64,
    slope: u64,
    to: Move,
}

pub(super) fn select(sheet: &mut Sheet, line_count: u64, findings: &[Finding]) {
    let width = sheet.left / 4;
    let mut queue = BinaryHeap::new();
    let mut seed = |to, weight: f32, reach: f32| {
        queue.push(Reverse(Step { cost: (1e6 / weight) as u64, slope: (1e6 / weight / reach) as u64, to }));
    };
    seed(Move::Down(1), 2.0, if findings.is_empty() { 1000.0 } else { 50.0 });
    seed(Move::Up(line_count), 2.0, 1000.0);
    for finding in findings {
        seed(Move::Down(finding.line), finding.weight, 600.0);
        seed(
            Move::Up(finding.line),
            finding.weight,
            if finding.kind == super::signals::Kind::Exit { 1000.0 } else { 150.0 },
        );
    }
    let mut passed: Vec<[u64; 2]> = Vec::new();
    while let Some(Reverse(step)) = queue.pop() {
        let (number, down) = match step.to {
            Move::Up(number) => (number, false),
            Move::Down(number) => (number, true),
            Move::Widen(index) => {
                sheet.widen(index, usize::MAX);
                continue;
            }
        };
        let Some(index) = sheet.take(number, width) else { continue };
        let entry = &sheet.entries[index];
        let cost = step.cost.saturating_add(step.slope.saturating_mul(entry.width as u64 + 1));
        if index == passed.len() {
            passed.push([u64::MAX; 2]);
            if entry.width < entry.needs {
                queue.push(Reverse(Step { cost: u64::MAX, to: Move::Widen(index), ..step }));
            }
        }
        let gentlest = &mut passed[index][usize::from(down)];
        if step.slope < *gentlest {
            *gentlest = step.slope;
            let to = if down { Move::Down(entry.lines.end) } else { Move::Up(entry.lines.start - 1) };
            queue.push(Reverse(Step { cost, to, ..step }));
        }
    }
}
