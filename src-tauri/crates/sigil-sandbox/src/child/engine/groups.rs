//! The APIs, in groups that an instance loads on first use.
//!
//! Each is a folder of `js/src`, which the build bundles. It is compiled to bytecode once in the
//! life of the process, so an instance pays only to read it and run its top level.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::OnceLock;
use std::{fs, io};

use rquickjs::module::WriteOptions;
use rquickjs::{Ctx, Exception, Function, Object, Persistent, Result};

use super::native::{self, Natives};
use super::{Shared, bytecode};

struct Group {
    name: &'static str,
    source: &'static str,
    natives: fn(&Natives<'_>) -> Result<()>,
    /// Those of its names that scripts see.
    globals: &'static [&'static str],
    bytecode: OnceLock<Option<Vec<u8>>>,
}

macro_rules! group {
    ($name:literal, $natives:expr $(, $($global:ident)+)?) => {
        Group {
            name: $name,
            source: include_str!(concat!(env!("OUT_DIR"), "/groups/", $name, ".js")),
            natives: $natives,
            globals: &[$($(stringify!($global)),+)?],
            bytecode: OnceLock::new(),
        }
    };
}

const COUNT: usize = GROUPS.len();

static GROUPS: [Group; 55] = [
    group!("core", native::core::define),
    group!("blobs", native::encoding::define_utf8, Blob File),
    group!("clone", native::scope::define_clone, structuredClone),
    group!("compression", native::compression::define, CompressionStream DecompressionStream),
    group!("console", native::console::define, console),
    group!("crypto", native::crypto::define, crypto Crypto CryptoKey SubtleCrypto),
    group!("d1", native::host::define_d1),
    group!("date", none, Date),
    group!("dateText", none),
    group!("deps", native::host::define_deps),
    group!("encoding", native::encoding::define, TextDecoder TextEncoder),
    group!("events", none,
        AbortController AbortSignal CloseEvent CustomEvent ErrorEvent Event EventTarget MessageEvent),
    group!("fetch", native::host::define_fetch, fetch),
    group!("forms", native::encoding::define_forms, FormData),
    group!("intl", native::intl::define, Intl),
    group!("keys", native::crypto::define_secret_keys),
    group!("kv", native::host::define_kv),
    group!("math", native::math::define, Math),
    group!("messages", none, MessageChannel MessagePort),
    group!("notify", native::host::define_notify),
    group!("pairs", native::key_pairs::define),
    group!("patterns", none, URLPattern),
    group!("pipes", native::pipes::define),
    group!("regexp", none, RegExp),
    group!("rewriter", native::rewriter::define, HTMLRewriter),
    group!("scheduled", none),
    group!("tools", native::host::define_tools),
    group!("scope", native::scope::define,
        addEventListener dispatchEvent navigator Navigator origin performance removeEventListener
        reportError),
    group!("services", none),
    group!("sorting", none),
    group!("streams", none,
        ByteLengthQueuingStrategy CountQueuingStrategy FixedLengthStream IdentityTransformStream
        ReadableByteStreamController ReadableStream ReadableStreamBYOBReader
        ReadableStreamBYOBRequest ReadableStreamDefaultController ReadableStreamDefaultReader
        TextDecoderStream TextEncoderStream TransformStream TransformStreamDefaultController
        WritableStream WritableStreamDefaultController WritableStreamDefaultWriter),
    group!("timers", native::timers::define, clearInterval clearTimeout scheduler setInterval setTimeout),
    group!("url", native::url::define, URL URLSearchParams),
    group!("node/assert", none),
    group!("node/buffer", native::node::buffer::define, Buffer),
    group!("node/crypto", native::node::crypto::define),
    group!("node/diagnostics", none),
    group!("node/events", none),
    group!("node/fileStreams", none),
    group!("node/fs", native::node::files::define),
    group!("node/http", none),
    group!("node/inspect", none),
    group!("node/modules", none),
    group!("node/os", none),
    group!("node/packages", native::node::define_packages),
    group!("node/path", none),
    group!("node/process", native::node::define_process, global process),
    group!("node/readline", none),
    group!("node/refused", none),
    group!("node/stream", none),
    group!("node/stringDecoder", none),
    group!("node/timers", native::timers::define_for_node,
        clearImmediate clearInterval clearTimeout setImmediate setInterval setTimeout),
    group!("node/url", none),
    group!("node/util", native::node::define_util),
    group!("node/zlib", native::node::zlib::define),
];

fn none(_: &Natives<'_>) -> Result<()> {
    Ok(())
}

/// What each group has provided to one instance.
pub struct Groups(RefCell<[Option<Persistent<Object<'static>>>; COUNT]>);

impl Default for Groups {
    fn default() -> Self {
        Self(RefCell::new([const { None }; COUNT]))
    }
}

impl Groups {
    pub fn loaded<'js>(&self, ctx: &Ctx<'js>, name: &str) -> Option<Object<'js>> {
        self.0.borrow()[index_of(name)?].clone()?.restore(ctx).ok()
    }

    pub fn clear(&self) {
        self.0.replace([const { None }; COUNT]);
    }
}

pub fn load<'js>(ctx: &Ctx<'js>, shared: &Rc<Shared>, name: &str) -> Result<Object<'js>> {
    if let Some(provided) = shared.groups.loaded(ctx, name) {
        return Ok(provided);
    }
    let broken = || Exception::throw_message(ctx, &format!("The sandbox's {name} API is broken."));
    let index = index_of(name).ok_or_else(broken)?;
    let group = &GROUPS[index];
    let compiled = group
        .bytecode
        .get_or_init(|| compile(group.name, group.source).ok())
        .as_ref()
        .ok_or_else(broken)?;

    // SAFETY: it was compiled just above.
    #[allow(unsafe_code)]
    let module = unsafe { bytecode::load(ctx, compiled) }?;
    let run: Function = module.eval()?.0.get("default")?;

    let natives = Natives::new(ctx, shared)?;
    (group.natives)(&natives)?;
    let held = shared.clone();
    let load =
        Function::new(ctx.clone(), move |ctx: Ctx<'js>, name: String| load(&ctx, &held, &name))?;

    let provided: Object = run.call((natives.into_object(), load))?;
    shared.groups.0.borrow_mut()[index] = Some(Persistent::save(ctx, provided.clone()));
    Ok(provided)
}

/// Takes every group from the bundles in `folder`, so that a change to one can be tried with no
/// build. For this crate's own tests, before any instance exists.
pub fn read_groups_from(folder: &Path) -> io::Result<()> {
    for group in &GROUPS {
        let source = fs::read_to_string(folder.join(group.name).with_extension("js"))?;
        group.bytecode.get_or_init(|| compile(group.name, &source).ok());
    }
    Ok(())
}

/// The group that provides a global, and that global's name. Node.js's groups are the last in the
/// list, and their timers take the place of the web's.
pub fn provider_of(wanted: &str, has_node: bool) -> Option<(&'static str, &'static str)> {
    let is_offered = |group: &&Group| has_node || !group.name.starts_with("node/");
    GROUPS.iter().rev().filter(is_offered).find_map(|group| {
        group.globals.iter().find(|global| **global == wanted).map(|global| (group.name, *global))
    })
}

fn index_of(name: &str) -> Option<usize> {
    GROUPS.iter().position(|group| group.name == name)
}

fn compile(name: &str, source: &str) -> Result<Vec<u8>> {
    let options = WriteOptions { strip_source: true, strip_debug: true, ..Default::default() };
    bytecode::compile(&format!("sigil:{name}"), source, options)
}
