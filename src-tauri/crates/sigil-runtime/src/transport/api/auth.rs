//! What a request passes before any handler sees it.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use http::header::{AUTHORIZATION, HOST, HeaderMap, HeaderValue, ORIGIN};
use http::uri::Authority;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::CallKind;
use sigil_base::access::{Caller, TOKEN_PREFIX};
use sigil_base::config::{Config, MachineName};
use sigil_base::headers::new_request_id;
use sigil_base::headers::{API_KEY_HEADERS, REQUEST_ID_HEADER, api_key, bearer_token};
use sigil_base::instance::CHALLENGE_HEADER;
use sigil_layers::traffic::Tracer;
use sigil_listen::server::Connection;
use sigil_listen::sharing::Certificate;

use super::Shared;
use crate::console::Console;

/// How a request came.
#[derive(Clone)]
pub(crate) enum Channel {
    /// From our own window, in this process. It is the owner's.
    Window,
    Port(Connection),
}

impl Channel {
    pub(super) fn is_window(&self) -> bool {
        matches!(self, Self::Window)
    }

    pub(super) fn connection(&self) -> Option<&Connection> {
        match self {
            Self::Window => None,
            Self::Port(connection) => Some(connection),
        }
    }
}

#[derive(Clone)]
pub(super) struct RequestId(pub Arc<str>);

/// Refuses a request if its connection is over the limit, and keeps web pages out. A hook's key is
/// all that counts there, wherever the request comes from.
pub(super) fn admit(
    console: &Console,
    channel: &Channel,
    request: &mut Request,
    is_hook: bool,
) -> ApiResult<()> {
    let Channel::Port(connection) = channel else { return Ok(()) };
    match (connection.refusal(), connection.certificate()) {
        (Some(refusal), _) => Err(refusal.clone()),
        (None, _) if is_hook => Ok(()),
        (None, Some(_)) => admit_machine(console, request),
        (None, None) => check_provenance(console, request),
    }
}

/// Without it, `sigil` would take the refusal of its connection for another program's.
pub(super) fn proof_for_refusal(
    console: &Console,
    channel: &Channel,
    headers: &HeaderMap,
) -> Option<HeaderValue> {
    channel.connection()?.refusal()?;
    let challenge = headers.get(CHALLENGE_HEADER)?;
    console.port.current()?.instance.proof(challenge.as_bytes())?.try_into().ok()
}

pub(super) async fn authenticate(
    State(console): Shared,
    Extension(channel): Extension<Channel>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let caller = identify(&console, &channel, request.headers(), None)?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// A wrong token is the commonest reason that an agent's calls fail, so the owner is shown them.
pub(super) fn identify_caller(
    console: &Arc<Console>,
    channel: &Channel,
    kind: CallKind,
    id: &Arc<str>,
    request: &Request,
) -> ApiResult<Caller> {
    let second = (kind == CallKind::Model).then(|| api_key(request.headers())).flatten();
    identify(console, channel, request.headers(), second).inspect_err(|refusal| {
        Tracer::begin(
            &console.layers.traffic,
            kind,
            None,
            id,
            (request.method(), request.uri().path()),
        )
        .refused(refusal);
    })
}

/// By its certificate; or else by its bearer token, or by a `second` that the route also takes.
pub(super) fn identify(
    console: &Console,
    channel: &Channel,
    headers: &HeaderMap,
    second: Option<&str>,
) -> ApiResult<Caller> {
    let Channel::Port(connection) = channel else { return Ok(Caller::owner()) };
    let mut tokens = bearer_token(headers).into_iter().chain(second).peekable();
    if let Some(certificate) = connection.certificate() {
        return identify_machine(console, certificate, tokens);
    }
    let sentence = match tokens.peek() {
        Some(_) => {
            "This token is wrong, or has been revoked or rotated. Ask the owner for a new one."
        }
        None => {
            "No token was sent. Add the header `Authorization: Bearer TOKEN`; the owner gets one with `sigil agent add NAME`."
        }
    };
    let caller = tokens.find_map(|token| console.access.identify(token, console.clock.wall()));
    caller.ok_or_else(|| ErrorCode::Unauthorized.says(sentence))
}

pub(super) async fn require_owner(request: Request, next: Next) -> ApiResult<Response> {
    if !request.extensions().get::<Caller>().is_some_and(|caller| caller.name.is_owner()) {
        return Err(ErrorCode::Forbidden.says(
            "Only the owner may use this route. Ask them to do it in the window or with `sigil`.",
        ));
    }
    Ok(next.run(request).await)
}

/// A client that hangs up drops its handler. A change must not stop between the registry and the
/// catalog, so it runs as a task of its own, which quitting waits for, and off the worker threads.
pub(super) async fn finish_changes(
    State(console): Shared,
    request: Request,
    next: Next,
) -> ApiResult<Response> {
    if request.method().is_safe() {
        return Ok(next.run(request).await);
    }
    Ok(console.work.spawn(next.run(request))?.await?)
}

/// A token adds nothing to a certificate. Another's is refused, lest its sender think that it counts.
fn identify_machine<'a>(
    console: &Console,
    Certificate { agent, .. }: &Certificate,
    mut tokens: impl Iterator<Item = &'a str>,
) -> ApiResult<Caller> {
    let caller = console.access.caller(agent).ok_or_else(|| {
        ErrorCode::Unauthorized.says(format!(
            "The token of {agent} is revoked, which locks its certificates out too. The owner can \
             let it back in with `sigil agent rotate {agent}`."
        ))
    })?;
    let holder = |token| console.access.identify(token, console.clock.wall());
    if tokens.any(|token| holder(token).is_none_or(|holder| holder.name != *agent)) {
        return Err(ErrorCode::Forbidden.says(format!(
            "This certificate is the agent {agent}, and the token that was sent is not {agent}'s. \
             Leave it out: the certificate is enough."
        )));
    }
    Ok(caller)
}

