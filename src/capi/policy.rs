//! Building a policy.

use libc::c_char;

use super::boundary::{Result, lossy, release, slice, text, update};
use super::buffer::spill_bytes;
use super::error::{spill_error, spill_status};
use crate::{Policy, Shape};

/// How a preview spends the cap.
#[repr(i32)]
pub enum spill_shape {
    /// The start and the end of the result. These bytes never change between releases.
    SPILL_SHAPE_HEAD_TAIL = 0,
    /// The failure in a log, the outline of JSON, or whole lines from both ends.
    /// A later release may choose differently.
    SPILL_SHAPE_AUTO = 1,
}

pub(super) fn shape_of(value: i32) -> Result<Shape> {
    match value {
        _ if value == spill_shape::SPILL_SHAPE_HEAD_TAIL as i32 => Ok(Shape::HeadTail),
        _ if value == spill_shape::SPILL_SHAPE_AUTO as i32 => Ok(Shape::Auto),
        _ => Err(spill_error::new(spill_status::SPILL_BAD_ENUM, format!("{value} is not a spill_shape"))),
    }
}

/// The cap, and what to do about it. A setting left alone in a session's policy takes the store's value,
/// and else the default. Calls copy it, and NULL sets nothing. Threads may share it while none changes it.
#[derive(Clone, Default)]
pub struct spill_policy(Policy);

pub(super) fn policy_of(policy: Option<&spill_policy>) -> Policy {
    policy.map(|policy| policy.0.clone()).unwrap_or_default()
}

/// A policy that sets nothing.
#[unsafe(no_mangle)]
pub extern "C" fn spill_policy_new() -> Box<spill_policy> {
    Box::default()
}

/// The cap: the most bytes that the model sees of one result. At least 1; 24,576 by default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spill_policy_set_max_bytes(
    policy: Option<&mut spill_policy>,
    cap: usize,
    error: *mut *mut spill_error,
) -> spill_status {
    unsafe { update(policy, error, |policy| Ok(spill_policy(policy.0.max_bytes(cap)?))) }
}

/// A spill_shape, unless a call names another. SPILL_SHAPE_HEAD_TAIL by default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spill_policy_set_shape(
    policy: Option<&mut spill_policy>,
    shape: i32,
    error: *mut *mut spill_error,
) -> spill_status {
    unsafe { update(policy, error, |policy| Ok(spill_policy(policy.0.shape(shape_of(shape)?)))) }
}

/// The head's share of a head and tail, from 0 to 1. 2/3 by default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spill_policy_set_head_share(
    policy: Option<&mut spill_policy>,
    numerator: u32,
    denominator: u32,
    error: *mut *mut spill_error,
) -> spill_status {
    unsafe { update(policy, error, |policy| Ok(spill_policy(policy.0.head_share(numerator, denominator)?))) }
}

/// Tools whose results stay inline at any size. The reader's always do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spill_policy_set_exclude_tools(
    policy: Option<&mut spill_policy>,
    names: *const spill_bytes,
    count: usize,
    error: *mut *mut spill_error,
) -> spill_status {
    unsafe {
        update(policy, error, |policy| {
            let names = slice(names, count, "names")?.iter().map(|name| lossy(name.data, name.len, "a name"));
            Ok(spill_policy(policy.0.exclude_tools(names.collect::<Result<Vec<_>>>()?)))
        })
    }
}

/// Spills the result of a failed call too. By default it stays inline at any size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spill_policy_set_spill_failed_calls(
    policy: Option<&mut spill_policy>,
    yes: bool,
    error: *mut *mut spill_error,
) -> spill_status {
    unsafe { update(policy, error, |policy| Ok(spill_policy(policy.0.spill_failed_calls(yes)))) }
}

/// Leaves a result inline when there is no store or the save fails. By default it is truncated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spill_policy_set_inline_unsaved(
    policy: Option<&mut spill_policy>,
    yes: bool,
    error: *mut *mut spill_error,
) -> spill_status {
    unsafe { update(policy, error, |policy| Ok(spill_policy(policy.0.inline_unsaved(yes)))) }
}

/// Returns a notice that exceeds the cap, alone. By default the cap wins and the notice is dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spill_policy_set_notice_wins(
    policy: Option<&mut spill_policy>,
    yes: bool,
    error: *mut *mut spill_error,
) -> spill_status {
    unsafe { update(policy, error, |policy| Ok(spill_policy(policy.0.notice_wins(yes)))) }
}

/// Leaves a result that is not UTF-8 inline at any size. By default it spills like any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spill_policy_set_inline_invalid_utf8(
    policy: Option<&mut spill_policy>,
    yes: bool,
    error: *mut *mut spill_error,
) -> spill_status {
    unsafe { update(policy, error, |policy| Ok(spill_policy(policy.0.inline_invalid_utf8(yes)))) }
}

/// The notice's last sentence: 1 to 16,384 bytes of UTF-8 without NUL.
/// By default it is the store's, and else one that names the reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spill_policy_set_hint(
    policy: Option<&mut spill_policy>,
    hint: *const c_char,
    hint_len: usize,
    error: *mut *mut spill_error,
) -> spill_status {
    unsafe { update(policy, error, |policy| Ok(spill_policy(policy.0.hint(text(hint, hint_len, "hint")?)?))) }
}

/// The name of the tool that reads artifacts: 1 to 64 of A-Z a-z 0-9 _ - . ("read_spill" by default).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spill_policy_set_reader_name(
    policy: Option<&mut spill_policy>,
    name: *const c_char,
    name_len: usize,
    error: *mut *mut spill_error,
) -> spill_status {
    unsafe {
        update(policy, error, |policy| Ok(spill_policy(policy.0.reader_name(text(name, name_len, "name")?)?)))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spill_policy_free(policy: Option<Box<spill_policy>>) {
    release(policy);
}
