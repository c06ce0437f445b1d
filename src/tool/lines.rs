//! The reply for a range of lines.

use super::arguments::{SOME_LINES, Span};
use super::line::{Line, Lines};
use super::sheet::{Next, Sheet, Spec};
use super::window::Window;
use super::{Answer, mistake};
use crate::store::{Cursor, Source};
use crate::text::{ceil_boundary, clip};

pub(super) const ELLIPSIS: &str = "…";

pub(super) fn reply(source: &dyn Source, span: Span, spec: Spec) -> Answer {
    let index = source.line_index()?;
    let mut lines = Lines { cursor: Cursor::new(source), index: &index };
    let (total, size) = (index.lines(), source.size());
    let (first, last) = lines.resolve(span)?.into_inner();
    if total == 0 {
        return Ok("[no lines: the artifact is empty]\n".to_owned());
    } else if first > last {
        return Err(mistake("offset lies past those lines. Leave it out.", SOME_LINES));
    }
    let mut line = lines.get(first)?;
    let note = line.warning(size, spec.budget);
    let header = |last: u64| format!("[lines {first}-{last} of {total}{note}]\n");
    let spec = spec.repeating("end_line", span.end_line.map(|_| last));
    let mut sheet = Sheet::new(spec, header(last).len(), Next { start_line: Some(last), offset: Some(size) });
    for number in first..=last {
        if number > first {
            line = Line::at(&mut lines.cursor, line.end + 1)?;
        }
        let (entry, rest) =
            numbered(&mut lines.cursor, &line, span.offset, format!("{number}:"), sheet.entry_room())?;
        if !sheet.push(&entry, Next { start_line: Some(number), offset: None }) {
            break;
        } else if rest.is_some() {
            sheet.cut(Next { start_line: Some(number), offset: rest });
            break;
        }
    }
    sheet.finish(|entries| header(first + entries as u64 - 1))
}

/// `entry` and then the line from `offset`, in `room` bytes; and the offset of what did not fit.
pub(super) fn numbered(
    cursor: &mut Cursor,
    line: &Line,
    offset: u64,
    mut entry: String,
    room: usize,
) -> crate::Result<(String, Option<u64>)> {
    let mut window = Window::new(line);
    let from = window.seek(cursor, offset)?;
    window.fill(cursor, from + room)?;
    // A backspace read since may have taken back what stood there.
    let from = ceil_boundary(window.text().as_bytes(), from);
    if from > 0 {
        entry += ELLIPSIS;
    }
    let (text, room) = (&window.text()[from..], room - entry.len() - 1);
    if text.len() <= room {
        return Ok((entry + text + "\n", None));
    }
    let shown = clip(text, room - ELLIPSIS.len());
    Ok((entry + shown + ELLIPSIS + "\n", Some(window.offset_of(from + shown.len()))))
}
