//! Changing what is said of a capability, without its code.

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::{DeployStatus, Deployed};
use sigil_base::access::Caller;
use sigil_base::capability::{Capability, Labels, Origin};
use sigil_core::{CapabilityId, Cooldown};

use super::Console;

impl Console {
    /// The version that serves changes, so that hiding it takes effect at once. So does one that waits,
    /// so that approving it undoes nothing.
    pub(super) async fn relabel(
        &self,
        caller: &Caller,
        id: &CapabilityId,
        labels: Labels,
        base: Option<u32>,
    ) -> ApiResult<Deployed> {
        let changing = self.changes.lock().await;
        self.require_base(id, base)?;
        let earlier = self.catalog.get(id, self.clock.wall()).ok_or_else(|| {
            let sentence = format!(
                "`code`: it is missing, and there is no capability {id} to change. Give an ES module there, or a function body as `execute`."
            );
            ErrorCode::InvalidRequest.says(sentence).about("code")
        })?;
        let is_given_up =
            earlier.serving.is_some() && earlier.pending.as_ref().is_some_and(|it| it.refused);
        let mut drafts = Vec::new();
        for version in
            earlier.versions().take(if is_given_up || earlier.is_stranded() { 1 } else { 2 })
        {
            let mut draft = self.draft_of(version, Origin::Relabelled).await?;
            labels.clone().apply(&mut draft.manifest, &self.settings.load())?;
            drafts.push(draft);
        }
        // No code is checked, so there is nothing for a cooldown to spare.
        let mut outcome = (earlier.clone(), DeployStatus::Unchanged);
        for draft in drafts {
            outcome = self.commit(caller, draft, &mut Cooldown::default()).await?;
        }
        let (capability, mut status) = outcome;
        let serving = |it: &Capability| it.serving.as_ref().map(|it| it.number);
        if status == DeployStatus::Unchanged
            && (earlier.pending.is_some() || serving(&earlier) != serving(&capability))
        {
            status = DeployStatus::Deployed;
        }
        self.promote_satisfied().await;
        drop(changing);
        Ok(self.report(caller, &capability, status).await)
    }
}
