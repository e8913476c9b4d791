//! Streams from the parent: a call's request body, or a fetched response's.

use bytes::{Buf, Bytes, BytesMut};

use super::ending::CANCELLED;
use super::tasks::{Kind, Task};
use super::{Callback, Signal, State, Wakeup};
use crate::child::engine::decompress::{Corrupt, Decompressor};
use crate::child::governor::Charge;
use crate::wire::{CHUNK, Flow, Id};

const CORRUPT: &str = "The body could not be decompressed: it is corrupt or cut short.";

pub struct Inflow {
    /// Never more than the window.
    buffer: BytesMut,
    charge: Charge,
    /// Read, but not yet granted to the parent again.
    owed: usize,
    end: Option<Result<(), String>>,
    decompressor: Option<Decompressor>,
    pub reader: Option<Callback>,
}

pub enum Read {
    Chunk(Bytes),
    NotYet,
    End,
}

impl Inflow {
    pub fn is_open(&self) -> bool {
        self.end.is_none()
    }

    pub fn is_awaited(&self) -> bool {
        self.reader.is_some()
    }

    fn read(&mut self) -> Result<Read, String> {
        let buffered = self.buffer.len();
        let chunk = match &mut self.decompressor {
            Some(decompressor) => {
                unpack(decompressor, &mut self.buffer).map_err(|Corrupt| CORRUPT)?
            }
            None => std::mem::take(&mut self.buffer).freeze(),
        };
        self.owed += buffered - self.buffer.len();
        self.charge.set(self.buffer.len());
        match &self.end {
            _ if !chunk.is_empty() => Ok(Read::Chunk(chunk)),
            None => Ok(Read::NotYet),
            Some(Err(message)) => Err(message.clone()),
            Some(Ok(())) if self.decompressor.as_ref().is_some_and(Decompressor::is_midway) => {
                Err(CORRUPT.into())
            }
            Some(Ok(())) => Ok(Read::End),
        }
    }
}

/// Gives at most one chunk, and an empty one only when more input is needed.
fn unpack(decompressor: &mut Decompressor, input: &mut BytesMut) -> Result<Bytes, Corrupt> {
    let mut output = BytesMut::zeroed(CHUNK);
    loop {
        let progress = decompressor.step(input, &mut output)?;
        input.advance(progress.read);
        if progress.written > 0 || progress.read == 0 || input.is_empty() {
            output.truncate(progress.written);
            return Ok(output.freeze());
        }
    }
}

impl State {
    pub fn open_inflow(&mut self, owner: Id, stream: Id) {
        let inflow = Inflow {
            buffer: BytesMut::new(),
            charge: Charge::new(&self.governor, 0),
            owed: 0,
            end: None,
            decompressor: None,
            reader: None,
        };
        self.add_task(owner, stream, Kind::Inflow(inflow));
    }

    pub fn decompress(&mut self, stream: Id, encoding: &str) {
        let decompressor = Decompressor::new(encoding, &self.governor);
        if let Some(inflow) = self.inflow(stream) {
            inflow.decompressor = decompressor;
        }
    }

    pub fn read(&mut self, stream: Id) -> Result<Read, String> {
        let inflow = self.inflow(stream).ok_or(CANCELLED)?;
        let read = inflow.read();
        if matches!(read, Ok(Read::End) | Err(_)) {
            self.cancel_task(stream);
        } else if inflow.owed >= CHUNK && inflow.is_open() {
            let credit = Flow::Credit(std::mem::take(&mut inflow.owed) as u32);
            self.report_flow(stream, credit);
        }
        read
    }

    pub fn when_readable(&mut self, stream: Id, callback: Callback) {
        if let Some(inflow) = self.inflow(stream) {
            inflow.reader = Some(callback);
        }
    }

    pub fn close_inflow(&mut self, stream: Id) {
        self.cancel_task(stream);
    }

    pub(super) fn feed_inflow(
        &mut self,
        stream: Id,
        bytes: &[u8],
        end: Option<Result<(), String>>,
    ) {
        let Some(Task { owner, kind: Kind::Inflow(inflow), .. }) = self.tasks.get_mut(&stream)
        else {
            return;
        };
        inflow.buffer.extend_from_slice(bytes);
        inflow.charge.set(inflow.buffer.len());
        inflow.end = end;
        if let Some(callback) = inflow.reader.take() {
            self.wakeups.push_back(Wakeup { call: *owner, callback, signal: Signal::Ready });
        }
    }

    fn inflow(&mut self, stream: Id) -> Option<&mut Inflow> {
        match &mut self.tasks.get_mut(&stream)?.kind {
            Kind::Inflow(inflow) => Some(inflow),
            _ => None,
        }
    }
}
