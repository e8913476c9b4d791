//! Shows the runtime's alerts, and what arrives in the inbox, on the desktop.

use futures_util::StreamExt;
use notify_rust::Notification;
use tauri::{AppHandle, Manager};

use crate::link::Link;
use crate::service::Service;

const TITLE: &str = "Sigil Console";

/// One at a time, so that a notification service that hangs holds one thread and no more.
pub async fn follow(app: AppHandle) {
    let mut alerts = app.state::<Service>().follow(Link::notifications);
    while let Some(next) = alerts.next().await {
        if let Some(alert) = next {
            // The sender comes first, so that no capability can pass for the app or for another.
            let title =
                alert.subject.zip(alert.title).map(|(sender, title)| format!("{sender}: {title}"));
            show_under(title.unwrap_or(TITLE.into()), alert.message).await;
        }
    }
}

pub async fn show(message: String) {
    show_under(TITLE.into(), message).await;
}

async fn show_under(title: String, message: String) {
    if let Ok(Err(error)) = tokio::task::spawn_blocking(move || send(&title, &message)).await {
        tracing::warn!(%error, "A notification could not be shown on the desktop.");
    }
}

fn send(title: &str, message: &str) -> notify_rust::error::Result<()> {
    let body = as_text(message, takes_markup()?);
    Notification::new()
        .appname(TITLE)
        .icon("sigil-console")
        .summary(&as_text(title, false))
        .body(&body)
        .show()
        .map(drop)
}

/// A service without markup would show the escapes themselves.
#[cfg(all(unix, not(target_os = "macos")))]
fn takes_markup() -> notify_rust::error::Result<bool> {
    Ok(notify_rust::get_capabilities()?.iter().any(|it| it.starts_with("body-")))
}

#[cfg(not(all(unix, not(target_os = "macos"))))]
fn takes_markup() -> notify_rust::error::Result<bool> {
    Ok(false)
}

/// An alert can quote an agent or an upstream, whose words must not become a link or an image.
fn as_text(message: &str, takes_markup: bool) -> String {
    let line = message.replace(char::is_control, " ");
    match takes_markup {
        true => line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        // Some services read markup without saying so, and these look alike.
        false => line.replace('<', "‹").replace('>', "›"),
    }
}

#[cfg(test)]
mod tests {
    use super::as_text;

    #[test]
    fn an_alert_is_only_ever_text() {
        let message = "It said <b>A &amp; B</b>\0\nand left.";
        assert_eq!(as_text(message, true), "It said &lt;b&gt;A &amp;amp; B&lt;/b&gt;  and left.");
        assert_eq!(as_text(message, false), "It said ‹b›A &amp; B‹/b›  and left.");
    }
}
