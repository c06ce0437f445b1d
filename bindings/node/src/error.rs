//! Error codes, and the one guard that keeps a panic out of Node.

use std::panic::{AssertUnwindSafe, catch_unwind};

use spill::{Error, ErrorKind};

/// Node throws the error, with the string as its `code`.
pub type Result<T> = napi::Result<T, String>;

/// The name of the C status: `NotAStore` is `SPILL_NOT_A_STORE`.
pub fn code(error: &Error) -> String {
    let mut code = "SPILL".to_owned();
    for letter in format!("{:?}", error.kind()).chars() {
        code.extend(letter.is_uppercase().then_some('_'));
        code.push(letter.to_ascii_uppercase());
    }
    code
}

/// Runs `work`, and turns its panic into an error.
pub fn contain<T>(work: impl FnOnce() -> spill::Result<T>) -> spill::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let said = payload.downcast::<String>().map(|said| *said);
        let said = said.or_else(|other| other.downcast::<&str>().map(|said| said.to_string()));
        Err(Error::new(
            ErrorKind::Panic,
            format!("caught a panic: {}", said.as_deref().unwrap_or("no message")),
        ))
    })
}

/// Runs the body of an export.
pub fn guard<T>(body: impl FnOnce() -> spill::Result<T>) -> Result<T> {
    contain(body).map_err(|error| napi::Error::new(code(&error), error))
}

/// Node could not make a value, such as a string past its longest.
pub fn refused(error: napi::Error) -> Error {
    Error::new(ErrorKind::Io, format!("Node refused the result: {}", error.reason))
}
