//! Publishing: what would go to the internet, and the owner's word that it may.

use std::sync::Arc;

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::{
    Action, BackendKind, Publication, PublishPlan, PublishRequest, Remedy, Removed,
};
use sigil_base::access::Caller;
use sigil_base::capability::{Capability, Version, timetable_of};
use sigil_core::CapabilityId;

use super::Console;
use super::grant_requests::{code_changes, fingerprint};
use super::missing_grants::MissingGrant;

impl Console {
    pub async fn publish_plan(&self, name: &str) -> ApiResult<PublishPlan> {
        let capability = self.visible(&Caller::owner(), name)?;
        let (tree, missing_grants) = self.to_publish(&capability)?;
        let published = self.cloud.published_versions(&capability.id).await?;
        let mut changes = self.unapproved_code(&missing_grants, &published);
        for version in tree.iter().filter(|_| !published.is_empty()) {
            let earlier = published.iter().find(|it| it.id == version.id);
            let is_listed = changes.iter().any(|change| change.capability == version.id.as_str());
            if !is_listed && earlier.is_none_or(|earlier| earlier.number != version.number) {
                changes.extend(code_changes(version, earlier.map(|it| &**it)));
            }
        }
        let mut secrets: Vec<_> = tree.iter().flat_map(|it| it.manifest.secrets()).collect();
        secrets.sort_unstable();
        secrets.dedup();
        let schedule = tree.first().and_then(|root| root.manifest.schedule.as_ref());
        Ok(PublishPlan {
            schedule: schedule
                .and_then(|it| timetable_of(it, &self.clock).ok())
                .map(|it| it.words()),
            capability: capability.id.to_string(),
            version: tree.first().map_or(0, |root| root.number),
            dependencies: tree.iter().skip(1).map(|it| it.id.to_string()).collect(),
            secrets: secrets.into_iter().map(Into::into).collect(),
            needs: self.needs(&missing_grants),
            fingerprint: fingerprint(&tree, &missing_grants),
            changes,
        })
    }

    pub async fn publish_capability(&self, request: &PublishRequest) -> ApiResult<Publication> {
        let id = &self.visible(&Caller::owner(), &request.capability)?.id;
        self.cloud.require_connected()?;
        // A new key, or an end to following, is no leave to put other code up.
        let is_upkeep = request.rotate_key || request.follow == Some(false);
        let mut versions = match is_upkeep && request.fingerprint.is_none() {
            true => self.cloud.published_versions(id).await?,
            false => Vec::new(),
        };
        if versions.is_empty() {
            versions = self.approve_for_publishing(request).await?;
        }
        let capability = self.visible(&Caller::owner(), &request.capability)?;
        self.cloud.publish(&capability, &versions, request).await
    }

    pub async fn unpublish(&self, name: &str) -> ApiResult<Removed> {
        let id = CapabilityId::resolve(name, &Caller::owner().name)?;
        self.cloud.unpublish(&id).await.map(|()| Removed { removed: id.to_string() })
    }

    /// For the author of a new version.
    pub(super) async fn still_published(&self, version: &Version) -> Option<(String, Remedy)> {
        let behind = self.cloud.publications_behind(version).await.ok()?;
        let Publication { capability, version, .. } = behind.first()?;
        let words = format!("The owner can change that with `sigil publish {capability}`.");
        let message = format!(
            "The published URL of {capability} goes on serving version {version} as it was. {words}"
        );
        Some((
            message,
            Remedy { words, action: Some(Action::Publish { capability: capability.clone() }) },
        ))
    }

    /// Gives the plan's grants, and returns the versions that it names.
    async fn approve_for_publishing(
        &self,
        request: &PublishRequest,
    ) -> ApiResult<Vec<Arc<Version>>> {
        let _changing = self.changes.lock().await;
        let capability = self.visible(&Caller::owner(), &request.capability)?;
        let (tree, missing_grants) = self.to_publish(&capability)?;
        let id = &capability.id;
        match (&request.fingerprint, self.needs(&missing_grants).first()) {
            (Some(quoted), _) if *quoted != fingerprint(&tree, &missing_grants) => {
                return Err(ErrorCode::Outdated.says(format!(
                    "{id} has changed since its plan was made, so nothing was published. Look at it again."
                )));
            }
            (None, Some(need)) => {
                return Err(ErrorCode::GrantMissing.says(format!(
                    "Publishing {id} needs the grant {}. {} Approve that with `sigil publish {id}`, or \
                     send the `fingerprint` of its plan.",
                    need.grant, need.prompt
                )));
            }
            _ => {}
        }
        self.save_grants(missing_grants, request.trust_later_versions).await?;
        Ok(tree)
    }

    fn to_publish(
        &self,
        capability: &Capability,
    ) -> ApiResult<(Vec<Arc<Version>>, Vec<MissingGrant>)> {
        let id = &capability.id;
        if capability.expires_at.is_some() {
            return Err(ErrorCode::Unsupported.says(format!(
                "{id} is ephemeral, and a published Worker would outlive it. Deploy it as `normal` first."
            )));
        }
        // A published Worker is an ordinary script, as the pool's are.
        let tree = self.cloud.portable_versions(id, BackendKind::WorkerPool)?;
        tree.first().map(|root| self.cloud.portable_schedule(root)).transpose()?;
        let missing_grants = self.missing_grants_in_tree(&tree, None, BackendKind::WorkerPool);
        Ok((tree, missing_grants))
    }
}
