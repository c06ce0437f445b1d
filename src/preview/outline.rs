//! The `auto` shape for JSON: an outline, with the pointers that read more.

use super::Excerpt;
use crate::json::{Outliner, Scanner};

/// In less room than this, the text's two ends say more than an outline would.
const MIN_OUTLINE_BYTES: usize = 64;

pub(super) struct JsonOutline(Scanner<Outliner>);

impl JsonOutline {
    pub fn new(cap: usize) -> Self {
        Self(Scanner::new(Outliner::new(cap, "", 0), 0))
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.0.push(bytes);
    }

    /// `None` unless the result is one object or array.
    pub fn finish(self, total: u64, room: usize) -> Option<Excerpt> {
        let outline = self.0.finish().ok()?.finish()?;
        let heading = format!(
            "[Partial output: an outline of JSON, {}. Pass a pointer to read a value.]\n",
            outline.describe()
        );
        let rendered =
            outline.render(room.checked_sub(heading.len()).filter(|&left| left >= MIN_OUTLINE_BYTES)?);
        let mut text = heading + &rendered.text;
        text.pop();
        Some(Excerpt { text, omitted: total - rendered.shown })
    }
}
