//! The calls that touch no store.

use napi::bindgen_prelude::{Env, Unknown};
use napi_derive::napi;

use crate::answers::CopiedPage;
use crate::error::{Result, guard, refused};
use crate::mailbox::IntoJs;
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
pub fn page<'env>(env: &'env Env, content: Content, offset: f64, limit: f64) -> Result<Unknown<'env>> {
    guard(|| {
        CopiedPage(spill::page(bytes(&content), offset as u64, limit as usize)).into_js(env).map_err(refused)
    })
}
