//! Whether a text records a failure, or only talks about errors.

use super::pages::Pages;
use super::rows::Rows;
use super::signals::{self, Kind};

/// How many of the last lines count as a run's closing words.
const CLOSING_LINES: usize = 12;

/// The weaker the best evidence, the more ways there are to explain it away.
pub(super) fn is_failure(strongest: Kind, pages: &Pages) -> bool {
    if strongest < Kind::Logged || strongest >= Kind::Exit {
        return strongest >= Kind::Exit;
    }
    let mut rows = Rows::new(pages);
    let is_document = is_document(&mut rows);
    let mut closing = (1..=pages.line_count()).rev().take(CLOSING_LINES).filter_map(|number| {
        let index = rows.find(number)?;
        Some(signals::classify(signals::message(&rows.all[index].line.text)))
    });
    if is_document {
        // Source files and manuals quote errors word for word, but they do not end on a verdict.
        closing.any(|kind| kind == Kind::Verdict)
    } else if strongest == Kind::Logged {
        // Passing tests log the errors that they provoke.
        closing.find(|kind| matches!(kind, Kind::Success | Kind::Logged)) != Some(Kind::Success)
    } else {
        true
    }
}

fn is_document(rows: &mut Rows) -> bool {
    let first_words = (1..=2).find_map(|number| {
        let index = rows.find(number)?;
        let text = &rows.all[index].line.text;
        (!text.is_empty()).then(|| signals::opens_a_document(text))
    });
    first_words == Some(true)
}
