//! Reading a model's arguments: lenient about form, strict about meaning.

use serde_json::{Map, Value};

use super::{Answer, MIN_REPLY_BYTES, Refusal, mistake, quote};

const MAX_ARGUMENT_BYTES: usize = 64 * 1024;
/// For a pattern or a pointer, which `[more: …]` must be able to repeat.
const MAX_TEXT_BYTES: usize = 2048;
const NAMES: [&str; 8] =
    ["locator", "pattern", "context", "start_line", "end_line", "pointer", "offset", "limit"];

pub(super) const A_SEARCH: &str = r#""pattern":"error","context":2"#;
pub(super) const SOME_LINES: &str = r#""start_line":1,"end_line":50"#;
const A_PAGE: &str = r#""offset":0,"limit":8192"#;
const A_POINTER: &str = r#""pointer":"/""#;

/// Outside a byte page, `limit` bounds the whole reply.
pub(super) enum Query {
    Bytes { offset: u64, limit: Option<usize> },
    Lines { span: Span, limit: Option<usize> },
    Search { pattern: String, context: u64, span: Span, limit: Option<usize> },
    Pointer { pointer: String, offset: u64, limit: Option<usize> },
}

/// Lines as the model named them, less whatever lies before `offset`.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start_line: Option<i64>,
    pub end_line: Option<i64>,
    pub offset: u64,
}

pub(super) struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn parse(raw: &[u8]) -> Answer<Self> {
        if raw.len() > MAX_ARGUMENT_BYTES {
            return Err(mistake(
                format!("The arguments exceed the limit of {MAX_ARGUMENT_BYTES} bytes."),
                A_SEARCH,
            ));
        }
        match serde_json::from_slice(raw) {
            Ok(Value::Object(map)) => Ok(Self(map)),
            Ok(_) => Err(mistake("The arguments must be a JSON object.", A_SEARCH)),
            Err(error) => Err(mistake(format!("The arguments are not JSON: {error}."), A_SEARCH)),
        }
    }

    /// Without the punctuation that it had in the notice or in the model's own prose.
    pub fn locator(&self) -> Answer<String> {
        let is_wrapping = |c: char| c.is_whitespace() || "\"'`“”‘’".contains(c);
        let text = self.text("locator", A_SEARCH)?.unwrap_or_default();
        match text.trim_start_matches(is_wrapping).trim_end_matches(|c| c == '.' || is_wrapping(c)) {
            "" => Err(mistake("locator is required: copy it from the notice.", A_SEARCH)),
            locator => Ok(locator.to_owned()),
        }
    }

    pub fn query(&self) -> Answer<Query> {
        let unknown: Vec<String> =
            self.0.keys().filter(|name| !NAMES.contains(&name.as_str())).map(|name| quote(name)).collect();
        if !unknown.is_empty() {
            let problem = format!("Unknown argument {}. Known: {}.", unknown.join(", "), NAMES.join(", "));
            return Err(mistake(problem, A_SEARCH));
        }
        // Hosts with strict schemas make the model fill every field, so a zero says nothing.
        let given =
            |name, instead| Ok::<_, Refusal>(self.integer(name, instead)?.filter(|&number| number != 0));
        let offset = given("offset", A_PAGE)?.unwrap_or(0).max(0) as u64;
        let limit = given("limit", A_PAGE)?.and_then(|limit| usize::try_from(limit).ok());
        let span = Span {
            start_line: given("start_line", SOME_LINES)?,
            end_line: given("end_line", SOME_LINES)?,
            offset,
        };
        let has_lines = span.start_line.or(span.end_line).is_some();
        let context = u64::try_from(given("context", A_SEARCH)?.unwrap_or(0))
            .map_err(|_| mistake("context can't be negative.", A_SEARCH))?;
        let query = match (self.text("pattern", A_SEARCH)?, self.text("pointer", A_POINTER)?) {
            (pattern, Some(_)) if pattern.is_some() || has_lines => {
                return Err(mistake("pointer can't be combined with a pattern or lines.", A_POINTER));
            }
            (Some(pattern), _) => Query::Search { pattern, context, span, limit },
            _ if context > 0 => return Err(mistake("context goes with a pattern.", A_SEARCH)),
            (_, Some(pointer)) => Query::Pointer { pointer, offset, limit },
            _ if has_lines => Query::Lines { span, limit },
            _ => return Ok(Query::Bytes { offset, limit }),
        };
        if limit.is_some_and(|limit| limit < MIN_REPLY_BYTES) {
            let problem = "limit counts bytes, not lines or matches. Leave it out, and narrow with end_line.";
            return Err(mistake(problem, SOME_LINES));
        }
        Ok(query)
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name).filter(|value| !value.is_null() && value.as_str() != Some(""))
    }

    fn text(&self, name: &str, instead: &str) -> Answer<Option<String>> {
        match self.get(name) {
            None => Ok(None),
            Some(Value::String(text)) if text.len() > MAX_TEXT_BYTES => {
                Err(mistake(format!("{name} exceeds the limit of {MAX_TEXT_BYTES} bytes."), instead))
            }
            Some(Value::String(text)) => Ok(Some(text.clone())),
            Some(Value::Number(number)) => Ok(Some(number.to_string())),
            Some(_) => Err(mistake(format!("{name} must be a string."), instead)),
        }
    }

    fn integer(&self, name: &str, instead: &str) -> Answer<Option<i64>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        // Exact up to 2^53, far past any artifact; beyond that the cast saturates.
        match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
            Some(number) if number.fract() == 0.0 => Ok(Some(number as i64)),
            _ => Err(mistake(format!("{name} must be a whole number."), instead)),
        }
    }
}
