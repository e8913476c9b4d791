//! The owner's Cloudflare account, which the three remote backends and publishing share.
//!
//! Three rules hold throughout. A change is recorded before it is made, so that a crash leaves
//! nothing that the next start does not know of. A script is replaced or deleted only after a fresh
//! listing has shown that it is not somebody else's. And no caller waits for ever: what cannot be
//! done now is an error that says when to try again, and what must be done is left to [`upkeep`].
//!
//! Cloudflare judges expiries and rate limits by its own clock, so this module reads the system's.

mod account;
mod budget;
mod bundle;
mod cleanup;
mod connect;
mod edge;
mod endpoints;
mod error;
mod frames;
mod identity;
mod ledger;
mod link;
mod publish;
mod quota;
mod rest;
mod scripts;
mod stores;

mod triggers;
mod upkeep;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::Action;
use sigil_base::access::Access;
use sigil_base::clock::Clock;
use sigil_base::config::{Config, Settings};
use sigil_base::events::Events;
use sigil_core::Timestamp;
use sigil_store::catalog::Catalog;
use sigil_store::registry::{Registry, RegistryError};
use sigil_store::secrets::Vault;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use account::Account;
pub(crate) use bundle::BundleSpec;
pub use edge::{Address, EdgeRequest, ForwardedCall, Pace, Reply};
pub(crate) use error::CloudError;
pub(crate) use frames::{Listener, read_answer};
use identity::Signer;
pub(crate) use ledger::{Record, Role, ScriptKey};
use link::Link;
pub(crate) use quota::Share;
use rest::Api;
pub(crate) use scripts::Installed;
pub use upkeep::Upkeep;

pub struct Cloud {
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    access: Arc<Access>,
    pub clock: Clock,
    /// There may be work for [`Upkeep`].
    pub changed: Notify,
    /// The pool's [`Share`] may have changed.
    pub recounted: Notify,
    registry: Registry,
    vault: Arc<Vault>,
    events: Events,
    /// On each of this installation's scripts.
    tag: String,
    signer: tokio::sync::OnceCell<Signer>,
    link: Arc<Link>,
    accounts: Mutex<HashMap<String, Arc<Account>>>,
    /// The capabilities' scripts that should be on the account. Any others of ours are deleted.
    wanted: Mutex<HashSet<ScriptKey>>,
    publisher: publish::Publisher,
    closed: CancellationToken,
}

/// The connected account, with the token in hand.
pub struct Session {
    cloud: Arc<Cloud>,
    account: Arc<Account>,
    api: Api,
}

impl Cloud {
    /// Reads the registry, and neither the keychain nor the network.
    pub async fn open(
        settings: Settings,
        catalog: Arc<Catalog>,
        access: Arc<Access>,
        registry: Registry,
        vault: Arc<Vault>,
        events: Events,
        clock: Clock,
    ) -> Result<Arc<Self>, RegistryError> {
        let cloud = Self {
            tag: identity::load_tag(&registry).await?,
            signer: Default::default(),
            link: Arc::new(Link::new(settings.clone(), events.clone(), clock.clone())),
            changed: Notify::new(),
            recounted: Notify::new(),
            accounts: Mutex::default(),
            wanted: Mutex::default(),
            publisher: Default::default(),
            closed: CancellationToken::new(),
            settings,
            catalog,
            access,
            clock,
            registry,
            vault,
            events,
        };
        for (account, key, record) in cloud.registry.scripts().await? {
            cloud.account_with_id(&account).ledger.lock().load(key, record);
        }
        if let Some(account) = cloud.account() {
            let subdomain = cloud.registry.subdomain(&account.id).await?;
            *account.subdomain.lock() = subdomain;
            for published in cloud.registry.publications(&account.id).await? {
                cloud.claim(Role::Published.of(&published.capability));
            }
        }
        Ok(Arc::new(cloud))
    }

    pub async fn session(self: &Arc<Self>) -> ApiResult<Session> {
        let account = self.require_account()?;
        let api = Api::new(self.link.clone(), self.token().await?, &account.id);
        Ok(Session { cloud: self.clone(), account, api })
    }

    pub fn require_connected(&self) -> ApiResult<()> {
        self.require_account().map(drop)
    }

    /// Whether reading the token and secrets is sure to show the owner no prompt.
    pub fn is_unlocked(&self) -> bool {
        self.vault.place().is_none() || self.vault.is_unlocked()
    }

    /// How the account's scripts are shared out, as last seen.
    pub fn share(&self, config: &Config) -> Share {
        match self.account() {
            Some(account) => account.ledger.lock().share(config),
            None => Share::of(config, 0, None),
        }
    }

    /// Runs a change to its end, even if whoever asked for it hangs up.
    pub async fn detach<T: Send + 'static>(
        &self,
        change: impl Future<Output = Result<T, CloudError>> + Send + 'static,
    ) -> Result<T, CloudError> {
        let change = self.closed.clone().run_until_cancelled_owned(change);
        let result = tokio::spawn(change).await.map_err(sigil_api::error::ApiError::from)?;
        result.unwrap_or_else(|| Err(sigil_api::error::ApiError::draining().into()))
    }

    pub fn notify(&self) {
        self.changed.notify_one();
        self.recounted.notify_one();
    }

    /// A call to a Worker has got no answer, so the connection is worth checking.
    pub fn suspect(&self) {
        self.link.suspect.store(true, Ordering::Relaxed);
        self.changed.notify_one();
    }

    /// Changes that are under way stop here, and the next start picks them up.
    pub fn close(&self) {
        self.closed.cancel();
    }

    async fn signer(&self) -> ApiResult<&Signer> {
        self.signer.get_or_try_init(|| Signer::load(&self.vault)).await
    }

    fn account(&self) -> Option<Arc<Account>> {
        self.settings.load().cloudflare.account_id.get().map(|id| self.account_with_id(id))
    }

    fn require_account(&self) -> ApiResult<Arc<Account>> {
        self.account().ok_or_else(|| {
            ErrorCode::NotConnected.says("No Cloudflare account is connected.").advising(
                "The owner can connect one in the window or with `sigil cloudflare connect`.",
                Action::ConnectCloudflare,
            )
        })
    }

    fn account_with_id(&self, id: &str) -> Arc<Account> {
        let mut accounts = self.accounts.lock();
        match accounts.get(id) {
            Some(account) => account.clone(),
            None => accounts.entry(id.into()).or_insert(Arc::new(Account::new(id))).clone(),
        }
    }

    async fn token(&self) -> ApiResult<String> {
        let token = self.vault.resolve(&self.settings.load_full().cloudflare.token).await;
        token.map(|token| token.trim().to_owned()).map_err(|refusal| match refusal.code {
            ErrorCode::GrantMissing => ErrorCode::NotConnected
                .says(format!("There is no Cloudflare token. {}", refusal.cause()))
                .advising(
                    "`sigil cloudflare connect` asks the owner for one.",
                    Action::ConnectCloudflare,
                ),
            _ => refusal,
        })
    }
}

fn system_time() -> Timestamp {
    Clock::default().wall()
}
