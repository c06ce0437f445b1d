//! The calls that touch no store.

use napi_derive::napi;

use crate::answers::Page;
use crate::error::{Result, guard};
use crate::settings::{self, Content, Policy, bytes};

#[napi]
pub fn locator(session: String, content: Content) -> Result<String> {
    guard(|| spill::locator(session, bytes(&content)))
}

#[napi]
pub fn preview(content: Content, locator: String, policy: Option<Policy>) -> Result<String> {
    guard(|| Ok(spill::preview(bytes(&content), &locator, &settings::policy(policy)?).into_owned()))
}

#[napi]
pub fn truncate(content: Content, policy: Option<Policy>) -> Result<String> {
    guard(|| Ok(spill::truncate(bytes(&content), &settings::policy(policy)?).into_owned()))
}

#[napi]
pub fn page(content: Content, offset: f64, limit: f64) -> Result<Page> {
    guard(|| Ok(spill::page(bytes(&content), offset as u64, limit as usize).into()))
}
