//! Tells every window what has changed, and keeps the alerts that are in force.

use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use sigil_core::Timestamp;
use tokio::sync::broadcast::{self, error::RecvError};

use crate::wire::{Alert, AlertCode, Event};

/// A listener that falls further behind is told to read everything again.
const BACKLOG: usize = 256;

#[derive(Clone)]
pub(crate) struct Events {
    sender: broadcast::Sender<Event>,
    alerts: Arc<Mutex<Vec<Alert>>>,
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
        let mut alerts = self.alerts.lock();
        match (alerts.iter().position(|alert| alert.code == code), message) {
            (Some(index), Some(message)) => alerts[index].message = message,
            (Some(index), None) => {
                alerts.remove(index);
                self.publish(Event::Status);
            }
            (None, Some(message)) => {
                tracing::warn!("{message}");
                let alert = Alert { code, message, at: now.0 };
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
