use sigil_api::wire::ToolGrantState::{Lapsed, Requested};
use sigil_api::wire::{Health, ModelState, ServerCounts, ServerState, Status};
use sigil_core::{AgentName, BreakerState};

use super::Console;

impl Console {
    pub fn health(&self) -> Health {
        let slots = self.backends.slots();
        let total = slots.total();
        let used = slots.look(|scheduler| scheduler.occupancy().used);
        Health {
            backend: slots.backend().status().name.to_owned(),
            total_slots: total,
            used_slots: used,
            agents: self.access.count(),
            lru_enabled: total.is_some(),
            eviction_count: self.backends.slots().history.eviction_count(),
        }
    }

    pub fn status(&self) -> Status {
        let now = self.clock.wall();
        let pending = self.catalog.pending(now);
        let tool_grants = self.servers.grants(&AgentName::owner());
        let upstreams = self.proxy.breaker_views();
        let servers: Vec<_> =
            self.servers.all().iter().map(|it| self.servers.view(it).state).collect();
        let count = |wanted| servers.iter().filter(|state| **state == wanted).count();
        Status {
            servers: ServerCounts {
                total: servers.len(),
                running: count(ServerState::Running),
                failed: count(ServerState::Failed),
            },
            health: self.health(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            home: self.home.path().display().to_string(),
            started_at: self.started_at.0,
            demo: self.demo,
            listener: self.port.status(),
            capabilities: self.catalog.count(now),
            upstreams: upstreams.len(),
            open_breakers: self.breakers.count_open()
                + upstreams.iter().filter(|it| it.state != BreakerState::Closed).count(),
            grant_requests: pending
                .iter()
                .flat_map(|it| &it.pending)
                .filter(|pending| !pending.refused)
                .count()
                + tool_grants.iter().filter(|it| matches!(it.state, Requested | Lapsed)).count(),
            deploys: self.deploys.list(),
            schedules: self.catalog.scheduled(now).len(),
            unread: self.gateway.inbox.unread(),
            totals: self.layers.traffic.totals(),
            totals_since: self.layers.traffic.counted_since().0,
            sandbox_pid: self.backends.slots().backend().status().process_id,
            config_problem: self.config_file.lock().problem().cloned(),
            toxicity: Some(self.toxicity.model.view()).filter(|it| it.state != ModelState::Off),
            alerts: self.events.alerts(),
        }
    }
}
