//! Trying a token, taking up an account, and saying how things stand with it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{
    AccountView, Action, CloudflareState, CloudflareView, ConnectRequest, Event, TokenKind,
    TokenVerdict,
};
use sigil_base::config::AccountId;

use super::rest::Api;
use super::{Cloud, CloudError, Session};

const PERMISSIONS: [&str; 2] =
    ["Account, Workers Scripts, Edit", "Account, Workers KV Storage, Edit"];
const TOKEN_PAGE: &str = "https://dash.cloudflare.com/profile/api-tokens";

/// How long a disconnect waits for deletes that are under way.
const LAST_DELETES: Duration = Duration::from_secs(5);

impl Cloud {
    pub fn view(&self) -> CloudflareView {
        let config = self.settings.load();
        let account = self.account();
        let (state, problem) = match &account {
            Some(_) => self.link.health(),
            None => (CloudflareState::NotConnected, None),
        };
        let seen = account.as_ref().and_then(|account| {
            let subdomain = account.subdomain.lock().clone();
            let ledger = account.ledger.lock();
            let mut foreign_scripts: Vec<_> =
                ledger.survey.as_ref()?.foreign.iter().cloned().collect();
            foreign_scripts.sort();
            let (share, (pool, others)) = (ledger.share(&config), ledger.count_scripts());
            let unrecorded_scripts = ledger.unrecorded().len();
            Some(AccountView {
                own_scripts: pool + others - foreign_scripts.len() - unrecorded_scripts,
                quota: share.quota,
                pool_slots: share.slots,
                subdomain,
                foreign_scripts,
                unrecorded_scripts,
            })
        });
        CloudflareView {
            state,
            problem,
            account_id: account.as_ref().map(|account| account.id.clone()),
            plan: config.cloudflare.plan,
            permissions: PERMISSIONS.map(Into::into).into(),
            token_page: TOKEN_PAGE.into(),
            account: seen,
            pending_deletes: account.map_or(0, |account| self.unwanted(&account).len()),
            api_calls_left: self
                .link
                .budget
                .lock()
                .left(config.cloudflare.api_budget.get(), Instant::now()),
        }
    }

    /// Asks Cloudflare whether the token is good, and stores nothing.
    pub async fn verify(&self, token: &str, account_id: Option<&str>) -> ApiResult<TokenVerdict> {
        let token = check_shape(token)?;
        let typed = account_id.map(parse_account).transpose()?;
        let api = Api::trial(self.link.clone(), token, "");
        let as_user = unless_refused(api.verify("/user").await)?;
        let accounts = unless_refused(api.accounts().await)?.unwrap_or_default();
        let (kind, status) = match as_user {
            Some(status) => (TokenKind::User, Some(status)),
            // The user's endpoint takes a good account token for a bad one.
            None => {
                let listed = accounts.first().map(|account| account.id.as_str());
                match typed.as_ref().and_then(AccountId::get).or(listed) {
                    Some(id) => (
                        TokenKind::Account,
                        unless_refused(api.verify(&format!("/accounts/{id}")).await)?,
                    ),
                    None if token.starts_with("cfut_") => (TokenKind::User, None),
                    None => {
                        return Err(invalid(
                            "account_id",
                            "Cloudflare does not know this as a user's token. If it is an account's, give the account id too.",
                        ));
                    }
                }
            }
        };
        match status.as_deref() {
            Some("active") => Ok(TokenVerdict { kind, accounts }),
            Some(status) => Err(invalid(
                "token",
                format!("This token is {status}. Make a new one at {TOKEN_PAGE}."),
            )),
            None => Err(invalid(
                "token",
                format!(
                    "Cloudflare does not know this token. Copy it again, or make a new one at {TOKEN_PAGE}."
                ),
            )),
        }
    }

