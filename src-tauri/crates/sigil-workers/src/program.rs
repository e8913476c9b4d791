//! A capability with its dependencies, laid out behind the guard.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::script::{MAIN, Module, Script, compatibility_flags};

/// On the body's first line, so that the lines of a stack trace are the author's.
const EXECUTE_OPENING: &str = "export default async function execute(input, deps, env) {";

#[derive(Clone)]
pub struct Program {
    /// Ed25519. The code shares an isolate with the guard, so the guard holds nothing that signs.
    pub public_key: [u8; 32],
    /// The capability, and then each capability that it reaches through `requires`, once.
    pub units: Vec<Unit>,
    /// The SHA-256, in hex, of the key that lets anybody call it.
    pub published_key_hash: Option<String>,
    pub schedule: Option<Schedule>,
}

/// When a published Worker runs by itself.
#[derive(Clone, PartialEq, Eq)]
pub struct Schedule {
    /// As its author wrote it.
    pub cron: String,
    /// The same in five fields.
    pub minutes: String,
    pub timezone: String,
    pub input: Option<Value>,
    /// In UTC. It covers every due time, and the guard passes over the others.
    pub trigger: String,
}

#[derive(Clone)]
pub struct Unit {
    /// The full name.
    pub name: String,
    pub version: u32,
    pub source: Source,
    pub imports: Option<Imports>,
    /// It needs Node's globals and modules, which the whole script then has.
    pub node: bool,
    pub schema: Option<Value>,
    pub bindings: Vec<Binding>,
    /// Each key of `deps`, and the full name that it stands for.
    pub requires: Vec<(String, String)>,
}

#[derive(Clone)]
pub enum Source {
    Module(Arc<str>),
    /// The body of `async (input, deps, env)`. The caller has made sure that it is nothing more.
    Execute(Arc<str>),
}

/// What the source imports, which has been taken out of its text.
#[derive(Clone)]
pub struct Imports {
    /// They follow the source.
    pub statements: Arc<str>,
    /// The name by which they import its packages, and that module.
    pub bundle: Option<(&'static str, Arc<str>)>,
}

#[derive(Clone)]
pub enum Binding {
    Secret { name: String, value: String },
    Kv { name: String, namespace_id: String },
    D1 { name: String, database_id: String },
    R2 { name: String, bucket: String },
}

/// A program as the gateway takes it, in front of a call's body.
#[derive(Clone)]
pub struct Package {
    /// The SHA-256 of `bytes`.
    pub build: String,
    pub bytes: Vec<u8>,
    /// The gateway has to bind these.
    pub kv_namespace_ids: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{unit} binds {binding}, which a Worker Loader cannot pass on")]
pub struct Unsupported {
    pub unit: String,
    /// As in `D1:ORDERS`.
    pub binding: String,
}

impl Program {
    /// For a Worker of its own, in or outside a namespace.
    pub fn script(&self) -> Script {
        let bindings = self.bindings().map(|(slot, _, binding)| match binding {
            Binding::Secret { value, .. } => {
                json!({ "type": "secret_text", "name": slot, "text": value })
            }
            Binding::Kv { namespace_id, .. } => {
                json!({ "type": "kv_namespace", "name": slot, "namespace_id": namespace_id })
            }
            Binding::D1 { database_id, .. } => {
                json!({ "type": "d1", "name": slot, "database_id": database_id })
            }
            Binding::R2 { bucket, .. } => {
                json!({ "type": "r2_bucket", "name": slot, "bucket_name": bucket })
            }
        });
        let timetable = self.schedule.as_ref().map(|_| Module::timetable());
        let modules = self.modules().chain([Module::guard()]).chain(timetable);
        let mut script = Script::new(modules.collect(), bindings.collect(), self.needs_node());
        script.trigger = self.schedule.as_ref().map(|it| it.trigger.clone());
        script
    }

