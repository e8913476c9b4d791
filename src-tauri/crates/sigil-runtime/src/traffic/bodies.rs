//! The beginnings of a call's two bodies, copied as they pass, and masked before they are kept.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use axum::body::Body;
use bytes::Bytes;
use http_body::{Body as _, Frame, SizeHint};

use super::masking::mask_credentials;
use crate::console::Console;
use crate::wire::BodyHead;

pub(crate) struct Bodies {
    limit: usize,
    pub request: OnceLock<BodyHead>,
    pub response: OnceLock<BodyHead>,
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Request,
    Response,
}

struct Tee {
    body: Body,
    /// `None` once it has been kept.
    copy: Option<Vec<u8>>,
    bodies: Arc<Bodies>,
    side: Side,
    console: Arc<Console>,
}

impl Bodies {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, request: OnceLock::new(), response: OnceLock::new() }
    }
}

pub(super) fn tee(body: Body, bodies: Arc<Bodies>, side: Side, console: &Arc<Console>) -> Body {
    if body.is_end_stream() {
        return body;
    }
    Body::new(Tee { body, copy: Some(Vec::new()), bodies, side, console: console.clone() })
}

impl Tee {
    fn keep(&mut self, truncated: bool) {
        let Some(copy) = self.copy.take().filter(|copy| !copy.is_empty()) else { return };
        let text = match str::from_utf8(&copy) {
            Ok(text) => Some(text),
            // The cut went through a character.
            Err(error) if truncated && error.error_len().is_none() => {
                str::from_utf8(&copy[..error.valid_up_to()]).ok()
            }
            Err(_) => None,
        };
        let text = text.filter(|text| !text.contains('\0'));
        let text =
            text.map(|text| mask_credentials(&self.console.mask_secrets(text.into(), truncated)));
        let place = match self.side {
            Side::Request => &self.bodies.request,
            Side::Response => &self.bodies.response,
        };
        place.get_or_init(|| BodyHead { text, truncated });
    }
}

impl http_body::Body for Tee {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let this = &mut *self;
        let frame = ready!(Pin::new(&mut this.body).poll_frame(context));
        let data = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
        if let (Some(data), Some(copy)) = (data, &mut this.copy) {
            let room = this.bodies.limit - copy.len();
            copy.extend_from_slice(&data[..room.min(data.len())]);
            if data.len() > room {
                this.keep(true);
            }
        }
        // A reader that knows the length never asks for the end.
        if frame.is_none() || this.body.is_end_stream() || this.size_hint().exact() == Some(0) {
            this.keep(false);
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

impl Drop for Tee {
    fn drop(&mut self) {
        self.keep(true);
    }
}
