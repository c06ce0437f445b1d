//! The fuzzer's starting inputs, and each input with which it has found a fault.

#[path = "../fuzz/checks.rs"]
mod checks;

#[test]
fn every_kept_input_passes_the_fuzzers_checks() {
    let paths: Vec<_> =
        std::fs::read_dir("fuzz/inputs").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        checks::check(&std::fs::read(path).unwrap());
    }
}
