//! Frames on their way to the child. Whatever gathers while one write is under way goes in the next.
//!
//! A write is a task on the sender's own event loop. So it wakes no other thread, and on a loop that
//! serves connections, the tasks that are ready add their frames first.

use std::io::Cursor;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::runtime::Handle;
use tokio::sync::Notify;

use crate::wire::frame::{self, FrameError};
use crate::wire::{Command, Flow, Id, InstanceId, ToChild};

/// Senders of bulk wait while this much is unwritten. Small control messages never wait: there are
/// only a few for each call, operation and stream, and those are counted.
const HIGH_WATER: usize = 4 << 20;

/// Well beyond what a child that reads its pipe ever leaves unwritten.
const SWAMPED: usize = 8 * frame::MAX_FRAME;

pub struct Outbox {
    state: Mutex<State>,
    pipe: tokio::sync::Mutex<Pipe>,
    /// A write found no event loop, or its loop has ended.
    stranded: Notify,
    drained: Notify,
}

#[derive(Default)]
struct Pipe {
    /// It is closed at the first error, since a frame may be missing from then on.
    stdin: Option<Box<dyn AsyncWrite + Send + Unpin>>,
    /// Kept here, so that a write that is dropped half way is finished by the next.
    batch: Cursor<Vec<u8>>,
}

#[derive(Default)]
struct State {
    pending: Vec<u8>,
    closed: bool,
}

impl Outbox {
    pub fn new(stdin: impl AsyncWrite + Send + Unpin + 'static) -> Arc<Self> {
        let pipe = tokio::sync::Mutex::new(Pipe {
            stdin: Some(Box::new(stdin)),
            batch: Cursor::default(),
        });
        let (state, stranded, drained) = Default::default();
        Arc::new(Self { state, pipe, stranded, drained })
    }

    /// For a message whose size is known to be within a frame's.
    pub fn send(self: &Arc<Self>, message: &ToChild) {
        if let Err(error) = self.try_send(message) {
            tracing::error!(%error, "a message to the sandbox was lost");
        }
    }

    pub fn try_send(self: &Arc<Self>, message: &ToChild) -> Result<(), FrameError> {
        let mut state = self.state.lock();
        if state.closed {
            return Ok(());
        }
        let first = state.pending.is_empty();
        frame::encode(message, &mut state.pending)?;
        drop(state);
        if first {
            let write = Write(Some(self.clone()));
            if let Ok(runtime) = Handle::try_current() {
                runtime.spawn(write.run());
            }
        }
        Ok(())
    }

    pub fn send_flow(self: &Arc<Self>, instance: InstanceId, stream: Id, flow: Flow) {
        self.send(&ToChild::Instance(instance, Command::Flow { stream, flow }));
    }

    pub async fn room(&self) {
        loop {
            let drained = self.drained.notified();
            if self.state.lock().pending.len() < HIGH_WATER {
                return;
            }
            drained.await;
        }
    }

    pub fn is_swamped(&self) -> bool {
        self.state.lock().pending.len() > SWAMPED
    }

    /// Drops what is unwritten, and whatever is sent from now on.
    pub fn close(&self) {
        *self.state.lock() = State { pending: Vec::new(), closed: true };
        if let Ok(mut pipe) = self.pipe.try_lock() {
            *pipe = Pipe::default();
        }
        self.drained.notify_waiters();
    }

    pub async fn write_stranded(&self) -> ! {
        loop {
            self.stranded.notified().await;
            self.write().await;
        }
    }

    async fn write(&self) {
        let mut pipe = self.pipe.lock().await;
        pipe.finish_batch().await;
        std::mem::swap(pipe.batch.get_mut(), &mut self.state.lock().pending);
        self.drained.notify_waiters();
        pipe.finish_batch().await;
    }
}

impl Pipe {
    /// A break is left to the reader, which meets it after whatever the child still had to say.
    async fn finish_batch(&mut self) {
        if let Some(stdin) = &mut self.stdin
            && (stdin.write_all_buf(&mut self.batch).await.is_err() || stdin.flush().await.is_err())
        {
            self.stdin = None;
        }
        self.batch.set_position(0);
        frame::recycle(self.batch.get_mut());
    }
}

/// A write that is owed.
struct Write(Option<Arc<Outbox>>);

impl Write {
    async fn run(mut self) {
        if let Some(outbox) = &self.0 {
            outbox.write().await;
        }
        self.0 = None;
    }
}

impl Drop for Write {
    fn drop(&mut self) {
        if let Some(outbox) = &self.0 {
            outbox.stranded.notify_one();
        }
    }
}
