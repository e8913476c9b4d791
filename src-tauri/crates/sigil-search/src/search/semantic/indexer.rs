//! The background task that gives each capability its vector, and keeps them across restarts.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::future::{pending, ready};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use sha2::{Digest, Sha256};
use sigil_api::wire::{Event, ModelState};
use sigil_base::capability::Version;
use sigil_base::events::Events;
use sigil_store::registry::{TextDigest, VectorFile};

use super::{SemanticIndex, Vector, cosine};
use crate::bert::{Unavailable, Update};
use crate::search::terms;

/// Its vector is stored with the others, and tells whether they came from the model that runs now.
const PROBE: &str = "The quick brown fox jumps over the lazy dog.";
/// The texts that are read between two looks at the catalog, so that a new one soon has its turn.
const BATCH: usize = 32;

/// Vectors by their text, so that a new version with the same description needs no new one.
struct Known {
    vectors: HashMap<TextDigest, Vector>,
    /// What each indexed version says, by its serial.
    digests: HashMap<u64, TextDigest>,
    file: VectorFile,
}

impl SemanticIndex {
    pub async fn keep(&self, events: &Events) {
        let tell = |news| match news {
            Update::Changed => events.publish(Event::Search),
            Update::Replaced(why) => tracing::warn!("{why}"),
        };
        tokio::join!(self.model.keep(tell), self.follow_model(events));
    }

    async fn follow_model(&self, events: &Events) {
        let mut standing = self.model.watch();
        loop {
            let is_ready = standing.borrow_and_update().state == ModelState::Ready;
            let index = async {
                if is_ready {
                    // The model has failed or gone, which is a change of its state.
                    let _ = self.index(events).await;
                }
                pending().await
            };
            tokio::select! {
                biased;
                _ = standing.changed() => {}
                () = index => {}
            }
            *self.vectors.write() = HashMap::new();
        }
    }

    async fn index(&self, events: &Events) -> Result<(), Unavailable> {
        let is_change = |event: &Event| {
            matches!(event, Event::Sync | Event::Capability { .. } | Event::Servers)
        };
        let mut changes = pin!(events.subscribe().filter(|event| ready(is_change(event))));
        let mut known = self.recall().await?;
        while changes.next().await.is_some() {
            loop {
                while changes.next().now_or_never().flatten().is_some() {}
                let unread = self.compare(&mut known).await;
                events.publish(Event::Search);
                if unread.is_empty() {
                    break;
                }
                self.read(unread, &mut known).await?;
            }
        }
        Ok(())
    }

    async fn recall(&self) -> Result<Known, Unavailable> {
        let probe = self.embed(PROBE).await?;
        let mut file = VectorFile::open(&self.file).await;
        let mut vectors = file.load().await;
        let is_same_model = |stored: Vector| cosine(&stored, &probe) > 0.9999;
        if !vectors.remove(&digest(PROBE)).is_some_and(is_same_model) {
            file.remove(&vectors.drain().map(|(digest, _)| digest).collect::<Vec<_>>()).await;
            file.add(&[(digest(PROBE), probe)]).await;
        }
        Ok(Known { vectors, digests: HashMap::new(), file })
    }

    /// Brings the vectors in line with the catalog, as far as they are known. Returns the newest of
    /// the versions that the model has yet to read.
    async fn compare(&self, known: &mut Known) -> Vec<Arc<Version>> {
        let mut shown = self.shown();
        shown.sort_unstable_by_key(|version| Reverse(version.serial));
        let digest_of = |version: &Arc<Version>| {
            let earlier = known.digests.get(&version.serial).copied();
            (version.serial, earlier.unwrap_or_else(|| digest(&terms::summary(version))))
        };
        known.digests = shown.iter().map(digest_of).collect();
        let vector =
            |(serial, digest)| Some((u64::clone(serial), known.vectors.get(digest)?.clone()));
        let vectors: HashMap<_, _> = known.digests.iter().filter_map(vector).collect();
        shown.retain(|version| !vectors.contains_key(&version.serial));
        shown.truncate(BATCH);
        *self.vectors.write() = vectors;

        let in_use: HashSet<_> = known.digests.values().collect();
        let unused = known.vectors.extract_if(|digest, _| !in_use.contains(digest));
        let unused: Vec<_> = unused.map(|(digest, _)| digest).collect();
        known.file.remove(&unused).await;
        shown
    }

    /// One text at a time, so that a query never waits behind more than one.
    async fn read(&self, unread: Vec<Arc<Version>>, known: &mut Known) -> Result<(), Unavailable> {
        let mut new = Vec::new();
        for version in unread {
            let text = terms::summary(&version);
            let vector = self.embed(&text).await?;
            self.vectors.write().insert(version.serial, vector.clone());
            new.push((digest(&text), vector));
        }
        known.file.add(&new).await;
        known.vectors.extend(new);
        Ok(())
    }

    async fn embed(&self, text: &str) -> Result<Vector, Unavailable> {
        loop {
            match self.model.ask(text.to_owned()).await {
                Err(Unavailable::Crowded) => {
                    self.clock.sleep_until(self.clock.now() + Duration::from_secs(1)).await;
                }
                answer => return answer.map(Into::into),
            }
        }
    }
}

fn digest(text: &str) -> TextDigest {
    Sha256::digest(text).into()
}
