//! One failure, told three ways: to the breaker, to the author's log, and to the caller.

use std::time::Duration;

use sigil_api::error::{ApiError, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::Layer;
use sigil_backends::backend::InvokeError;
use sigil_base::config::LocalConfig;
use sigil_sandbox::{Failure, LogLevel, Mistake, ScriptError};

use super::Call;
use crate::breakers::Permit;

const MESSAGE_BYTES: usize = 2000;
const UNCAUGHT: &str = "Uncaught ";
const FAILED: &str = "The call failed: ";
/// How a failure's entry in the capability's log begins.
pub const FAILURE_PREFIXES: [&str; 2] = [UNCAUGHT, FAILED];

impl Call {
    pub(super) fn fail(&self, permit: &mut Permit, error: &InvokeError) -> ApiError {
        let failure = match error {
            InvokeError::Failed(failure) => failure,
            InvokeError::Stopped(stop) => {
                self.log_writer.write(LogLevel::Error, stop.error.clone());
                permit.settle(error.outcome(), &stop.error);
                return stop.clone().in_layer(Layer::Capability);
            }
            InvokeError::Refused(refusal) => return refusal.clone(),
        };
        let entry = match failure {
            Failure::Script(ScriptError { message, stack: Some(stack), .. }) => {
                format!("{UNCAUGHT}{message}\n{stack}")
            }
            Failure::Script(script) => format!("{UNCAUGHT}{}", script.placed(&script.message)),
            other => format!("{FAILED}{other}."),
        };
        self.log_writer.write(LogLevel::Error, entry);
        let refusal = self.explain(failure).in_layer(Layer::Capability);
        match failure {
            Failure::Process(_) => permit.settle_crash(&refusal.error),
            _ => permit.settle(error.outcome(), &refusal.error),
        }
        refusal
    }

    /// An engine says that something is undefined or not a function, and seldom what.
    pub(super) async fn name_undefined(
        &self,
        cause: &InvokeError,
        lacks_input: bool,
        mut error: ApiError,
    ) -> ApiError {
        let thrown = match cause {
            InvokeError::Failed(Failure::Script(script)) => &script.message,
            // As when one of our Workers on Cloudflare has caught it.
            InvokeError::Stopped(stop) if stop.code == ErrorCode::CapabilityError => &stop.error,
            _ => return error,
        };
        if Mistake::of(thrown) == Some(Mistake::UndefinedValue)
            && !self.exposed
            && let Ok(Some(source)) = self.gateway.registry.source(&self.version).await
            && let Some(sentence) = self.version.undeclared(&source).or_else(|| {
                let is_unfed = lacks_input && source.contains("input.");
                is_unfed.then(|| "Its code reads `input`, and this call had none.".into())
            })
        {
            error.error = format!("{} {sentence}", error.error);
        }
        error
    }

    fn explain(&self, failure: &Failure) -> ApiError {
        let id = &self.version.id;
        let stopped = || format!("{id} was stopped: {failure}.");
        let local = &self.gateway.settings.load().local;
        let (mut error, advice) = match failure {
            Failure::Script(script) => {
                let message = self.log_writer.mask(script.message.clone());
                let message = script.placed(&shorten(&message, MESSAGE_BYTES));
                let error = ErrorCode::CapabilityError.says(format!("{id} failed: {message}."));
                (
                    ApiError { line: script.line, column: script.column, ..error },
                    " Mend it and deploy again; its log may say more.".to_owned(),
                )
            }
            Failure::CpuLimit(_) | Failure::MemoryLimit(_) => {
                let code = if matches!(failure, Failure::CpuLimit(_)) {
                    ErrorCode::CpuLimit
                } else {
                    ErrorCode::MemoryLimit
                };
                (
                    code.says(stopped()),
                    format!(" {}", advice_on_limit(failure, local).unwrap_or_default()),
                )
            }
            Failure::MemoryBudget(_) => (
                ErrorCode::MemoryLimit.says(stopped()),
                " Try again, hold less at once, or have the owner raise local.total_memory_mb."
                    .to_owned(),
            ),
            Failure::TimedOut(_) => (
                ErrorCode::Timeout.says(stopped()),
                " If it needs longer, deploy it with a `timeout`.".to_owned(),
            ),
            Failure::NotRunning | Failure::Interrupted | Failure::Process(_) => {
                let sentence =
                    format!("{id} was cut short: {failure}. The next call starts it again.");
                return ErrorCode::SandboxFailed.says(sentence).retry_in(Duration::from_secs(1));
            }
        };
        // Advice is for whoever can act on it, and a parent's error would repeat its dependency's.
        if !self.exposed && self.depth == 0 {
            error.error += &advice;
        }
        error
    }
}

/// How to get more of what ran out.
pub fn advice_on_limit(failure: &Failure, local: &LocalConfig) -> Option<String> {
    let (most_time, most_mb) = (local.most_cpu_time(), local.most_memory_mb());
    Some(match *failure {
        Failure::CpuLimit(limit) if limit < most_time => format!(
            "Look for an endless loop, or deploy it with a `cpu_time` of up to {} seconds, in place of local.cpu_time.",
            most_time.as_secs_f64()
        ),
        Failure::CpuLimit(_) => {
            "Look for an endless loop, or have the owner raise local.max_cpu_time.".into()
        }
        Failure::MemoryLimit(limit) if limit >> 20 < most_mb => {
            format!(
                "Hold less at once, or deploy it with a `memory_mb` of up to {most_mb}, in place of local.memory_mb."
            )
        }
        Failure::MemoryLimit(_) => {
            "Hold less at once, or have the owner raise local.max_memory_mb.".into()
        }
        _ => return None,
    })
}
