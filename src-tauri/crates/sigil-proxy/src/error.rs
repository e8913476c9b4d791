//! Why an exchange with an upstream failed.

use std::time::Duration;

use http::StatusCode;
use sigil_api::error::ApiError;

/// Displayed, each follows the upstream's name and a colon. `via` names the system's proxy, if one
/// is on the way.
#[derive(Clone, Debug, thiserror::Error)]
pub enum UpstreamError {
    #[error("its key is missing. {}", .0.cause().trim_end_matches('.'))]
    KeyMissing(ApiError),
    #[error("its key holds a character that no header can")]
    KeyUnsendable,
    #[error("its URL cannot be used: {0}")]
    BadUrl(String),
    #[error("it takes no calls at present")]
    Unavailable,
    #[error("{authority} cannot be reached{via}: {cause}")]
    Unreachable { authority: String, via: String, cause: DialError },
    #[error("it closed the connection{via}")]
    Closed { via: String },
    #[error("the connection{via} broke: {cause}")]
    Broke { via: String, cause: String },
    #[error("it gave no answer within {0:?}")]
    TimedOut(Duration),
    #[error("its answer is over {} MB", .0 >> 20)]
    TooLarge(usize),
    #[error("it answered {status}{}", .error_message.iter().map(|it| format!(": {it}")).collect::<String>())]
    Status { status: StatusCode, error_message: Option<String> },
    #[error("its answer is not a list of models")]
    NotAModelList,
    #[error("it has none of the metrics that `names` stands for")]
    NoKnownMetrics,
}

impl UpstreamError {
    /// Whether it will be the same until the owner does something, such as start the server.
    pub fn needs_owner(&self) -> bool {
        match self {
            Self::Unreachable { cause, .. } => !matches!(cause, DialError::TimedOut(_)),
            Self::KeyMissing(_) | Self::KeyUnsendable | Self::BadUrl(_) => true,
            _ => false,
        }
    }

    /// Its key is missing or refused, so no call can work. A 403 may be about this request alone.
    pub fn is_about_key(&self) -> bool {
        matches!(
            self,
            Self::KeyMissing(_)
                | Self::KeyUnsendable
                | Self::Status { status: StatusCode::UNAUTHORIZED, .. }
        )
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum DialError {
    #[error("no answer in {0:?} (proxy.connect_timeout)")]
    TimedOut(Duration),
    #[error("its certificate is not trusted; if it is your own, give the upstream a `ca_file`")]
    UnknownIssuer,
    #[error("{0}")]
    Other(String),
}
