//! The owner API, the same whichever process serves it.

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use http::{Request, Response};
use serde::de::DeserializeOwned;
use sigil_runtime::App;
use sigil_runtime::wire::{Alert, Event, Status};

use crate::attachment::Attachment;

pub type Chunks = BoxStream<'static, Result<Bytes, String>>;

/// Errors are sentences for the owner.
#[derive(Clone)]
pub enum Link {
    Own(App),
    Attached(Attachment),
}

impl Link {
    pub async fn send(&self, request: Request<Bytes>) -> Result<Response<Chunks>, String> {
        match self {
            Self::Own(app) => Ok(app
                .as_owner(request)
                .await
                .map(|body| body.into_data_stream().map_err(|error| error.to_string()).boxed())),
            Self::Attached(attachment) => attachment.send(request).await,
        }
    }

    /// The first is `Sync`.
    pub async fn events(self) -> Result<BoxStream<'static, Event>, String> {
        match self {
            Self::Own(app) => Ok(app.events().boxed()),
            Self::Attached(attachment) => attachment.listen("/_api/events").await,
        }
    }

    pub async fn notifications(self) -> Result<BoxStream<'static, Alert>, String> {
        match self {
            Self::Own(app) => Ok(app.notifications().boxed()),
            Self::Attached(attachment) => attachment.listen("/_api/notifications").await,
        }
    }

    pub async fn status(&self) -> Option<Status> {
        let request = Request::get("/_api/status").body(Bytes::new()).ok()?;
        json(self.send(request).await.ok()?.into_body()).await
    }
}

async fn json<T: DeserializeOwned>(body: Chunks) -> Option<T> {
    let chunks: Vec<Bytes> = body.try_collect().await.ok()?;
    serde_json::from_slice(&chunks.concat()).ok()
}
