//! The record of calls, on its way between memory and the database. Its JSON is the layers' own.

#[derive(Default)]
pub struct SavedTraffic {
    pub totals: String,
    /// Oldest first.
    pub calls: Vec<SavedCall>,
    /// By category, the id before which no call is kept. Only a save has it.
    pub oldest_kept: Vec<(u8, u64)>,
    pub buckets: Vec<SavedBucket>,
}

pub struct SavedCall {
    pub id: u64,
    pub category: u8,
    pub json: String,
}

/// It replaces the one that had its step and its place.
pub struct SavedBucket {
    pub step_ms: i64,
    pub place: u32,
    pub json: String,
}
