//! Bounds an LLM tool's result without losing it.

mod error;
mod policy;
mod preview;
mod text;

pub use error::{Error, ErrorKind, Result};
pub use policy::{Policy, Shape};
pub use preview::{preview, truncate};
