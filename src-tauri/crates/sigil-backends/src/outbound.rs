//! Requests made on a capability's word, and the rule that keeps them off the owner's own network.
//!
//! A name is judged inside the resolver that the connection itself uses, so no second look-up can
//! give a different answer. Only what is found to be public goes through the system's [`proxy`].

mod address;
mod echo;
mod proxy;
mod sealed;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http::header::CONTENT_LENGTH;
use http::{Request, Response};
use http_body::Body as _;
use http_body_util::BodyExt;
use reqwest::dns::{Name, Resolve, Resolving};
use reqwest::{Client, ClientBuilder};
use sigil_base::capability::HostPort;
use sigil_base::http_client::{client_builder, root_cause};
use sigil_sandbox::Body;
use tokio::sync::OnceCell;
use url::{Host, Url};

pub use address::Reach;
pub use echo::EchoMask;
pub use sealed::{Unsealed, carries, fill};

#[derive(Default)]
pub struct Outbound {
    /// One for each [`Reach`], so that a connection opened under a grant is never reused without it.
    clients: [OnceCell<Client>; 5],
    proxies: proxy::Proxies,
}

#[derive(Debug, thiserror::Error)]
#[error("it is a loopback, private or link-local address")]
struct OutOfReach;

impl Outbound {
    /// Sends one request and follows no redirect. The error is a sentence for the script.
    pub async fn send(
        &self,
        request: Request<Body>,
        reach: impl FnOnce(&HostPort) -> Reach,
    ) -> Result<Response<Body>, String> {
        let (head, body) = request.into_parts();
        let (url, target) = parse_url(&head.uri.to_string())?;
        let reach = reach(&target);
        // An address that is written out never meets the resolver.
        if literal(&target.host).is_some_and(|address| !reach.allows(address)) {
            return Err(refusal(&target, reach));
        }
        let proxied = self.proxies.client_for(&url, reach).await?;
        let way = if proxied.is_some() { " through the system's proxy" } else { "" };
        let direct = || build(client_builder().dns_resolver(Arc::new(reach)));
        let client = match &proxied {
            Some(client) => client,
            None => self.clients[reach as usize].get_or_try_init(direct).await?,
        };
        let request = client.request(head.method, url).headers(head.headers);
        let stream = |body: Body| reqwest::Body::wrap_stream(body.into_data_stream());
        let request = match body.size_hint().exact() {
            Some(0) => request,
            Some(length) => request.header(CONTENT_LENGTH, length).body(stream(body)),
            None => request.body(stream(body)),
        };
        match request.send().await {
            Ok(response) => {
                let response = Response::from(response);
                Ok(response.map(|body| {
                    body.map_err(move |error| {
                        format!("the response from {target} broke off: {}", root_cause(error))
                            .into()
                    })
                    .boxed_unsync()
                }))
            }
            Err(error) => Err(match root_cause(error) {
                cause if cause == OutOfReach.to_string() => refusal(&target, reach),
                cause => format!("fetch to {target}{way} failed: {cause}"),
            }),
        }
    }
}

pub fn parse_url(text: &str) -> Result<(Url, HostPort), String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let target = url.as_ref().and_then(HostPort::of);
    url.zip(target).ok_or_else(|| "only http and https URLs can be fetched".to_owned())
}

/// Whether this is, as far as can be told without DNS, the given port of this machine.
pub fn is_local_port(target: &HostPort, port: u16) -> bool {
    let is_localhost = matches!(&target.host, Host::Domain(name) if name.trim_end_matches('.').ends_with("localhost"));
    target.port == port
        && (is_localhost
            || literal(&target.host).is_some_and(|it| !Reach::OtherMachines.allows(it)))
}

fn literal(host: &Host) -> Option<IpAddr> {
    match host {
        Host::Ipv4(address) => Some((*address).into()),
        Host::Ipv6(address) => Some((*address).into()),
        Host::Domain(_) => None,
    }
}

fn refusal(target: &HostPort, reach: Reach) -> String {
    match reach {
        Reach::Public => format!(
            "fetch to {target} is refused: {OutOfReach}. Deploy with \"hosts\": [\"{target}\"], and the \
             owner can grant it."
        ),
        Reach::OtherMachines | Reach::Anywhere => format!(
            "fetch to {target} is refused: that is Sigil Console's own port. Use `requires` instead."
        ),
        Reach::Private | Reach::OtherPrivateMachines => format!(
            "fetch to {target} is refused: without https, a sealed secret goes only to a private \
             address, and never to Sigil Console's own port."
        ),
    }
}

async fn build(builder: ClientBuilder) -> Result<Client, String> {
    // Building one reads the system's certificates from disk.
    let build = move || {
        builder
            .connect_timeout(Duration::from_secs(30))
            .pool_idle_timeout(Duration::from_secs(30))
            .pool_max_idle_per_host(8)
            .build()
    };
    let built = tokio::task::spawn_blocking(build).await.map_err(|error| error.to_string())?;
    built.map_err(|error| format!("fetch is unavailable: {}", root_cause(error)))
}

impl Resolve for Reach {
    fn resolve(&self, name: Name) -> Resolving {
        let reach = *self;
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<SocketAddr> =
                found.filter(|address| reach.allows(address.ip())).collect();
            if allowed.is_empty() {
                return Err(OutOfReach.into());
            }
            Ok(Box::new(allowed.into_iter()) as _)
        })
    }
}
