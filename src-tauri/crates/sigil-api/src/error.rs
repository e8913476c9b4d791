//! The one error shape of every interface. Programs read `code`; people read `error`.

use std::time::Duration;

use axum::response::{IntoResponse, Response};
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{Action, Layer, Remedy};

pub type ApiResult<T> = Result<T, ApiError>;

/// Marks a response as our own refusal, where a capability could have sent the same JSON.
pub const ERROR_HEADER: &str = "x-sigil-error";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize, ToSchema)]
#[error("{error}")]
pub struct ApiError {
    /// A sentence that names the cause and the next step.
    pub error: String,
    pub code: ErrorCode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<Layer>,
    /// Seconds, where waiting helps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u64>,
    /// The request field, input property or config key at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// In the author's code, or in the config file. From 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Box<Remedy>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    InvalidJson,
    InvalidRequest,
    InvalidName,
    InvalidCode,
    InvalidSchema,
    InvalidInput,
    InvalidConfig,
    MissingDependency,
    DependencyCycle,
    DependencyTooDeep,
    Unsupported,
    Unauthorized,
    Forbidden,
    ForeignHost,
    ForeignOrigin,
    GrantMissing,
    NotFound,
    MethodNotAllowed,
    BodyTimeout,
    AlreadyExists,
    InUse,
    CapabilityBusy,
    NotConnected,
    NoLru,
    WrongBackend,
    Outdated,
    TooLarge,
    DeployCooldown,
    QuotaExceeded,
    /// A remote MCP server has answered 429.
    RateLimited,
    CapabilityError,
    CpuLimit,
    MemoryLimit,
    Internal,
    CloudflareRefused,
    CloudflareUnavailable,
    RegistryUnavailable,
    SandboxFailed,
    BreakerOpen,
    QueueFull,
    SecretsLocked,
    Draining,
    StorageFailed,
    QueueTimeout,
    Timeout,
    NoRoute,
    ModelNotFound,
    ContextLengthExceeded,
    RouteFailed,
    UpstreamFailed,
    ServerFailed,
    SignInRequired,
    UnsupportedEncoding,
    UpgradeRequired,
    LoopDetected,
    InvalidFrame,
    PayloadMismatch,
    SchemaViolation,
    SchemaUnavailable,
    Paused,
    InvalidResumeToken,
    Gone,
    GuardUnavailable,
    TooManyConnections,
    HeaderTimeout,
    HeadersTooLarge,
    ConnectionIdle,
    NotShared,
    /// On the model routes it is the number 42201.
    ContentBlocked,
}

impl ErrorCode {
    pub fn status(self) -> StatusCode {
        use ErrorCode::*;
        match self {
            InvalidJson
            | InvalidRequest
            | InvalidName
            | InvalidCode
            | InvalidSchema
            | InvalidInput
            | InvalidConfig
            | InvalidFrame
            | MissingDependency
            | DependencyCycle
            | DependencyTooDeep
            | Unsupported
            | PayloadMismatch
            | ContextLengthExceeded => StatusCode::BAD_REQUEST,
            Unauthorized => StatusCode::UNAUTHORIZED,
            Forbidden | ForeignHost | ForeignOrigin | GrantMissing | InvalidResumeToken
            | SignInRequired => StatusCode::FORBIDDEN,
            NotFound | NoRoute | ModelNotFound => StatusCode::NOT_FOUND,
            MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            BodyTimeout | HeaderTimeout | ConnectionIdle => StatusCode::REQUEST_TIMEOUT,
            AlreadyExists | InUse | CapabilityBusy | Outdated | NotConnected | NoLru
            | WrongBackend | NotShared => StatusCode::CONFLICT,
            Gone => StatusCode::GONE,
            TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            HeadersTooLarge => StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE,
            UnsupportedEncoding => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            SchemaViolation | ContentBlocked => StatusCode::UNPROCESSABLE_ENTITY,
            UpgradeRequired => StatusCode::UPGRADE_REQUIRED,
            DeployCooldown | QuotaExceeded | RateLimited => StatusCode::TOO_MANY_REQUESTS,
            CapabilityError | CpuLimit | MemoryLimit | RouteFailed | Internal => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            CloudflareRefused | RegistryUnavailable | UpstreamFailed | ServerFailed => {
                StatusCode::BAD_GATEWAY
            }
            SandboxFailed
            | BreakerOpen
            | QueueFull
            | QueueTimeout
            | SecretsLocked
            | Draining
            | StorageFailed
            | TooManyConnections
            | CloudflareUnavailable
            | SchemaUnavailable
            | GuardUnavailable => StatusCode::SERVICE_UNAVAILABLE,
            Timeout | Paused => StatusCode::GATEWAY_TIMEOUT,
            LoopDetected => StatusCode::LOOP_DETECTED,
        }
    }

