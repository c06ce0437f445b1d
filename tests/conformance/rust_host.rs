//! A host's store in Rust, with a hook before each call to bring about faults and races.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use spill::{Backend, Call, Error, ErrorKind, ObjectWriter, Options, Outcome, Result, Session, Store};

use crate::runner::conform;

type Hook = Arc<dyn Fn(&str, &str) -> Result<()> + Send + Sync>;
type Objects = BTreeMap<String, (Vec<u8>, SystemTime)>;

#[derive(Clone)]
struct Memory {
    objects: Arc<Mutex<Objects>>,
    hook: Hook,
}

struct Pending(Memory, Vec<u8>);

impl Memory {
    fn new() -> Self {
        Self { objects: Arc::default(), hook: Arc::new(|_, _| Ok(())) }
    }

    fn store(&self) -> Store {
        Store::with_backend(self.clone(), &Options::new()).unwrap()
    }

    fn session(&self, id: &str) -> Session {
        self.store().session(id).unwrap()
    }

    /// The same objects, with `event` happening just before call number `nth`. Also counts the calls.
    fn at_call(
        &self,
        nth: usize,
        event: impl Fn() -> Result<()> + Send + Sync + 'static,
    ) -> (Self, Arc<AtomicUsize>) {
        let calls = Arc::new(AtomicUsize::new(0));
        let counted = calls.clone();
        let hook: Hook =
            Arc::new(move |_, _| if counted.fetch_add(1, SeqCst) == nth { event() } else { Ok(()) });
        (Self { hook, ..self.clone() }, calls)
    }
}

impl Backend for Memory {
    fn begin(&self, draft: &str) -> Result<Box<dyn ObjectWriter>> {
        (self.hook)("begin", draft)?;
        Ok(Box::new(Pending(self.clone(), Vec::new())))
    }

    fn read(&self, key: &str, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        (self.hook)("read", key)?;
        let objects = self.objects.lock();
        let (bytes, _) = objects.get(key).ok_or_else(|| Error::new(ErrorKind::NotFound, key))?;
        Ok(std::io::Read::read(&mut bytes.get(offset as usize..).unwrap_or_default(), buffer)?)
    }

    /// Careless on purpose: it ignores the prefix, and the fence must hold all the same.
    fn list(&self, prefix: &str, found: &mut dyn FnMut(&str, u64, SystemTime)) -> Result<()> {
        (self.hook)("list", prefix)?;
        self.objects.lock().iter().for_each(|(key, (bytes, time))| found(key, bytes.len() as u64, *time));
        Ok(())
    }

    fn remove(&self, key: &str) -> Result<()> {
        (self.hook)("remove", key)?;
        self.objects.lock().remove(key);
        Ok(())
    }
}

impl ObjectWriter for Pending {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        (self.0.hook)("write", "")?;
        self.1.extend_from_slice(bytes);
        Ok(())
    }

    fn commit(&mut self, key: &str, replace: bool) -> Result<()> {
        (self.0.hook)("commit", key)?;
        let mut objects = self.0.objects.lock();
        if replace || !objects.contains_key(key) {
            objects.insert(key.to_owned(), (std::mem::take(&mut self.1), SystemTime::now()));
        }
        Ok(())
    }
}

const CONTENT: &[u8] = &[b'x'; 30_000];

fn locator() -> String {
    spill::locator("a", CONTENT).unwrap()
}

/// Runs `work` once for each call that it makes of the back end, with `event` just before that call.
fn before_each_call<T>(
    prepare: fn(&Memory),
    event: fn(&Memory) -> Result<()>,
    work: fn(&Memory) -> T,
    then: impl Fn(&Memory, T),
) {
    for nth in 0.. {
        let memory = Memory::new();
        prepare(&memory);
        let other = memory.clone();
        let (hooked, calls) = memory.at_call(nth, move || event(&other));
        let result = work(&hooked);
        if calls.load(SeqCst) <= nth {
            return assert!(nth > 3);
        }
        then(&memory, result);
        assert_eq!(memory.store().check(|_, _| {}).unwrap().damage, [""; 0], "before call {nth}");
        memory.store().collect(Duration::ZERO, false).unwrap();
        assert!(memory.objects.lock().is_empty());
    }
}

fn broken(_: &Memory) -> Result<()> {
    Err(Error::new(ErrorKind::Io, "broken"))
}

fn save(memory: &Memory, name: &str) -> Result<spill::Artifact> {
    memory.session("a").save(CONTENT, &Call::default().name(name))
}

