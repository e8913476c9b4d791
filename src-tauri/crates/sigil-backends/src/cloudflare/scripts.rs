//! Putting a script on the account, and taking it off.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use sigil_api::error::ErrorCode;
use sigil_api::wire::CloudflareState;
use sigil_core::CapabilityId;
use sigil_workers::Script;

use super::endpoints::Namespace;
use super::error::{self, CloudError};
use super::ledger::{Entry, NoRoom, Record, Role, ScriptKey};
use super::{Address, Cloud, Session, system_time};

/// How long after it was sent an upload may still take effect.
const LATE_LANDING: Duration = Duration::from_secs(600);
const ENABLE_ATTEMPTS: u32 = 6;

pub struct Installed {
    pub key: ScriptKey,
    pub name: String,
    pub build: String,
    /// It had to be uploaded.
    pub is_new: bool,
}

impl Cloud {
    /// From now on the script may be installed, and is not deleted.
    pub fn claim(&self, key: ScriptKey) {
        self.wanted.lock().insert(key);
    }

    /// From now on the script is to be deleted.
    pub fn release(&self, key: &ScriptKey) {
        self.wanted.lock().remove(key);
    }

    /// The dispatcher and the gateway stay until a cleanup.
    pub(super) fn is_wanted(&self, key: &ScriptKey) -> bool {
        key.capability.is_none() || self.wanted.lock().contains(key)
    }

    /// The capabilities whose script of this role was whole when the app last ran.
    pub fn installed_at_last_run(&self, role: Role) -> Vec<CapabilityId> {
        let Some(account) = self.account() else { return Vec::new() };
        let ledger = account.ledger.lock();
        let whole =
            ledger.held().filter(|(key, record)| key.role == role && record.build.is_some());
        whole.filter_map(|(key, _)| key.capability.clone()).collect()
    }

    pub fn is_offline(&self) -> bool {
        self.link.health().0 == CloudflareState::Offline
    }

    pub fn may_hold(&self, key: &ScriptKey) -> bool {
        self.account()
            .is_some_and(|it| it.ledger.lock().record(key).is_some_and(|record| record.held))
    }

    /// Whether this build is there, as far as is known, and in no doubt.
    pub fn still_holds(&self, script: &Installed) -> bool {
        self.entry_is(script, |it| {
            it.record.build.as_ref() == Some(&script.build) && !it.is_doubted
        })
    }

    /// Whether what answers under the script's name, if anything does, is ours.
    pub fn still_owns(&self, script: &Installed) -> bool {
        self.entry_is(script, |it| it.record.held && it.record.name == script.name)
    }

    /// Whether its latest upload may still be on its way to the edge.
    pub fn is_settling(&self, script: &Installed) -> bool {
        let propagation = self.settings.load().cloudflare.propagation.0;
        self.entry_is(script, |it| it.changed_at.is_some_and(|at| at.elapsed() < propagation))
    }

    /// The script does not answer as it should, so its next install uploads it again.
    pub fn mark_in_doubt(&self, script: &Installed) {
        let Some(account) = self.account() else { return };
        if let Some(entry) = account.ledger.lock().entries.get_mut(&script.key) {
            entry.is_doubted = true;
        }
    }

    /// Another build has answered in its place, so it is uploaded until that has succeeded.
    pub(super) fn mark_replaced(&self, script: &Installed) {
        let Some(account) = self.account() else { return };
        if let Some(entry) = account.ledger.lock().entries.get_mut(&script.key) {
            entry.record.build = None;
        }
    }

    fn entry_is(&self, script: &Installed, test: impl FnOnce(&Entry) -> bool) -> bool {
        self.account().is_some_and(|it| it.ledger.lock().entries.get(&script.key).is_some_and(test))
    }
}