    /// An error with this code.
    pub fn says(self, sentence: impl Into<String>) -> ApiError {
        ApiError {
            error: sentence.into(),
            code: self,
            layer: None,
            retry_after: None,
            field: None,
            line: None,
            column: None,
            remedy: None,
        }
    }
}

impl ApiError {
    /// A refusal by the protocol layer.
    pub fn protocol(code: ErrorCode, sentence: impl Into<String>) -> Self {
        code.says(sentence).in_layer(Layer::Protocol)
    }

    pub fn draining() -> Self {
        ErrorCode::Draining
            .says("Sigil Console is quitting and takes no new calls. Try again once it is back.")
            .in_layer(Layer::Connection)
            .retry_in(Duration::from_secs(5))
    }

    /// Also the answer for another agent's private capability, which must look no different.
    pub fn no_such_capability(id: &sigil_core::CapabilityId) -> Self {
        ErrorCode::NotFound
            .says(format!("There is no capability {id}. Deploy it, or search for its full name."))
    }

    /// Ends the sentence with `words`, in whose place the window shows a button for the `action`.
    pub fn advising(self, words: impl Into<String>, action: impl Into<Option<Action>>) -> Self {
        let remedy = Remedy { words: words.into(), action: action.into() };
        Self {
            error: format!("{} {}", self.error, remedy.words),
            remedy: Some(Box::new(remedy)),
            ..self
        }
    }

    /// The sentence without that advice.
    pub fn cause(&self) -> &str {
        let advised = self.remedy.as_ref().and_then(|it| self.error.strip_suffix(&it.words));
        advised.map_or(&self.error, str::trim_end)
    }

    /// The code of `id` may not run until the owner has approved something. The `version` is needed
    /// where another one waits.
    pub fn ungranted(id: &sigil_core::CapabilityId, version: Option<u32>, cause: String) -> Self {
        let version = version.map(|number| format!(" --version {number}")).unwrap_or_default();
        let words =
            format!("Ask the owner to approve it with `sigil grant approve {id}{version}`.");
        ErrorCode::GrantMissing.says(cause).advising(words, Action::ReviewGrants)
    }

    pub fn in_layer(self, layer: Layer) -> Self {
        Self { layer: Some(layer), ..self }
    }

    pub fn about(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub fn retry_in(self, wait: Duration) -> Self {
        Self { retry_after: Some(whole_seconds(wait)), ..self }
    }

    /// Adds the headers that go with it, whatever the shape of the body.
    pub fn mark(&self, headers: &mut HeaderMap) {
        headers.insert(ERROR_HEADER, HeaderValue::from_static("true"));
        if let Some(seconds) = self.retry_after {
            headers.insert(RETRY_AFTER, seconds.into());
        }
        if self.code == ErrorCode::Unauthorized {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
    }
}

/// Rounded up, so that a client that waits this long is not early.
pub fn whole_seconds(wait: Duration) -> u64 {
    (wait.as_secs() + u64::from(wait.subsec_nanos() > 0)).max(1)
}

impl From<sigil_core::NameError> for ApiError {
    fn from(error: sigil_core::NameError) -> Self {
        ErrorCode::InvalidName.says(error.to_string())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = (self.code.status(), axum::Json(&self)).into_response();
        self.mark(response.headers_mut());
        response
    }
}

impl From<tokio::task::JoinError> for ApiError {
    fn from(error: tokio::task::JoinError) -> Self {
        tracing::error!(%error, "a task failed");
        ErrorCode::Internal.says("Sigil Console failed on this request. Its log has the details.")
    }
}
