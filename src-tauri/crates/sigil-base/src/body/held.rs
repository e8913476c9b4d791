//! One budget for all the request bodies that are held whole, so that many large ones at once are
//! refused before they fill the machine's memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::megabytes;
use tokio::sync::Notify;

use crate::config::Settings;

/// A buffer that grows by doubling leaves freed memory of every size behind it.
const RESERVED_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct BodyBudget {
    settings: Settings,
    used: Arc<Usage>,
}

#[derive(Default)]
struct Usage {
    bytes: AtomicU64,
    /// Counted, so that freeing a body takes no lock while nobody waits.
    waiting: AtomicUsize,
    freed: Notify,
}

/// Room in the budget for a body that is yet to be read.
pub struct Room {
    bytes: u64,
    used: Arc<Usage>,
}

struct Waiting<'a>(&'a Usage);

/// Counts against the budget until it, or the last `Bytes` made of it, is dropped.
pub(super) struct Held {
    bytes: Vec<u8>,
    used: Arc<Usage>,
}

impl BodyBudget {
    pub fn new(settings: Settings) -> Self {
        Self { settings, used: Arc::default() }
    }

    pub fn hold(&self, bytes: Vec<u8>) -> ApiResult<Bytes> {
        self.spend(bytes.len())?;
        Ok(Bytes::from_owner(Held { bytes, used: self.used.clone() }))
    }

    /// Waits until `bytes` fit with `spare` left over for others, and takes them.
    pub async fn wait_for_room(&self, bytes: u64, spare: u64) -> Room {
        self.used.waiting.fetch_add(1, Ordering::SeqCst);
        let _waiting = Waiting(&self.used);
        loop {
            let freed = self.used.freed.notified();
            if self.used.take(bytes, self.limit().saturating_sub(spare)) {
                return Room { bytes, used: self.used.clone() };
            }
            freed.await;
        }
    }

    pub fn limit(&self) -> u64 {
        self.settings.load().limits.all_bodies_mb.megabytes()
    }

    pub fn exceeded(&self) -> ApiError {
        let sentence = format!(
            "The requests in progress would hold over {}, the limit (limits.all_bodies_mb). Try again.",
            megabytes(self.limit())
        );
        ErrorCode::QueueFull.says(sentence).retry_in(Duration::from_secs(1))
    }

    /// `expected` is the sender's word, so only so much is set aside for it.
    pub(super) fn begin(&self, expected: u64) -> Held {
        Held {
            bytes: Vec::with_capacity(expected.min(RESERVED_BYTES) as usize),
            used: self.used.clone(),
        }
    }

    pub(super) fn extend(&self, held: &mut Held, chunk: &[u8]) -> ApiResult<()> {
        self.spend(chunk.len())?;
        held.bytes.extend_from_slice(chunk);
        Ok(())
    }

    fn spend(&self, bytes: usize) -> ApiResult<()> {
        self.used.take(bytes as u64, self.limit()).then_some(()).ok_or_else(|| self.exceeded())
    }
}

impl Usage {
    fn take(&self, bytes: u64, limit: u64) -> bool {
        let add = |used: u64| Some(used + bytes).filter(|total| *total <= limit);
        self.bytes.fetch_update(Ordering::SeqCst, Ordering::SeqCst, add).is_ok()
    }

    fn give_back(&self, bytes: u64) {
        self.bytes.fetch_sub(bytes, Ordering::SeqCst);
        if bytes > 0 && self.waiting.load(Ordering::SeqCst) > 0 {
            self.freed.notify_waiters();
        }
    }
}

impl Room {
    /// Holds what was made of the body in its place, even if that is somewhat larger.
    pub fn fill(self, bytes: Vec<u8>) -> Bytes {
        self.used.bytes.fetch_add(bytes.len() as u64, Ordering::SeqCst);
        Bytes::from_owner(Held { bytes, used: self.used.clone() })
    }
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.used.give_back(self.bytes.len() as u64);
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.used.give_back(self.bytes);
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.waiting.fetch_sub(1, Ordering::SeqCst);
    }
}
