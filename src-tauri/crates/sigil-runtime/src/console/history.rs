//! Copies the logs and the record of calls to the database, so that no call has to.

use sigil_api::error::ApiResult;
use sigil_base::access::Caller;
use sigil_layers::traffic::Mask;
use sigil_store::registry::RegistryError;

use super::Console;

impl Console {
    pub(super) fn forget_old_history(&self) {
        let horizon = self.clock.wall() - self.settings.load().history.keep.0;
        self.capability_logs.forget_before(horizon);
        self.layers.traffic.forget_before(horizon);
    }

    pub async fn clear_traffic(&self) -> ApiResult<()> {
        self.layers.traffic.clear();
        Ok(self.save_history().await?)
    }

    /// The vault's secrets are encrypted, so none may lie beside it in a copy.
    pub(super) async fn save_history(&self) -> Result<(), RegistryError> {
        let _saving = self.saving_history.lock().await;
        self.forget_old_history();
        let (mut logs, up_to) = self.capability_logs.unsaved();
        if !logs.is_empty() {
            let mask = self.mask_for_authors().await;
            let hide = move || {
                for entry in logs.iter_mut().flat_map(|log| &mut log.added) {
                    entry.message = mask.head(std::mem::take(&mut entry.message), false);
                }
                logs
            };
            let Ok(logs) = tokio::task::spawn_blocking(hide).await else { return Ok(()) };
            self.registry.save_logs(&logs).await?;
            self.capability_logs.mark_saved(up_to);
        }
        if self.layers.traffic.has_unsaved() {
            let (mask, traffic) =
                (self.mask_for(&Caller::owner()).await, self.layers.traffic.clone());
            let gather = tokio::task::spawn_blocking(move || traffic.unsaved(&mask));
            let Ok((traffic, revision)) = gather.await else { return Ok(()) };
            self.registry.save_traffic(&traffic, self.settings.load().history.call_bytes()).await?;
            self.layers.traffic.mark_saved(revision);
        }
        Ok(())
    }

    /// For what is stored, and read by agents.
    pub(super) async fn mask_for_authors(&self) -> Mask {
        self.vault.open_all_unlocked().await;
        Mask::for_agent(self.vault.known_values(&self.settings.load()))
    }
}
