//! The tools that change things: `deploy` and `remove`.

use std::time::Duration;

use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::{Value, json};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{DeployRequest, DeployStatus, Deployed, RemoveRequest, RestoreRequest};
use sigil_base::capability::Manifest;
use sigil_core::CapabilityType;

use super::{Reply, ToolCall, arguments};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Restore {
    name: String,
    restore: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Remove {
    #[serde(alias = "name")]
    capability: String,
    #[serde(default)]
    force: bool,
}

impl ToolCall {
    pub(super) async fn deploy(&self, mut arguments: JsonObject) -> ApiResult<Reply> {
        // The other tools call it that.
        if !arguments.contains_key("name")
            && let Some(name) = arguments.remove("capability")
        {
            arguments.insert("name".into(), name);
        }
        if arguments.contains_key("restore") {
            return self.restore(arguments).await;
        }
        drop_fillers(&mut arguments);
        let sent: Vec<_> = arguments.keys().cloned().collect();
        let request: DeployRequest = arguments::read(arguments)?;
        // A client sends a request again when its connection breaks, which must not make a twin.
        let name = request.name.as_deref().ok_or_else(|| {
            ErrorCode::InvalidRequest.says("`name` is missing. Give one such as `word-count`.")
        })?;
        let manifest_of = |name: &str| {
            let capability = self.console.controlled(&self.caller, name).ok()?;
            capability.versions().last().cloned()
        };
        let earlier = manifest_of(name);
        let attempt = |tool_call: Self| {
            let request = request.clone();
            async move { tool_call.console.deploy(&tool_call.caller, request).await }
        };
        let deployed = match self.after_cooldown(attempt).await {
            Ok(deployed) => deployed,
            Err(error) => {
                let line = faulty_line(&error, &request);
                return Ok(Reply::from(error).noting(line));
            }
        };
        let reply = describe(&deployed);
        let Some(later) = manifest_of(&deployed.capability) else { return Ok(reply) };
        let Some(source) = request.code.or(request.execute) else { return Ok(reply) };
        let dropped = earlier.and_then(|it| dropped_fields(&it.manifest, &later.manifest, &sent));
        let advice = dropped.or_else(|| lack_of_description(&later.manifest));
        Ok(reply
            .noting(advice)
            .noting(later.undeclared(&source))
            .noting(self.unbound_servers(&later, &source))
            .noting(self.console.bound_models(&later)))
    }

    async fn restore(&self, mut arguments: JsonObject) -> ApiResult<Reply> {
        // What a model that fills in every argument puts where none can be empty.
        arguments.retain(|name, value| *value != false && (name != "type" || *value != "normal"));
        if arguments.len() > 2 {
            let sentence = "`restore` goes with `name` alone. Leave it out to deploy new code.";
            return Err(ErrorCode::InvalidRequest.says(sentence));
        }
        let Restore { name, restore } = arguments::read(arguments)?;
        let attempt = |tool_call: Self| {
            let request = RestoreRequest {
                capability: name.clone(),
                version: Some(restore),
                base_version: None,
            };
            async move { tool_call.console.restore(&tool_call.caller, request).await }
        };
        Ok(describe(&self.after_cooldown(attempt).await?))
    }

    pub(super) async fn remove(&self, Remove { capability, force }: Remove) -> ApiResult<Reply> {
        let removed = match self.console.controlled(&self.caller, &capability) {
            Ok(removed) => removed,
            Err(error) => return Ok(self.with_suggestions(error, &capability).await),
        };
        let request = RemoveRequest { capability, force };
        self.change(|it| async move { it.console.remove(&it.caller, &request).await }).await?;
        let version = removed.shown().map_or(0, |version| version.number);
        Ok(Reply::text(in_the_trash(removed.id.as_str(), version)))
    }

    /// A model cannot wait, and would only try again at once.
    async fn after_cooldown<F>(&self, attempt: impl Fn(Self) -> F) -> ApiResult<Deployed>
    where
        F: Future<Output = ApiResult<Deployed>> + Send + 'static,
    {
        let console = &self.console;
        let deadline = console.clock.now() + self.patience;
        loop {
            let began = console.clock.now();
            let refusal = match self.change(&attempt).await {
                Err(refusal) if refusal.code == ErrorCode::DeployCooldown => refusal,
                outcome => return outcome,
            };
            let rested = began + Duration::from_secs(refusal.retry_after.unwrap_or(1));
            if rested > deadline {
                return Err(refusal);
            }
            console.work.draining.run_until_cancelled(console.clock.sleep_until(rested)).await;
        }
    }
}

/// What a model that fills in every argument puts where it means nothing.
fn drop_fillers(arguments: &mut JsonObject) {
    if let Some(Value::Object(schedule)) = arguments.get_mut("schedule") {
        schedule.retain(|_, value| !(value.is_null() || *value == "" || *value == json!({})));
        if schedule.iter().all(|(key, value)| key == "missed" && value == "once") {
            arguments.remove("schedule");
        }
    }
    let has_source = arguments.contains_key("code") || arguments.contains_key("execute");
    arguments.retain(|name, value| has_source || name != "type" || *value != "normal");
}

pub(super) fn in_the_trash(name: &str, version: u32) -> String {
    let undo = json!({ "name": name, "restore": version });
    format!("{name} is in the trash. To bring it back, use `deploy` with {undo}.")
}

fn describe(deployed: &Deployed) -> Reply {
    let Deployed { capability, version, message, expires_at, .. } = deployed;
    let outcome = match deployed.status {
        DeployStatus::Deployed => {
            format!("Deployed {capability}, version {version}. Call it with `invoke`.")
        }
        DeployStatus::Unchanged => {
            format!("Nothing changed: {capability}, version {version}, is the same.")
        }
        DeployStatus::Waiting => format!(
            "Stored {capability}, version {version}, which does not serve yet. No tool gives a \
             grant, so tell the user what to approve."
        ),
    };
    let expiry = expires_at.as_ref().map(|time| format!("It expires at {time}."));
    let packages = &deployed.packages;
    let packages = (!packages.is_empty()).then(|| format!("It has {}.", packages.join(", ")));
    let sentences: Vec<_> =
        [Some(outcome), packages, message.clone(), expiry].into_iter().flatten().collect();
    Reply::text(sentences.join(" "))
}

/// Models count lines badly.
fn faulty_line(error: &ApiError, request: &DeployRequest) -> Option<String> {
    let number = error.line?;
    let source = request.code.as_ref().or(request.execute.as_ref())?;
    let line = source.lines().nth(usize::try_from(number).ok()?.checked_sub(1)?)?;
    let start = error.column.map_or(0, |column| (column as usize).saturating_sub(120));
    Some(format!("Line {number}: {}", shorten(line[line.floor_char_boundary(start)..].trim(), 240)))
}

/// A model that mends the code tends to send only the code.
fn dropped_fields(earlier: &Manifest, later: &Manifest, sent: &[String]) -> Option<String> {
    let was_sent = |field: &str| sent.iter().any(|name| name == field);
    let has_changed_type = was_sent("type") && earlier.kind != later.kind;
    let given = |manifest: &Manifest| {
        [
            ("description", !manifest.description.is_empty()),
            ("schema", manifest.schema.is_some() && earlier.form == later.form),
            ("tags", !manifest.tags.is_empty()),
            ("examples", !manifest.examples.is_empty()),
            ("requires", !manifest.requires.is_empty()),
            ("bindings", !manifest.bindings.is_empty()),
            ("hosts", !manifest.hosts.is_empty()),
            ("folders", !manifest.folders.is_empty()),
            ("cpu_time", manifest.cpu_time_ms.is_some()),
            ("memory_mb", manifest.memory_mb.is_some()),
            ("timeout", manifest.timeout_ms.is_some()),
            ("type", manifest.kind != CapabilityType::default()),
            ("ttl", manifest.ttl_seconds.is_some() && !has_changed_type),
            ("public", manifest.public),
            ("cache", manifest.cache.is_some()),
            ("fallback", manifest.fallback.is_some()),
            ("payload", manifest.payload.is_some()),
        ]
    };
    let pairs = given(earlier).into_iter().zip(given(later));
    let dropped = pairs.filter(|((field, had), (_, has))| *had && !has && !was_sent(field));
    let dropped: Vec<_> = dropped.map(|((field, _), _)| format!("`{field}`")).collect();
    (!dropped.is_empty()).then(|| {
        format!(
            "A deploy replaces every field, and this one left out {}, which the version before had. \
             If that was not meant, deploy it again in full.",
            dropped.join(", ")
        )
    })
}

fn lack_of_description(manifest: &Manifest) -> Option<String> {
    let sentence = "It has no `description`, so `search` will find it by its name only.";
    let is_lasting = manifest.kind != CapabilityType::Ephemeral;
    (manifest.description.is_empty() && is_lasting).then(|| sentence.into())
}
