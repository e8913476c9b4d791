//! Frames on their way to the parent. There is no writer thread: whoever has run out of work writes
//! all that has gathered, so a small call costs no hand-off on its way back.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::wire::frame::{self, FrameError};
use crate::wire::{CHUNK, ToParent};

/// How long a frame may wait for company while its instance has more to do.
const MAX_DELAY: Duration = Duration::from_micros(250);

pub struct Outbox {
    pending: Mutex<Pending>,
    /// Waiting for this lock is what slows a sender down to the pace of the pipe.
    pipe: Mutex<(File, Vec<u8>)>,
}

#[derive(Default)]
struct Pending {
    frames: Vec<u8>,
    since: Option<Instant>,
}

impl Outbox {
    pub fn new(pipe: File) -> Self {
        Self { pending: Mutex::default(), pipe: Mutex::new((pipe, Vec::new())) }
    }

    pub fn try_send(&self, message: &ToParent) -> Result<(), FrameError> {
        let mut pending = self.pending.lock();
        frame::encode(message, &mut pending.frames)?;
        pending.since.get_or_insert_with(Instant::now);
        let full = pending.frames.len() >= CHUNK;
        drop(pending);
        if full {
            self.flush();
        }
        Ok(())
    }

    /// For a message whose size is known to be within a frame's.
    pub fn send(&self, message: &ToParent) {
        if let Err(error) = self.try_send(message) {
            eprintln!("a message to the parent was lost: {error}");
        }
    }

    pub fn send_now(&self, message: &ToParent) {
        self.send(message);
        self.flush();
    }

    pub fn flush_if_due(&self) {
        let since = self.pending.lock().since;
        if since.is_some_and(|since| since.elapsed() >= MAX_DELAY) {
            self.flush();
        }
    }

    pub fn flush(&self) {
        if self.pending.lock().since.is_none() {
            return;
        }
        let (pipe, batch) = &mut *self.pipe.lock();
        {
            let mut pending = self.pending.lock();
            std::mem::swap(batch, &mut pending.frames);
            pending.since = None;
        }
        if pipe.write_all(batch).is_err() {
            // The parent has gone, and with it every reason to go on.
            std::process::exit(0);
        }
        frame::recycle(batch);
    }
}
