//! JavaScript's arguments as the core's. A number here is a whole one, and not negative.

use std::collections::BTreeMap;
use std::time::Duration;

use napi::Either;
use napi_derive::napi;
use spill::Result;

/// Borrowed bytes are valid only until the call returns.
pub type Content<'a> = Either<String, &'a [u8]>;

pub fn bytes<'a>(content: &'a Content) -> &'a [u8] {
    match content {
        Either::A(text) => text.as_bytes(),
        Either::B(bytes) => bytes,
    }
}

/// Content that another thread may have: the caller is free to reuse its buffer at once.
pub fn owned(content: Content) -> Vec<u8> {
    match content {
        Either::A(text) => text.into_bytes(),
        Either::B(bytes) => bytes.to_vec(),
    }
}

pub fn millis(count: f64) -> Duration {
    Duration::from_millis(count as u64)
}

/// Applies a setting if it is there.
trait Set: Sized {
    fn set<T>(self, value: Option<T>, setter: impl FnOnce(Self, T) -> Self) -> Self {
        let Some(value) = value else { return self };
        setter(self, value)
    }

    fn try_set<T>(self, value: Option<T>, setter: impl FnOnce(Self, T) -> Result<Self>) -> Result<Self> {
        let Some(value) = value else { return Ok(self) };
        setter(self, value)
    }
}

impl Set for spill::Policy {}
impl Set for spill::Options {}
impl Set for spill::Call {}

#[napi(object, object_to_js = false)]
#[derive(Default)]
pub struct Policy {
    pub max_bytes: Option<f64>,
    pub shape: Option<String>,
    pub head_share: Option<(u32, u32)>,
    pub exclude_tools: Option<Vec<String>>,
    pub spill_failed_calls: Option<bool>,
    pub inline_unsaved: Option<bool>,
    pub notice_wins: Option<bool>,
    pub inline_invalid_utf8: Option<bool>,
    pub hint: Option<String>,
    pub reader_name: Option<String>,
}

pub fn policy(given: Option<Policy>) -> Result<spill::Policy> {
    use spill::Policy as Core;
    let given = given.unwrap_or_default();
    Core::new()
        .try_set(given.max_bytes, |policy, cap| policy.max_bytes(cap as usize))?
        .try_set(given.shape, |policy, name| Ok(policy.shape(name.parse()?)))?
        .try_set(given.head_share, |policy, share| policy.head_share(share.0, share.1))?
        .set(given.exclude_tools, Core::exclude_tools)
        .set(given.spill_failed_calls, Core::spill_failed_calls)
        .set(given.inline_unsaved, Core::inline_unsaved)
        .set(given.notice_wins, Core::notice_wins)
        .set(given.inline_invalid_utf8, Core::inline_invalid_utf8)
        .try_set(given.hint, Core::hint)?
        .try_set(given.reader_name, Core::reader_name)
}

#[napi(object, object_to_js = false)]
#[derive(Default)]
pub struct Options {
    pub policy: Option<Policy>,
    pub max_artifact_bytes: Option<f64>,
    pub max_store_bytes: Option<f64>,
    pub collect_when_full: Option<f64>,
    pub relaxed: Option<bool>,
    pub timeout: Option<f64>,
    #[napi(js_name = "s3")]
    pub s3: Option<BTreeMap<String, String>>,
}

pub fn options(given: Option<Options>) -> Result<spill::Options> {
    use spill::Options as Core;
    let given = given.unwrap_or_default();
    let s3 = given.s3.into_iter().flatten();
    s3.fold(Core::new(), |options, (key, value)| options.s3(key, value))
        .policy(policy(given.policy)?)
        .try_set(given.max_artifact_bytes, |options, limit| options.max_artifact_bytes(limit as u64))?
        .try_set(given.max_store_bytes, |options, limit| options.max_store_bytes(limit as u64))?
        .try_set(given.collect_when_full.map(millis), Core::collect_when_full)?
        .set(given.relaxed, Core::relaxed)
        .try_set(given.timeout.map(millis), Core::timeout)
}

#[napi(object, object_to_js = false)]
#[derive(Default)]
pub struct Call {
    pub tool: Option<String>,
    pub call_id: Option<String>,
    pub label: Option<String>,
    pub name: Option<String>,
    pub failed: Option<bool>,
    pub shape: Option<String>,
}

pub fn call(given: Option<Call>) -> Result<spill::Call> {
    use spill::Call as Core;
    let given = given.unwrap_or_default();
    Core::default()
        .set(given.tool, Core::tool)
        .set(given.call_id, Core::call_id)
        .set(given.label, Core::label)
        .set(given.name, Core::name)
        .set(given.failed, Core::failed)
        .try_set(given.shape, |call, name| Ok(call.shape(name.parse()?)))
}
