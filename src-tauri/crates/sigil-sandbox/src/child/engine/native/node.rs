//! What Node.js's modules need from the engine, beyond the web's APIs.

pub mod buffer;
pub mod crypto;
pub mod files;
pub mod zlib;

use memchr::memmem;
use rquickjs::convert::List;
use rquickjs::{Ctx, Error, Result, Value, qjs};

use super::Natives;
use crate::child::engine::state::Callback;
use crate::{Binding, Node, Program};

/// What a program sees of the world through `process`.
pub struct Settings {
    places: Node,
    name: String,
    texts: Vec<(String, String)>,
}

impl Settings {
    pub fn of(program: &Program) -> Option<Self> {
        let texts = program.bindings.iter().filter_map(|binding| match binding {
            Binding::Text { name, value } => Some((name.clone(), value.clone())),
            _ => None,
        });
        let places = program.node.clone()?;
        Some(Self { places, name: program.name.clone(), texts: texts.collect() })
    }

    /// Where the author's text seems to be, for code that looks for files beside itself.
    pub fn script_path(&self) -> String {
        format!("{}/{}.js", self.places.working_folder.trim_end_matches(['/', '\\']), self.name)
    }

    pub fn working_folder(&self) -> &str {
        &self.places.working_folder
    }
}

pub fn define_process<'js>(natives: &Natives<'js>) -> Result<()> {
    let settings = natives.shared.node.get().ok_or(Error::Unknown)?;
    let texts = settings.texts.iter().map(|(name, value)| List((name, value)));
    natives.object.set("texts", Vec::from_iter(texts))?;
    natives.object.set("home", &settings.places.home)?;
    natives.object.set("workingFolder", settings.working_folder())?;
    natives.object.set("scriptPath", settings.script_path())?;
    natives.add_with("memory", |shared| {
        move || List((shared.governor.memory_used(), shared.governor.memory_limit()))
    })?;
    natives.add_with("cpuMicroseconds", |shared| {
        move || shared.governor.check_cpu().as_micros() as f64
    })?;
    natives.add_with("requestTicks", |shared| {
        move |run: Callback| drop(shared.ticks.replace(Some(run)))
    })
}

/// Which of the mends that slow every pattern down the bundle needs.
pub fn define_packages(natives: &Natives<'_>) -> Result<()> {
    const CLASS: &str = "RegExp.";
    let bundle = natives.shared.bundle.get().ok_or(Error::Unknown)?;
    let reads_last_match = memmem::find_iter(bundle.as_bytes(), CLASS).any(|at| {
        let member = &bundle[at + CLASS.len()..];
        ["$", "input", "last", "left", "right"].iter().any(|start| member.starts_with(start))
    });
    // The last argument of a call, if it is a string of a pattern's flags that ends with `v`.
    let uses_set_notation = memmem::find_iter(bundle.as_bytes(), "v\")")
        .any(|at| bundle[..at].trim_end_matches(['d', 'g', 'i', 'm', 's']).ends_with(",\""));
    natives.object.set("readsLastMatch", reads_last_match)?;
    natives.object.set("usesSetNotation", uses_set_notation)
}

pub fn define_util<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add("isProxy", |value: Value<'js>| value.is_proxy())?;
    natives.add("classOf", class_of)
}

/// The engine's own name for an object's kind, which no prototype or tag can disguise.
#[allow(unsafe_code)]
fn class_of<'js>(ctx: Ctx<'js>, value: Value<'js>) -> Option<Value<'js>> {
    let raw = ctx.as_raw().as_ptr();
    // SAFETY: `ctx` and `value` are alive, and an object's class is a registered one. The name is
    // ours to free, and the string that is made of it ours to own.
    value.is_object().then(|| unsafe {
        let name =
            qjs::JS_GetClassName(qjs::JS_GetRuntime(raw), qjs::JS_GetClassID(value.as_raw()));
        let text = qjs::JS_AtomToString(raw, name);
        qjs::JS_FreeAtom(raw, name);
        Value::from_raw(ctx.clone(), text)
    })
}
