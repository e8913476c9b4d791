//! Tells every window what has changed, and keeps the alerts that are in force.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use sigil_api::wire::{Alert, AlertCode, Event};
use sigil_core::Timestamp;
use tokio::sync::broadcast::{self, error::RecvError};

/// A listener that falls further behind is told to read everything again.
const BACKLOG: usize = 256;

#[derive(Clone)]
pub struct Events {
    sender: broadcast::Sender<Event>,
    alerts: Arc<Mutex<Vec<Alert>>>,
}

impl Default for Events {
    fn default() -> Self {
        Self::new()
    }
}

impl Events {
    pub fn new() -> Self {
        Self { sender: broadcast::Sender::new(BACKLOG), alerts: Arc::default() }
    }

    pub fn publish(&self, event: Event) {
        // It fails only when nobody listens.
        let _ = self.sender.send(event);
    }

    pub fn subscribe(&self) -> impl Stream<Item = Event> + Send + use<> {
        let live = stream::unfold(self.sender.subscribe(), |mut receiver| async move {
            match receiver.recv().await {
                Ok(event) => Some((event, receiver)),
                Err(RecvError::Lagged(_)) => Some((Event::Sync, receiver.resubscribe())),
                Err(RecvError::Closed) => None,
            }
        });
        stream::iter([Event::Sync]).chain(live)
    }

    /// Raises the alert once for as long as there is a `message`, and ends it when there is none.
    pub fn set_alert(&self, code: AlertCode, message: Option<String>, now: Timestamp) {
        self.set_alert_about(code, None, message, now);
    }

    /// The alerts with this code become these messages, by subject.
    pub fn replace_alerts(
        &self,
        code: AlertCode,
        messages: BTreeMap<String, String>,
        now: Timestamp,
    ) {
        let subjects =
            self.alerts().into_iter().filter(|it| it.code == code).filter_map(|it| it.subject);
        let ended: Vec<_> = subjects.filter(|subject| !messages.contains_key(subject)).collect();
        ended.iter().for_each(|subject| self.set_alert_about(code, Some(subject), None, now));
        for (subject, message) in messages {
            self.set_alert_about(code, Some(&subject), Some(message), now);
        }
    }

    /// As [`Events::set_alert`], for a code that can hold of several things at once.
    pub fn set_alert_about(
        &self,
        code: AlertCode,
        subject: Option<&str>,
        message: Option<String>,
        now: Timestamp,
    ) {
        let mut alerts = self.alerts.lock();
        let is_it = |alert: &Alert| alert.code == code && alert.subject.as_deref() == subject;
        match (alerts.iter().position(is_it), message) {
            (Some(index), Some(message)) => alerts[index].message = message,
            (Some(index), None) => {
                alerts.remove(index);
                self.publish(Event::Status);
            }
            (None, Some(message)) => {
                tracing::warn!("{message}");
                let alert = Alert {
                    code,
                    subject: subject.map(str::to_owned),
                    title: None,
                    message,
                    at: now.0,
                };
                alerts.push(alert.clone());
                self.publish(Event::Alert { alert });
            }
            (None, None) => {}
        }
    }

    pub fn alerts(&self) -> Vec<Alert> {
        self.alerts.lock().clone()
    }
}
