//! Cloudflare's failures, each as a plain sentence. Programs branch on its numeric codes.

use std::time::Duration;

use http::StatusCode;
use sigil_api::error::{ApiError, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::Action;
use sigil_store::registry::RegistryError;

use crate::backend::InvokeError;

pub(super) const NO_SUCH_SCRIPT: [u32; 2] = [10007, 10090];
pub(super) const NO_SUCH_BINDING: u32 = 10056;
pub(super) const TOO_MANY_SCRIPTS: u32 = 10037;
pub(super) const NO_SUCH_NAMESPACE: u32 = 100_119;
pub(super) const NAMESPACE_EXISTS: u32 = 100_120;
pub(super) const BOUND_STORE_MISSING: u32 = 10041;
pub(super) const NO_SUCH_STORE: u32 = 10013;
pub(super) const STORE_EXISTS: u32 = 10014;
pub(super) const STORE_IN_USE: u32 = 10052;
pub(super) const NO_SUBDOMAIN: u32 = 10063;
const DOES_NOT_START: [u32; 3] = [10021, 10006, 10068];
/// Too large, or with bindings that cannot be had.
const DOES_NOT_FIT: [u32; 5] = [10027, 10054, 10055, 10085, 10181];
const TOKEN_REFUSED: [u32; 7] = [1000, 6003, 6111, 9106, 9109, 10000, 10023];

#[derive(Clone, Debug)]
pub struct CloudError {
    /// Cloudflare's own, if it gave one.
    pub(super) code: Option<u32>,
    /// What we tell our own caller.
    pub api: ApiError,
}

impl CloudError {
    /// The API has said no, and would say so again.
    pub(super) fn refusal(status: StatusCode, code: Option<u32>, message: &str) -> Self {
        let message = shorten(message.trim().trim_end_matches('.'), 500);
        let is_unauthorized = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        let code = code.or(is_unauthorized.then_some(10000));
        let sentence = match code.unwrap_or_default() {
            code if TOKEN_REFUSED.contains(&code) => {
                "Cloudflare does not accept the token: it has expired or been revoked, is for another \
                 account, or lacks the permission to edit Workers Scripts or Workers KV Storage."
                    .into()
            }
            code if DOES_NOT_START.contains(&code) => {
                format!("Cloudflare does not start the code: {message}. Mend it and deploy again.")
            }
            7003 => "Cloudflare knows no account with this id. Check cloudflare.account_id.".into(),
            10015 => "This Cloudflare account may not use Workers. Open Workers in its dashboard once.".into(),
            10027 => "The code, with its dependencies, is too large for Cloudflare. Deploy less.".into(),
            10031 => "That workers.dev subdomain is taken. Choose another.".into(),
            STORE_IN_USE => "A script still uses this KV namespace. It can go once that script has.".into(),
            10054 => "A secret is over 5 kB, the most that a Worker can hold. Use a shorter one, or `local`.".into(),
            10055 => "It has more secrets, with those of its dependencies, than a Worker can hold. Bind fewer.".into(),
            10072 => {
                "This Cloudflare account has all the Cron Triggers that it may have: 5 on the Free \
                 plan, and 250 on a paid one. Unpublish or pause another schedule, or leave this one \
                 to run here."
                    .into()
            }
            10085 => "Cloudflare has no such R2 bucket. The owner can mend its name under cloudflare.r2.".into(),
            10181 => "Cloudflare has no such D1 database. The owner can mend its id under cloudflare.d1.".into(),
            NO_SUBDOMAIN => {
                "This Cloudflare account has no workers.dev subdomain. Connecting it registers \
                 one of your choice."
                    .into()
            }
            10121 => {
                "This Cloudflare account lacks Workers for Platforms, which `platform` needs. Buy it \
                 ($25 a month; it takes some minutes to show), or use another backend."
                    .into()
            }
            10195 => {
                "This Cloudflare account is on the Free plan, and `dynamic` needs Workers Paid \
                 ($5 a month). Upgrade it, or use `worker-pool`."
                    .into()
            }
            0 => format!("Cloudflare refused the request with {status}. Check cloudflare.api_base."),
            code => format!("Cloudflare refused the request: {message} (code {code})."),
        };
        let mut api = ErrorCode::CloudflareRefused.says(sentence);
        if code.is_some_and(|code| TOKEN_REFUSED.contains(&code)) {
            api = api
                .advising("`sigil cloudflare connect` takes another.", Action::ConnectCloudflare);
        }
        Self { code, api }
    }

    /// Trying again after `wait` may succeed.
    pub fn passing(sentence: impl Into<String>, wait: Duration) -> Self {
        ErrorCode::CloudflareUnavailable.says(sentence).retry_in(wait).into()
    }

    /// For a refusal that only says that Cloudflare has not caught up with itself.
    pub(super) fn retry_soon(self) -> Self {
        Self::passing(format!("{} Try again.", self.api), Duration::from_secs(2))
    }

    pub(super) fn is(&self, codes: &[u32]) -> bool {
        self.code.is_some_and(|code| codes.contains(&code))
    }

    pub(super) fn is_about_the_token(&self) -> bool {
        self.is(&TOKEN_REFUSED)
    }
}

/// Takes these refusals for success.
pub(super) fn tolerate<T>(
    result: Result<T, CloudError>,
    codes: &[u32],
) -> Result<Option<T>, CloudError> {
    match result {
        Err(error) if error.is(codes) => Ok(None),
        other => other.map(Some),
    }
}

impl From<ApiError> for CloudError {
    fn from(error: ApiError) -> Self {
        Self { code: None, api: error }
    }
}

impl From<RegistryError> for CloudError {
    fn from(error: RegistryError) -> Self {
        ApiError::from(error).into()
    }
}

impl From<CloudError> for ApiError {
    fn from(error: CloudError) -> Self {
        error.api
    }
}

impl From<CloudError> for InvokeError {
    fn from(error: CloudError) -> Self {
        if error.is(&DOES_NOT_START) || error.is(&DOES_NOT_FIT) {
            // The breaker then keeps each further call from costing another upload.
            return Self::Stopped(ErrorCode::CapabilityError.says(error.api.error));
        }
        Self::Refused(error.api)
    }
}
