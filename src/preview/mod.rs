//! Text and a cap in, the replacement out. Nothing here touches a store.

mod auto;
mod head_tail;
mod log;
mod notice;
mod outline;

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::policy::{Policy, Rules, Shape};
use crate::text::{self, Ends};
use auto::Auto;
pub(crate) use notice::Notice;

/// Between a preview and its notice.
const SEPARATOR: &str = "\n\n";

/// Text for the model, and how much of the result it leaves out.
pub(crate) struct Excerpt {
    pub text: String,
    /// Stored bytes that `text` does not show.
    pub omitted: u64,
}

/// Watches a result go by in pieces of any size, and keeps what its preview will need.
pub(crate) struct Previewer {
    ends: Ends,
    auto: Option<Auto>,
}

impl Previewer {
    pub fn new(cap: usize, shape: Shape) -> Self {
        Self { ends: Ends::new(cap), auto: (shape == Shape::Auto).then(|| Auto::new(cap)) }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.ends.push(bytes);
        // Should the choosing ever panic, the two ends still make a preview.
        self.auto.take_if(|auto| catch_unwind(AssertUnwindSafe(|| auto.push(bytes))).is_err());
    }

    pub fn total(&self) -> u64 {
        self.ends.total()
    }

    /// The whole result, while it is no longer than the cap.
    pub fn whole(&self) -> Option<&[u8]> {
        self.ends.whole()
    }

    /// The preview and its notice, for a result that does not fit the cap.
    pub fn replacement(self, notice: &Notice, rules: &Rules) -> Excerpt {
        let total = self.total();
        // Priced with the total: the omitted count never has more digits.
        let alone = Excerpt { text: notice.text(total, total), omitted: total };
        if alone.text.len() > rules.cap {
            return if rules.notice_wins { alone } else { head_tail::head(&self.ends, rules.cap) };
        }
        let room = rules.cap.saturating_sub(alone.text.len() + SEPARATOR.len());
        let auto = catch_unwind(AssertUnwindSafe(|| self.auto?.finish(&self.ends, room)));
        let auto = auto.unwrap_or_default().filter(|excerpt| excerpt.text.len() <= room);
        let excerpt = auto.or_else(|| head_tail::preview(&self.ends, room, rules.head_share));
        let Some(mut excerpt) = excerpt else { return alone };
        excerpt.text += SEPARATOR;
        excerpt.text += &notice.text(excerpt.omitted, total);
        excerpt
    }

    /// What the model sees of a result that does not fit the cap and was not saved.
    pub fn truncation(&self, rules: &Rules) -> Excerpt {
        head_tail::truncation(&self.ends, rules.cap, rules.head_share)
    }
}

/// The replacement for `content`, saved at `locator`, for a host with its own storage.
///
/// Content that fits the cap comes back whole. The locator may be any text.
pub fn preview<'a>(content: &'a [u8], locator: &str, policy: &Policy) -> Cow<'a, str> {
    let rules = Rules::of(policy);
    text::show_within(content, rules.cap).unwrap_or_else(|| {
        let mut previewer = Previewer::new(rules.cap, rules.shape);
        previewer.push(content);
        previewer.replacement(&Notice::new(locator, None, rules.shape, &rules), &rules).text.into()
    })
}

/// `content` cut to the cap, with a mark that says so. Content that fits comes back whole.
pub fn truncate<'a>(content: &'a [u8], policy: &Policy) -> Cow<'a, str> {
    let rules = Rules::of(policy);
    text::show_within(content, rules.cap).unwrap_or_else(|| {
        let mut previewer = Previewer::new(rules.cap, Shape::HeadTail);
        previewer.push(content);
        previewer.truncation(&rules).text.into()
    })
}
