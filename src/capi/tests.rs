//! What a C program can't bring about by itself. tests/c has the rest.

use std::cell::Cell;
use std::ffi::CStr;
use std::ptr::null_mut;

use super::buffer::spill_buffer_free;
use super::error::{spill_error_free, spill_error_message, spill_status};
use super::pure::spill_truncate;

thread_local!(static ASKED: Cell<bool> = const { Cell::new(false) });

pub(super) fn panic_if_asked() {
    assert!(!ASKED.take(), "forced");
}

#[test]
fn a_panic_comes_back_as_a_status_and_the_next_call_works() {
    let (mut out, mut error) = (null_mut(), null_mut());
    ASKED.set(true);
    unsafe {
        let status = spill_truncate(c"text".as_ptr().cast(), 4, None, &raw mut out, &raw mut error);
        assert_eq!((status, out), (spill_status::SPILL_PANIC, null_mut()));
        assert_eq!(CStr::from_ptr(spill_error_message(error.as_ref())), c"caught a panic: forced");
        spill_error_free(Some(Box::from_raw(error)));

        let status = spill_truncate(c"text".as_ptr().cast(), 4, None, &raw mut out, &raw mut error);
        assert_eq!((status, error), (spill_status::SPILL_OK, null_mut()));
        spill_buffer_free(Some(Box::from_raw(out)));
    }
}
