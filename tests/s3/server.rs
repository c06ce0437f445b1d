//! The server that with-server.sh started, and a relay that counts what passes to and from it.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use spill::{Options, Store};

pub fn setting(name: &str) -> String {
    std::env::var(format!("SPILL_TEST_S3_{name}")).expect("run these tests with `make test-s3`")
}

/// A prefix that nothing else uses.
pub fn fresh_location() -> String {
    format!("s3://{}/tests/{:016x}", setting("BUCKET"), fastrand::u64(..))
}

pub fn options(base: &Options, endpoint: &str) -> Options {
    let (id, secret) = (setting("ACCESS_KEY_ID"), setting("SECRET_ACCESS_KEY"));
    base.clone().s3("endpoint", endpoint).s3("access_key_id", id).s3("secret_access_key", secret)
}

pub fn open(location: &str, base: &Options) -> Store {
    Store::open_with(location, &options(base, &setting("ENDPOINT"))).unwrap()
}

/// The `spill` command, which knows nothing but what the usual variables say.
pub fn spill(location: &str, endpoint: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spill"));
    command.env_clear().env("AWS_ENDPOINT_URL", endpoint).env("AWS_ACCESS_KEY_ID", setting("ACCESS_KEY_ID"));
    command.env("AWS_SECRET_ACCESS_KEY", setting("SECRET_ACCESS_KEY")).current_dir("/");
    command.args(["--store", location]).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

/// The server's process is frozen while this lives.
pub struct Stopped;

impl Stopped {
    pub fn now() -> Self {
        signal("STOP");
        Self
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        signal("CONT");
    }
}

fn signal(name: &str) {
    let kill = ["-c", r#"kill -s "$0" "$1""#, name, &setting("PID")];
    assert!(Command::new("sh").args(kill).status().unwrap().success());
}

#[derive(Default)]
pub struct Relay {
    requests: AtomicUsize,
    bytes: AtomicUsize,
    /// Every connection ends at once, as if the server had died.
    pub is_cut: AtomicBool,
}

impl Relay {
    /// Also returns its endpoint.
    pub fn start() -> (Arc<Self>, String) {
        let (relay, listener) = (Arc::new(Self::default()), TcpListener::bind("127.0.0.1:0").unwrap());
        let (shared, endpoint) = (relay.clone(), format!("http://{}", listener.local_addr().unwrap()));
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(setting("ENDPOINT").trim_start_matches("http://")).unwrap();
                for (from, to) in
                    [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
                {
                    let relay = shared.clone();
                    thread::spawn(move || relay.pass(from, to));
                }
            }
        });
        (relay, endpoint)
    }

    /// The requests, and the bytes in both directions with their headers, since the last call.
    pub fn take(&self) -> (usize, usize) {
        (self.requests.swap(0, SeqCst), self.bytes.swap(0, SeqCst))
    }

    fn pass(&self, mut from: TcpStream, mut to: TcpStream) {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(len @ 1..) = from.read(&mut buffer) {
            self.requests
                .fetch_add(memchr::memmem::find_iter(&buffer[..len], b" HTTP/1.1\r\n").count(), SeqCst);
            self.bytes.fetch_add(len, SeqCst);
            if self.is_cut.load(SeqCst) || to.write_all(&buffer[..len]).is_err() {
                break;
            }
        }
        drop(to.shutdown(Shutdown::Both));
    }
}
