//! What the parts of one call share. Its trace is filed when the last of them is over.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use http::Method;
use sigil_core::AgentName;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::console::Console;
use crate::error::{ApiError, ApiResult};
use crate::proxy::caps::Spender;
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
    /// The save that will hold its latest charge under a cap, or 0.
    save: AtomicU64,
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
        let (spoiled, save) = Default::default();
        Ok(Arc::new(Self { console, agent, request_id, trace, spoiled, save, _work }))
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
        for spender in
            [Spender::Agent(self.agent.clone()), Spender::Upstream(upstream.name.clone())]
        {
            // This lowers the gate's budget, before the call gives its reservation back.
            if proxy.cap_gate(&spender).is_some() {
                self.save.store(proxy.saves().request(), Ordering::Relaxed);
                if proxy.spent_cap(&spender).is_some() {
                    proxy.review_caps();
                }
            }
        }
    }

    /// Awaited before an answer ends, so that no crash gives back tokens that were spent under a cap.
    pub async fn until_saved(&self) {
        let (console, save) = (&self.console, self.save.swap(0, Ordering::Relaxed));
        if save > 0 {
            let saved = console.proxy.saves().until_finished(save);
            let patience = console.settings.load().proxy.save_wait.0;
            Box::pin(console.clock.within(patience, saved)).await;
        }
    }
}
