//! What the parts of one call share. Its trace is filed when the last of them is over.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use http::Method;
use sigil_core::AgentName;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::console::Console;
use crate::error::{ApiError, ApiResult};
use crate::proxy::{Tally, Upstream};
use crate::text::shorten;
use crate::traffic::Tracer;
use crate::wire::CallKind;

const MODEL_BYTES: usize = 200;

pub(super) struct Report {
    pub console: Arc<Console>,
    pub agent: AgentName,
    pub request_id: Arc<str>,
    pub trace: Tracer,
    spoiled: OnceLock<Arc<AtomicBool>>,
    /// Draining waits for this.
    _work: TaskTrackerToken,
}

impl Report {
    pub fn begin(
        console: Arc<Console>,
        agent: AgentName,
        request_id: Arc<str>,
        asked: (&Method, &str),
    ) -> ApiResult<Arc<Self>> {
        let trace = Tracer::begin(&console, CallKind::Model, Some(&agent), &request_id, asked);
        let _work = console.begin_work().inspect_err(|it| trace.refused(it, it.code.status()))?;
        console.traffic.stir();
        Ok(Arc::new(Self { console, agent, request_id, trace, spoiled: OnceLock::new(), _work }))
    }

    pub fn asks_for(&self, model: Option<&str>) {
        self.trace.edit(|it| it.model = model.map(|model| shorten(model, MODEL_BYTES).into()));
    }

    pub fn goes_to(&self, pool: &Arc<str>) {
        self.trace.edit(|it| it.pool = Some(pool.clone()));
    }

    pub fn answered_by(&self, upstream: &Arc<str>) {
        self.trace.edit(|it| it.upstream = Some(upstream.clone()));
    }

    /// The answer had begun, and could not be finished.
    pub fn broke_off(&self, error: &ApiError) {
        self.trace.broke_off(error);
        self.spoiled.get().iter().for_each(|spoiled| spoiled.store(true, Ordering::Relaxed));
    }

    pub fn tell_of_breaks(&self, spoiled: &Arc<AtomicBool>) {
        self.spoiled.get_or_init(|| spoiled.clone());
    }

    pub fn charge(&self, upstream: &Upstream, tally: Tally) {
        let (proxy, now) = (&self.console.proxy, self.console.clock.wall());
        proxy.ledger.charge(&self.agent, &upstream.name, tally, now);
        self.trace.edit(|trace| {
            trace.input_tokens += tally.input;
            trace.output_tokens += tally.output;
        });
        let agents_cap = self.console.settings.load().daily_cap(&self.agent);
        if proxy.check_cap(upstream).is_err()
            || agents_cap.is_some_and(|cap| proxy.ledger.used_by(&self.agent, now) >= cap)
        {
            proxy.review_caps();
        }
    }
}
