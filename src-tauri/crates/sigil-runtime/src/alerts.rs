//! Sends alerts beyond the window: to the desktop and to the owner's webhook, without repeating one.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{Stream, StreamExt};
use serde_json::json;

use crate::config::Webhook;
use crate::console::Console;
use crate::outbound::root_cause;
use crate::wire::{Alert, AlertCode, Event};

const MOST_REMEMBERED: usize = 1024;
/// Whatever their subjects, so that one cause with many victims is not a storm.
const MOST_A_MINUTE: usize = 5;
const MINUTE: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(10);

/// The alerts that are worth interrupting the owner for.
pub(crate) fn news(console: Arc<Console>) -> impl Stream<Item = Alert> + Send {
    let (mut told, mut recent) = (HashMap::<_, Instant>::new(), VecDeque::<Instant>::new());
    console.events.subscribe().filter_map(move |event| {
        let Event::Alert { alert } = event else { return std::future::ready(None) };
        let (now, quiet) = (console.clock.now(), console.settings.load().alerts.quiet_for.0);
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

/// Listens from the moment of the call.
pub(crate) fn post_to_webhook(console: Arc<Console>) -> impl Future<Output = ()> {
    let has_webhook = console.clone();
    let news = news(console.clone()).filter(move |alert| {
        std::future::ready(
            alert.code != AlertCode::WebhookFailed
                && has_webhook.settings.load().alerts.webhook.is_some(),
        )
    });
    news.for_each(move |alert| {
        let console = console.clone();
        async move {
            let problem = post(&console, &alert).await.err();
            let message = problem.map(|problem| {
                format!("An alert could not be posted to alerts.webhook: {problem}.")
            });
            console.events.set_alert(AlertCode::WebhookFailed, message, console.clock.wall());
        }
    })
}

async fn post(console: &Console, alert: &Alert) -> Result<(), String> {
    let url = match console.settings.load_full().alerts.webhook.clone() {
        None => return Ok(()),
        Some(Webhook::Url(url)) => url.into(),
        Some(Webhook::Kept(kept)) => console.own_secret(&kept).await.map_err(|it| it.error)?,
    };
    let url = crate::config::BaseUrl::try_from(url)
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
