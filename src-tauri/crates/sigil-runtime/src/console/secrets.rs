//! Secrets, as the owner manages them. Nothing here reads a value back.

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{Event, KeyStore, Removed, SecretView, Secrets};
use sigil_core::CapabilityId;
use sigil_store::secrets::KeyPlace;

use super::Console;

impl Console {
    pub fn secrets(&self) -> Secrets {
        let key_store = self.vault.place().map(|place| match place {
            KeyPlace::Keychain { .. } => KeyStore::Keychain,
            KeyPlace::File => KeyStore::File,
        });
        let notice = (key_store == Some(KeyStore::File)).then(|| {
            format!(
                "The key to these secrets is in {}, not in a keychain. Whoever can read that file and \
                 the database can read them.",
                self.home.secret_key_file().display()
            )
        });
        let view = |(name, updated_at): (String, sigil_core::Timestamp)| SecretView {
            granted_to: self.grantees_of(&name),
            updated_at: updated_at.0,
            used_as: self.settings.load().use_of_secret(&name),
            name,
        };
        Secrets { key_store, notice, items: self.vault.list().into_iter().map(view).collect() }
    }

    /// Capabilities that hold it get the new value at their next call.
    /// `may_run` says that the request may set a command.
    pub async fn set_secret(&self, name: &str, value: &str, may_run: bool) -> ApiResult<()> {
        let config = self.settings.load_full();
        let user =
            config.mcp.servers.iter().find(|(_, it)| it.secrets_of_command().any(|it| it == name));
        if let Some((server, _)) = user.filter(|_| !may_run) {
            return Err(ErrorCode::Forbidden.says(format!(
                "{name} goes into the command of the MCP server {server}, so a token is not enough to set it. \
                 Use the window, or `sigil secret set {name}`."
            )));
        }
        self.store_secret(name, value).await?;
        let _changing = self.changes.lock().await;
        self.promote_satisfied().await;
        Ok(())
    }

    pub(super) async fn store_secret(&self, name: &str, value: &str) -> ApiResult<()> {
        self.vault.set(name, value, self.clock.wall()).await?;
        self.proxy.secret_changed(name);
        self.restart_servers(|server| server.uses_secret(name));
        // A wrong key is the likeliest reason that they were failing.
        for holder in self.holders_of(name) {
            self.breakers.clear_failures(&holder);
            self.own_dependents(&holder)
                .iter()
                .for_each(|dependent| self.breakers.clear_failures(&dependent.id));
        }
        tracing::info!(secret = name, "secret set");
        self.events.publish(Event::Secrets);
        Ok(())
    }

    pub async fn delete_secret(&self, name: &str) -> ApiResult<Removed> {
        let _changing = self.changes.lock().await;
        if !self.vault.contains(name) {
            return Err(ErrorCode::NotFound
                .says(format!("There is no secret {:?}.", shorten(name, 70)))
                .advising("See `sigil secret list`.", None));
        }
        if let Some(purpose) = self.settings.load().use_of_secret(name) {
            return Err(ErrorCode::InUse
                .says(format!("{name} is {purpose}. Take it out of the configuration first.")));
        }
        if let Some(holder) = self.grantees_of(name).first() {
            return Err(ErrorCode::InUse
                .says(format!("{name} is granted to {holder}. Revoke that grant first.")));
        }
        self.vault.delete(name).await?;
        tracing::info!(secret = name, "secret deleted");
        self.events.publish(Event::Secrets);
        Ok(Removed { removed: name.to_owned() })
    }

    /// `wanted`, or else that with a number, so that no secret of the owner's is taken over.
    pub(super) fn free_secret_name(&self, wanted: &str) -> String {
        let is_free = |name: &String| {
            !self.vault.contains(name)
                && self.settings.load().use_of_secret(name).is_none()
                && self.grantees_of(name).is_empty()
        };
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        [wanted.to_owned()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }

    /// Capabilities by their names, and all of an agent's as `AGENT--*`.
    pub(super) fn grantees_of(&self, name: &str) -> Vec<String> {
        let agents = self.catalog.agent_grants().into_keys();
        let agents = agents.filter(|(_, resource)| resource.secret() == Some(name));
        let mut grantees: Vec<_> = agents.map(|(agent, _)| format!("{agent}--*")).collect();
        grantees.dedup();
        grantees.extend(self.holders_of(name).iter().map(CapabilityId::to_string));
        grantees
    }

    fn holders_of(&self, name: &str) -> Vec<CapabilityId> {
        let all = self.catalog.all(self.clock.wall());
        let mut holders: Vec<_> = all
            .iter()
            .filter(|it| it.grants.keys().any(|grant| grant.secret() == Some(name)))
            .map(|it| it.id.clone())
            .collect();
        holders.sort();
        holders
    }
}
