//! What the model is told about the tool.

const DESCRIPTION: &str = "Read a tool result that was too large to show and was saved at a locator. \
To find something, pass a pattern: one search beats paging. Or pass start_line and end_line, \
a pointer into JSON, or offset and limit for raw bytes. \
A reply that was cut ends with [more: {…}], the arguments of the next call.";

/// Written out, so that its bytes, and with them the provider's prompt cache, depend on no serialiser.
const SCHEMA: &str = concat!(
    r#"{"type":"object","properties":{"#,
    r#""locator":{"type":"string","description":"From the notice: spill_ and 24 hex digits."},"#,
    r#""pattern":{"type":"string","description":"A regular expression, else tried as plain text; "#,
    r#"case is ignored. Returns the matching lines, numbered, or excerpts of a long line. "#,
    r#"A line range or an offset narrows the search."},"#,
    r#""context":{"type":"integer","description":"Lines to show before and after each match. Default 0."},"#,
    r#""start_line":{"type":"integer","description":"First line, from 1. Negative counts from the end."},"#,
    r#""end_line":{"type":"integer","description":"Last line, included. -1 is the final line."},"#,
    r#""pointer":{"type":"string","description":"A JSON Pointer such as /items/0/name; / is the root, "#,
    r#"and ~1 is a / in a key. "#,
    r#"Returns the value, or its outline if it is large."},"#,
    r#""offset":{"type":"integer","description":"Byte to start at. Default 0."},"#,
    r#""limit":{"type":"integer","description":"Most bytes to return. Default and maximum 8192."}"#,
    r#"},"required":["locator"],"additionalProperties":false}"#,
);

/// The definition of the tool that reads artifacts, for the model's provider.
///
/// The tool is read-only and fenced, so a host may run it in parallel and without a permission prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tool {
    /// `read_spill`, unless the policy names another.
    pub name: String,
    /// What it does, for the model.
    pub description: String,
    /// The JSON Schema of its arguments, as JSON text.
    pub parameters: String,
}

impl Tool {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), description: DESCRIPTION.to_owned(), parameters: SCHEMA.to_owned() }
    }
}