    /// For the gateway, which adds the guard.
    pub fn package(&self) -> Result<Package, Unsupported> {
        let mut texts = Map::new();
        let mut stores = Map::new();
        let mut kv_namespace_ids = BTreeSet::new();
        for (slot, unit, binding) in self.bindings() {
            let unsupported = |binding| Err(Unsupported { unit: unit.name.clone(), binding });
            match binding {
                Binding::Secret { value, .. } => texts.insert(slot, value.as_str().into()),
                Binding::Kv { namespace_id, .. } => {
                    kv_namespace_ids.insert(namespace_id.clone());
                    stores.insert(slot, namespace_id.as_str().into())
                }
                Binding::D1 { name, .. } => return unsupported(format!("D1:{name}")),
                Binding::R2 { name, .. } => return unsupported(format!("R2:{name}")),
            };
        }
        let modules: Map<_, _> = self.modules().map(|it| (it.name, it.text.into())).collect();
        let flags = compatibility_flags(self.needs_node());
        let bytes = json!({ "modules": modules, "texts": texts, "stores": stores, "flags": flags })
            .to_string();
        let build = hex::encode(Sha256::digest(&bytes));
        Ok(Package { build, bytes: bytes.into_bytes(), kv_namespace_ids })
    }

    fn needs_node(&self) -> bool {
        self.units.iter().any(|unit| unit.node)
    }

    fn bindings(&self) -> impl Iterator<Item = (String, &Unit, &Binding)> {
        self.units.iter().enumerate().flat_map(|(index, unit)| {
            unit.bindings.iter().map(move |binding| (binding.slot(index), unit, binding))
        })
    }

    fn modules(&self) -> impl Iterator<Item = Module> {
        [Module::new(MAIN, self.main())]
            .into_iter()
            .chain(self.units.iter().flat_map(Unit::modules))
    }

    /// The guard is imported first, so that it has what it relies on before other code can change it.
    fn main(&self) -> String {
        let units = self.units.iter().enumerate();
        let imports: String = units
            .clone()
            .map(|(index, unit)| format!("import * as unit{index} from './{}.js';\n", unit.name))
            .collect();
        let exports: Vec<_> = units.clone().map(|(index, _)| format!("unit{index}")).collect();
        let schedule = self.schedule.as_ref().map(|it| {
            json!({ "cron": it.cron, "minutes": it.minutes, "timezone": it.timezone, "input": it.input, "trigger": it.trigger })
        });
        let (timetable, is_due) = match schedule {
            Some(_) => ("import { isDue } from './timetable.js';\n", ", isDue"),
            None => ("", ""),
        };
        let manifest = json!({
            "schedule": schedule,
            "publicKey": hex::encode(self.public_key),
            "keyHash": self.published_key_hash,
            "units": units.map(|(index, unit)| unit.describe(index)).collect::<Vec<_>>(),
        });
        // As text, since in an object literal a schema's `__proto__` would not be a property.
        let manifest = Value::String(manifest.to_string());
        format!(
            "import {{ guard }} from './guard.js';\n{timetable}{imports}export default guard({manifest}, [{}]{is_due});\n",
            exports.join(", ")
        )
    }
}

impl Unit {
    fn modules(&self) -> Vec<Module> {
        let mut modules = Vec::new();
        let mut text = match &self.source {
            Source::Module(text) => text.to_string(),
            Source::Execute(body) => [EXECUTE_OPENING, body, "\n}"].concat(),
        };
        if let Some(Imports { statements, bundle }) = &self.imports {
            text.push('\n');
            match bundle {
                // Each unit has packages of its own.
                Some((usual_name, code)) => {
                    let name = format!("{}.packages.js", self.name);
                    text += &statements.replace(usual_name, &format!("./{name}"));
                    modules.push(Module::new(name, code.to_string()));
                }
                None => text += statements,
            }
        }
        modules.push(Module::new(format!("{}.js", self.name), text));
        modules
    }

    fn describe(&self, index: usize) -> Value {
        let is_execute = matches!(self.source, Source::Execute(_));
        let bindings = self.bindings.iter().map(|binding| (binding.name(), binding.slot(index)));
        json!({
            "name": self.name,
            "version": self.version,
            "isExecute": is_execute,
            "firstColumn": if is_execute { EXECUTE_OPENING.len() } else { 0 },
            "schema": self.schema,
            "bindings": bindings.collect::<Vec<_>>(),
            "requires": self.requires,
        })
    }
}

impl Binding {
    fn name(&self) -> &str {
        let (Self::Secret { name, .. }
        | Self::Kv { name, .. }
        | Self::D1 { name, .. }
        | Self::R2 { name, .. }) = self;
        name
    }

    /// Its name in the script's own `env`, where two units' bindings must not meet.
    fn slot(&self, unit: usize) -> String {
        format!("U{unit}_{}", self.name())
    }
}
