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
        self.breakers.hold_open(&self.serving(&capability)?, self.named_caller(target)?.as_ref());
        Ok(self.breakers.views(Some(&capability.id)))
    }

    fn named_caller(&self, target: &BreakerTarget) -> ApiResult<Option<AgentName>> {
        let known = |name: &str| match AgentName::parse(name)? {
            owner if owner.is_owner() => Ok(owner),
            _ => self.agent(name).map(|agent| agent.name),
        };
        target.caller.as_deref().map(known).transpose()
    }
}
