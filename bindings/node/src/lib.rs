//! The addon behind the npm package. `../lib` checks the type of every argument before it calls in here.
//!
//! A call that does I/O returns a ticket at once, and its answer comes through the [`mailbox::Mailbox`].

mod answers;
mod error;
mod lane;
mod mailbox;
pub mod pure;
mod session;
mod settings;
pub mod store;
mod streams;
