//! Frames on their way to the child. Whatever gathers while one write is under way goes in the next.

use std::io;

use parking_lot::Mutex;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::Notify;

use crate::wire::frame::{self, FrameError};
use crate::wire::{Command, Flow, Id, InstanceId, ToChild};

/// Senders of bulk wait while this much is unwritten. Small control messages never wait: there are
/// only a few for each call, operation and stream, and those are counted.
const HIGH_WATER: usize = 4 << 20;

/// Well beyond what a child that reads its pipe ever leaves unwritten.
const SWAMPED: usize = 8 * frame::MAX_FRAME;

#[derive(Default)]
pub struct Outbox {
    state: Mutex<State>,
    filled: Notify,
    drained: Notify,
}

#[derive(Default)]
struct State {
    pending: Vec<u8>,
    closed: bool,
}

impl Outbox {
    /// For a message whose size is known to be within a frame's.
    pub fn send(&self, message: &ToChild) {
        if let Err(error) = self.try_send(message) {
            tracing::error!(%error, "a message to the sandbox was lost");
        }
    }

    pub fn try_send(&self, message: &ToChild) -> Result<(), FrameError> {
        let mut state = self.state.lock();
        if state.closed {
            return Ok(());
        }
        let first = state.pending.is_empty();
        frame::encode(message, &mut state.pending)?;
        drop(state);
        if first {
            self.filled.notify_one();
        }
        Ok(())
    }

    pub fn send_flow(&self, instance: InstanceId, stream: Id, flow: Flow) {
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
        self.drained.notify_waiters();
    }

    /// Runs until the pipe breaks.
    pub async fn write_to(&self, mut pipe: impl AsyncWrite + Unpin) -> io::Result<()> {
        let mut batch = Vec::new();
        loop {
            self.filled.notified().await;
            // Lets the other tasks that are ready add their frames to this write.
            tokio::task::yield_now().await;
            std::mem::swap(&mut batch, &mut self.state.lock().pending);
            self.drained.notify_waiters();
            pipe.write_all(&batch).await?;
            pipe.flush().await?;
            frame::recycle(&mut batch);
        }
    }
}
