//! The four backends side by side, for the owner to choose from. The prices are Cloudflare's as of 2026.

use sigil_api::wire::{BackendKind, BackendOffer, Backends, WorkersPlan};

use super::Console;

impl Console {
    pub fn backends(&self) -> Backends {
        // The switch first: once it reads as done, the new backend is the active one.
        let switch = self.backends.latest_switch.lock().clone();
        let items = BackendKind::ALL.map(|backend| self.offer(backend)).into();
        Backends { active: self.backends.active(), switch, items }
    }

    pub(super) fn why_unavailable(&self, backend: BackendKind) -> Option<String> {
        let is_free = self.settings.load().cloudflare.plan == WorkersPlan::Free;
        match backend {
            BackendKind::Local => None,
            _ if self.cloud.require_connected().is_err() => {
                Some("Connect a Cloudflare account first.".into())
            }
            BackendKind::Dynamic | BackendKind::Platform if is_free => Some(format!(
                "`{backend}` needs a paid plan, and this account was connected as Free. Use `worker-pool`, \
                 or upgrade it and set cloudflare.plan to paid."
            )),
            _ => None,
        }
    }

    fn offer(&self, backend: BackendKind) -> BackendOffer {
        let config = self.settings.load();
        let is_free = config.cloudflare.plan == WorkersPlan::Free;
        let (summary, monthly_usd, price) = match backend {
            BackendKind::Local => (
                "A sandbox on this machine. It needs no account, and works offline.",
                0,
                "No limit on calls.",
            ),
            BackendKind::WorkerPool => {
                let summary = "One Worker for each resident capability.";
                if is_free {
                    (summary, 0, "Free, with 10 ms of CPU time for a call and 100,000 calls a day.")
                } else {
                    (
                        summary,
                        5,
                        "Includes 10 million calls. It also runs on the Free plan, with lower limits.",
                    )
                }
            }
            BackendKind::Platform => (
                "Every capability in a Workers for Platforms namespace, with no evictions.",
                25,
                "Includes 20 million calls and 1,000 capabilities; then $0.02 for each.",
            ),
            BackendKind::Dynamic => (
                "One Worker that loads each capability's code as it is called.",
                5,
                "Includes 10 million calls and 1,000 loads, a load being one version used on one day; then $0.002 a load.",
            ),
        };
        let suited = match self.cloud.require_connected() {
            Err(_) => BackendKind::Local,
            Ok(()) if is_free => BackendKind::WorkerPool,
            Ok(()) => BackendKind::Dynamic,
        };
        BackendOffer {
            backend,
            summary: summary.into(),
            monthly_usd,
            price: price.into(),
            total_slots: self.backends.of(backend).backend().capacity(&config).limit(),
            suggested: backend == suited,
            unavailable: self.why_unavailable(backend),
        }
    }
}
