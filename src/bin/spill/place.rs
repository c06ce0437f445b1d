//! From the global flags to a store and a session, and back to flags for the hint.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use spill::{Error, ErrorKind, Options, Policy, Result, Session, Store};

use crate::args::Place;

pub const DEFAULT_SESSION: &str = "default";

impl Place {
    /// Refuses bad flags before any work, so that `bound` need not take them for a failure of the store.
    pub fn validate(&self) -> Result<()> {
        spill::locator(self.session.as_encoded_bytes(), b"")?;
        self.options().map(drop)
    }

    pub fn store(&self) -> Result<Store> {
        Store::open_with(self.location().map_or_else(default_path, |path| Ok(path.into()))?, &self.options()?)
    }

    /// Opening creates a store, and a check of a mistyped path must not pass.
    pub fn existing_store(&self) -> Result<Store> {
        let location =
            self.location().map(OsStr::as_bytes).filter(|it| *it != b"memory:" && !it.starts_with(b"s3://"));
        let path = location.map(|it| Path::new(OsStr::from_bytes(it.strip_prefix(b"dir:").unwrap_or(it))));
        match path {
            Some(path) if !path.try_exists()? => {
                Err(Error::new(ErrorKind::NoStore, format!("there is no store at {}", path.display())))
            }
            _ => self.store(),
        }
    }

    pub fn session(&self, policy: &Policy) -> Result<Session> {
        self.store()?.session_with(self.session.as_encoded_bytes(), policy)
    }

    /// `policy` with the given hint; or, unless the store has its own, with one that names `spill read`.
    pub fn with_hint(&self, policy: Policy, hint: Option<&str>) -> Result<Policy> {
        if let Some(hint) = hint {
            return policy.hint(hint);
        }
        let mut flags = String::new();
        match self.location().map(OsStr::to_string_lossy) {
            Some(location) if location.starts_with("dir:") => return Ok(policy),
            // Nothing there outlives this process, so no flag would help.
            Some(location) if location == "memory:" => {}
            Some(location) if location.starts_with("s3://") => flags += &flag("store", &location),
            // The reader may be in another directory by then.
            Some(path) => flags += &flag("store", &std::path::absolute(Path::new(&*path))?.to_string_lossy()),
            None => {}
        }
        if self.session != DEFAULT_SESSION {
            flags += &flag("session", &self.session.to_string_lossy());
        }
        policy.hint(format!(
            "Run `spill read LOCATOR{flags}` with --pattern to search it, or --start-line to read on."
        ))
    }

    /// An empty `SPILL_STORE` counts as none.
    fn location(&self) -> Option<&OsStr> {
        self.store.as_deref().filter(|location| !location.is_empty())
    }

    fn options(&self) -> Result<Options> {
        let options = Options::new().relaxed(self.relaxed);
        let options = self.max_artifact_bytes.into_iter().try_fold(options, Options::max_artifact_bytes)?;
        let options = self.max_store_bytes.into_iter().try_fold(options, Options::max_store_bytes)?;
        let options = self.collect_when_full.into_iter().try_fold(options, Options::collect_when_full)?;
        self.timeout.into_iter().try_fold(options, Options::timeout)
    }
}

fn default_path() -> Result<PathBuf> {
    let homeless =
        || Error::new(ErrorKind::NoStore, "there is no home directory for the default store: pass --store");
    Ok(dirs::state_dir().or_else(dirs::data_local_dir).ok_or_else(homeless)?.join("spill/spill.db"))
}

fn flag(name: &str, value: &str) -> String {
    let quoted = shlex::try_quote(value).expect("an argument holds no NUL");
    format!(" --{name}{}{quoted}", if value.starts_with('-') { '=' } else { ' ' })
}
