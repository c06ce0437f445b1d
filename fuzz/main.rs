//! libFuzzer's entry. Its panic hook aborts, so a panic that the library would contain is a finding too.
#![no_main]

mod checks;

libfuzzer_sys::fuzz_target!(|input: &[u8]| checks::check(input));
