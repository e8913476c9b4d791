//! The owner's hand on the breakers.

use sigil_core::AgentName;

use super::Console;
use crate::access::Caller;
use crate::error::ApiResult;
use crate::wire::{BreakerTarget, BreakerView};

impl Console {
    pub fn reset_breakers(&self, target: &BreakerTarget) -> ApiResult<Vec<BreakerView>> {
        let id = &self.visible(&Caller::owner(), &target.target)?.id;
        self.breakers.reset(id, self.named_caller(target)?.as_ref());
        Ok(self.breakers.views(Some(id)))
    }

    pub fn hold_breakers(&self, target: &BreakerTarget) -> ApiResult<Vec<BreakerView>> {
        let capability = self.visible(&Caller::owner(), &target.target)?;
        let id = &capability.id;
        let callers = match self.named_caller(target)? {
            Some(caller) => vec![caller],
            None => {
                let is_shared = capability.is_public()
                    || self.own_dependents(id).iter().any(|it| it.is_public());
                let agents = self.access.agents().into_iter().map(|agent| agent.name);
                agents
                    .filter(|agent| is_shared || id.belongs_to(agent))
                    .chain([AgentName::owner()])
                    .collect()
            }
        };
        self.breakers.hold_open(&self.serving(&capability)?, &callers);
        Ok(self.breakers.views(Some(id)))
    }

    fn named_caller(&self, target: &BreakerTarget) -> ApiResult<Option<AgentName>> {
        let known = |name: &str| match AgentName::parse(name)? {
            owner if owner.is_owner() => Ok(owner),
            _ => self.agent(name).map(|agent| agent.name),
        };
        target.caller.as_deref().map(known).transpose()
    }
}
