//! Content in pieces, in both directions. JavaScript makes one call at a time on each of these.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use napi::Either;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;
use parking_lot::Mutex;
use spill::{Error, ErrorKind};

use crate::answers::{Artifact, Bounded};
use crate::error::{Result, contain, guard};
use crate::lane::Lane;
use crate::mailbox::Ticket;

fn ended() -> Error {
    Error::new(ErrorKind::Closed, "the stream has ended")
}

pub enum Sink {
    Bound(Box<spill::BoundWriter>),
    /// Beginning a save may do I/O, so that waits for the first call on a thread.
    Unbegun(spill::Session, spill::Call),
    Save(Box<spill::SaveWriter>),
}

impl Sink {
    fn write(mut self, bytes: &[u8]) -> spill::Result<Self> {
        match &mut self {
            Self::Bound(writer) => writer.write_all(bytes)?,
            Self::Save(writer) => writer.write_all(bytes)?,
            Self::Unbegun(session, call) => {
                return Self::Save(Box::new(session.save_writer(call)?)).write(bytes);
            }
        }
        Ok(self)
    }

    fn finish(self) -> spill::Result<Either<Bounded, Artifact>> {
        Ok(match self {
            Self::Bound(writer) => Either::A(writer.finish().into()),
            Self::Save(writer) => Either::B(writer.finish()?.into()),
            Self::Unbegun(session, call) => Either::B(session.save(&[], &call)?.into()),
        })
    }
}

#[napi]
pub struct Writer {
    sink: Arc<Mutex<Option<Sink>>>,
    lane: Lane,
}

impl Writer {
    pub fn new(sink: Sink, lane: &Lane) -> Self {
        Self { sink: Arc::new(Mutex::new(Some(sink))), lane: lane.clone() }
    }
}

#[napi]
impl Writer {
    #[napi]
    pub fn write(&self, bytes: &[u8]) -> Result<Ticket> {
        let bytes = bytes.to_vec();
        self.lane.call(&self.sink, move |sink| {
            let mut sink = sink.lock();
            *sink = Some(sink.take().ok_or_else(ended)?.write(&bytes)?);
            Ok(())
        })
    }

    #[napi]
    pub fn finish(&self) -> Result<Ticket> {
        self.lane.call(&self.sink, |sink| sink.lock().take().ok_or_else(ended)?.finish())
    }

    /// This one may overlap a write.
    #[napi]
    pub fn abort(&self) -> Result<Ticket> {
        self.lane.call(&self.sink, |sink| {
            *sink.lock() = None;
            Ok(())
        })
    }
}

impl Drop for Writer {
    /// Erasing an unfinished write takes the store's lock, for which a finalizer must not wait.
    fn drop(&mut self) {
        if let Some(sink) = self.sink.try_lock().and_then(|mut sink| sink.take()) {
            drop(thread::Builder::new().spawn(move || drop(sink)));
        }
    }
}

type Piece = spill::Result<Vec<u8>>;

struct Pipe(SyncSender<Piece>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(Ok(bytes.to_vec())).map_err(|_| ended())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A fetch on a thread of its own, since its reader may take any time over a piece.
#[napi]
pub struct Download {
    pieces: Option<Arc<Mutex<Receiver<Piece>>>>,
    lane: Lane,
}

impl Download {
    pub fn start(session: spill::Session, locator: String, lane: &Lane) -> spill::Result<Self> {
        let (sender, pieces) = sync_channel(1);
        thread::Builder::new().name("spill".to_owned()).spawn(move || {
            if let Err(error) = contain(|| session.fetch_to(&locator, Pipe(sender.clone()))) {
                drop(sender.send(Err(error)));
            }
        })?;
        Ok(Self { pieces: Some(Arc::new(Mutex::new(pieces))), lane: lane.clone() })
    }
}

#[napi]
impl Download {
    /// The next piece, or `null` after the last.
    #[napi]
    pub fn piece(&self) -> Result<Ticket> {
        self.lane.call(&self.pieces, |pieces| {
            let piece = pieces.as_ref().ok_or_else(ended)?.lock().recv().ok();
            Ok(piece.transpose()?.map(Buffer::from))
        })
    }

    #[napi]
    pub fn abort(&mut self) -> Result<()> {
        guard(|| {
            self.pieces = None;
            Ok(())
        })
    }
}
