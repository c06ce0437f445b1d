//! A session's calls, each on the lane that suits it.

use napi::Either;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use crate::answers::{Artifact, Bounded, CopiedPage, Reply, Tool};
use crate::error::{Result, guard};
use crate::mailbox::Ticket;
use crate::settings::{self, Call, Content, bytes, owned};
use crate::store::Lanes;
use crate::streams::{Download, Sink, Writer};

#[napi]
pub struct Session {
    core: spill::Session,
    lanes: Lanes,
}

impl Session {
    pub fn new(core: spill::Session, lanes: Lanes) -> Self {
        Self { core, lanes }
    }
}

#[napi]
impl Session {
    /// The answer itself, if that needs no store.
    #[napi]
    pub fn bound(&self, content: Content, call: Option<Call>) -> Result<Either<Bounded, Ticket>> {
        guard(|| {
            let call = settings::call(call)?;
            if let Some(inline) = self.core.try_inline(bytes(&content), &call) {
                return Ok(Either::A(inline.into()));
            }
            let (session, content) = (self.core.clone(), owned(content));
            Ok(Either::B(self.lanes.writes.run(move || Ok(Bounded::from(session.bound(&content, &call))))))
        })
    }

    #[napi]
    pub fn save(&self, content: Content, call: Option<Call>) -> Result<Ticket> {
        guard(|| {
            let (session, call, content) = (self.core.clone(), settings::call(call)?, owned(content));
            Ok(self.lanes.writes.run(move || session.save(&content, &call).map(Artifact::from)))
        })
    }

    #[napi]
    pub fn bound_writer(&self, call: Option<Call>) -> Result<Writer> {
        guard(|| {
            let sink = Sink::Bound(Box::new(self.core.bound_writer(&settings::call(call)?)));
            Ok(Writer::new(sink, &self.lanes.writes))
        })
    }

    #[napi]
    pub fn save_writer(&self, call: Option<Call>) -> Result<Writer> {
        guard(|| Ok(Writer::new(Sink::Unbegun(self.core.clone(), settings::call(call)?), &self.lanes.writes)))
    }

    #[napi]
    pub fn read(&self, locator: String, offset: f64, limit: f64) -> Result<Ticket> {
        self.lanes.reads.call(&self.core, move |session| {
            session.read(&locator, offset as u64, limit as usize).map(CopiedPage)
        })
    }

    #[napi]
    pub fn read_at(&self, locator: String, offset: f64, length: f64) -> Result<Ticket> {
        self.lanes.reads.call(&self.core, move |session| {
            let mut buffer = vec![0; length as usize];
            let count = session.read_at(&locator, offset as u64, &mut buffer)?;
            buffer.truncate(count);
            Ok(Buffer::from(buffer))
        })
    }

    #[napi]
    pub fn fetch(&self, locator: String) -> Result<Ticket> {
        self.lanes.reads.call(&self.core, move |session| session.fetch(&locator).map(Buffer::from))
    }

    #[napi]
    pub fn download(&self, locator: String) -> Result<Download> {
        guard(|| Download::start(self.core.clone(), locator, &self.lanes.reads))
    }

    #[napi]
    pub fn owns(&self, locator: String) -> Result<Ticket> {
        self.lanes.reads.call(&self.core, move |session| session.owns(&locator))
    }

    #[napi]
    pub fn describe(&self, locator: String) -> Result<Ticket> {
        self.lanes.reads.call(&self.core, move |session| session.describe(&locator).map(Artifact::from))
    }

    #[napi]
    pub fn list(&self) -> Result<Ticket> {
        self.lanes.reads.call(&self.core, |session| {
            Ok(session.list()?.into_iter().map(Artifact::from).collect::<Vec<_>>())
        })
    }

    #[napi]
    pub fn notice(&self, locator: String) -> Result<Ticket> {
        self.lanes.reads.call(&self.core, move |session| session.notice(&locator))
    }

    #[napi]
    pub fn tool(&self) -> Result<Tool> {
        guard(|| {
            let spill::Tool { name, description, parameters, .. } = self.core.tool();
            Ok(Tool { name, description, parameters })
        })
    }

    #[napi]
    pub fn call_tool(&self, arguments: String) -> Result<Ticket> {
        self.lanes.reads.call(&self.core, |session| {
            let spill::Reply { text, is_error, .. } = session.call_tool(arguments);
            Ok(Reply { text, is_error })
        })
    }

    #[napi]
    pub fn grant(&self, locator: String, to: String) -> Result<Ticket> {
        self.lanes.writes.call(&self.core, move |session| session.grant(&locator, to))
    }

    #[napi]
    pub fn grant_all(&self, to: String) -> Result<Ticket> {
        self.lanes.writes.call(&self.core, |session| Ok(session.grant_all(to)? as f64))
    }

    #[napi]
    pub fn revoke(&self, locator: String, from: String) -> Result<Ticket> {
        self.lanes.writes.call(&self.core, move |session| session.revoke(&locator, from))
    }

    #[napi]
    pub fn revoke_all(&self, from: String) -> Result<Ticket> {
        self.lanes.writes.call(&self.core, |session| Ok(session.revoke_all(from)? as f64))
    }

    #[napi]
    pub fn remove(&self, locator: String) -> Result<Ticket> {
        self.lanes.writes.call(&self.core, move |session| session.remove(&locator))
    }

    #[napi]
    pub fn remove_all(&self) -> Result<Ticket> {
        self.lanes.writes.call(&self.core, |session| Ok(session.remove_all()? as f64))
    }
}
