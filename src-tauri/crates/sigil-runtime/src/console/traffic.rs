//! The recent calls, as the owner and their callers may see them.

use std::collections::BTreeSet;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{
    BodyHead, CallKind, CallLogEntry, CallOutcome, CallTrace, LogEntry, LogQuery, ModelTrace,
    Remedy, StepKind, TrafficDetail, TrafficPage, TrafficQuery,
};
use sigil_base::access::Caller;
use sigil_base::clock::milliseconds;
use sigil_core::CapabilityId;
use sigil_layers::traffic::{Mask, Trace};

use super::Console;

const DEFAULT_PAGE: usize = 100;
const LARGEST_PAGE: usize = 1000;
const MOST_RELATED: usize = 20;

impl Console {
    pub async fn recent_calls(&self, mut query: TrafficQuery) -> TrafficPage {
        query.q = query.q.map(|part| part.trim().to_owned()).filter(|part| !part.is_empty());
        let limit = query.limit.unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE);
        let found = self.layers.traffic.select(limit, |trace| trace.fits(&query));
        let mask = self.mask_for(&Caller::owner()).await;
        let items = found.traces.iter().map(|trace| trace.row(&mask)).collect();
        TrafficPage { items, total: found.total, cursor: found.last_id }
    }

    pub async fn recent_call(&self, id: &str) -> ApiResult<TrafficDetail> {
        let trace =
            id.parse().ok().and_then(|id: u64| self.layers.traffic.find(|trace| trace.id == id));
        let trace = trace.ok_or_else(|| self.no_such_call("id"))?;
        let is_related = |it: &Trace| it.request_id == trace.request_id && it.id != trace.id;
        let related = self.layers.traffic.select(MOST_RELATED, is_related).traces;

        let writers: BTreeSet<CapabilityId> =
            trace.targets().filter_map(|name| name.parse().ok()).collect();
        let mut logs = Vec::new();
        for writer in writers {
            let named = |entry| CallLogEntry { capability: writer.to_string(), entry };
            logs.extend(self.logged_by(&writer, &trace).into_iter().map(named));
        }
        logs.sort_by_key(|it| it.entry.id);

        let mask = self.mask_for(&Caller::owner()).await;
        let masked = |head: Option<&BodyHead>| {
            let BodyHead { text, truncated } = head?.clone();
            Some(BodyHead { text: text.map(|text| mask.head(text, truncated)), truncated })
        };
        let mut steps: Vec<_> = trace.steps.iter().map(|step| step.view()).collect();
        steps.iter_mut().for_each(|step| step.message = mask.escaped(&step.message));
        steps.sort_by(|a, b| a.start_ms.total_cmp(&b.start_ms));
        let remedy = trace.error.as_ref().and_then(|error| error.remedy.clone());
        let is_model = trace.kind == CallKind::Model;
        Ok(TrafficDetail {
            call: trace.row(&mask),
            error: trace.error.as_ref().map(|error| mask.escaped(&error.error)),
            remedy: remedy.map(|it| Remedy { words: mask.escaped(&it.words), ..*it }),
            layer: trace.error.as_ref().and_then(|error| error.layer),
            total_ms: is_model.then(|| milliseconds(trace.lasted)),
            input_tokens: is_model.then_some(trace.input_tokens),
            output_tokens: is_model.then_some(trace.output_tokens),
            steps,
            steps_left_out: trace.steps_left_out,
            logs,
            related: related.iter().map(|trace| trace.row(&mask)).collect(),
            request_body: masked(trace.bodies.as_ref().and_then(|it| it.request.get())),
            response_body: masked(trace.bodies.as_ref().and_then(|it| it.response.get())),
        })
    }

    /// A capability's steps are left out, since they can name other agents' private capabilities.
    pub async fn trace(&self, caller: &Caller, request_id: &str) -> ApiResult<CallTrace> {
        let may_see = |trace: &Trace| {
            caller.name.is_owner()
                || trace.agent.as_ref() == Some(&caller.name) && !trace.is_hidden_from_caller
                || trace.version.is_some() && trace.capability.iter().any(|id| caller.controls(id))
        };
        let of_kind = |kind| {
            self.layers
                .traffic
                .find(|it| it.kind == kind && *it.request_id == *request_id && may_see(it))
        };
        let trace = of_kind(CallKind::Capability).or_else(|| of_kind(CallKind::Model));
        let trace = trace.ok_or_else(|| self.no_such_call("request id"))?;
        let mask = self.mask_for(caller).await;
        let is_private = |name: &str| {
            name.parse::<CapabilityId>()
                .is_ok_and(|id| !caller.controls(&id) && self.visible(caller, name).is_err())
        };
        let steps = trace.steps.iter().map(|step| match step.kind() {
            StepKind::Fallback if step.target().is_some_and(is_private) => {
                match step.has_failed() {
                    true => "It could not use its route's fallback.".to_owned(),
                    false => "Its route's fallback answered.".to_owned(),
                }
            }
            _ => mask.escaped(&step.sentence()),
        });
        let readable =
            trace.capability.iter().filter(|id| self.controlled(caller, id.as_str()).is_ok());
        let row = trace.row(&mask);
        // The owner's mask would tell an agent the names of secrets, and whether it had guessed one.
        let has_details = !trace.is_restored || caller.name.is_owner();
        Ok(CallTrace {
            logs: readable.flat_map(|id| self.logged_by(id, &trace)).collect(),
            model_call: (trace.kind == CallKind::Model && has_details).then(|| ModelTrace {
                path: row.path,
                model: row.model,
                pool: row.pool,
                upstream: row.upstream,
                steps: steps.collect(),
                input_tokens: trace.input_tokens,
                output_tokens: trace.output_tokens,
            }),
            request_id: row.request_id,
            at: row.at,
            capability: row.capability,
            version: row.version,
            caller: row.agent.unwrap_or_default(),
            status: row.status,
            code: row.code.filter(|_| row.outcome != CallOutcome::Degraded),
            cold_start: trace.cold == Some(true),
            duration_ms: row.duration_ms,
        })
    }

    /// Made when a trace is read, so that a call pays nothing for it.
    pub async fn mask_for(&self, reader: &Caller) -> Mask {
        if !reader.name.is_owner() {
            return self.mask_for_authors().await;
        }
        // A caller may have sent a secret that no capability has used yet.
        self.vault.open_all_unlocked().await;
        Mask::for_owner(self.vault.known_values(&self.settings.load()))
    }

    fn logged_by(&self, writer: &CapabilityId, trace: &Trace) -> Vec<LogEntry> {
        let request_id = Some(trace.request_id.to_string());
        self.capability_logs.read(writer, &LogQuery { request_id, ..LogQuery::default() }).items
    }

    fn no_such_call(&self, what: &str) -> ApiError {
        let kept = self.settings.load().traffic.calls.get();
        ErrorCode::NotFound.says(format!(
            "No recent call has that {what}. The last {kept} good calls, refusals and failures are \
             kept (traffic.calls), and only the refusals and failures outlast a restart."
        ))
    }
}
