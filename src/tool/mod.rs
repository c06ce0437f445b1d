//! The `read_spill` tool: raw JSON arguments in, a bounded reply out.

mod arguments;
mod bytes;
mod definition;
mod line;
mod lines;
mod pointer;
mod search;
mod sheet;
mod window;

use crate::error::{Error, ErrorKind};
use crate::locator::{Locator, SessionId};
use crate::store::Storage;
use crate::text::{clip, show};
use arguments::{Arguments, Query};
pub use definition::Tool;

/// Below this, a reply could not hold its header, some content and the next call.
const MIN_REPLY_BYTES: usize = 256;
/// For a page's content, and for the whole of any other reply.
const MAX_REPLY_BYTES: usize = 8192;
const LISTED_ON_A_MISS: usize = 5;

/// The tool's answer to the model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// Valid UTF-8 without NUL.
    pub text: String,
    /// The call was mistaken, missed, or met a fault. The text says which, and what to do.
    pub is_error: bool,
}

/// Why a call gets no content.
enum Refusal {
    /// What is wrong, and the arguments beside the locator of a call that would be right.
    Mistake(String, String),
    Fault(Error),
}

type Answer<T = String> = Result<T, Refusal>;

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

fn mistake(problem: impl Into<String>, instead: impl Into<String>) -> Refusal {
    Refusal::Mistake(problem.into(), instead.into())
}

pub(crate) fn answer(storage: &dyn Storage, session: &SessionId, raw: &[u8], cap: usize) -> Reply {
    let budget = cap.max(MIN_REPLY_BYTES);
    let mut locator = None;
    let answered = Arguments::parse(raw).and_then(|arguments| {
        locator = arguments.locator().ok().and_then(|text| Locator::parse(&text).ok());
        let query = arguments.query()?;
        let locator = Locator::parse(&arguments.locator()?)?;
        let source = storage.open(session, &locator)?;
        let sheet = |limit: Option<usize>| sheet::Spec::new(&locator, budget, limit);
        match query {
            Query::Bytes { offset, limit } => bytes::reply(&*source, offset, limit, budget),
            Query::Lines { span, limit } => lines::reply(&*source, span, sheet(limit)),
            Query::Search { pattern, context, span, limit } => {
                search::reply(&*source, &pattern, context, span, sheet(limit))
            }
            Query::Pointer { pointer, offset, limit } => {
                pointer::reply(&*source, &pointer, offset, sheet(limit))
            }
        }
    });
    let text = match answered {
        Ok(text) => return Reply { text, is_error: false },
        Err(Refusal::Mistake(problem, instead)) => correction(&problem, &instead, locator.as_ref(), budget),
        Err(Refusal::Fault(error)) if error.kind() == ErrorKind::NotFound => miss(storage, session, budget),
        Err(Refusal::Fault(error)) => return fault(&error, cap),
    };
    Reply { text, is_error: true }
}

pub(crate) fn fault(error: &Error, cap: usize) -> Reply {
    let text = format!("The saved result can't be read: {error}");
    let text = clip(&show(text.as_bytes()), cap.clamp(MIN_REPLY_BYTES, MAX_REPLY_BYTES)).to_owned();
    Reply { text, is_error: true }
}

fn correction(problem: &str, instead: &str, locator: Option<&Locator>, budget: usize) -> String {
    let locator = locator.map_or("spill_…", Locator::as_str);
    let call = format!("\nA valid call: {{\"locator\":\"{locator}\",{instead}}}");
    format!("{}{call}", clip(problem, budget.min(MAX_REPLY_BYTES) - call.len()))
}

/// It does not repeat the locator, so the reply is the same for another session's as for one that never was.
fn miss(storage: &dyn Storage, session: &SessionId, budget: usize) -> String {
    let mut text = "This session has no saved result with that locator. Do not retry it.".to_owned();
    let mut heading = " Its latest are:";
    // A list that fails leaves the miss no less true.
    for artifact in storage.list(session, LISTED_ON_A_MISS).unwrap_or_default() {
        let tool =
            if artifact.tool.is_empty() { String::new() } else { format!(" from {}", quote(&artifact.tool)) };
        let entry = format!("{heading}\n{} ({} bytes{tool})", artifact.locator, artifact.total_bytes);
        if text.len() + entry.len() > budget {
            break;
        }
        text += &entry;
        heading = "";
    }
    text
}

/// The start of someone's text, safe to put in a sentence.
fn quote(text: &str) -> String {
    let start = clip(text, 48);
    serde_json::Value::from(format!("{start}{}", if start.len() < text.len() { "…" } else { "" })).to_string()
}
