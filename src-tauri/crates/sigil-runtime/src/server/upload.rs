//! A request's body, watched to see whether all of it was read.
//!
//! hyper closes a connection whose request was refused half read, and does not say so in the answer. A
//! client would send its next request there, and lose it.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

use axum::body::Body;
use bytes::Bytes;
use http::header::CONNECTION;
use http::{HeaderValue, Response};
use http_body::{Body as _, Frame, SizeHint};
use hyper::body::Incoming;

/// For one connection, whose requests come one at a time.
#[derive(Default)]
pub(super) struct Uploads {
    is_unfinished: Arc<AtomicBool>,
}

struct Upload {
    body: Incoming,
    is_unfinished: Arc<AtomicBool>,
}

impl Uploads {
    pub fn watch(&self, body: Incoming) -> Body {
        self.is_unfinished.store(!body.is_end_stream(), Ordering::Relaxed);
        if body.is_end_stream() {
            return Body::new(body);
        }
        Body::new(Upload { body, is_unfinished: self.is_unfinished.clone() })
    }

    /// Only for a refusal, since any other answer may be one that reads the body as it goes.
    pub fn announce_close<B>(&self, response: &mut Response<B>) {
        if response.status().as_u16() >= 400 && self.is_unfinished.load(Ordering::Relaxed) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
    }
}

impl http_body::Body for Upload {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, hyper::Error>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if frame.is_none() || self.body.is_end_stream() {
            self.is_unfinished.store(false, Ordering::Relaxed);
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
