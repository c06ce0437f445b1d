//! The settings that decide what the model sees.

use std::str::FromStr;

use crate::error::{Error, Result};

const DEFAULT_CAP: usize = 24_576;
pub(crate) const DEFAULT_READER: &str = "read_spill";
const MAX_HINT_BYTES: usize = 16_384;
const MAX_READER_BYTES: usize = 64;

/// How a preview spends the cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// The start and the end of the result. These bytes never change between releases.
    #[default]
    HeadTail,
    /// The failure in a log, the outline of JSON, or whole lines from both ends.
    /// A later release may choose differently.
    Auto,
}

/// Reads `head-tail` or `auto`.
impl FromStr for Shape {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "head-tail" => Ok(Self::HeadTail),
            "auto" => Ok(Self::Auto),
            _ => Err(Error::invalid(format!("unknown shape {name:?}: use head-tail or auto"))),
        }
    }
}

/// The cap, and what to do about it.
///
/// A setting left alone in a session's policy takes the store's value, and else the default.
///
/// ```
/// let policy = spill::Policy::new().max_bytes(8192)?.shape(spill::Shape::Auto);
/// # Ok::<(), spill::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Policy {
    max_bytes: Option<usize>,
    shape: Option<Shape>,
    head_share: Option<(u32, u32)>,
    exclude_tools: Option<Vec<String>>,
    spill_failed_calls: Option<bool>,
    inline_unsaved: Option<bool>,
    notice_wins: Option<bool>,
    inline_invalid_utf8: Option<bool>,
    hint: Option<String>,
    reader_name: Option<String>,
}

impl Policy {
    /// A policy that sets nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The cap: the most bytes that the model sees of one result. At least 1; 24,576 by default.
    pub fn max_bytes(self, cap: usize) -> Result<Self> {
        if cap == 0 {
            return Err(Error::invalid("the cap must be at least 1 byte"));
        }
        Ok(Self { max_bytes: Some(cap), ..self })
    }

    /// The shape of previews, unless a call names another. [`Shape::HeadTail`] by default.
    pub fn shape(self, shape: Shape) -> Self {
        Self { shape: Some(shape), ..self }
    }

    /// The head's share of a head and tail, from 0 to 1. 2/3 by default.
    pub fn head_share(self, numerator: u32, denominator: u32) -> Result<Self> {
        if denominator == 0 || numerator > denominator {
            let message = format!("the head share must be from 0 to 1, not {numerator}/{denominator}");
            return Err(Error::invalid(message));
        }
        Ok(Self { head_share: Some((numerator, denominator)), ..self })
    }

    /// Tools whose results stay inline at any size. The reader's always do.
    pub fn exclude_tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { exclude_tools: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Spills the result of a failed call too. By default it stays inline at any size.
    pub fn spill_failed_calls(self, yes: bool) -> Self {
        Self { spill_failed_calls: Some(yes), ..self }
    }

    /// Leaves a result inline when there is no store or the save fails. By default it is truncated.
    pub fn inline_unsaved(self, yes: bool) -> Self {
        Self { inline_unsaved: Some(yes), ..self }
    }

    /// Returns a notice that exceeds the cap, alone. By default the cap wins and the notice is dropped.
    pub fn notice_wins(self, yes: bool) -> Self {
        Self { notice_wins: Some(yes), ..self }
    }

    /// Leaves a result that is not UTF-8 inline at any size. By default it spills like any other.
    pub fn inline_invalid_utf8(self, yes: bool) -> Self {
        Self { inline_invalid_utf8: Some(yes), ..self }
    }

    /// The notice's last sentence, which tells the model how to read more: 1 to 16,384 bytes without NUL.
    /// By default it is the store's, and else one that names the reader.
    pub fn hint(self, hint: impl Into<String>) -> Result<Self> {
        let hint = hint.into();
        if hint.is_empty() || hint.len() > MAX_HINT_BYTES || hint.contains('\0') {
            return Err(Error::invalid(format!("a hint must be 1 to {MAX_HINT_BYTES} bytes without NUL")));
        }
        Ok(Self { hint: Some(hint), ..self })
    }

    /// The name of the tool that reads artifacts: 1 to 64 of `A-Z a-z 0-9 _ - .`. `read_spill` by default.
    pub fn reader_name(self, name: impl Into<String>) -> Result<Self> {
        let name = name.into();
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        if name.is_empty() || name.len() > MAX_READER_BYTES || !name.chars().all(is_allowed) {
            return Err(Error::invalid(format!(
                "the reader's name must be 1 to {MAX_READER_BYTES} ASCII letters, digits, '_', '-' or '.'"
            )));
        }
        Ok(Self { reader_name: Some(name), ..self })
    }
}

/// A policy with every setting decided.
#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub cap: usize,
    pub shape: Shape,
    pub head_share: (u32, u32),
    pub exclude_tools: Vec<String>,
    pub spill_failed_calls: bool,
    pub inline_unsaved: bool,
    pub notice_wins: bool,
    pub inline_invalid_utf8: bool,
    pub hint: Option<String>,
    pub reader_name: String,
}

impl Rules {
    /// The defaults, overridden by `policy`.
    pub fn of(policy: &Policy) -> Self {
        let defaults = Self {
            cap: DEFAULT_CAP,
            shape: Shape::HeadTail,
            head_share: (2, 3),
            exclude_tools: Vec::new(),
            spill_failed_calls: false,
            inline_unsaved: false,
            notice_wins: false,
            inline_invalid_utf8: false,
            hint: None,
            reader_name: DEFAULT_READER.to_owned(),
        };
        defaults.with(policy)
    }

    pub fn with(self, policy: &Policy) -> Self {
        let policy = policy.clone();
        Self {
            cap: policy.max_bytes.unwrap_or(self.cap),
            shape: policy.shape.unwrap_or(self.shape),
            head_share: policy.head_share.unwrap_or(self.head_share),
            exclude_tools: policy.exclude_tools.unwrap_or(self.exclude_tools),
            spill_failed_calls: policy.spill_failed_calls.unwrap_or(self.spill_failed_calls),
            inline_unsaved: policy.inline_unsaved.unwrap_or(self.inline_unsaved),
            notice_wins: policy.notice_wins.unwrap_or(self.notice_wins),
            inline_invalid_utf8: policy.inline_invalid_utf8.unwrap_or(self.inline_invalid_utf8),
            hint: policy.hint.or(self.hint),
            reader_name: policy.reader_name.unwrap_or(self.reader_name),
        }
    }
}
