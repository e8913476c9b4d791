//! One failure, told three ways: to the breaker, to the author's log, and to the caller.

use std::time::Duration;

use sigil_sandbox::{Failure, LogLevel, ScriptError};

use super::Target;
use crate::backend::InvokeError;
use crate::breakers::Permit;
use crate::console::Console;
use crate::error::{ApiError, ErrorCode};
use crate::text::shorten;
use crate::wire::Layer;

const MESSAGE_BYTES: usize = 2000;

impl Target {
    pub(super) fn fail(&self, permit: &mut Permit, error: &InvokeError) -> ApiError {
        let failure = match error {
            InvokeError::Failed(failure) => failure,
            InvokeError::Stopped(stop) => {
                self.scribe.write(LogLevel::Error, stop.error.clone());
                permit.settle(error.outcome(), &stop.error);
                return stop.clone().in_layer(Layer::Capability);
            }
            InvokeError::Refused(refusal) => return refusal.clone(),
        };
        let entry = match failure {
            Failure::Script(ScriptError { message, stack: Some(stack), .. }) => {
                format!("Uncaught {message}\n{stack}")
            }
            Failure::Script(script) => format!("Uncaught {}", placed(script, &script.message)),
            other => format!("The call failed: {other}."),
        };
        self.scribe.write(LogLevel::Error, entry);
        let refusal = self.explain(failure).in_layer(Layer::Capability);
        match failure {
            Failure::Process(_) => permit.settle_crash(&refusal.error),
            _ => permit.settle(error.outcome(), &refusal.error),
        }
        refusal
    }

    /// An engine says that something is undefined or not a function, and seldom what.
    pub(super) async fn name_undeclared(&self, console: &Console, mut error: ApiError) -> ApiError {
        let is_vague = ["of undefined", "not a function"].iter().any(|it| error.error.contains(it));
        if error.code == ErrorCode::CapabilityError
            && is_vague
            && !self.exposed
            && let Ok(Some(source)) = console.registry.source(&self.version).await
            && let Some(sentence) = self.version.undeclared(&source)
        {
            error.error = format!("{} {sentence}", error.error);
        }
        error
    }

    fn explain(&self, failure: &Failure) -> ApiError {
        let id = &self.version.id;
        let stopped = || format!("{id} was stopped: {failure}.");
        let (mut error, advice) = match failure {
            Failure::Script(script) => {
                let message = self.scribe.mask(script.message.clone());
                let message = placed(script, &shorten(&message, MESSAGE_BYTES));
                let error = ErrorCode::CapabilityError.says(format!("{id} failed: {message}."));
                (
                    ApiError { line: script.line, column: script.column, ..error },
                    " Mend it and deploy again; its log may say more.",
                )
            }
            Failure::CpuLimit(_) => (
                ErrorCode::CpuLimit.says(stopped()),
                " Look for an endless loop, or have the owner raise local.cpu_time.",
            ),
            Failure::MemoryLimit(_) => (
                ErrorCode::MemoryLimit.says(stopped()),
                " Hold less at once, or have the owner raise local.memory_mb.",
            ),
            Failure::MemoryBudget(_) => (
                ErrorCode::MemoryLimit.says(stopped()),
                " Try again, hold less at once, or have the owner raise local.total_memory_mb.",
            ),
            Failure::TimedOut(_) => (
                ErrorCode::Timeout.says(stopped()),
                " If it needs longer, deploy it with a `timeout`.",
            ),
            Failure::NotRunning | Failure::Interrupted | Failure::Process(_) => {
                let sentence =
                    format!("{id} was cut short: {failure}. The next call starts it again.");
                return ErrorCode::SandboxFailed.says(sentence).retry_in(Duration::from_secs(1));
            }
        };
        // Advice is for whoever can act on it, and a parent's error would repeat its dependency's.
        if !self.exposed && self.depth == 0 {
            error.error += advice;
        }
        error
    }
}

/// A message, with where in the author's text it arose.
pub(crate) fn placed(script: &ScriptError, message: &str) -> String {
    let message = message.trim_end_matches('.');
    match (script.line, script.column) {
        (Some(line), Some(column)) => format!("{message} (line {line}, column {column})"),
        (Some(line), None) => format!("{message} (line {line})"),
        (None, _) => message.to_owned(),
    }
}
