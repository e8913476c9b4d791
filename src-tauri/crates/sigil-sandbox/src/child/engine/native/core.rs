//! Answering calls, and what `Request` and `Response` need.

use bytes::Bytes;
use rquickjs::{Ctx, Exception, Result, Value};

use super::{Natives, encoding, url};
use crate::child::engine::values::{Data, Text};
use crate::wire::{CHUNK, Id, MAX_HEADERS, Outcome, ResponseHead, START};

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    encoding::define_utf8(natives)?;
    define_author_frames(natives)?;
    natives.add("normalizeUrl", |Text(text)| url::parse(&text, None).map(String::from))?;
    natives.add_with("loaded", |shared| {
        move |ctx: Ctx<'js>, name: String| shared.groups.loaded(&ctx, &name)
    })?;
    natives.add_with("started", |shared| {
        move || shared.state.borrow_mut().answer(START, Outcome::Started)
    })?;
    natives.add_with("respond", |shared| {
        move |ctx: Ctx<'js>, call: Id, status: u16, headers: Text, body: Data<'js>| {
            let head = response_head(&ctx, status, headers)?;
            let body =
                body.with(|bytes| (bytes.len() <= CHUNK).then(|| Bytes::copy_from_slice(bytes)));
            let answer = |body| shared.state.borrow_mut().answer(call, Outcome::Whole(head, body));
            Result::Ok(body.map(answer).is_some())
        }
    })?;
    natives.add_with("fail", |shared| {
        move |ctx: Ctx<'js>, call: Id, thrown: Value<'js>| {
            let error = shared.describe(&ctx, thrown);
            shared.state.borrow_mut().fail(call, error);
        }
    })?;
    natives.add_with("report", |shared| {
        move |ctx: Ctx<'js>, thrown: Value<'js>| {
            shared.log_exception(&ctx, "Uncaught (in waitUntil)", thrown)
        }
    })?;
    natives.add_with("extend", |shared| move |call: Id| shared.state.borrow_mut().extend(call))?;
    natives.add_with("release", |shared| move |call: Id| shared.state.borrow_mut().release(call))
}

pub fn define_author_frames(natives: &Natives<'_>) -> Result<()> {
    natives.add_with("authorFrames", |shared| {
        move |Text(stack)| Some(shared.source_map.get()?.trace(&stack)?.0)
    })
}

pub fn response_head(ctx: &Ctx<'_>, status: u16, Text(headers): Text) -> Result<ResponseHead> {
    if headers.len() > MAX_HEADERS {
        let message = format!("The response's headers take up over {} KB.", MAX_HEADERS >> 10);
        return Err(Exception::throw_range(ctx, &message));
    }
    Ok(ResponseHead { status, headers })
}
