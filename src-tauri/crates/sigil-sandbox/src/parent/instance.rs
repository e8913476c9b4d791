//! A loaded capability, as its callers see it.

use std::sync::Arc;

use http::{Method, Request, Response};
use tokio::time::Instant;

use super::process::Process;
use super::resident::Resident;
use super::tables::Answer;
use super::time::timeout;
use super::{Sandbox, head, kv, outgoing};
use crate::wire::{Bytecode, Command, Id, Payload, START, WireRequest};
use crate::{Body, Failure, Host, Limits, Program};

/// One capability's JavaScript runtime. Dropping it unloads it, under any call still in flight.
pub struct Instance {
    resident: Arc<Resident>,
    process: Arc<Process>,
    _keeps_the_child_alive: Sandbox,
}

impl Instance {
    pub(super) fn new(sandbox: Sandbox, process: Arc<Process>, resident: Arc<Resident>) -> Self {
        Self { resident, process, _keeps_the_child_alive: sandbox }
    }

    pub(super) async fn start(
        &self,
        program: Program,
        bytecode: Bytecode,
        limits: Limits,
        host: Arc<dyn Host>,
    ) -> Result<(), Failure> {
        let started = async {
            let (call, answer) = self.resident.reserve(host, limits).await?;
            self.resident.tables.lock().may_write_kv = kv::names_a_write(&program.source);
            let start = Command::Start { program: Box::new(program), bytecode, limits };
            self.resident.begin(call, |_| (START, start))?;
            wait_for(answer).await.map(drop)
        };
        match timeout(limits.timeout, started).await {
            // The process was lost first, and "may be made again" is advice for calls.
            Ok(Err(Failure::NotRunning)) => Err(self.resident.cause()),
            Ok(result) => result,
            Err(_) => Err(Failure::TimedOut(limits.timeout)),
        }
    }

    /// Runs the handler on `request`, whose URI must be absolute.
    ///
    /// Dropping the future or the response's body cancels the call. A call that never reaches the
    /// script drops `host` without telling it [`Host::finished`].
    pub async fn call(
        &self,
        request: Request<Body>,
        limits: Limits,
        host: Arc<dyn Host>,
    ) -> Result<Response<Body>, Failure> {
        timeout(limits.timeout, self.exchange(request, limits, host))
            .await
            .unwrap_or(Err(Failure::TimedOut(limits.timeout)))
    }

    /// False once it has passed a limit, or its process is lost or being replaced. In the last case
    /// its calls go on, but new ones belong in a new instance: under steady traffic this one would
    /// never fall idle, and the end of the process would cut off whatever was in flight.
    pub fn is_running(&self) -> bool {
        self.resident.is_running() && self.process.is_admitting()
    }

    /// Stops it at once. Its calls in flight fail with `cause`.
    pub fn stop(&self, cause: &Failure) {
        self.resident.end(cause);
    }

    /// Why it has stopped, if it has.
    pub fn stop_cause(&self) -> Option<Failure> {
        self.resident.tables.lock().stopped.clone()
    }

    /// As last reported; small changes are not.
    pub fn memory_bytes(&self) -> u64 {
        self.resident.memory_bytes()
    }

    async fn exchange(
        &self,
        request: Request<Body>,
        limits: Limits,
        host: Arc<dyn Host>,
    ) -> Result<Response<Body>, Failure> {
        let (arrived, (parts, body)) = (Instant::now(), request.into_parts());
        let (mut call, answer) = self.resident.reserve(host, limits).await?;
        call.is_head = parts.method == Method::HEAD;
        let body = outgoing::gather(body).await;
        // A timeout polls its future first, and the calls that wait often run out together.
        if arrived.elapsed() >= limits.timeout {
            return Err(Failure::TimedOut(limits.timeout));
        }
        let mut request = WireRequest {
            method: parts.method.as_str().to_owned(),
            url: parts.uri.to_string(),
            headers: head::flatten(&parts.headers),
            body: Payload::Empty,
        };

        let mut pump = None;
        let id = self.resident.begin(call, |tables| {
            (request.body, pump) = body.announce(tables, None);
            let call = tables.next_id();
            (call, Command::Call { call, limits, request })
        })?;
        if let Some(pump) = pump {
            tokio::spawn(pump.run(self.resident.clone()));
        }

        let waiting = CancelOnDrop { resident: &self.resident, call: id };
        let response = wait_for(answer).await;
        // From here on, dropping the body is what cancels.
        std::mem::forget(waiting);
        response
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.process.remove(self.resident.id);
        self.resident.unload();
    }
}

async fn wait_for(answer: tokio::sync::oneshot::Receiver<Answer>) -> Answer {
    answer.await.unwrap_or(Err(Failure::Interrupted))
}

struct CancelOnDrop<'a> {
    resident: &'a Resident,
    call: Id,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.resident.cancel(self.call);
    }
}
