//! A body that the child streams to the parent: a call's response, or what a `fetch` uploads.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use http_body::{Frame, SizeHint};
use http_body_util::{BodyExt, Full};
use parking_lot::Mutex;

use super::Violation;
use super::reports::script_failure;
use super::resident::Resident;
use crate::wire::{CHUNK, Flow, Id, WINDOW};
use crate::{Body, BoxError, Failure};

pub enum Origin {
    /// `timeout` is the longest wait for each chunk.
    Response {
        timeout: Duration,
    },
    Upload,
}

pub fn whole(bytes: Bytes) -> Body {
    Full::new(bytes).map_err(BoxError::from).boxed_unsync()
}

pub fn open(resident: &Arc<Resident>, id: Id, length: Option<u64>, origin: Origin) -> (Feed, Body) {
    let pipe = Arc::new(Mutex::new(Pipe { unread: length, ..Pipe::default() }));
    let resident = resident.clone();
    (Feed(pipe.clone()), Body::new(Incoming { pipe, resident, id, origin, deadline: None }))
}

#[derive(Default)]
struct Pipe {
    /// One buffer and not a list of chunks, so that the window bounds memory however small they are.
    buffer: BytesMut,
    /// Read, but not yet granted to the child again.
    owed: usize,
    /// What remains of the promised length, the buffer included.
    unread: Option<u64>,
    end: Option<Result<(), Failure>>,
    waker: Option<Waker>,
}

/// The writing end. Dropping it before the end fails the body.
pub struct Feed(Arc<Mutex<Pipe>>);

impl Feed {
    pub fn push(&self, bytes: Bytes) -> Result<(), Violation> {
        let mut pipe = self.0.lock();
        let buffered = pipe.buffer.len() + bytes.len();
        if buffered + pipe.owed > WINDOW {
            return Err(Violation("it overran a stream's window"));
        }
        if pipe.end.is_some() {
            return Ok(());
        }
        if pipe.unread.is_some_and(|unread| buffered as u64 > unread) {
            pipe.end = Some(Err(wrong_length()));
        } else if pipe.buffer.is_empty() {
            pipe.buffer = bytes.into();
        } else {
            pipe.buffer.extend_from_slice(&bytes);
        }
        pipe.wake();
        Ok(())
    }

    pub fn end(&self, result: Result<(), Failure>) {
        let mut pipe = self.0.lock();
        let short = pipe.unread.is_some_and(|unread| unread > pipe.buffer.len() as u64);
        pipe.end.get_or_insert(if short { result.and(Err(wrong_length())) } else { result });
        pipe.wake();
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.end(Err(Failure::Interrupted));
    }
}

impl Pipe {
    fn wake(&mut self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }

    /// A reader that knows the length stops at the last byte, which would look like a cancel.
    /// So the last bytes wait for the end.
    fn has_chunk(&self) -> bool {
        !self.buffer.is_empty()
            && (self.end.is_some() || self.unread != Some(self.buffer.len() as u64))
    }
}

fn wrong_length() -> Failure {
    script_failure("TypeError: the body is not as long as it was said to be".to_owned())
}

struct Incoming {
    pipe: Arc<Mutex<Pipe>>,
    resident: Arc<Resident>,
    id: Id,
    origin: Origin,
    /// Runs only while the reader waits, so a slow reader is never blamed on the script.
    deadline: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

impl Incoming {
    fn poll_pipe(&self, context: &Context<'_>) -> Poll<Option<Result<Bytes, Failure>>> {
        let mut pipe = self.pipe.lock();
        if pipe.has_chunk() {
            let chunk = std::mem::take(&mut pipe.buffer).freeze();
            pipe.unread = pipe.unread.map(|unread| unread.saturating_sub(chunk.len() as u64));
            pipe.owed += chunk.len();
            if pipe.owed >= CHUNK && pipe.end.is_none() {
                let credit = Flow::Credit(std::mem::take(&mut pipe.owed) as u32);
                self.resident.outbox.send_flow(self.resident.id, self.id, credit);
            }
            return Poll::Ready(Some(Ok(chunk)));
        }
        match &mut pipe.end {
            Some(end) => Poll::Ready(std::mem::replace(end, Ok(())).err().map(Err)),
            None => {
                pipe.waker = Some(context.waker().clone());
                Poll::Pending
            }
        }
    }

    fn give_up(&self) {
        let was_open = self.pipe.lock().end.replace(Ok(())).is_none();
        match self.origin {
            Origin::Response { .. } => self.resident.cancel(self.id),
            Origin::Upload if was_open => {
                self.resident.outbox.send_flow(self.resident.id, self.id, Flow::Close);
            }
            Origin::Upload => {}
        }
    }
}

impl http_body::Body for Incoming {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if let Poll::Ready(next) = self.poll_pipe(context) {
            self.deadline = None;
            return Poll::Ready(next.map(|next| next.map(Frame::data).map_err(BoxError::from)));
        }
        let Origin::Response { timeout } = self.origin else { return Poll::Pending };
        let deadline = self.deadline.get_or_insert_with(|| Box::pin(super::time::sleep(timeout)));
        std::task::ready!(deadline.as_mut().poll(context));
        self.give_up();
        Poll::Ready(Some(Err(Failure::TimedOut(timeout).into())))
    }

    fn is_end_stream(&self) -> bool {
        let pipe = self.pipe.lock();
        pipe.buffer.is_empty() && pipe.end == Some(Ok(()))
    }

    fn size_hint(&self) -> SizeHint {
        self.pipe.lock().unread.map_or_else(SizeHint::default, SizeHint::with_exact)
    }
}

impl Drop for Incoming {
    fn drop(&mut self) {
        self.give_up();
    }
}
