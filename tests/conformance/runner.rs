//! Runs the cases of conformance.json against a store, and compares it with one in memory.

use std::collections::HashMap;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::Value;
use spill::{Artifact, Call, ErrorKind, Options, Outcome, Policy, Result, Shape, Store};

static SUITE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../conformance.json")).unwrap());

static INPUTS: LazyLock<HashMap<&str, Vec<u8>>> = LazyLock::new(|| {
    let build = |parts: &Value| parts.as_array().unwrap().iter().map(expand).collect::<Vec<_>>().concat();
    SUITE["inputs"].as_object().unwrap().iter().map(|(name, parts)| (name.as_str(), build(parts))).collect()
});

/// For each case, the answers of a store in memory.
static EXPECTED: LazyLock<Vec<Vec<Result<String>>>> =
    LazyLock::new(|| cases().map(|steps| run(&Store::open("memory:").unwrap(), steps)).collect());

/// `open` makes an empty store.
pub fn conform(mut open: impl FnMut(&Options) -> Store) {
    for (steps, expected) in cases().zip(&*EXPECTED) {
        let store = open(&Options::new().relaxed(true));
        for ((step, found), expected) in steps.iter().zip(run(&store, steps)).zip(expected) {
            assert_eq!(&found, expected, "{step}");
            let failure = (step["not_found"] == true).then_some(ErrorKind::NotFound);
            assert_eq!(found.err().map(|error| error.kind()), failure, "{step}");
        }
        let (checked, stats) = (store.check(|_, _| {}).unwrap(), store.stats().unwrap());
        assert_eq!((checked.damage, checked.unfinished), (vec![], 0), "{}", steps[0]);
        assert_eq!((checked.artifacts, checked.total_bytes), (stats.artifacts, stats.total_bytes));
    }
}

fn cases() -> impl Iterator<Item = &'static [Value]> {
    SUITE["cases"].as_array().unwrap().iter().map(|case| case["steps"].as_array().unwrap().as_slice())
}

fn expand(part: &Value) -> Vec<u8> {
    let repeat = part["repeat"].as_u64().unwrap_or(1) as usize;
    match part["hex"].as_str() {
        Some(hex) => {
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            (0..hex.len()).step_by(2).map(byte).collect::<Vec<_>>().repeat(repeat)
        }
        None => {
            let text = part["text"].as_str().unwrap();
            (1..=repeat).map(|n| text.replace("{n}", &n.to_string())).collect::<String>().into_bytes()
        }
    }
}

fn run(store: &Store, steps: &[Value]) -> Vec<Result<String>> {
    let answer = |step: &Value| match step["op"].as_str().unwrap() {
        "stats" => {
            let stats = store.stats()?;
            let mut sessions: Vec<_> = store
                .sessions()?
                .into_iter()
                .map(|info| (info.id, info.artifacts, info.total_bytes))
                .collect();
            sessions.sort();
            Ok(format!("{} {} {} {sessions:?}", stats.sessions, stats.artifacts, stats.total_bytes))
        }
        "collect" => {
            let age = Duration::from_millis(step["older_than_ms"].as_u64().unwrap());
            Ok(format!("{:?}", store.collect(age, step["dry_run"] == true)?))
        }
        op => as_session(store, op, step),
    };
    steps.iter().map(answer).collect()
}

fn as_session(store: &Store, op: &str, step: &Value) -> Result<String> {
    let text = |field: &str| step[field].as_str().unwrap_or_default();
    let number = |field: &str| step[field].as_u64().map(|number| number as usize);
    let mut policy = Policy::new().hint(SUITE["hint"].as_str().unwrap())?;
    policy = number("max_bytes").into_iter().try_fold(policy, Policy::max_bytes)?;
    policy = policy.shape(if text("shape") == "auto" { Shape::Auto } else { Shape::HeadTail });
    let session = store.session_with(text("session"), &policy)?;
    let call = Call::new(text("tool")).call_id(text("call_id")).label(text("label")).name(text("name"));
    let locator = &match step["of"][0].as_str() {
        Some(owner) => spill::locator(owner, &INPUTS[step["of"][1].as_str().unwrap()])?,
        None => String::new(),
    };
    let content = || &INPUTS[text("input")];
    let pour =
        |writer: &mut dyn Write, piece| content().chunks(piece).try_for_each(|part| writer.write_all(part));
    let (offset, limit) = (number("offset").unwrap_or(0) as u64, number("limit").unwrap_or(0));
    Ok(match (op, number("piece")) {
        ("save", None) => described(session.save(content(), &call)?),
        ("save", Some(piece)) => {
            let mut writer = session.save_writer(&call)?;
            pour(&mut writer, piece)?;
            described(writer.finish()?)
        }
        ("bound", piece) => {
            let bounded = match piece {
                None => session.bound(content(), &call),
                Some(piece) => {
                    let mut writer = session.bound_writer(&call);
                    pour(&mut writer, piece)?;
                    writer.finish()
                }
            };
            assert_ne!(bounded.outcome, Outcome::Truncated, "{:?}", bounded.cause);
            format!("{bounded:?}")
        }
        ("read", _) => format!("{:?}", session.read(locator, offset, limit)?),
        ("read_at", _) => {
            let mut buffer = vec![0; limit];
            let len = session.read_at(locator, offset, &mut buffer)?;
            format!("{len} {}", blake3::hash(&buffer))
        }
        ("call_tool", _) => {
            let mut arguments = step["arguments"].clone();
            arguments["locator"] = locator.as_str().into();
            format!("{:?}", session.call_tool(arguments.to_string()))
        }
        ("fetch", _) => blake3::hash(&session.fetch(locator)?).to_string(),
        ("owns", _) => session.owns(locator)?.to_string(),
        ("describe", _) => described(session.describe(locator)?),
        ("list", _) => session.list()?.into_iter().map(described).collect(),
        ("notice", _) => session.notice(locator)?,
        ("grant", _) => session.grant(locator, text("peer")).map(|()| String::new())?,
        ("grant_all", _) => session.grant_all(text("peer"))?.to_string(),
        ("revoke", _) => session.revoke(locator, text("peer")).map(|()| String::new())?,
        ("revoke_all", _) => session.revoke_all(text("peer"))?.to_string(),
        ("remove", _) => session.remove(locator).map(|()| String::new())?,
        ("remove_all", _) => session.remove_all()?.to_string(),
        _ => panic!("there is no op {op}"),
    })
}

fn described(artifact: Artifact) -> String {
    let Artifact { locator, total_bytes, tool, call_id, label, name, .. } = artifact;
    format!("{:?}", (locator, total_bytes, tool, call_id, label, name))
}
