//! Whether a call may go on. The catalog is asked each time, so that a revocation also stops a call
//! that is waiting or running.

use std::sync::Arc;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::Action;
use sigil_base::capability::{Capability, HostPort, Resource, Version};

use super::Call;

impl Call {
    pub(super) fn authorize(&self) -> ApiResult<()> {
        let id = &self.version.id;
        let is_open = |now: &Arc<Capability>| !self.exposed || self.depth > 0 || now.is_public();
        let now = self.gateway.catalog.get(id, self.gateway.clock.wall()).filter(is_open);
        let now = now.ok_or_else(|| ApiError::no_such_capability(id))?;
        self.version.manifest.check_secrets(&self.gateway.settings.load())?;
        let Some(missing) = now.ungranted(&self.version, self.exposed).pop() else {
            return self.authorize_as_reader();
        };
        let is_pinned = now.serving.as_ref().is_some_and(|it| it.number != self.version.number);
        Err(if self.exposed && self.depth > 0 && is_pinned {
            let number = self.version.number;
            ErrorCode::GrantMissing.says(format!(
                "Version {number} of {id} has lost a grant. Deploy what requires it again, to take the present one."
            ))
        } else if self.exposed {
            ErrorCode::GrantMissing
                .says(format!("{id} lacks a grant that it needs to serve other agents."))
                .advising("Ask the owner to approve it.", Action::ReviewGrants)
        } else {
            let number = Some(self.version.number).filter(|it| *it != now.latest_number());
            ApiError::ungranted(id, number, format!("{id} lacks the grant {missing}."))
        })
    }

    /// A deploy waits for this already. But a call can outlast the version that it runs, and that
    /// version's dependencies can then be replaced with no prompt.
    fn authorize_as_reader(&self) -> ApiResult<()> {
        let now = self.gateway.clock.wall();
        let is_approved_by = |caller: &&Arc<Version>| {
            caller.manifest.readable_secrets().all(|name| {
                let holder = self.gateway.catalog.get(&caller.id, now);
                holder.is_some_and(|holder| holder.may_disclose(name, &self.version))
            })
        };
        match self.log_writer.callers().iter().find(|caller| !is_approved_by(caller)) {
            Some(caller) => Err(ErrorCode::GrantMissing.says(format!(
                "{} is not approved to run with the secrets of version {} of its caller. If that \
                 version is pinned, deploy what requires it again.",
                self.version.id, caller.number
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn is_granted(&self, host: &HostPort) -> bool {
        self.version.manifest.hosts.contains(host) && self.holds(&Resource::Host(host.clone()))
    }

    pub(super) fn holds(&self, resource: &Resource) -> bool {
        let now = self.gateway.catalog.get(&self.version.id, self.gateway.clock.wall());
        now.is_some_and(|now| !now.ungranted(&self.version, self.exposed).contains(resource))
    }
}
