//! `X-Sigil-Webhook`: where a deferred call's result is posted, once.

use std::time::Duration;

use bytes::Bytes;
use http::Request;
use http::header::{CONTENT_TYPE, HeaderMap};
use url::Url;

use crate::api::REQUEST_ID_HEADER;
use crate::body::whole_body;
use crate::capability::HostPort;
use crate::error::{ApiResult, ErrorCode};
use crate::gateway::{Origin, Target};
use crate::outbound::parse_url;

const HEADER: &str = "x-sigil-webhook";
const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Webhook(Url);

impl Webhook {
    pub fn read(origin: &Origin, target: &Target, headers: &HeaderMap) -> ApiResult<Option<Self>> {
        let Some(value) = headers.get(HEADER) else { return Ok(None) };
        let (url, host) = parse_url(value.to_str().unwrap_or_default()).map_err(|_| {
            ErrorCode::InvalidRequest.says("X-Sigil-Webhook must be an http or https URL.")
        })?;
        if !is_allowed(origin, target, &host) {
            return Err(ErrorCode::GrantMissing.says(format!(
                "The webhook's {host} is not granted. List it in `hosts` of a capability of your own, \
                 and have the owner approve it."
            )));
        }
        Ok(Some(Self(url)))
    }

    pub async fn deliver(
        self,
        origin: &Origin,
        target: &Target,
        json: Bytes,
    ) -> Result<(), String> {
        let request = Request::post(self.0.as_str())
            .header(CONTENT_TYPE, "application/json")
            .header(REQUEST_ID_HEADER, &*origin.request_id)
            .body(whole_body(json))
            .map_err(|error| error.to_string())?;
        let sending = origin.send(request, |host| is_allowed(origin, target, host));
        match tokio::time::timeout(TIMEOUT, sending).await {
            Ok(Ok(response)) if response.status().is_success() => Ok(()),
            Ok(Ok(response)) => Err(format!("it answered {}.", response.status())),
            Ok(Err(problem)) => Err(problem),
            Err(_) => Err("it gave no answer.".into()),
        }
    }
}

/// A grant is the author's, so another agent cannot aim a public capability's result with it.
fn is_allowed(origin: &Origin, target: &Target, host: &HostPort) -> bool {
    origin.caller.is_owner() || !target.exposed && target.is_granted(origin, host)
}
