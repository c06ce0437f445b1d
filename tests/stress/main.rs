//! Crowds, crashes and runaways, with real processes. `make stress` runs them; `STRESS=short` runs a tenth.

#[path = "../common/mod.rs"]
mod common;
mod crashes;
mod crowds;
mod runaways;

use std::process::Command;

use common::{Scratch, noise};

/// How much of a full run to do.
fn scaled(full: u64) -> u64 {
    if std::env::var("STRESS").as_deref() == Ok("short") { full / 10 } else { full }
}

/// This program again, to run one of the ignored tests as a worker on the store.
fn worker(scratch: &Scratch, name: &str, seed: u64) -> Command {
    let mut command = scratch.command(std::env::current_exe().unwrap());
    command.args(["--exact", name, "--ignored", "--nocapture", "--quiet"]).env("SEED", seed.to_string());
    command.envs(std::env::var("STRESS").map(|value| ("STRESS", value)));
    command
}

/// In a worker: its store and its seed.
fn assignment() -> (spill::Store, u64) {
    (
        spill::Store::open(std::env::var("SPILL_STORE").unwrap()).unwrap(),
        std::env::var("SEED").unwrap().parse().unwrap(),
    )
}

/// Content that its seed alone decides. One in four takes several transactions to store.
fn content(seed: u64) -> Vec<u8> {
    noise(
        seed,
        fastrand::Rng::with_seed(seed).usize(8..if seed.is_multiple_of(4) { 3_000_000 } else { 100_000 }),
    )
}