/// The shared listener is for programs, and answers to the names in its certificate.
fn admit_machine(console: &Console, request: &mut Request) -> ApiResult<()> {
    let host = request.headers().get(HOST).and_then(|it| Authority::try_from(it.as_bytes()).ok());
    let is_ours = |authority: &Authority| console.sharing.answers_to(authority.host());
    if !host.as_ref().is_some_and(is_ours) || !request.uri().authority().is_none_or(is_ours) {
        return Err(ErrorCode::ForeignHost.says(
            "The Host header does not name this machine. Use a name that `sigil share` lists, or \
             have the owner add yours to sharing.names.",
        ));
    }
    if request.headers().contains_key(ORIGIN) || request.headers().contains_key("sec-fetch-site") {
        return Err(from_a_web_page());
    }
    if ["/_console", "/_api/sign-in"].iter().any(|path| request.uri().path().starts_with(path)) {
        return Err(ErrorCode::Forbidden.says("The console opens only on the owner's own machine."));
    }
    // Model clients insist on a key, so they are given a dummy, which must not be taken for a token.
    let is_dummy = |token: &str| !token.starts_with(TOKEN_PREFIX);
    if api_key(request.headers()).is_some_and(is_dummy) {
        for name in &API_KEY_HEADERS {
            request.headers_mut().remove(name);
        }
    }
    if bearer_token(request.headers()).is_some_and(is_dummy) {
        request.headers_mut().remove(AUTHORIZATION);
    }
    Ok(())
}

fn from_a_web_page() -> sigil_api::error::ApiError {
    ErrorCode::ForeignOrigin
        .says("Web pages cannot call Sigil Console. Call it from a program, with no Origin header.")
}

/// The caller's own id is kept, if it is fit for a log and a URL.
pub(super) fn request_id(headers: &HeaderMap) -> Arc<str> {
    let is_plain = |id: &&str| {
        (1..=128).contains(&id.len())
            && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.:".contains(&b))
    };
    let sent =
        headers.get(REQUEST_ID_HEADER).and_then(|value| value.to_str().ok()).filter(is_plain);
    sent.map_or_else(new_request_id, Arc::from)
}

/// The Host check defeats DNS rebinding. Any port passes it, so that an SSH tunnel works.
fn check_provenance(console: &Console, request: &Request) -> ApiResult<()> {
    let headers = request.headers();
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(HOST.as_str()).unwrap_or_default();
    let is_ours = |host: &str| is_loopback(host) || is_allowed(host, &console.settings.load());
    if !is_ours(host) || request.uri().authority().is_some_and(|it| !is_ours(it.as_str())) {
        return Err(ErrorCode::ForeignHost.says(
            "The Host header does not name this machine. Use 127.0.0.1 or localhost. The owner can give \
             a tunnel one capability with `sigil hook`, or add a container's name for this machine to allowed_hosts.",
        ));
    }
    let is_other_origin =
        text(ORIGIN.as_str()).is_some_and(|origin| origin.strip_prefix("http://") != Some(host));
    // An image or a script tag sends no Origin, but the browser still says where it comes from.
    let is_other_site = matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"));
    let opens_console =
        text("sec-fetch-dest") == Some("document") && request.uri().path().starts_with("/_console");
    if is_other_origin || is_other_site && !opens_console {
        return Err(from_a_web_page());
    }
    Ok(())
}

fn is_allowed(host: &str, config: &Config) -> bool {
    let authority = Authority::try_from(host).ok().filter(|_| !host.contains('@'));
    let name = authority.and_then(|it| MachineName::try_from(it.host().to_owned()).ok());
    name.is_some_and(|name| config.allowed_hosts.contains(&name))
}

fn is_loopback(host: &str) -> bool {
    // What nearly every request says, told without building an `Authority`.
    let port = host.strip_prefix("127.0.0.1:").or_else(|| host.strip_prefix("localhost:"));
    if port.is_some_and(|port| port.bytes().all(|byte| byte.is_ascii_digit())) {
        return true;
    }
    Authority::try_from(host).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        !host.contains('@')
            && (name.eq_ignore_ascii_case("localhost")
                || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
    })
}