impl Session {
    /// Uploads the script, unless this build of it is there.
    pub async fn install(&self, key: ScriptKey, script: &Script) -> Result<Installed, CloudError> {
        let _turn = self.account.locks.lock(&key).await;
        // A doubt is good for one try. If that fails, the script is taken for what it was.
        let (known, is_doubted) = match self.account.ledger.lock().entries.get_mut(&key) {
            Some(entry) => (entry.record.clone(), std::mem::take(&mut entry.is_doubted)),
            None => Default::default(),
        };
        let build = script.build.clone();
        if is_doubted {
            self.read_subdomain().await?;
        } else if known.build.as_ref() == Some(&build) {
            return Ok(Installed { key, name: known.name, build, is_new: false });
        }
        let deadline = Instant::now() + self.cloud.settings.load().cloudflare.patience.0;
        loop {
            let before = self.make_room(&key, deadline).await?;
            let error = match self.upload(&key, script, &before).await {
                Ok(()) => return Ok(Installed { key, name: before.name, build, is_new: true }),
                Err(error) => error,
            };
            match error.code {
                Some(error::TOO_MANY_SCRIPTS) => self.learn_quota(),
                Some(error::NO_SUCH_NAMESPACE) => {
                    self.account.has_namespace.store(false, Ordering::Relaxed);
                }
                _ => return Err(error),
            }
            if Instant::now() >= deadline {
                return Err(error.retry_soon());
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    /// Installs the dispatcher or the gateway, and waits for a new one to answer.
    pub async fn install_front(
        &self,
        role: Role,
        script: &Script,
    ) -> Result<Installed, CloudError> {
        let front = self.install(role.alone(), script).await?;
        if front.is_new {
            self.await_front(&front).await?;
        }
        Ok(front)
    }

    pub async fn await_front(&self, front: &Installed) -> Result<(), CloudError> {
        self.cloud.await_ready(&Address::of_front(self.url_of(front).await?, front)).await
    }

    pub async fn url_of(&self, script: &Installed) -> Result<String, CloudError> {
        let subdomain = self.subdomain().await?;
        Ok(self.cloud.settings.load().cloudflare.workers_url.of(&script.name, &subdomain))
    }

    pub async fn public_key(&self) -> Result<[u8; 32], CloudError> {
        Ok(self.cloud.signer().await?.public_key)
    }

    /// Deletes the script, unless it has been claimed again.
    pub async fn uninstall(&self, key: &ScriptKey) -> Result<(), CloudError> {
        let _in_line = self.cloud.link.deletes.acquire().await;
        let _turn = self.account.locks.lock(key).await;
        if self.cloud.is_wanted(key) { Ok(()) } else { self.delete(key).await }
    }

    /// With the script's turn held.
    pub(super) async fn delete(&self, key: &ScriptKey) -> Result<(), CloudError> {
        let held = || self.account.ledger.lock().record(key).filter(|it| it.held).cloned();
        if held().is_some() && key.role != Role::Member {
            self.survey().await?;
        }
        let Some(record) = held() else { return Ok(()) };
        let record = Record { build: None, ..record };
        self.note(key, record.clone()).await?;
        self.api.delete_script(self.place(key), &record.name).await?;
        let noted = self.note(key, Record { held: false, trigger: None, ..record }).await;
        self.account.vacated.notify_waiters();
        self.cloud.recounted.notify_one();
        noted
    }

    /// Returns the script's record as it was, with the name that it is to have.
    async fn make_room(&self, key: &ScriptKey, deadline: Instant) -> Result<Record, CloudError> {
        if matches!(key.role, Role::Member | Role::Dispatcher) {
            self.make_namespace().await?;
        }
        if key.role != Role::Member {
            self.survey().await?;
        }
        loop {
            if !self.cloud.is_wanted(key) {
                let sentence =
                    format!("{} was evicted during its upload. Try again.", key.subject());
                return Err(CloudError::passing(sentence, Duration::ZERO));
            }
            let vacated = self.account.vacated.notified();
            let config = self.cloud.settings.load_full();
            let admission =
                self.account.ledger.lock().admit(key, &self.cloud.tag, &config, Instant::now());
            match admission {
                Ok(before) => return Ok(before),
                Err(NoRoom::AtAll) => {
                    return Err(ErrorCode::CloudflareRefused
                        .says(format!(
                            "The Cloudflare account has no room for another script: its quota is {}, and \
                             the rest is taken or reserved. The owner can delete some, or use `dynamic`.",
                            self.cloud.share(&config).quota
                        ))
                        .into());
                }
                Err(NoRoom::Yet) => self.cloud.notify(),
            }
            if tokio::time::timeout_at(deadline.into(), vacated).await.is_err() {
                let sentence = "The Cloudflare account is full until evicted Workers have been deleted. Try again.";
                return Err(CloudError::passing(sentence, Duration::from_secs(2)));
            }
        }
    }

    /// An upload leaves in place the secrets that it does not name, where the new code could read
    /// them. So they go first. Returns the script's record as it is then.
    async fn delete_dropped_secrets(
        &self,
        key: &ScriptKey,
        script: &Script,
        before: &Record,
    ) -> Result<Record, CloudError> {
        let mut record = before.clone();
        if key.capability.is_none() || !before.held && before.unsure_until <= system_time() {
            return Ok(record);
        }
        let secrets = self.api.secrets(self.place(key), &before.name).await?;
        for secret in secrets.iter().filter(|secret| !script.binds(secret)) {
            // Without it, what is there is no longer that build.
            record = Record { held: true, build: None, ..record };
            self.note(key, record.clone()).await?;
            self.api.delete_secret(self.place(key), &record.name, secret).await?;
        }
        Ok(record)
    }

    async fn upload(
        &self,
        key: &ScriptKey,
        script: &Script,
        before: &Record,
    ) -> Result<(), CloudError> {
        let before = &self.delete_dropped_secrets(key, script, before).await?;
        let unsure_until = system_time() + LATE_LANDING;
        let trigger = script.trigger.clone().or_else(|| before.trigger.clone());
        let mut record =
            Record { name: before.name.clone(), held: true, build: None, unsure_until, trigger };
        self.note(key, record.clone()).await?;

        let unanswered = self.api.unanswered();
        let tag = &self.cloud.tag;
        let mut result = self.api.upload(self.place(key), &record.name, script, tag).await;
        if self.api.unanswered() == unanswered {
            record.unsure_until = before.unsure_until;
            if result.is_err() {
                record = before.clone();
            }
        }
        let is_repeat = before.build.as_ref() == Some(&script.build);
        if result.is_ok() && key.role != Role::Member && (before.build.is_none() || is_repeat) {
            result = self.enable(&record.name).await;
        }
        if result.is_ok() {
            result = self.set_trigger(&script.trigger, before, &mut record).await;
        } else if before.trigger.is_none() {
            record.trigger = None;
        }
        if result.is_ok() || is_repeat {
            record.build = Some(script.build.clone());
        }
        self.note(key, record).await?;
        self.cloud.recounted.notify_one();
        result
    }

    /// One part of the API can be slow to hear of a script that another has taken.
    async fn enable(&self, name: &str) -> Result<(), CloudError> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            match self.api.enable(name).await {
                Err(error) if !error.is(&error::NO_SUCH_SCRIPT) => return Err(error),
                Err(error) if attempt == ENABLE_ATTEMPTS => return Err(error.retry_soon()),
                Err(_) => tokio::time::sleep(Duration::from_millis(100) * (1 << attempt)).await,
                Ok(()) => return Ok(()),
            }
        }
    }

    fn learn_quota(&self) {
        let mut ledger = self.account.ledger.lock();
        let (pool, others) = ledger.count_scripts();
        ledger.found_quota = Some(pool + others);
        tracing::warn!(
            quota = pool + others,
            "Cloudflare allows fewer scripts than worker_pool.total_quota"
        );
        self.cloud.notify();
    }

    async fn note(&self, key: &ScriptKey, record: Record) -> Result<(), CloudError> {
        self.account.ledger.lock().put(key, record.clone(), Instant::now());
        Ok(self.cloud.registry.save_script(&self.account.id, key, &record).await?)
    }

    fn place(&self, key: &ScriptKey) -> Namespace<'_> {
        (key.role == Role::Member).then_some(&self.cloud.tag)
    }
}
