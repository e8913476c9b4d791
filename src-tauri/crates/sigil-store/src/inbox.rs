//! What capabilities tell the owner.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sigil_api::error::{ApiError, ApiResult};
use sigil_api::text::shorten;
use sigil_api::wire::{Event, InboxCounts, InboxItem, InboxPage, InboxQuery, InboxSelection};
use sigil_base::clock::Clock;
use sigil_base::config::Settings;
use sigil_base::events::Events;
use sigil_core::CapabilityId;

use crate::registry::{Registry, RegistryError};

const TITLE_BYTES: usize = 200;
const BODY_BYTES: usize = 16 << 10;
const MINUTE: Duration = Duration::from_secs(60);
const DEFAULT_PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1000;

pub struct Inbox {
    registry: Registry,
    settings: Settings,
    clock: Clock,
    events: Events,
    unread: AtomicU64,
    /// Held across a change, so that `unread` follows the changes in their order.
    changing: tokio::sync::Mutex<()>,
    /// Who has sent within the last minute, oldest first.
    recent: Mutex<VecDeque<(Instant, CapabilityId)>>,
}

impl Inbox {
    pub async fn open(
        registry: Registry,
        settings: Settings,
        clock: Clock,
        events: Events,
    ) -> Result<Self, RegistryError> {
        let unread = registry.inbox_counts().await?.unread.into();
        let (changing, recent) = Default::default();
        Ok(Self { registry, settings, clock, events, unread, changing, recent })
    }

    /// It is on disk when this returns. An `Err` is a sentence for the sender's code.
    pub async fn send(&self, sender: &CapabilityId, title: &str, body: &str) -> Result<(), String> {
        let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
        if title.is_empty() && body.trim().is_empty() {
            return Err(
                "There is nothing to send. Write: await env.NOTIFY.send({ title, body })".into()
            );
        }
        self.count(sender)?;
        let mut item = InboxItem {
            id: 0,
            capability: sender.to_string(),
            title: shorten(
                if title.is_empty() { sender.short_name() } else { &title },
                TITLE_BYTES,
            )
            .into(),
            body: shorten(body, BODY_BYTES).into(),
            at: self.clock.wall().0,
            read: false,
        };
        let _changing = self.changing.lock().await;
        let added = self.registry.add_to_inbox(&item, self.settings.load().inbox.items.0).await;
        let counts;
        (item.id, counts) = added.map_err(|error| ApiError::from(error).error)?;
        self.announce(counts, Some(item));
        Ok(())
    }

    pub fn unread(&self) -> u64 {
        self.unread.load(Ordering::Relaxed)
    }

    pub async fn page(&self, query: &InboxQuery) -> ApiResult<InboxPage> {
        let limit = query.limit.unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE);
        let items = self.registry.inbox(query.before, limit).await?;
        Ok(InboxPage { items, counts: self.registry.inbox_counts().await? })
    }

    pub async fn mark_read(&self, selection: InboxSelection) -> ApiResult<InboxCounts> {
        let _changing = self.changing.lock().await;
        Ok(self.announce(self.registry.mark_inbox_read(selection).await?, None))
    }

    pub async fn delete(&self, selection: InboxSelection) -> ApiResult<InboxCounts> {
        let _changing = self.changing.lock().await;
        Ok(self.announce(self.registry.delete_from_inbox(selection).await?, None))
    }

    fn count(&self, sender: &CapabilityId) -> Result<(), String> {
        let (now, limit) = (self.clock.now(), self.settings.load().inbox.per_minute.get());
        let mut recent = self.recent.lock();
        while recent.pop_front_if(|(at, _)| now - *at >= MINUTE).is_some() {}
        if recent.iter().filter(|(_, id)| id == sender).count() >= limit {
            return Err(format!(
                "{sender} has sent {limit} notifications within a minute, the limit (inbox.per_minute). \
                 Put several things in one."
            ));
        }
        recent.push_back((now, sender.clone()));
        Ok(())
    }

    fn announce(&self, counts: InboxCounts, added: Option<InboxItem>) -> InboxCounts {
        self.unread.store(counts.unread, Ordering::Relaxed);
        self.events.publish(Event::Inbox { added });
        counts
    }
}
