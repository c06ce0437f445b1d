//! The committed header is the one that the source generates.

use std::{env, fs};

#[test]
fn the_header_has_not_drifted() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src("src/capi/mod.rs")
        .generate()
        .unwrap()
        .write(&mut generated);
    if env::var_os("SPILL_WRITE_HEADER").is_some() {
        fs::write("include/spill.h", &generated).unwrap();
    }
    assert!(fs::read("include/spill.h").unwrap() == generated, "include/spill.h is stale: run `make header`");
}
