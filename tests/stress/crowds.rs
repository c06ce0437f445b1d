//! Many threads and processes on one file.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use spill::{Call, ErrorKind, Store};

use crate::common::Scratch;
use crate::{assignment, content, scaled, worker};

#[test]
fn sixteen_processes_open_one_new_file_at_once_and_save() {
    let rounds = scaled(100);
    for _ in 0..rounds {
        let scratch = Scratch::new();
        // Each waits at a gate, and one close opens it for all.
        let (gate, opener) = std::io::pipe().unwrap();
        let start = |n| {
            let mut command = scratch.shell(&format!("cat; echo {n} | $SPILL --store new/spill.db save"));
            command.stdin(gate.try_clone().unwrap()).stdout(Stdio::null()).spawn().unwrap()
        };
        let children: Vec<_> = (0..16).map(start).collect();
        drop(opener);
        for mut child in children {
            assert!(child.wait().unwrap().success());
        }
        assert_eq!(
            Store::open(scratch.folder.path().join("new/spill.db")).unwrap().stats().unwrap().artifacts,
            16
        );
    }
    println!("{} racing opens and saves, no error", rounds * 16);
}

#[test]
fn no_mix_of_work_makes_a_read_wrong() {
    let scratch = Scratch::new();
    let mut children: Vec<_> =
        (0..4).map(|seed| worker(&scratch, "crowds::mixer", seed).spawn().unwrap()).collect();
    let mut longest_log = 0;
    while children.iter_mut().any(|child| child.try_wait().unwrap().is_none()) {
        let log = scratch.folder.path().join("spill.db-wal").metadata();
        longest_log = longest_log.max(log.map_or(0, |metadata| metadata.len()));
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
    assert_eq!(scratch.open().check(|_, _| {}).unwrap().damage, [""; 0]);
    assert!(longest_log < 64 << 20);
    println!("the log peaked at {} MiB", longest_log >> 20);
}

#[test]
#[ignore = "a worker of another test"]
fn mixer() {
    let (store, seed) = assignment();
    let counts = std::thread::scope(|scope| {
        let threads = [0, 1, 2].map(|thread| {
            scope.spawn({
                let store = &store;
                move || mix(store, seed * 3 + thread)
            })
        });
        threads.map(|thread| thread.join().unwrap())
    });
    let (operations, reads) = counts.iter().fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1));
    assert!(reads > 0);
    println!("process {seed}: {operations} operations, of which {reads} reads returned bytes, all right");
}

fn mix(store: &Store, seed: u64) -> (u64, u64) {
    let (mut random, deadline) =
        (fastrand::Rng::with_seed(seed), Instant::now() + Duration::from_secs(scaled(60)));
    let (mut operations, mut reads) = (0, 0);
    while Instant::now() < deadline {
        let [id, owner, other] = [(); 3].map(|()| format!("session {}", random.u8(0..3)));
        let (session, bytes) = (store.session(&id).unwrap(), content(random.u64(0..12)));
        let (locator, offset) = (spill::locator(&owner, &bytes).unwrap(), random.u64(0..bytes.len() as u64));
        let mut verify = |is_right: bool| {
            assert!(is_right, "a read returned wrong bytes");
            reads += 1;
        };
        let result = match random.u8(0..100) {
            0..15 => session.save(&bytes, &Call::default()).map(drop),
            15..25 => session.save_writer(&Call::default()).and_then(|mut writer| {
                bytes.chunks(70_000).try_for_each(|piece| writer.write_all(piece))?;
                writer.finish().map(drop)
            }),
            25..50 => session.fetch(&locator).map(|got| verify(got == bytes)),
            50..75 => {
                session.read(&locator, offset, 0).map(|page| verify(page == spill::page(&bytes, offset, 0)))
            }
            75..85 => session.grant(&locator, &other),
            85..89 => session.revoke(&locator, &other),
            89..98 => session.remove(&locator),
            _ => store.collect(Duration::from_millis(random.u64(0..1000)), false).map(drop),
        };
        if let Err(error) = result {
            assert!(matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Expired), "{error}");
        }
        operations += 1;
    }
    (operations, reads)
}
