//! Every backend with slots of its own, and which of them takes new calls.
//!
//! A call stays with the backend that gave it its lease. So a switch is one store, after which the
//! old backend finishes its calls and is emptied.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use sigil_api::wire::{BackendKind, Switch};
use sigil_core::EvictionCause;

use crate::backend::{Backend, BackendServices, Dynamic, Platform, Pool, Remote};
use crate::slots::{Capabilities, History, Slots};

pub struct Backends {
    /// In the order of [`BackendKind::ALL`].
    all: [Arc<Slots>; 4],
    active: AtomicUsize,
    /// Held across a switch, and whatever must not overlap one.
    pub switching: Arc<tokio::sync::Mutex<()>>,
    pub latest_switch: Mutex<Option<Switch>>,
}

impl Backends {
    pub fn new(active: BackendKind, services: &BackendServices, history: &Arc<History>) -> Self {
        let cloud = &services.cloud;
        let all = BackendKind::ALL.map(|kind| {
            let backend: Arc<dyn Backend> = match kind {
                BackendKind::Local => services.local.clone(),
                BackendKind::WorkerPool => Arc::new(Remote::<Pool>::new(services.clone())),
                BackendKind::Platform => Arc::new(Remote::<Platform>::new(services.clone())),
                BackendKind::Dynamic => Arc::new(Remote::<Dynamic>::new(services.clone())),
            };
            let pager = Capabilities {
                backend,
                catalog: cloud.catalog.clone(),
                clock: cloud.clock.clone(),
            };
            Slots::new(pager, cloud.settings.clone(), cloud.clock.clone(), history.clone())
        });
        let active = AtomicUsize::new(active as usize);
        Self { all, active, switching: Arc::default(), latest_switch: Mutex::default() }
    }

    pub fn active(&self) -> BackendKind {
        BackendKind::ALL[self.active.load(Ordering::Acquire)]
    }

    pub fn activate(&self, kind: BackendKind) {
        self.active.store(kind as usize, Ordering::Release);
    }

    /// Those of the backend that serves now.
    pub fn slots(&self) -> &Arc<Slots> {
        self.of(self.active())
    }

    pub fn of(&self, kind: BackendKind) -> &Arc<Slots> {
        &self.all[kind as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Slots>> {
        self.all.iter()
    }

    /// Empties the backends that do not serve, each slot as its calls end. Not during a switch.
    pub fn vacate_others(&self) {
        self.others().for_each(|slots| slots.vacate(EvictionCause::Switched, |_| true));
    }

    pub fn has_residents_elsewhere(&self) -> bool {
        self.others().any(|slots| slots.look(|scheduler| scheduler.occupancy().used > 0))
    }

    fn others(&self) -> impl Iterator<Item = &Arc<Slots>> {
        let active = self.of(self.active());
        self.iter().filter(move |slots| !Arc::ptr_eq(slots, active))
    }
}
