//! Streams to the parent: a call's response body, or what a `fetch` uploads.
//!
//! Nothing is buffered here. What there is no credit for stays with the script, in its own heap.

use bytes::Bytes;

use super::tasks::{Kind, Task};
use super::{Callback, Signal, State, Wakeup};
use crate::ScriptError;
use crate::wire::{CHUNK, Flow, Id, Outcome, WINDOW};

pub struct Outflow {
    credit: usize,
    /// The script waits to hear of more credit.
    blocked: bool,
    /// An upload that no request has named yet.
    unclaimed: bool,
    /// A response whose length is known, so that it is sure to end.
    pub is_finite: bool,
    pub on_change: Callback,
}

impl Outflow {
    pub fn is_blocked(&self) -> bool {
        self.blocked
    }
}

impl State {
    /// It gets its window once the parent has been sent the request that it belongs to.
    pub fn begin_upload(&mut self, on_change: Callback) -> Id {
        let stream = self.new_id();
        let outflow =
            Outflow { credit: 0, blocked: true, unclaimed: true, is_finite: false, on_change };
        self.add_task(self.current, stream, Kind::Outflow(outflow));
        stream
    }

    /// Succeeds once for each upload. The parent ends a child that sends one stream twice.
    pub(super) fn claim_upload(&mut self, stream: Id) -> bool {
        match self.tasks.get_mut(&stream) {
            Some(Task { kind: Kind::Outflow(outflow), .. }) => {
                std::mem::take(&mut outflow.unclaimed)
            }
            _ => false,
        }
    }

    /// Returns how many of the bytes there was credit for.
    pub fn write(&mut self, stream: Id, bytes: &[u8]) -> usize {
        let Some(Task { kind: Kind::Outflow(outflow), .. }) = self.tasks.get_mut(&stream) else {
            return 0;
        };
        let length = bytes.len().min(outflow.credit);
        outflow.credit -= length;
        outflow.blocked = length < bytes.len();
        for piece in bytes[..length].chunks(CHUNK) {
            self.report_flow(stream, Flow::Data(Bytes::copy_from_slice(piece)));
        }
        length
    }

    pub fn end_outflow(&mut self, stream: Id, error: Option<ScriptError>) {
        let Some(task) = self.remove_task(stream) else { return };
        if task.owner == stream {
            self.answer(stream, error.map_or(Outcome::StreamEnded, Outcome::Failed));
        } else {
            self.report_flow(stream, error.map_or(Flow::End, |error| Flow::Error(error.message)));
        }
    }

    pub(super) fn open_response(&mut self, call: Id, is_finite: bool, on_change: Callback) {
        let outflow =
            Outflow { credit: WINDOW, blocked: false, unclaimed: false, is_finite, on_change };
        self.add_task(call, call, Kind::Outflow(outflow));
    }

    pub(super) fn grant(&mut self, stream: Id, bytes: usize) {
        let Some(Task { owner, kind: Kind::Outflow(outflow), .. }) = self.tasks.get_mut(&stream)
        else {
            return;
        };
        outflow.credit += bytes;
        if std::mem::take(&mut outflow.blocked) {
            let callback = outflow.on_change.clone();
            self.wakeups.push_back(Wakeup { call: *owner, callback, signal: Signal::Ready });
        }
    }

    /// The reader has gone.
    pub(super) fn close_outflow(&mut self, stream: Id) {
        if let Some(Task { owner, kind: Kind::Outflow(outflow), .. }) = self.cancel_task(stream) {
            let callback = outflow.on_change;
            self.wakeups.push_back(Wakeup { call: owner, callback, signal: Signal::Closed });
        }
    }
}
