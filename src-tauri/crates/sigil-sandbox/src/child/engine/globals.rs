//! The global names that belong to groups, at no cost to an instance that never uses them.
//!
//! As in workerd, they are inherited. The global object's prototype has no real properties: asked for
//! such a name, it makes up an accessor, which puts the value on the global object at its first use.
//! A `Proxy` would not do, since behind one an unknown name is `undefined` and not an error.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::rc::Rc;

use rquickjs::function::This;
use rquickjs::object::Property;
use rquickjs::{Ctx, Error, Function, Object, Result, Value, qjs};

use super::{Shared, groups};

static METHODS: qjs::JSClassExoticMethods = qjs::JSClassExoticMethods {
    get_own_property: Some(get_own_property),
    get_own_property_names: None,
    delete_property: None,
    define_own_property: None,
    has_property: None,
    get_property: None,
    set_property: None,
};

/// # Safety
/// `shared` must live for as long as a script can run in `ctx`.
pub unsafe fn install(ctx: &Ctx<'_>, shared: &Rc<Shared>) -> Result<()> {
    let class = qjs::JSClassDef {
        class_name: c"ServiceWorkerGlobalScope".as_ptr(),
        finalizer: None,
        gc_mark: None,
        call: None,
        exotic: ptr::from_ref(&METHODS).cast_mut(),
    };
    let raw = ctx.as_raw().as_ptr();
    let mut id = 0;
    let parent = ctx.globals().get_prototype().ok_or(Error::Unknown)?;
    // SAFETY: `ctx` is alive. The engine copies `class`, and only reads `METHODS`. The new value is
    // ours to own, and is checked to be an object before anything is stored in it.
    let scope = unsafe {
        let runtime = qjs::JS_GetRuntime(raw);
        if qjs::JS_NewClass(runtime, qjs::JS_NewClassID(runtime, &mut id), &class) < 0 {
            return Err(Error::Allocation);
        }
        let scope = qjs::JS_NewObjectProtoClass(raw, parent.as_raw(), id);
        let scope = Value::from_raw(ctx.clone(), scope).into_object().ok_or(Error::Allocation)?;
        qjs::JS_SetOpaque(scope.as_raw(), Rc::as_ptr(shared).cast_mut().cast());
        scope
    };
    ctx.globals().set_prototype(Some(&scope))
}

/// Changes nothing, since the engine may be half way through an assignment to the global object.
unsafe extern "C" fn get_own_property(
    raw: *mut qjs::JSContext,
    descriptor: *mut qjs::JSPropertyDescriptor,
    scope: qjs::JSValue,
    atom: qjs::JSAtom,
) -> c_int {
    let Some(context) = NonNull::new(raw) else { return -1 };
    // SAFETY: the engine calls this with the context entered, a live atom, room for a descriptor or
    // null, and the object that `install` made, whose pointer is to a live `Rc` that stays borrowed.
    // The engine frees the descriptor's values, so it is given references of its own.
    unsafe {
        let text = qjs::JS_AtomToCStringLen(raw, ptr::null_mut(), atom);
        if text.is_null() {
            return -1;
        }
        let shared = qjs::JS_GetAnyOpaque(scope, &mut 0).cast::<Shared>();
        let shared = ManuallyDrop::new(Rc::from_raw(shared));
        let has_node = shared.node.get().is_some();
        let name = CStr::from_ptr(text).to_str().ok();
        let found = name.and_then(|name| groups::provider_of(name, has_node));
        qjs::JS_FreeCString(raw, text);
        let Some((group, name)) = found else { return 0 };
        if descriptor.is_null() {
            return 1;
        }

        let ctx = Ctx::from_raw(context);
        let Ok((getter, setter)) = accessors(&ctx, Rc::clone(&shared), group, name) else {
            return -1;
        };
        descriptor.write(qjs::JSPropertyDescriptor {
            flags: (qjs::JS_PROP_GETSET | qjs::JS_PROP_CONFIGURABLE) as c_int,
            value: qjs::JS_UNDEFINED,
            getter: qjs::JS_DupValue(raw, getter.as_raw()),
            setter: qjs::JS_DupValue(raw, setter.as_raw()),
        });
        1
    }
}

fn accessors<'js>(
    ctx: &Ctx<'js>,
    shared: Rc<Shared>,
    group: &'static str,
    name: &'static str,
) -> Result<(Function<'js>, Function<'js>)> {
    let define = move |owner: &Object<'js>, value: Value<'js>| {
        owner.prop(name, Property::from(value).writable().configurable())
    };
    let get = move |ctx: Ctx<'js>| {
        let value: Value = groups::load(&ctx, &shared, group)?.get(name)?;
        // A script may have frozen the global object, and then the accessor goes on serving.
        if define(&ctx.globals(), value.clone()).is_err() {
            ctx.catch();
        }
        Result::Ok(value)
    };
    let set = move |This(owner): This<Object<'js>>, value: Value<'js>| define(&owner, value);
    Ok((Function::new(ctx.clone(), get)?, Function::new(ctx.clone(), set)?))
}
