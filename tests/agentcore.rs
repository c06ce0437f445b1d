//! Where libspill differs from agentcore's spill plugin on purpose: one test for each row in docs/algorithm.md.

mod common;

use common::{ask, capped, save, seq, session};
use serde_json::json;
use spill::{Call, ErrorKind, Policy, Store};

#[test]
fn a_repeated_call_id_replaces_nothing() {
    let (session, call) = (session(&Policy::new()), Call::new("bash").call_id("call_1"));
    let first = session.save(b"first", &call).unwrap().locator;
    let second = session.save(b"second", &call).unwrap().locator;
    assert_eq!(
        (session.fetch(&first).unwrap(), session.fetch(&second).unwrap()),
        (b"first".into(), b"second".into())
    );
}

#[test]
fn an_empty_session_id_is_refused() {
    let store = Store::open("memory:").unwrap();
    assert_eq!(store.session("").unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(spill::locator("", b"").unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert!(store.session([b'x'; 1024]).is_ok() && store.session([b'x'; 1025]).is_err());
}

#[test]
fn a_page_shrinks_to_a_boundary() {
    let session = session(&Policy::new());
    let emoji = save(&session, format!("a{}", "😀".repeat(3000)));
    assert!(ask(&session, &emoji, json!({})).text.starts_with("[bytes 0-8189 of 12001]\n"));
    let strays = save(&session, [0x80; 20_000]);
    assert_eq!(session.read(&strays, 5, 10).unwrap().content, [0x80; 10]);
    assert!(ask(&session, &strays, json!({})).text.starts_with("[bytes 0-2730 of 20000]\n"));
}

#[test]
fn a_page_fits_a_small_cap_under_a_true_header() {
    for (cap, end) in [(1, 234), (256, 234), (1000, 978)] {
        let (session, text) = (session(&capped(cap)), seq(1000));
        let reply = ask(&session, &save(&session, &text), json!({}));
        assert_eq!(reply.text, format!("[bytes 0-{end} of 3893]\n{}", &text[..end]));
    }
}

#[test]
fn invalid_bytes_are_replaced_and_counted() {
    let bounded = session(&capped(400)).bound(&[0xff; 1000], &Call::default());
    let shown = bounded.text.matches('\u{fffd}').count() as u64;
    assert!(bounded.text.len() <= 400 && shown > 50);
    assert_eq!(shown + bounded.omitted_bytes, 1000);
}

#[test]
fn a_truncation_fits_a_cap_under_16() {
    let text = seq(100);
    for cap in 1..16 {
        assert_eq!(spill::truncate(text.as_bytes(), &capped(cap)), &text[..cap]);
    }
}

#[test]
fn a_huge_limit_is_clamped() {
    let session = session(&Policy::new());
    let locator = save(&session, "hello");
    assert_eq!(session.read(&locator, 1, usize::MAX).unwrap().content, b"ello");
    assert_eq!(session.read(&locator, u64::MAX, usize::MAX).unwrap().offset, 5);
    let reply = ask(&session, &locator, json!({ "offset": 1, "limit": u64::MAX }));
    assert_eq!(reply.text, "[bytes 1-5 of 5, end of artifact]\nello");
}
