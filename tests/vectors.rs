//! The frozen formats, against outputs recorded from agentcore.

mod common;

use std::collections::HashMap;

use common::{ask, capped, save, seq, session};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use spill::{Call, Policy, Session};

/// Runs `produce` on each case of a section, with the case's text and the file's locator.
fn check(section: &str, count: usize, mut produce: impl FnMut(&Value, &[u8], &str) -> String) {
    let vectors: Value = serde_json::from_str(include_str!("vectors.json")).unwrap();
    let (cases, mut texts) = (vectors[section].as_array().unwrap(), HashMap::new());
    assert_eq!(cases.len(), count);
    for case in cases {
        let name = case["text"].as_str().unwrap();
        let text = texts.entry(name).or_insert_with(|| match name.strip_prefix("seq:") {
            Some(count) => seq(count.parse().unwrap()),
            None => vectors["texts"][name].as_str().unwrap().to_owned(),
        });
        let got = produce(case, text.as_bytes(), vectors["locator"].as_str().unwrap());
        match case["expect"].as_str() {
            Some(expected) => assert_eq!(got, expected, "{case}"),
            None => {
                let sha256: String = Sha256::digest(&got).iter().map(|byte| format!("{byte:02x}")).collect();
                assert_eq!((&json!(got.len()), &json!(sha256)), (&case["bytes"], &case["sha256"]), "{case}");
            }
        }
    }
}

fn policy(case: &Value) -> Policy {
    let policy = capped(case["max_bytes"].as_u64().unwrap() as usize);
    case["hint"].as_str().into_iter().try_fold(policy, Policy::hint).unwrap()
}

#[test]
fn previews_match() {
    check("preview", 175, |case, text, locator| spill::preview(text, locator, &policy(case)).into_owned());
}

#[test]
fn truncations_match_from_the_pure_call_and_from_bound() {
    check("truncate", 85, |case, text, _| spill::truncate(text, &policy(case)).into_owned());
    check("truncate", 85, |case, text, _| {
        Session::without_store(&policy(case)).bound(text, &Call::default()).text.into_owned()
    });
}

#[test]
fn pages_match() {
    let session = session(&Policy::new());
    check("read", 165, |case, text, _| {
        ask(&session, &save(&session, text), json!({ "offset": case["offset"], "limit": case["limit"] })).text
    });
}
