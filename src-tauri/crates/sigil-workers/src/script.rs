//! One upload: modules, and the metadata that goes with them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// The content type of a module's part, whose name and file name are both [`Module::name`].
pub const MODULE_TYPE: &str = "application/javascript+module";

pub(crate) const MAIN: &str = "main.js";
const GUARD: &str = include_str!(concat!(env!("OUT_DIR"), "/bundles/guard.js"));
const TIMETABLE: &str = include_str!(concat!(env!("OUT_DIR"), "/bundles/timetable.js"));
const DISPATCHER: &str = include_str!(concat!(env!("OUT_DIR"), "/bundles/dispatcher.js"));
const GATEWAY: &str = include_str!(concat!(env!("OUT_DIR"), "/bundles/gateway.js"));

/// Pinned, since Cloudflare refuses a date that is still to come in UTC. The sandbox is compared
/// with workerd at this date, so a change here may ask for changes there.
const COMPATIBILITY_DATE: &str = "2026-04-03";
/// The first lets the guard tell whose call a log line belongs to. Without the second, any module
/// could import the script's whole `env`, with its dependencies' bindings.
const COMPATIBILITY_FLAGS: [&str; 2] = ["nodejs_als", "disallow_importable_env"];
/// For code that uses Node's APIs. Without the second, `process.env` would have our own bindings.
const NODE_FLAGS: [&str; 2] = ["nodejs_compat", "nodejs_compat_do_not_populate_process_env"];

/// Not `Debug`: its bindings hold secrets.
#[derive(Clone)]
pub struct Script {
    /// A hash of everything in the upload. The script runs only calls that are signed for it.
    pub build: String,
    pub modules: Vec<Module>,
    /// Its Cron Trigger, which is set apart from the upload.
    pub trigger: Option<String>,
    bindings: Vec<Value>,
    has_node: bool,
}

#[derive(Clone, Debug)]
pub struct Module {
    pub name: String,
    pub text: Cow<'static, str>,
}

impl Module {
    pub(crate) fn new(name: impl Into<String>, text: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    pub(crate) fn guard() -> Self {
        Self::new("guard.js", GUARD)
    }

    pub(crate) fn timetable() -> Self {
        Self::new("timetable.js", TIMETABLE)
    }
}

impl Script {
    /// The Worker in front of a Workers for Platforms namespace.
    pub fn dispatcher(public_key: [u8; 32], namespace: &str) -> Self {
        let binding =
            json!({ "type": "dispatch_namespace", "name": "SCRIPTS", "namespace": namespace });
        let settings = json!({ "publicKey": hex::encode(public_key) });
        let main = format!(
            "import {{ dispatcher }} from './dispatcher.js';\n\
             export default dispatcher({settings});\n"
        );
        let modules = vec![Module::new(MAIN, main), Module::new("dispatcher.js", DISPATCHER)];
        Self::new(modules, vec![binding], false)
    }

    /// The Worker that loads packages. It lends each the KV namespaces that the package names.
    pub fn gateway(public_key: [u8; 32], kv_namespace_ids: &BTreeSet<String>) -> Self {
        let loader = json!({ "type": "worker_loader", "name": "LOADER" });
        let stores = kv_namespace_ids.iter().map(
            |id| json!({ "type": "kv_namespace", "name": format!("KV_{id}"), "namespace_id": id }),
        );
        let settings = json!({
            "publicKey": hex::encode(public_key),
            "guard": GUARD,
            "guardHash": digest([GUARD, COMPATIBILITY_DATE]),
            "compatibilityDate": COMPATIBILITY_DATE,
        });
        let main = format!(
            "import {{ gateway }} from './gateway.js';\n\
             export {{ Store }} from './gateway.js';\n\
             export default gateway({settings});\n"
        );
        let modules = vec![Module::new(MAIN, main), Module::new("gateway.js", GATEWAY)];
        Self::new(modules, [loader].into_iter().chain(stores).collect(), false)
    }

    pub fn binds(&self, name: &str) -> bool {
        self.bindings.iter().any(|binding| binding["name"] == name)
    }

    /// The JSON of the upload's `metadata` part.
    pub fn metadata(&self, tags: &[String]) -> Value {
        let mut metadata = compatibility(self.has_node);
        metadata["main_module"] = MAIN.into();
        metadata["tags"] = tags.into();
        metadata["bindings"] = self.bindings.clone().into();
        metadata
    }

    /// The build travels as a binding, since no module can hold a hash of itself.
    pub(crate) fn new(modules: Vec<Module>, mut bindings: Vec<Value>, has_node: bool) -> Self {
        let rest = json!([compatibility(has_node), bindings]).to_string();
        let texts = modules.iter().flat_map(|module| [&*module.name, &*module.text]);
        let build = digest(texts.chain([&*rest]));
        bindings.push(json!({ "type": "plain_text", "name": "BUILD", "text": build }));
        Self { build, modules, trigger: None, bindings, has_node }
    }
}

fn compatibility(has_node: bool) -> Value {
    json!({ "compatibility_date": COMPATIBILITY_DATE, "compatibility_flags": compatibility_flags(has_node) })
}

pub(crate) fn compatibility_flags(has_node: bool) -> Vec<&'static str> {
    COMPATIBILITY_FLAGS.into_iter().chain(NODE_FLAGS.into_iter().filter(|_| has_node)).collect()
}

fn digest<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hash = Sha256::new();
    for text in texts {
        hash.update((text.len() as u64).to_be_bytes());
        hash.update(text);
    }
    hex::encode(hash.finalize())
}
