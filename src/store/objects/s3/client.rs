//! Blocking calls with a deadline, over an asynchronous client.
//!
//! The client runs on a thread of its own and callers wait on a plain channel, so it makes no difference
//! whether they are inside another runtime.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::{BackoffConfig, ClientConfigKey, Error as S3Error, RetryConfig};
use tokio::runtime::{Builder, Handle, Runtime};

use crate::error::{Error, ErrorKind, Result};
use crate::store::Options;

const TIMEOUT: Duration = Duration::from_secs(30);
/// With pauses from 100 ms that at most double, a server that refuses connections fails a call in 1.5 s.
const RETRIES: usize = 4;

pub(super) struct Client {
    s3: AmazonS3,
    timeout: Duration,
    /// The last call found no server.
    is_down: AtomicBool,
    handle: Handle,
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
}

impl Client {
    pub fn new(bucket: &str, options: &Options) -> Result<Self> {
        let timeout = options.timeout.unwrap_or(TIMEOUT);
        let backoff =
            BackoffConfig { init_backoff: Duration::from_millis(100), max_backoff: timeout, base: 2. };
        let builder = configure(std::env::vars_os().filter_map(aws_variable), &options.s3.0, timeout)?
            .with_bucket_name(bucket)
            .with_retry(RetryConfig { backoff, max_retries: RETRIES, retry_timeout: timeout });
        // reqwest takes its cryptography from this global alone. One that the host has chosen stays.
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, which docs/stores.md says")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let s3 = builder.build().map_err(|error| Error::invalid(error.to_string()))?;
        let runtime =
            Builder::new_multi_thread().worker_threads(1).thread_name("spill-s3").enable_all().build()?;
        Ok(Self {
            s3,
            timeout,
            is_down: false.into(),
            handle: runtime.handle().clone(),
            runtime: Some(runtime),
        })
    }

    pub fn call<T, F>(&self, request: impl FnOnce(AmazonS3) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = object_store::Result<T>> + Send + 'static,
    {
        let ((sender, receiver), request) = (sync_channel(1), request(self.s3.clone()));
        let task = self.handle.spawn(async move { drop(sender.send(request.await)) });
        let result = match receiver.recv_timeout(self.timeout) {
            Ok(result) => result.map_err(translate),
            Err(RecvTimeoutError::Timeout) => {
                task.abort();
                Err(Error::new(ErrorKind::Timeout, format!("S3 did not answer within {:?}", self.timeout)))
            }
            Err(RecvTimeoutError::Disconnected) => {
                Err(Error::new(ErrorKind::Panic, "the S3 client panicked"))
            }
        };
        let is_down =
            result.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Timeout | ErrorKind::Io));
        self.is_down.store(is_down, Ordering::Relaxed);
        result
    }

    /// Cleans up. After a failure it does not wait, which would take the caller past a second deadline.
    pub fn tidy<F>(&self, request: impl FnOnce(AmazonS3) -> F)
    where
        F: Future<Output = object_store::Result<()>> + Send + 'static,
    {
        if self.is_down.load(Ordering::Relaxed) {
            let (timeout, request) = (self.timeout, request(self.s3.clone()));
            self.handle.spawn(async move { tokio::time::timeout(timeout, request).await });
        } else {
            drop(self.call(request));
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // A plain drop waits for the threads, and panics inside another runtime.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn aws_variable((name, value): (std::ffi::OsString, std::ffi::OsString)) -> Option<(Key, String)> {
    let name = name.into_string().ok().filter(|name| name.starts_with("AWS_"))?;
    Some((
        name.to_ascii_lowercase().parse().ok()?,
        value.into_string().ok().filter(|value| !value.is_empty())?,
    ))
}

/// The host's settings over the environment's. Credentials and endpoints are each taken whole from one of them.
fn configure(
    environment: impl Iterator<Item = (Key, String)>,
    settings: &[(String, String)],
    timeout: Duration,
) -> Result<AmazonS3Builder> {
    let parse = |(key, value): &(String, String)| match key.parse() {
        Ok(key) => Ok((key, value.clone())),
        Err(_) => Err(Error::invalid(format!("there is no S3 setting {key:?}"))),
    };
    let given = settings.iter().map(parse).collect::<Result<Vec<(Key, String)>>>()?;
    let group = |key: &Key| match key {
        Key::AccessKeyId | Key::SecretAccessKey | Key::Token => Some("credentials"),
        Key::Endpoint | Key::S3Endpoint => Some("endpoint"),
        _ => None,
    };
    let overridden: Vec<&str> = given.iter().filter_map(|(key, _)| group(key)).collect();
    let inherited = environment.filter(|(key, _)| group(key).is_none_or(|name| !overridden.contains(&name)));
    // Our own deadline comes first, and the crate's default would cut a longer one short.
    let base = [(Key::Client(ClientConfigKey::Timeout), format!("{}ms", 2 * timeout.as_millis()))];
    let mut builder = AmazonS3Builder::new();
    for (key, value) in base.into_iter().chain(inherited).chain(given) {
        // The crate panics on a header that it can't build, such as from a key with a stray newline.
        if value.contains(char::is_control) && key != Key::Client(ClientConfigKey::ProxyCaCertificate) {
            return Err(Error::invalid(format!("the S3 setting {} holds a control character", key.as_ref())));
        }
        if group(&key) == Some("endpoint") {
            if !reqwest::Url::parse(&value).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
                return Err(Error::invalid(
                    "the S3 endpoint must be a URL that starts with http:// or https://",
                ));
            }
            // Whoever writes such an endpoint means it.
            builder = if value.starts_with("http://") { builder.with_allow_http(true) } else { builder };
        }
        builder = builder.with_config(key, value);
    }
    Ok(builder)
}

fn translate(error: S3Error) -> Error {
    let mut message = error.to_string();
    // The crate's own text stops short of the cause, such as a refused connection.
    let causes = std::iter::successors(std::error::Error::source(&error), |cause| cause.source());
    if let Some(root) = causes.last().map(ToString::to_string).filter(|root| !message.contains(root)) {
        message = format!("{message}: {root}");
    }
    let kind = match error {
        S3Error::NotFound { .. } if !message.contains("NoSuchBucket") => ErrorKind::NotFound,
        S3Error::PermissionDenied { .. } | S3Error::Unauthenticated { .. } => ErrorKind::PermissionDenied,
        S3Error::NotSupported { .. } | S3Error::NotImplemented { .. } => ErrorKind::Unsupported,
        _ => ErrorKind::Io,
    };
    Error::new(kind, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hosts_credentials_and_endpoint_are_not_mixed_with_the_environments() {
        let variables =
            [("AWS_SESSION_TOKEN", "t"), ("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:1"), ("AWS_REGION", "r")];
        let environment =
            variables.into_iter().filter_map(|(name, value)| aws_variable((name.into(), value.into())));
        let given =
            [("access_key_id", "id"), ("endpoint", "http://127.0.0.1:2")].map(|(k, v)| (k.into(), v.into()));
        let builder = configure(environment, &given, TIMEOUT).unwrap();
        let found = [Key::Token, Key::S3Endpoint, Key::Region, Key::AccessKeyId]
            .map(|key| builder.get_config_value(&key));
        assert_eq!(found, [None, None, Some("r".into()), Some("id".into())]);
    }
}