fn share(memory: &Memory) {
    save(memory, "x").unwrap();
    memory.session("a").grant_all("b").unwrap();
}

#[test]
fn a_host_store_in_rust_conforms() {
    conform(|options| Store::with_backend(Memory::new(), options).unwrap());
}

#[test]
fn a_failure_or_a_panic_at_any_step_truncates_and_leaves_nothing_partial() {
    for event in [broken, |_: &Memory| panic!("broken")] {
        let bound = |memory: &Memory| memory.session("a").bound(CONTENT, &Call::default());
        before_each_call(
            |_| {},
            event,
            bound,
            |memory, bounded| {
                assert_eq!(bounded.outcome, Outcome::Truncated);
                assert!(bounded.cause.unwrap().to_string().ends_with("broken"));
                match memory.session("a").fetch(&locator()) {
                    Ok(content) => assert_eq!(content, CONTENT),
                    Err(error) => assert_eq!(error.kind(), ErrorKind::NotFound),
                }
            },
        );
    }
}

#[test]
fn of_two_racing_saves_one_description_stands_and_one_copy_stays() {
    for rival in
        [|memory: &Memory| save(memory, "ours").map(drop), |memory: &Memory| save(memory, "theirs").map(drop)]
    {
        before_each_call(
            |_| {},
            rival,
            |memory| save(memory, "ours").unwrap(),
            |memory, saved| {
                assert_eq!(memory.session("a").list().unwrap(), [saved]);
                assert_eq!(memory.objects.lock().keys().filter(|key| !key.ends_with("/active")).count(), 3);
            },
        );
    }
}

#[test]
fn a_collection_at_any_step_of_a_save_leaves_no_damage() {
    let collect = |memory: &Memory| memory.store().collect(Duration::ZERO, false).map(drop);
    before_each_call(
        |_| {},
        collect,
        |memory| save(memory, "x"),
        |_, saved| {
            assert!(saved.is_ok() || saved.unwrap_err().kind() == ErrorKind::Expired);
        },
    );
}

#[test]
fn a_revocation_that_fails_at_any_step_can_be_repeated() {
    before_each_call(
        share,
        broken,
        |memory| memory.session("a").revoke_all("b"),
        |memory, revoked| {
            assert!(revoked.is_err());
            memory.session("a").revoke_all("b").unwrap();
            assert!(!memory.session("b").owns(&locator()).unwrap());
        },
    );
}

#[test]
fn two_grantors_that_revoke_at_once_leave_no_access() {
    let prepare = |memory: &Memory| {
        share(memory);
        memory.session("a").grant_all("c").unwrap();
        memory.session("b").grant_all("c").unwrap();
    };
    let rival = |memory: &Memory| memory.session("b").revoke_all("c").map(drop);
    before_each_call(
        prepare,
        rival,
        |memory| memory.session("a").revoke_all("c").unwrap(),
        |memory, _| {
            assert!(!memory.session("c").owns(&locator()).unwrap());
        },
    );
}

#[test]
fn an_artifact_removed_during_a_read_is_not_found() {
    let memory = Memory::new();
    save(&memory, "x").unwrap();
    let session = memory.session("a");
    let (hooked, _) = memory.at_call(1, move || session.remove_all().map(drop));
    assert_eq!(hooked.session("a").fetch(&locator()).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_writer_that_panics_again_when_dropped_does_not_abort_the_host() {
    struct Cursed;
    impl ObjectWriter for Cursed {
        fn write(&mut self, _: &[u8]) -> Result<()> {
            panic!("write")
        }
        fn commit(&mut self, _: &str, _: bool) -> Result<()> {
            unreachable!()
        }
    }
    impl Drop for Cursed {
        fn drop(&mut self) {
            panic!("drop")
        }
    }
    struct Host;
    impl Backend for Host {
        fn begin(&self, _: &str) -> Result<Box<dyn ObjectWriter>> {
            Ok(Box::new(Cursed))
        }
        fn read(&self, key: &str, _: u64, _: &mut [u8]) -> Result<usize> {
            Err(Error::new(ErrorKind::NotFound, key))
        }
        fn list(&self, _: &str, _: &mut dyn FnMut(&str, u64, SystemTime)) -> Result<()> {
            Ok(())
        }
        fn remove(&self, _: &str) -> Result<()> {
            Ok(())
        }
    }
    let session = Store::with_backend(Host, &Options::new()).unwrap().session("a").unwrap();
    assert_eq!(session.bound(CONTENT, &Call::default()).cause.unwrap().to_string(), "caught a panic: write");
}
