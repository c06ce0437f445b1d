//! JSON of any size in bounded memory: its outline, and the place of a value in it.

mod find;
mod outline;
mod render;
mod scan;

pub(crate) use find::Finder;
pub(crate) use outline::Outliner;
pub(crate) use render::describe;
pub(crate) use scan::{Kind, MAX_DEPTH, Scanner, Visitor};

/// The text of a key, from what stands between its quotes.
fn unescape(raw: &[u8]) -> std::borrow::Cow<'_, str> {
    let text = String::from_utf8_lossy(raw);
    if !raw.contains(&b'\\') {
        return text;
    }
    // A lone surrogate is no text, so such a key is named by its escapes.
    serde_json::from_str::<String>(&format!("\"{text}\"")).map_or(text, Into::into)
}
