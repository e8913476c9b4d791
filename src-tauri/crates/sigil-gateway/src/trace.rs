//! What a call tells its trace: its wait for a slot, each failure, and how it was answered.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::HeaderValue;
use http_body::Body as _;
use http_body_util::BodyExt;
use sigil_api::error::{ApiError, ErrorCode};
use sigil_api::wire::StepKind;
use sigil_backends::slots::{Lease, Pager, Slots};
use sigil_base::body::read_error;
use sigil_core::{CapabilityId, PageInCause, Profile};
use sigil_layers::CallContext;
use sigil_layers::traffic::Step;

use super::{Call, Gateway, RunResult};
use crate::breakers::Permit;

const COLD_START_HEADER: &str = "x-sigil-cold-start";

impl Gateway {
    pub(super) async fn take_slot<P: Pager>(
        &self,
        context: &CallContext,
        slots: &Arc<Slots<P>>,
        resident: (&CapabilityId, Profile),
        permit: &Permit,
    ) -> Result<Lease<P>, P::Error> {
        let (id, _) = resident;
        if permit.is_probe() {
            context.trace.step(Step::Probe(id.as_str().into()));
        }
        let patience = self.settings.load().scheduler.queue_timeout.0;
        let mut wait = None;
        let waits = |since: Instant, is_queued: bool| {
            wait = Some((since, is_queued));
            if is_queued {
                context.trace.begin_wait(Step::WaitForSlot, since);
            }
        };
        let cause = PageInCause::Call;
        let result = slots.acquire_reporting(resident, cause, patience, waits).await;
        if let Some((since, is_queued)) = wait {
            let waited = self.clock.now() - since;
            let loading = result.as_ref().map(|it| it.load_time.min(waited)).unwrap_or_default();
            if is_queued {
                context.trace.end_wait(loading);
            }
            if let Some(lease) = result.as_ref().ok().filter(|lease| lease.paged_in) {
                let step = Step::PageIn { id: id.clone(), evicted: lease.evicted.clone() };
                context.trace.step_of(step, if is_queued { loading } else { waited });
            }
        }
        result
    }
}

impl Call {
    /// One capability's part is over. Its fallback may follow, so the first error is the call's.
    pub(super) fn conclude(&self, (result, cold): RunResult) -> Response {
        let id = &self.version.id;
        let failure = match &result {
            Ok(response) if response.status().is_server_error() => {
                Some((StepKind::Attempt, format!("{id} answered {}.", response.status())))
            }
            Ok(_) => None,
            Err(error) if error.code == ErrorCode::BreakerOpen => Some((
                StepKind::Breaker,
                format!("The breaker of {id} was open, so it did not run."),
            )),
            Err(error) if self.depth > 0 => Some((StepKind::Attempt, error.error.clone())),
            Err(_) => cold.map(|_| (StepKind::Attempt, format!("{id} ran, and failed."))),
        };
        if let Some((kind, sentence)) = failure {
            self.context.trace.step(Step::failed(kind, Some(id.as_str()), &sentence));
        }
        self.context.trace.edit(|trace| {
            trace.cold = trace.cold.or(cold);
            if trace.capability.as_ref() == Some(id) {
                trace.version = Some(self.version.number);
                trace.error = result.as_ref().err().cloned().map(Arc::new);
            }
        });
        mark_if_cold(
            result.map(|response| response.map(Body::new)).into_response(),
            cold == Some(true),
        )
    }

    pub(super) fn called(&self, id: &CapabilityId, began: Instant, error: Option<&ApiError>) {
        let step = match error {
            None => Step::Dependency(id.clone()),
            Some(error) => Step::failed(StepKind::Dependency, Some(id.as_str()), &error.error),
        };
        self.context.trace.step_of(step, self.gateway.clock.now() - began);
    }
}

pub(super) fn mark_if_cold(mut response: Response, is_cold: bool) -> Response {
    if is_cold {
        response.headers_mut().insert(COLD_START_HEADER, HeaderValue::from_static("true"));
    }
    response
}

/// The caller gets this. The call is filed at once, and again if a stream then breaks off.
pub(super) fn finish(context: &Arc<CallContext>, response: Response) -> Response {
    let response = context.trace.answered(response);
    context.trace.file();
    if response.body().size_hint().exact().is_some() {
        return response;
    }
    let context = context.clone();
    response.map(|body| {
        Body::new(body.map_err(move |error| {
            context.broke_off(&read_error(&error));
            error.into_inner()
        }))
    })
}
