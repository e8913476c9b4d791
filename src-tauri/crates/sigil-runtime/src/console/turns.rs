use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sigil_core::AgentName;
use tokio::sync::OwnedMutexGuard;

use crate::error::{ApiResult, ErrorCode};

const LINE_LIMIT: usize = 128;

/// A line for each agent. Code is checked outside the slots, so this bounds how much runs at once,
/// and an agent whose code is slow to fail holds up only itself.
#[derive(Default)]
pub(super) struct Turns(Mutex<HashMap<AgentName, Arc<tokio::sync::Mutex<()>>>>);

impl Turns {
    pub async fn take(&self, agent: &AgentName) -> ApiResult<OwnedMutexGuard<()>> {
        let line = {
            let mut lines = self.0.lock();
            // Each one in a line holds a reference to it.
            lines.retain(|_, line| Arc::strong_count(line) > 1);
            lines.entry(agent.clone()).or_default().clone()
        };
        if Arc::strong_count(&line) > LINE_LIMIT + 1 {
            let sentence =
                format!("{LINE_LIMIT} deploys of {agent} are being checked already. Try again.");
            return Err(ErrorCode::QuotaExceeded.says(sentence).retry_in(Duration::from_secs(1)));
        }
        Ok(line.lock_owned().await)
    }
}
