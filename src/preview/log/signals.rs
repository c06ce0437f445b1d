//! What a line says about a failure.

use aho_corasick::{AhoCorasick, MatchKind};
use once_cell::sync::Lazy;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use regex_automata::{Input, PatternSet};

/// No signal needs more of a line than this.
const CLASSIFIED_BYTES: usize = 512;

/// What a line is evidence of, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Hint,
    Complaint,
    Error,
    Failure,
    Verdict,
    Exit,
    Benign,
}

const SIGNALS: &[(Kind, &str)] = &[
    (Kind::Exit, r"(?i)\bexit(ed)? (with )?(code|status)?:? ?[1-9]"),
    (Kind::Failure, r"^\s*(--- )?FAIL(ED|URE)?\b|^not ok |panicked at|^Traceback "),
    (Kind::Error, r"^(error|fatal)(\[\w+\])?: |\d: (fatal )?error: |\bERROR\b"),
    (Kind::Complaint, r"(?i)\b(error|failed)\b"),
];

const TRIGGERS: &[&str] =
    &["rror", "RROR", "fail", "FAIL", "Fail", "not ok", "panic", "Traceback", "fatal", "exit"];

static TRIGGER: Lazy<AhoCorasick> = Lazy::new(|| {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(TRIGGERS).expect("the triggers are few")
});

static TABLE: Lazy<Regex> = Lazy::new(|| {
    let patterns: Vec<_> = SIGNALS.iter().map(|(_, pattern)| pattern).collect();
    Regex::builder()
        .syntax(syntax::Config::new().unicode(false).utf8(false))
        .configure(Regex::config().match_kind(regex_automata::MatchKind::All).utf8_empty(false))
        .build_many(&patterns)
        .expect("the signals are valid")
});

/// The position of the first word in `raw` that makes its line worth classifying.
pub(super) fn find_trigger(raw: &[u8]) -> Option<usize> {
    TRIGGER.find(raw).map(|found| found.start())
}

pub(super) fn classify(text: &[u8]) -> Option<Kind> {
    let mut matched = PatternSet::new(SIGNALS.len());
    TABLE.which_overlapping_matches(&Input::new(&text[..text.len().min(CLASSIFIED_BYTES)]), &mut matched);
    matched.iter().map(|id| SIGNALS[id.as_usize()].0).max()
}
