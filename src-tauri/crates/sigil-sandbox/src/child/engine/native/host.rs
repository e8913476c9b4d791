//! Requests to the parent for `fetch`, KV, SQL, dependencies, tools and notifications, and its replies as scripts see them.

use bytes::Bytes;
use http::StatusCode;
use rquickjs::{Ctx, Exception, IntoJs, Object, Result, TypedArray, Value};

use super::{Natives, bare_object, encoding};
use crate::child::engine::Shared;
use crate::child::engine::state::Callback;
use crate::child::engine::values::{Data, Text};
use crate::wire::{Id, Op, Payload, Reply, ResponseHead, WireRequest};
use crate::{KvExpiry, KvKey, KvReply, KvRequest, Returned};

pub fn define_fetch<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add_with("fetch", |shared| {
        move |ctx: Ctx<'js>,
              Text(method),
              Text(url),
              Text(headers),
              body: Value<'js>,
              length,
              on_reply| {
            let body = if body.is_undefined() {
                Payload::Empty
            } else if body.is_number() {
                Payload::Stream { stream: body.get()?, length }
            } else {
                Payload::Whole(body.get::<Data>()?.with(Bytes::copy_from_slice))
            };
            begin(&ctx, &shared, Op::Fetch(WireRequest { method, url, headers, body }), on_reply)
        }
    })?;
    natives.add_with("cancel", |shared| move |op: Id| shared.state.borrow_mut().cancel_op(op))
}

pub fn define_deps<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add_with("call", |shared| {
        move |ctx: Ctx<'js>, Text(name), Text(input), on_reply| {
            begin(&ctx, &shared, Op::Dependency { name, input: input.into() }, on_reply)
        }
    })
}

pub fn define_d1<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add_with("run", |shared| {
        move |ctx: Ctx<'js>, Text(binding), Text(statements), on_reply| {
            begin(&ctx, &shared, Op::Sql { binding, statements: statements.into() }, on_reply)
        }
    })
}

pub fn define_notify<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add_with("send", |shared| {
        move |ctx: Ctx<'js>, Text(title), Text(body), on_reply| {
            begin(&ctx, &shared, Op::Notify { title, body }, on_reply)
        }
    })
}

pub fn define_tools<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add_with("call", |shared| {
        move |ctx: Ctx<'js>, Text(binding), Text(tool), Text(arguments), on_reply| {
            begin(&ctx, &shared, Op::Tool { binding, tool, arguments: arguments.into() }, on_reply)
        }
    })
}

pub fn define_kv<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add_with("decode", encoding::utf8_decoder)?;
    natives.add_with("countAsOne", |shared| {
        move |count: u32| shared.state.borrow_mut().count_as_one(count)
    })?;
    natives.add_with("get", |shared| {
        move |ctx: Ctx<'js>, Text(binding), Text(key), on_reply| {
            begin(&ctx, &shared, Op::Kv { binding, request: KvRequest::Get { key } }, on_reply)
        }
    })?;
    natives.add_with("delete", |shared| {
        move |ctx: Ctx<'js>, Text(binding), Text(key), on_reply| {
            begin(&ctx, &shared, Op::Kv { binding, request: KvRequest::Delete { key } }, on_reply)
        }
    })?;
    natives.add_with("put", |shared| {
        move |ctx: Ctx<'js>,
              Text(binding),
              Text(key),
              value: Data<'js>,
              options: Object<'js>,
              on_reply| {
            let metadata = options.get::<_, Option<Text>>("metadata")?.map(|Text(json)| json);
            // The casts saturate, which leaves a value out of range for the parent to refuse.
            let seconds =
                |name| Result::Ok(options.get::<_, Option<f64>>(name)?.map(|value| value as i64));
            let after = seconds("expirationTtl")?.map(KvExpiry::After);
            let expiry = after.or(seconds("expiration")?.map(KvExpiry::At));
            let request =
                KvRequest::Put { key, value: value.with(Bytes::copy_from_slice), metadata, expiry };
            begin(&ctx, &shared, Op::Kv { binding, request }, on_reply)
        }
    })?;
    natives.add_with("list", |shared| {
        move |ctx: Ctx<'js>,
              Text(binding),
              Text(prefix),
              limit: Option<f64>,
              cursor: Option<Text>,
              on_reply| {
            // Workers KV takes a limit below one to mean none.
            let limit = limit.map(|limit| limit as u32).filter(|limit| *limit > 0);
            let request =
                KvRequest::List { prefix, limit, cursor: cursor.map(|Text(cursor)| cursor) };
            begin(&ctx, &shared, Op::Kv { binding, request }, on_reply)
        }
    })
}

fn begin(ctx: &Ctx<'_>, shared: &Shared, request: Op, on_reply: Callback) -> Result<Id> {
    let begun = shared.state.borrow_mut().begin_op(request, on_reply);
    begun.map_err(|message| Exception::throw_message(ctx, &message))
}

pub fn reply_to_js<'js>(ctx: &Ctx<'js>, reply: Reply) -> Result<Value<'js>> {
    let object = bare_object(ctx)?;
    let copy = |bytes: Bytes| TypedArray::<u8>::new_copy(ctx.clone(), bytes);
    match reply {
        Reply::Fetch(ResponseHead { status, headers }, body) => {
            let reason =
                StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
            object.set("status", status)?;
            object.set("statusText", reason.unwrap_or_default())?;
            object.set("headers", headers)?;
            if let Payload::Stream { stream, length } = body {
                object.set("stream", stream)?;
                object.set("length", length)?;
            }
        }
        Reply::Done | Reply::Kv(KvReply::Missing | KvReply::Done) => {
            return Ok(Value::new_undefined(ctx.clone()));
        }
        Reply::Kv(KvReply::Found { value, metadata }) => {
            object.set("value", copy(value)?)?;
            object.set("metadata", metadata)?;
        }
        Reply::Kv(KvReply::Keys { keys, cursor }) => {
            object.set("keys", keys.into_iter().map(KvKeyArgument).collect::<Vec<_>>())?;
            object.set("cursor", cursor)?;
        }
        Reply::Returned(Returned::Json(json)) => {
            object.set("json", &*String::from_utf8_lossy(&json))?
        }
        Reply::Returned(Returned::Text(text)) => object.set("value", text)?,
        Reply::Returned(Returned::Bytes(bytes)) => object.set("value", copy(bytes)?)?,
    }
    Ok(object.into_value())
}

struct KvKeyArgument(KvKey);

impl<'js> IntoJs<'js> for KvKeyArgument {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        let object = bare_object(ctx)?;
        object.set("name", self.0.name)?;
        object.set("expiration", self.0.expiration)?;
        object.set("metadata", self.0.metadata)?;
        Ok(object.into_value())
    }
}
