//! Sends alerts beyond the window: to the desktop and to the owner's webhook, without repeating one.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{Stream, StreamExt};
use serde_json::json;
use sigil_api::text::shorten;
use sigil_api::wire::{Alert, AlertCode, Event};
use sigil_base::clock::Clock;
use sigil_base::config::{Settings, Webhook};
use sigil_base::events::Events;
use sigil_base::http_client::root_cause;
use sigil_store::secrets::Vault;

const MOST_REMEMBERED: usize = 1024;
/// Whatever their subjects, so that one cause with many victims is not a storm.
const MOST_A_MINUTE: usize = 5;
const SHOWN_BYTES: usize = 500;
const MINUTE: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(10);

/// The alerts that are worth interrupting the owner for.
pub(crate) fn worth_notifying(
    events: &Events,
    settings: Settings,
    clock: Clock,
) -> impl Stream<Item = Alert> + Send + use<> {
    let (mut told, mut recent) = (HashMap::<_, Instant>::new(), VecDeque::<Instant>::new());
    events.subscribe().filter_map(move |event| {
        let Event::Alert { alert } = event else { return std::future::ready(None) };
        let now = clock.now();
        let quiet = settings.load().alerts.quiet_for.0;
        told.retain(|_, at| now - *at < quiet);
        recent.retain(|at| now - *at < MINUTE);
        let key = (alert.code, alert.subject.clone());
        let is_news = !told.contains_key(&key) && recent.len() < MOST_A_MINUTE;
        if is_news {
            recent.push_back(now);
            told.extend((told.len() < MOST_REMEMBERED).then_some((key, now)));
        }
        std::future::ready(is_news.then_some(alert))
    })
}

/// What arrives in the inbox, in the shape of alerts. Those of a burst are left to the inbox itself.
pub(crate) fn arrivals(events: &Events, clock: Clock) -> impl Stream<Item = Alert> + Send + use<> {
    let mut recent = VecDeque::<Instant>::new();
    events.subscribe().filter_map(move |event| {
        let Event::Inbox { added: Some(item) } = event else { return std::future::ready(None) };
        let now = clock.now();
        recent.retain(|at| now - *at < MINUTE);
        std::future::ready((recent.len() < MOST_A_MINUTE).then(|| {
            recent.push_back(now);
            Alert {
                code: AlertCode::Inbox,
                subject: Some(item.capability),
                title: Some(item.title),
                message: shorten(&item.body, SHOWN_BYTES).into(),
                at: item.at,
            }
        }))
    })
}

/// Listens from the moment of the call.
pub(crate) fn post_to_webhook(
    events: Events,
    settings: Settings,
    clock: Clock,
    vault: Arc<Vault>,
) -> impl Future<Output = ()> {
    let mut worth_notifying = Box::pin(worth_notifying(&events, settings.clone(), clock.clone()));
    async move {
        while let Some(alert) = worth_notifying.next().await {
            let webhook = settings.load().alerts.webhook.clone();
            let Some(webhook) = webhook.filter(|_| alert.code != AlertCode::WebhookFailed) else {
                continue;
            };
            let problem = post(webhook, &vault, &alert).await.err();
            let message = problem.map(|problem| {
                format!("An alert could not be posted to alerts.webhook: {problem}.")
            });
            events.set_alert(AlertCode::WebhookFailed, message, clock.wall());
        }
    }
}

async fn post(webhook: Webhook, vault: &Vault, alert: &Alert) -> Result<(), String> {
    let url = match webhook {
        Webhook::Url(url) => url.into(),
        Webhook::Kept(kept) => vault.resolve(&kept).await.map_err(|it| it.error)?,
    };
    let url = sigil_base::config::BaseUrl::try_from(url)
        .map_err(|_| "its value is not an http or https URL")?;
    let builder =
        reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(PATIENCE);
    let builder = if url.is_loopback() { builder.no_proxy() } else { builder };
    // Building one reads the system's certificates from disk.
    let client =
        tokio::task::spawn_blocking(|| builder.build()).await.map_err(|error| error.to_string())?;
    // Slack and its like show `text`. An alert can quote an agent, whose words must not mention or link.
    let text = alert.message.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let body = json!({ "text": format!("Sigil Console: {text}"), "alert": alert });
    let response = client
        .map_err(root_cause)?
        .post(url.url().clone())
        .json(&body)
        .send()
        .await
        .map_err(root_cause)?;
    if response.status().is_success() {
        Ok(())
    } else {
        Err(format!("it answered {}", response.status()))
    }
}
