//! What one instance takes up: the child's figure, and the replies that the parent holds for it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Violation;
use super::resident::Resident;
use crate::wire::{Command, NOTICEABLE, ToChild};

/// Large replies that the script has yet to take may fill this part of its memory limit.
const WINDOW_SHARE: u64 = 4;

/// The window is counted in parts and not in bytes, since each call brings its own limit.
const WINDOW_PARTS: u32 = 4096;

pub struct Memory {
    in_child: AtomicU64,
    held: Arc<AtomicU64>,
    /// What `held` was when the observer was last told.
    held_reported: AtomicU64,
    window: Arc<Semaphore>,
    is_growing: AtomicBool,
}

impl Default for Memory {
    fn default() -> Self {
        let (in_child, held, held_reported, is_growing) = Default::default();
        let window = Arc::new(Semaphore::new(WINDOW_PARTS as usize));
        Self { in_child, held, held_reported, window, is_growing }
    }
}

/// A large reply, from when the host gives it until the script has taken it.
pub struct Held {
    bytes: u64,
    total: Arc<AtomicU64>,
    pub place: Option<OwnedSemaphorePermit>,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

impl Resident {
    pub fn memory_bytes(&self) -> u64 {
        self.memory.in_child.load(Relaxed) + self.memory.held.load(Relaxed)
    }

    pub fn resize(&self, claimed: u64) {
        self.memory.in_child.store(claimed.min(self.memory_limit()), Relaxed);
        self.report_size();
    }

    /// The script waits until the observer has room for it.
    pub fn grow(self: &Arc<Self>, claimed: u64) -> Result<(), Violation> {
        if self.memory.is_growing.swap(true, Relaxed) {
            return Err(Violation("it asked for memory twice at once"));
        }
        let resident = self.clone();
        tokio::spawn(async move {
            let wanted = claimed.min(resident.memory_limit()) + resident.memory.held.load(Relaxed);
            let room = resident.observer.make_room(wanted);
            match resident.stopped.run_until_cancelled(room).await {
                Some(Ok(())) => {
                    resident.resize(claimed);
                    resident.memory.is_growing.store(false, Relaxed);
                    resident.outbox.send(&ToChild::Instance(resident.id, Command::Grown));
                }
                Some(Err(cause)) => resident.end(&cause),
                None => {}
            }
        });
        Ok(())
    }

    pub fn hold(&self, bytes: usize) -> Held {
        self.memory.held.fetch_add(bytes as u64, Relaxed);
        self.report_held();
        Held { bytes: bytes as u64, total: self.memory.held.clone(), place: None }
    }

    pub fn can_hold(&self, bytes: usize) -> bool {
        self.memory_bytes() + bytes as u64 <= self.memory_limit()
    }

    /// A place in the window, if there is one now and nobody is ahead.
    pub fn try_place(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        self.memory.window.clone().try_acquire_many_owned(self.parts(bytes)).ok()
    }

    pub async fn place(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        self.memory.window.clone().acquire_many_owned(self.parts(bytes)).await.ok()
    }

    /// Tells the observer if what is held has changed noticeably. The tables must not be locked.
    pub fn report_held(&self) {
        let Memory { held, held_reported, .. } = &self.memory;
        if held.load(Relaxed).abs_diff(held_reported.load(Relaxed)) >= NOTICEABLE as u64 {
            self.report_size();
        }
    }

    fn report_size(&self) {
        self.memory.held_reported.store(self.memory.held.load(Relaxed), Relaxed);
        let observed = self.tables.lock().observed;
        if observed {
            self.observer.resized(self.memory_bytes());
        }
    }

    fn memory_limit(&self) -> u64 {
        self.tables.lock().memory_limit
    }

    /// A reply that is larger than the window has all of it.
    fn parts(&self, bytes: usize) -> u32 {
        let part = (self.memory_limit() / WINDOW_SHARE / u64::from(WINDOW_PARTS)).max(1);
        (bytes as u64).div_ceil(part).min(WINDOW_PARTS.into()) as u32
    }
}
