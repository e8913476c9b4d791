//! What the parts of one call share, be it to a capability or to a model.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use http::Method;
use sigil_api::error::{ApiError, ApiResult};
use sigil_api::wire::{CallKind, Trigger};
use sigil_base::work::WorkToken;
use sigil_core::AgentName;

use crate::Layers;
use crate::traffic::Tracer;

/// A call from outside, and whatever it calls in turn. Its trace is filed, and quitting stops
/// waiting for it, when the last of its parts drops this.
pub struct CallContext {
    pub layers: Arc<Layers>,
    pub caller: AgentName,
    pub request_id: Arc<str>,
    pub trace: Tracer,
    trigger: OnceLock<Trigger>,
    /// The save of token counts that has to finish before the answer ends, or 0.
    pub pending_save: AtomicU64,
    /// Shared with the cache, if the answer is on its way there.
    is_broken: OnceLock<Arc<AtomicBool>>,
    _work: WorkToken,
}

impl CallContext {
    /// `asked` is the method and the path, for the trace.
    pub fn new(
        layers: &Arc<Layers>,
        kind: CallKind,
        caller: AgentName,
        request_id: Arc<str>,
        asked: (&Method, &str),
    ) -> Arc<Self> {
        let trace = Tracer::begin(&layers.traffic, kind, Some(&caller), &request_id, asked);
        Self::with_trace(layers, caller, request_id, trace)
    }

    /// Refuses a new call while the app is quitting.
    pub fn admit(&self) -> ApiResult<()> {
        self.layers.work.check_open().inspect_err(|error| self.trace.refused(error))
    }

    /// The call is made in its agent's name, but not by that agent.
    pub fn set_trigger(&self, trigger: Trigger) {
        self.trigger.get_or_init(|| trigger);
        self.trace.edit(|trace| trace.trigger = Some(trigger));
    }

    pub fn trigger(&self) -> Option<Trigger> {
        self.trigger.get().copied()
    }

    /// Who is calling, for capabilities and their breakers. What strangers send to a hook must not
    /// shut its author out.
    pub fn sender(&self) -> &AgentName {
        static HOOK: LazyLock<AgentName> = LazyLock::new(AgentName::hook);
        if self.trigger() == Some(Trigger::Hook) { &HOOK } else { &self.caller }
    }

    /// For work that goes on after the caller has its answer, and is no part of its trace.
    pub fn untraced(&self) -> Arc<Self> {
        let trace = Tracer::silent(&self.layers.traffic);
        Self::with_trace(&self.layers, self.caller.clone(), self.request_id.clone(), trace)
    }

    /// The answer had begun, and could not be finished. A stream that ends in an error event looks
    /// whole from outside, so the cache has to be told too.
    pub fn broke_off(&self, error: &ApiError) {
        self.trace.broke_off(error);
        self.broken_flag().store(true, Ordering::Relaxed);
    }

    pub fn has_broken_off(&self) -> bool {
        self.is_broken.get().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    pub(crate) fn broken_flag(&self) -> Arc<AtomicBool> {
        self.is_broken.get_or_init(Arc::default).clone()
    }

    fn with_trace(
        layers: &Arc<Layers>,
        caller: AgentName,
        request_id: Arc<str>,
        trace: Tracer,
    ) -> Arc<Self> {
        Arc::new(Self {
            layers: layers.clone(),
            caller,
            request_id,
            trace,
            trigger: OnceLock::new(),
            pending_save: AtomicU64::new(0),
            is_broken: OnceLock::new(),
            _work: layers.work.token(),
        })
    }
}
