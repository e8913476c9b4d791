//! The Rust functions behind the APIs, a module for each group that needs any.
//!
//! Only our own JavaScript is given them. Even so, none can do more than the APIs allow: ids are
//! looked up within the instance, and every limit is applied on this side.

pub mod compression;
pub mod console;
pub mod core;
pub mod crypto;
pub mod encoding;
pub mod host;
pub mod intl;
pub mod key_pairs;
pub mod math;
pub mod node;
pub mod pipes;
pub mod rewriter;
pub mod scope;
pub mod timers;
pub mod url;

use std::rc::Rc;

use rquickjs::function::IntoJsFunc;
use rquickjs::{Ctx, Function, Object, Result};

pub use self::host::reply_to_js;
use super::Shared;

/// The `native` object of one group, while it is being filled.
pub struct Natives<'js> {
    object: Object<'js>,
    shared: Rc<Shared>,
}

impl<'js> Natives<'js> {
    pub(super) fn new(ctx: &Ctx<'js>, shared: &Rc<Shared>) -> Result<Self> {
        Ok(Self { object: bare_object(ctx)?, shared: shared.clone() })
    }

    pub fn into_object(self) -> Object<'js> {
        self.object
    }

    fn add<P>(&self, name: &str, function: impl IntoJsFunc<'js, P> + 'js) -> Result<()> {
        self.object.set(name, Function::new(self.object.ctx().clone(), function)?)
    }

    /// For a function that needs the instance.
    fn add_with<P, F>(&self, name: &str, make: impl FnOnce(Rc<Shared>) -> F) -> Result<()>
    where
        F: IntoJsFunc<'js, P> + 'js,
    {
        self.add(name, make(self.shared.clone()))
    }
}

/// It has no prototype, or a setter that a script put on `Object.prototype` would see its values.
fn bare_object<'js>(ctx: &Ctx<'js>) -> Result<Object<'js>> {
    let object = Object::new(ctx.clone())?;
    object.set_prototype(None)?;
    Ok(object)
}