    /// Makes sure that the token can do our work on the account, whose id this returns.
    pub async fn try_account(self: &Arc<Self>, request: &ConnectRequest) -> ApiResult<String> {
        let id = parse_account(&request.account_id)?.get().unwrap_or_default().to_owned();
        if let Some(present) = self.account().filter(|present| present.id != id)
            && present.ledger.lock().held().next().is_some()
        {
            return Err(ErrorCode::InUse.says(
                "The connected account still holds scripts of ours. Switch to `local`, unpublish, and \
                 clean the account up first.",
            ).advising("`sigil cloudflare cleanup` does that last step.", Action::CleanUpCloudflare));
        }
        let token = match &request.token {
            Some(token) => token.trim().to_owned(),
            None => self.token().await?,
        };
        self.verify(&token, Some(&id)).await?;
        let api = Api::trial(self.link.clone(), &token, &id);
        let session = Session { cloud: self.clone(), account: self.account_with_id(&id), api };
        session.adopt_account(request.subdomain.as_deref()).await.map_err(|error| match error {
            _ if error.is_about_the_token() => invalid(
                "token",
                format!(
                    "The token is good, but may not edit Workers on this account. Check the account id, and give the token these permissions: {}.",
                    PERMISSIONS.join("; ")
                ),
            ),
            CloudError { code: Some(7003), api: error } => invalid("account_id", error.error),
            CloudError { code: Some(10031 | super::error::NO_SUBDOMAIN), api: error } => invalid("subdomain", error.error),
            other => other.api,
        })?;
        Ok(id)
    }

    /// Reconciles now. How that went is in the view.
    pub async fn refresh(self: &Arc<Self>) -> ApiResult<CloudflareView> {
        let session = self.session().await?;
        session.account.ledger.lock().found_quota = None;
        let result = session.reconcile().await;
        self.notify();
        self.events.publish(Event::Backend);
        let view = self.view();
        Ok(CloudflareView { problem: view.problem.or(result.err().map(|it| it.api.error)), ..view })
    }

    /// Without the token, a capability's Worker could be neither updated nor taken down.
    pub async fn require_nothing_left(&self) -> ApiResult<()> {
        if let Some(record) = self.publication_records().await?.first() {
            return Err(ErrorCode::InUse
                .says(format!("{} is published. Unpublish it first.", record.capability)));
        }
        let Some(account) = self.account() else { return Ok(()) };
        let deadline = tokio::time::Instant::now() + LAST_DELETES;
        self.notify();
        loop {
            let vacated = account.vacated.notified();
            let left = account.ledger.lock().held().find_map(|(key, _)| key.capability.clone());
            let Some(left) = left else { return Ok(()) };
            if self.is_offline() || tokio::time::timeout_at(deadline, vacated).await.is_err() {
                return Err(ErrorCode::InUse.says(format!(
                    "The Worker of {left} is still on Cloudflare, with its secrets, and deleting it \
                     takes the token. Try again when Cloudflare can be reached. To disconnect \
                     regardless, empty cloudflare.account_id in config.yaml."
                )));
            }
        }
    }
}

impl Session {
    async fn adopt_account(&self, label: Option<&str>) -> Result<(), CloudError> {
        if self.read_subdomain().await?.is_none()
            && let Some(label) = label.map(str::trim)
        {
            let is_label = (1..=63).contains(&label.len())
                && label.trim_matches('-') == label
                && label.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
            if !is_label {
                let sentence =
                    "A subdomain is up to 63 lower-case letters, digits and inner hyphens.";
                return Err(invalid("subdomain", sentence).into());
            }
            self.api.register_subdomain(label).await?;
        }
        self.check_access().await
    }
}

fn check_shape(token: &str) -> ApiResult<&str> {
    let token = token.trim();
    let is_old_key =
        (37..=45).contains(&token.len()) && token.bytes().all(|b| b.is_ascii_hexdigit());
    if token.starts_with("cfk_") || is_old_key {
        return Err(invalid(
            "token",
            format!(
                "That is the Global API Key, which can do anything and is no token. Make a token at {TOKEN_PAGE}."
            ),
        ));
    }
    if !(20..=300).contains(&token.len()) || !token.bytes().all(|b| b.is_ascii_graphic()) {
        return Err(invalid(
            "token",
            "That is no Cloudflare token. Paste the token alone, with nothing around it.",
        ));
    }
    Ok(token)
}

fn parse_account(text: &str) -> ApiResult<AccountId> {
    AccountId::parse(text)
        .map_err(|problem| invalid("account_id", format!("That is no account id: {problem}.")))
}

/// `None` if Cloudflare has said no, and an error only if it could not be asked.
fn unless_refused<T>(result: Result<T, CloudError>) -> ApiResult<Option<T>> {
    match result {
        Err(error) if error.api.code == ErrorCode::CloudflareRefused => Ok(None),
        other => Ok(Some(other?)),
    }
}

fn invalid(field: &str, sentence: impl Into<String>) -> ApiError {
    ErrorCode::InvalidRequest.says(sentence).about(field)
}
