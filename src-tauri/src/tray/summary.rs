//! What the tray says.

use sigil_runtime::wire::Status;

use crate::link::Link;

pub struct Reading {
    is_attached: bool,
    status: Option<Status>,
}

pub async fn read(link: &Link) -> Reading {
    Reading { is_attached: matches!(link, Link::Attached(_)), status: link.status().await }
}

/// The dot on the icon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    None,
    /// A breaker is open, a request waits, something is unread, or there is an alert.
    Attention,
    /// Agents cannot connect.
    Down,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub serving: String,
    pub slots: String,
    pub breakers: String,
    pub requests: String,
    pub inbox: String,
    pub unread: u64,
    pub quit: &'static str,
    pub url: Option<String>,
    pub mark: Mark,
}

impl Summary {
    /// There is no reading until a runtime has started.
    pub fn of(reading: Option<&Reading>) -> Self {
        let is_attached = reading.is_some_and(|reading| reading.is_attached);
        let status = reading.and_then(|reading| reading.status.as_ref());
        let url = status.and_then(|status| status.listener.url.clone());
        let serving = match (url.as_ref().map(|url| url.trim_start_matches("http://")), status) {
            (Some(address), _) if is_attached => format!("Attached to sigil serve on {address}"),
            (Some(address), _) => format!("Serving on {address}"),
            (None, Some(_)) => "Not serving: the port cannot be opened".to_owned(),
            (None, None) if is_attached => "Not serving: sigil serve has ended".to_owned(),
            (None, None) => "Not serving".to_owned(),
        };
        let slots = match status.map(|it| (it.health.used_slots, it.health.total_slots)) {
            Some((used, Some(total))) => format!("{used} of {total} slots in use"),
            Some((_, None)) => "Unlimited slots".to_owned(),
            None => "No slots in use".to_owned(),
        };
        let (open, waiting) = status.map_or((0, 0), |it| (it.open_breakers, it.grant_requests));
        let unread = status.map_or(0, |it| it.unread);
        let has_trouble = |it: &Status| !it.alerts.is_empty() || it.config_problem.is_some();
        let mark = if reading.is_some() && url.is_none() {
            Mark::Down
        } else if open + waiting > 0 || unread > 0 || status.is_some_and(has_trouble) {
            Mark::Attention
        } else {
            Mark::None
        };
        let quit = match is_attached && status.is_some() {
            true => "Quit, and leave sigil serve running",
            false => "Quit",
        };
        let breakers = count(open, "open breaker");
        let requests = count(waiting, "grant request");
        let inbox = count(unread as usize, "unread message");
        Self { serving, slots, breakers, requests, inbox, unread, quit, url, mark }
    }
}

fn count(number: usize, thing: &str) -> String {
    match number {
        0 => format!("No {thing}s"),
        1 => format!("1 {thing}"),
        _ => format!("{number} {thing}s"),
    }
}
