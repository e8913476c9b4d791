//! The system's proxy, for public hosts.
//!
//! A proxy connects to whatever it is asked for, so a host is judged here first. Whatever is not
//! public goes the direct way, where the rule on addresses is applied to the connection itself.

use std::collections::HashMap;

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use parking_lot::Mutex;
use reqwest::{Client, Proxy};
use sigil_base::config::BaseUrl;
use sigil_base::http_client::{client_builder, root_cause};
use url::Url;

use super::{Reach, build, literal};

/// The owner can change the setting while the app runs.
const CLIENTS_KEPT: usize = 4;

#[derive(Default)]
pub(super) struct Proxies(Mutex<HashMap<String, Client>>);

impl Proxies {
    /// `None` if the request is to go directly.
    pub async fn client_for(&self, url: &Url, reach: Reach) -> Result<Option<Client>, String> {
        let origin = url.origin().ascii_serialization();
        let is_nearby = BaseUrl::try_from(origin.clone()).is_ok_and(|it| it.is_nearby());
        if is_nearby || matches!(reach, Reach::Private | Reach::OtherPrivateMachines) {
            return Ok(None);
        }
        match origin.parse().ok().and_then(|origin| Matcher::from_system().intercept(&origin)) {
            Some(proxy) if is_public(url).await => self.client(&proxy).await.map(Some),
            _ => Ok(None),
        }
    }

    async fn client(&self, intercept: &Intercept) -> Result<Client, String> {
        let address = intercept.uri().to_string();
        if let Some(client) = self.0.lock().get(&address) {
            return Ok(client.clone());
        }
        let unusable = |error| format!("the system's proxy cannot be used: {}", root_cause(error));
        let proxy = Proxy::all(&address).map_err(unusable)?;
        let proxy = match (intercept.raw_auth(), intercept.basic_auth()) {
            (Some((user, password)), _) => proxy.basic_auth(user, password),
            (None, Some(header)) => proxy.custom_http_auth(header.clone()),
            (None, None) => proxy,
        };
        let client = build(client_builder().proxy(proxy)).await?;
        let mut clients = self.0.lock();
        if clients.len() >= CLIENTS_KEPT {
            clients.clear();
        }
        clients.insert(address, client.clone());
        Ok(client)
    }
}

/// Behind some proxies no outside name can be looked up, so one that has no address here passes.
async fn is_public(url: &Url) -> bool {
    let Some(host) = url.host().map(|host| host.to_owned()) else { return false };
    if let Some(address) = literal(&host) {
        return Reach::Public.allows(address);
    }
    match tokio::net::lookup_host((host.to_string(), 0)).await {
        Ok(mut found) => found.all(|address| Reach::Public.allows(address.ip())),
        Err(_) => true,
    }
}
