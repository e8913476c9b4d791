//! What the functions of the global scope need from the engine.

use rquickjs::{Ctx, Result, Value};

use super::Natives;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add_with("report", |shared| {
        move |ctx: Ctx<'js>, thrown: Value<'js>| shared.log_exception(&ctx, "Uncaught", thrown)
    })
}

pub fn define_clone<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add("isProxy", |value: Value<'js>| value.is_proxy())
}
