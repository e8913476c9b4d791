//! The calls and changes in progress, which quitting waits for.

use sigil_api::error::{ApiError, ApiResult};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
pub use tokio_util::task::task_tracker::TaskTrackerToken as WorkToken;

#[derive(Clone)]
pub struct Work {
    /// Cancelled when the app begins to quit.
    pub draining: CancellationToken,
    /// The runtime that the app was started on, as against the threads that serve connections.
    pub background: Handle,
    running: TaskTracker,
}

impl Work {
    pub fn new(background: Handle) -> Self {
        Self { draining: CancellationToken::new(), background, running: TaskTracker::new() }
    }

    /// A token, unless the app is quitting.
    pub fn begin(&self) -> ApiResult<WorkToken> {
        let token = self.token();
        self.check_open().map(|()| token)
    }

    /// Quitting waits until it is dropped.
    pub fn token(&self) -> WorkToken {
        self.running.token()
    }

    /// To be asked with a token in hand, or quitting could begin unnoticed between the two.
    pub fn check_open(&self) -> ApiResult<()> {
        if self.running.is_closed() { Err(ApiError::draining()) } else { Ok(()) }
    }

    /// Runs a task in the background and to its end, even if whoever asked for it hangs up.
    pub fn spawn<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> ApiResult<JoinHandle<T>> {
        let token = self.begin()?;
        Ok(self.background.spawn(async move {
            let _token = token;
            task.await
        }))
    }

    /// Refuses new work from now on.
    pub fn close(&self) {
        self.running.close();
        self.draining.cancel();
    }

    pub fn count(&self) -> usize {
        self.running.len()
    }

    /// Completes once it is closed and nothing runs.
    pub async fn finished(&self) {
        self.running.wait().await;
    }
}
