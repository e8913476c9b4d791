//! Reading and writing the streams that cross to the parent.

use rquickjs::{Ctx, Exception, Result, TypedArray, Value};

use super::core::response_head;
use super::{Natives, encoding};
use crate::child::engine::state::{Callback, Read};
use crate::child::engine::values::{Data, Text};
use crate::wire::Id;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add("encode", encoding::encode)?;

    natives.add_with("read", |shared| {
        move |ctx: Ctx<'js>, stream: Id| {
            let read = shared.state.borrow_mut().read(stream);
            match read.map_err(|message| Exception::throw_type(&ctx, &message))? {
                Read::Chunk(bytes) => {
                    TypedArray::<u8>::new_copy(ctx, bytes).map(TypedArray::into_value)
                }
                Read::NotYet => Ok(Value::new_undefined(ctx)),
                Read::End => Ok(Value::new_null(ctx)),
            }
        }
    })?;
    natives.add_with("whenReadable", |shared| {
        move |stream: Id, callback: Callback| {
            shared.state.borrow_mut().when_readable(stream, callback)
        }
    })?;
    natives.add_with("decompress", |shared| {
        move |stream: Id, encoding: String| shared.state.borrow_mut().decompress(stream, &encoding)
    })?;
    natives.add_with("close", |shared| {
        move |stream: Id| shared.state.borrow_mut().close_inflow(stream)
    })?;

    natives.add_with("beginResponse", |shared| {
        move |ctx: Ctx<'js>,
              call: Id,
              status: u16,
              headers: Text,
              length: Option<u64>,
              on_change: Callback| {
            let head = response_head(&ctx, status, headers)?;
            Result::Ok(shared.state.borrow_mut().begin_response(call, head, length, on_change))
        }
    })?;
    natives.add_with("beginUpload", |shared| {
        move |on_change: Callback| shared.state.borrow_mut().begin_upload(on_change)
    })?;
    natives.add_with("write", |shared| {
        move |stream: Id, data: Data<'js>| {
            data.with(|bytes| shared.state.borrow_mut().write(stream, bytes))
        }
    })?;
    natives.add_with("end", |shared| {
        move |stream: Id| shared.state.borrow_mut().end_outflow(stream, None)
    })?;
    natives.add_with("abort", |shared| {
        move |ctx: Ctx<'js>, stream: Id, thrown: Value<'js>| {
            let error = shared.describe(&ctx, thrown);
            shared.state.borrow_mut().end_outflow(stream, Some(error));
        }
    })
}
