//! `bound` and `run`.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use encoding_rs_io::DecodeReaderBytesBuilder;
use spill::{Call, Policy, Result, Session};

use crate::args::{Bounding, Place};
use crate::io::{Output, about, copy, progress, warn};

// As a shell reports them.
const CANNOT_RUN: u8 = 126;
const NO_SUCH_COMMAND: u8 = 127;
const SIGNALLED: i32 = 128;

pub struct Bounder<'a> {
    place: &'a Place,
    policy: Policy,
    cap: usize,
    call: Call,
}

impl<'a> Bounder<'a> {
    pub fn new(place: &'a Place, bounding: &Bounding) -> Result<Self> {
        let policy =
            place.with_hint(bounding.cap.policy()?.shape(bounding.shape), bounding.hint.as_deref())?;
        Ok(Self { place, policy, cap: bounding.cap.max_bytes, call: bounding.about.call() })
    }

    pub fn bound(&self, input: impl Read) -> Result<String> {
        let mut input = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input);
        // Most results fit, and those should neither wait for the store nor create it.
        let mut start = Vec::new();
        input.by_ref().take((self.cap as u64).saturating_add(1)).read_to_end(&mut start)?;
        let storeless = Session::without_store(&self.policy);
        if let Some(inline) = storeless.try_inline(&start, &Call::default()) {
            return Ok(inline.text.into_owned());
        }
        let session = self.place.session(&self.policy);
        let mut writer = session.as_ref().unwrap_or(&storeless).bound_writer(&self.call);
        copy(start.chain(input), &mut writer)?;
        let bounded = writer.finish();
        if let Some(cause) = session.err().or(bounded.cause) {
            warn(format_args!("the output was truncated, not saved: {cause}"));
        }
        Ok(bounded.text.into_owned())
    }

    /// Returns the command's exit status.
    pub fn run(mut self, command: &[OsString], is_named: bool, out: &mut Output) -> Result<u8> {
        let (program, arguments) = command.split_first().expect("the command is a required argument");
        if !is_named {
            self.call = self.call.tool(Path::new(program).file_name().unwrap_or(program).to_string_lossy());
        }
        // One pipe for both streams keeps them in the order they were written.
        let (output, sink) = io::pipe()?;
        let spawned = Command::new(program).args(arguments).stdout(sink.try_clone()?).stderr(sink).spawn();
        let mut child = match spawned {
            Ok(child) => child,
            Err(error) => {
                let status =
                    if error.kind() == io::ErrorKind::NotFound { NO_SUCH_COMMAND } else { CANNOT_RUN };
                warn(about(program.display(), error));
                return Ok(status);
            }
        };
        let text = self.bound(progress("{spinner} {bytes} of output").wrap_read(output));
        let status = child.wait()?;
        match out.exact(&text?) {
            Err(error) if !out.is_closed => Err(error),
            _ => Ok(status.code().unwrap_or_else(|| SIGNALLED + status.signal().unwrap_or_default()) as u8),
        }
    }
}
