//! The short sources that were paged in last, so that paging one in again does not wait for the database.

use hashlink::LruCache;
use parking_lot::Mutex;
use sigil_base::capability::{Code, Version};
use sigil_core::CapabilityId;

const ENTRIES: usize = 1024;
/// Compiling a longer one takes far longer than reading it.
const LONGEST: usize = 4 << 10;

/// By capability, with the digest of the version that it is of.
pub struct RecentCode(Mutex<LruCache<CapabilityId, (String, Code)>>);

impl RecentCode {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::new(ENTRIES)))
    }

    pub fn get(&self, version: &Version) -> Option<Code> {
        let mut recent = self.0.lock();
        let (digest, code) = recent.get(&version.id)?;
        (*digest == version.digest).then(|| code.clone())
    }

    pub fn note(&self, version: &Version, code: &Code) {
        if code.imports.is_none() && code.javascript.len() <= LONGEST {
            self.0.lock().insert(version.id.clone(), (version.digest.clone(), code.clone()));
        }
    }
}
