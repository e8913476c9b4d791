//! What a server says of itself and of its tools.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sigil_base::capability::{Capability, Manifest, Version};
use sigil_core::{CapabilityId, Timestamp};

const NAME_BYTES: usize = 128;

/// It is stored as this JSON.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Declared {
    /// Of the settings that it ran with.
    pub launch_digest: String,
    pub revision: String,
    pub instructions: Option<String>,
    pub tools: Vec<rmcp::model::Tool>,
}

pub struct Listing {
    pub(crate) declared: Declared,
    pub tools: Vec<Arc<Tool>>,
}

pub struct Tool {
    pub id: CapabilityId,
    pub definition: rmcp::model::Tool,
    /// Names all of its definition that a model or the owner reads.
    pub fingerprint: String,
    /// As search takes it.
    pub(crate) entry: Arc<Capability>,
}

impl Listing {
    pub(crate) fn new(server: &str, declared: Declared) -> Self {
        let mut tools = Vec::<Arc<Tool>>::new();
        for definition in &declared.tools {
            let name = &definition.name;
            let is_usable =
                (1..=NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control);
            if is_usable && tools.iter().all(|known| known.name() != name) {
                tools.push(Arc::new(Tool::new(server, definition.clone())));
            }
        }
        Self { declared, tools }
    }

    /// The server's advice to a model.
    pub fn instructions(&self) -> Option<&str> {
        self.declared.instructions.as_deref()
    }

    pub fn names(&self) -> String {
        self.tools.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", ")
    }

    /// Code cannot write `get-sum` after a dot, so `get_sum` and `getSum` find it if they fit no other.
    pub(crate) fn find(&self, name: &str) -> Option<Arc<Tool>> {
        let letters = |name: &str| name.replace(['-', '_', '.'], "").to_lowercase();
        let alike = || {
            let mut alike = self.tools.iter().filter(|tool| letters(tool.name()) == letters(name));
            alike.next().filter(|_| alike.next().is_none())
        };
        self.tools.iter().find(|tool| tool.name() == name).or_else(alike).cloned()
    }
}

impl Tool {
    fn new(server: &str, definition: rmcp::model::Tool) -> Self {
        let rmcp::model::Tool {
            title, description, input_schema, output_schema, annotations, ..
        } = &definition;
        let mut said = json!([title, description, input_schema, output_schema, annotations]);
        said.sort_all_objects();
        let fingerprint = hex::encode(&Sha256::digest(said.to_string())[..12]);
        let id = CapabilityId::tool(server, &definition.name);
        let manifest = Manifest {
            description: description.as_deref().or(title.as_deref()).unwrap_or_default().to_owned(),
            schema: Some(Value::Object((**input_schema).clone())),
            ..Manifest::default()
        };
        let version = Version::new(id.clone(), 1, fingerprint.clone(), Timestamp(0), manifest);
        let entry = Capability {
            serving: Some(version.into()),
            ..Capability::new(id.clone(), 1, Timestamp(0))
        };
        Self { id, definition, fingerprint, entry: entry.into() }
    }

    pub fn name(&self) -> &str {
        &self.definition.name
    }

    pub fn description(&self) -> &str {
        self.entry.shown().map_or("", |version| &version.manifest.description)
    }

    pub fn is_read_only(&self) -> bool {
        self.definition.annotations.as_ref().is_some_and(|it| it.read_only_hint == Some(true))
    }

    /// As the protocol has it, a tool may be unless it says otherwise.
    pub(crate) fn may_destroy(&self) -> bool {
        self.definition.annotations.as_ref().is_none_or(|it| it.destructive_hint != Some(false))
    }
}
