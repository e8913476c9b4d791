mod layers;

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::Value;
use sigil_core::CapabilityType;
use sigil_runtime::wire::{
    DeployRequest, DeployStatus, Deployed, FolderAccess, FolderRequest, RestoreRequest,
    ScheduleRequest,
};
use sigil_runtime::{Count, Span};

use super::{parse_word, read_text};
use crate::client::Client;
use crate::failure::{Exit, Failure};
use crate::output::Output;

#[derive(Args)]
#[command(after_help = "\
Examples:
  sigil deploy hello.js
  echo 'return input.a + input.b' | sigil deploy - --execute --name add
  sigil deploy weather.json --agent alice")]
pub struct Deploy {
    /// An ES module; or, ending in .json, a whole deploy request; or - for standard input
    file: PathBuf,
    /// By default the file's name
    #[arg(long)]
    name: Option<String>,
    /// Deploy it as this agent's
    #[arg(long)]
    agent: Option<String>,
    /// The file is the body of `async (input, deps, env)`, not a module
    #[arg(long)]
    execute: bool,
    /// A JSON Schema for `input`; implies --execute
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// persistent, normal or ephemeral
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_word::<CapabilityType>)]
    kind: Option<CapabilityType>,
    /// How long an ephemeral lives, as in 10m
    #[arg(long, value_parser = parse_word::<Span>)]
    ttl: Option<Span>,
    /// The longest wait for its answer, as in 90s
    #[arg(long, value_parser = parse_word::<Span>)]
    timeout: Option<Span>,
    /// The CPU time of one call, as in 10s
    #[arg(long, value_parser = parse_word::<Span>)]
    cpu_time: Option<Span>,
    /// Its memory, in megabytes
    #[arg(long, value_parser = parse_word::<Count>)]
    memory_mb: Option<Count>,
    /// Let other agents find and call it
    #[arg(long)]
    public: bool,
    /// What it does, for those who search
    #[arg(long)]
    description: Option<String>,
    /// A word to find it by; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// A capability that it calls; may be repeated
    #[arg(long, value_name = "CAPABILITY")]
    requires: Vec<String>,
    /// KV:NAME, D1:NAME, SECRET:NAME@HOST, SECRET:NAME, MODEL:POOL, MCP:SERVER or NOTIFY; may be repeated
    #[arg(long = "binding", value_name = "BINDING")]
    bindings: Vec<String>,
    /// A private address that its fetch needs; may be repeated
    #[arg(long = "host", value_name = "HOST:PORT")]
    hosts: Vec<String>,
    /// A folder that it may read; may be repeated
    #[arg(long = "read", value_name = "FOLDER")]
    readable: Vec<PathBuf>,
    /// A folder that it may read and write; may be repeated
    #[arg(long = "write", value_name = "FOLDER")]
    writable: Vec<PathBuf>,
    /// When it runs by itself, as in '0 8 * * *'; `sigil schedule set` has more choices
    #[arg(long, value_name = "CRON")]
    schedule: Option<String>,
    #[command(flatten)]
    layers: layers::LayerFlags,
}

#[derive(Args)]
pub struct Restore {
    /// Its full name, or a short one for your own
    capability: String,
    /// The version to deploy again; without it, the one that was removed
    version: Option<u32>,
}

impl Deploy {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        report(&client.post(&["deploy"], &self.request()?).await?, output)
    }

    /// Flags win over the fields of a JSON file. The app checks the result, as it would anyone's.
    fn request(self) -> Result<Value, Failure> {
        let is_request = self.file.extension().is_some_and(|extension| extension == "json");
        let mut request = if is_request { read_json(&self.file)? } else { serde_json::json!({}) };
        let Some(fields) = request.as_object_mut() else {
            return Err(Failure::usage(format!(
                "{} must hold a JSON object.",
                self.file.display()
            )));
        };
        if let Some(stem) = self.file.file_stem().filter(|stem| *stem != "-") {
            fields.entry("name").or_insert(stem.to_string_lossy().into());
        }
        let source = (!is_request).then(|| read_text(&self.file)).transpose()?;
        let (execute, code) =
            if self.execute || self.schema.is_some() { (source, None) } else { (None, source) };
        let given = |list: Vec<String>| Some(list).filter(|list| !list.is_empty());
        let readable = self.readable.iter().map(|path| folder(path, false));
        let folders: Vec<_> =
            readable.chain(self.writable.iter().map(|path| folder(path, true))).collect();
        let flags = DeployRequest {
            name: self.name,
            agent: self.agent,
            kind: self.kind,
            ttl: self.ttl.map(|ttl| Count(ttl.0.as_secs())),
            code,
            schema: self.schema.as_deref().map(read_json).transpose()?,
            execute,
            requires: given(self.requires),
            bindings: given(self.bindings),
            hosts: given(self.hosts),
            folders: Some(folders).filter(|folders| !folders.is_empty()),
            timeout: self.timeout,
            cpu_time: self.cpu_time,
            memory_mb: self.memory_mb,
            public: self.public.then_some(true),
            description: self.description,
            tags: given(self.tags),
            schedule: self.schedule.map(ScheduleRequest::Cron),
            ..DeployRequest::default()
        };
        if let Value::Object(flags) = serde_json::json!(flags) {
            fields.extend(flags.into_iter().filter(|(_, value)| !value.is_null()));
        }
        self.layers.apply(fields);
        Ok(request)
    }
}

impl Restore {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let request = RestoreRequest {
            capability: self.capability,
            version: self.version,
            base_version: None,
        };
        report(&client.post(&["restore"], &request).await?, output)
    }
}

pub fn report(deployed: &Deployed, output: Output) -> Result<(), Failure> {
    output.print(deployed, |Deployed { capability, version, url, .. }| match deployed.status {
        DeployStatus::Waiting => {
            format!("Stored version {version}. {}", deployed.message.as_deref().unwrap_or_default())
        }
        DeployStatus::Unchanged => {
            format!("{capability} is unchanged, at version {version}.\n{url}")
        }
        DeployStatus::Deployed => {
            let evicted = deployed
                .evicted
                .as_ref()
                .map(|victim| format!(", evicting {victim}"))
                .unwrap_or_default();
            let expiry = deployed
                .expires_at
                .as_ref()
                .map(|end| format!(" It expires at {end}."))
                .unwrap_or_default();
            let note = deployed.message.as_ref().map(|it| format!("\n{it}")).unwrap_or_default();
            let packages = &deployed.packages;
            let packages = if packages.is_empty() {
                String::new()
            } else {
                format!(" It has {}.", packages.join(", "))
            };
            format!(
                "Deployed {capability} version {version}{evicted}.{packages}{expiry}{note}\n{url}"
            )
        }
    })?;
    if deployed.status == DeployStatus::Waiting {
        Err(Failure::quiet(Exit::NotAllowed))
    } else {
        Ok(())
    }
}

/// The app has another working folder than this command.
fn folder(path: &Path, write: bool) -> FolderRequest {
    let is_relative = path.is_relative() && !path.starts_with("~");
    let full = is_relative.then(|| std::path::absolute(path).ok()).flatten();
    FolderRequest::Access(FolderAccess {
        path: full.as_deref().unwrap_or(path).display().to_string(),
        write,
    })
}

fn read_json(path: &Path) -> Result<Value, Failure> {
    serde_json::from_str(&read_text(path)?)
        .map_err(|error| Failure::usage(format!("{} is not valid JSON: {error}.", path.display())))
}
