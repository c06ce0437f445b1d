//! What must hold for any input. The fuzzer and tests/fuzz_findings.rs both run it.
//!
//! An input is four bytes of settings and then the content, with the tool's arguments before a 0x01 byte.

use std::io::Write;
use std::sync::LazyLock;

use spill::{Call, Policy, Session, Shape, Store};

static STORE: LazyLock<Store> = LazyLock::new(|| Store::open("memory:").unwrap());

pub fn check(input: &[u8]) {
    let Some((&[mode, cap, cut, copies], rest)) = input.split_first_chunk() else { return };
    let (arguments, content) =
        rest.iter().position(|&byte| byte == 1).map_or((&[][..], rest), |at| (&rest[..at], &rest[at + 1..]));
    // Repeating reaches sizes that mutation alone would take long to find.
    let content = content.repeat(if copies < 240 { 1 } else { usize::from(copies - 239).pow(2) });
    let cap = 1 + usize::from(cap) * [1, 4, 8, 40][usize::from(mode >> 2) % 4];
    let shape = if mode % 4 == 0 { Shape::HeadTail } else { Shape::Auto };
    let policy = Policy::new().max_bytes(cap).unwrap().shape(shape).hint("Ask.").unwrap();
    let session = STORE.session_with("fuzz", &policy).unwrap();
    if mode % 4 < 2 {
        shapes(&session, &content, cap, 1 + usize::from(cut));
    } else {
        tool(&session, &content, cap, arguments);
    }
    session.remove_all().unwrap();
}

fn shapes(session: &Session, content: &[u8], cap: usize, cut: usize) {
    let bounded = session.bound(content, &Call::default());
    assert!(bounded.text.len() <= cap && !bounded.text.contains('\0') && bounded.cause.is_none());
    assert!(bounded.omitted_bytes <= bounded.total_bytes);
    let mut writer = session.bound_writer(&Call::default());
    content.chunks(cut).for_each(|piece| writer.write_all(piece).unwrap());
    assert_eq!(writer.finish(), bounded);
}

fn tool(session: &Session, content: &[u8], cap: usize, arguments: &[u8]) {
    let locator = session.save(content, &Call::default()).unwrap().locator;
    let mut calls = vec![[format!("{{\"locator\":\"{locator}\",").as_bytes(), arguments, b"}"].concat()];
    while calls.len() < 6 {
        let reply = session.call_tool(calls.last().unwrap());
        assert!(reply.text.len() <= cap.max(256) && !reply.text.contains('\0'));
        assert!(!reply.is_error || !reply.text.contains("can't be read"), "{}", reply.text);
        // In a raw page or a mistake's echo, such a line would be the input's own.
        let is_raw =
            reply.is_error || reply.text.starts_with("[bytes ") && !reply.text.contains(" of a value at ");
        let Some((_, more)) = reply.text.rsplit_once("\n[more: ").filter(|_| !is_raw) else { return };
        let next = more.strip_suffix(']').unwrap().as_bytes().to_vec();
        assert!(serde_json::from_slice::<serde_json::Value>(&next).is_ok() && !calls.contains(&next));
        calls.push(next);
    }
}
