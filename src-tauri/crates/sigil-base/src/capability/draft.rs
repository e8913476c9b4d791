//! Checks what a deploy says, as far as that needs nothing but the settings.

use std::collections::HashSet;
use std::str::FromStr;
use std::sync::Arc;

use serde::Serialize;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::megabytes;
use sigil_api::wire::{DeployRequest, FolderRequest};
use sigil_core::{AgentName, CapabilityId, CapabilityType};
use sigil_sandbox::{Mistake, ScriptError};

use super::input::InputSchema;
use super::{Binding, Code, Folder, Form, Labels, Manifest, Requirement};
use crate::config::Config;
use crate::fallback::Fallback;

/// The manifest of every capability stays in memory, so each part of it has a bound.
const LIST_LIMIT: usize = 32;
const EXAMPLES_BYTES: usize = 32 << 10;
const SCHEMA_BYTES: usize = 128 << 10;

/// A version that is not stored yet.
pub struct Draft {
    pub id: CapabilityId,
    pub manifest: Manifest,
    pub source: Arc<str>,
    /// The source itself, until that has been read.
    pub code: Code,
    /// That of its packages, as JSON.
    pub lock: Option<String>,
    /// Where it relies on an API that Cloudflare has and the sandbox does not.
    pub lack: Option<ScriptError>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    New,
    /// An earlier version. If its name is in the trash, it is that capability again, not a new one.
    Restored,
    /// A present version with other [`Labels`]. All else stays, its pins and its expiry too.
    Relabelled,
}

impl Draft {
    pub fn new(id: CapabilityId, mut request: DeployRequest, config: &Config) -> ApiResult<Self> {
        let labels = Labels::take(&mut request)?;
        let (form, source) = match (request.code, request.execute) {
            (Some(code), None) => (Form::Module, code),
            (None, Some(body)) => (Form::Execute, body),
            (Some(_), Some(_)) => {
                return Err(invalid("code", "give either it or `execute`, not both"));
            }
            (None, None) => {
                return Err(invalid(
                    "code",
                    "it is missing; give an ES module there, or a function body as `execute`. Without \
                     either, a deploy can change only `public`, `description`, `tags` and `schedule` \
                     (\"off\" removes that)",
                ));
            }
        };
        check_source(form, &source, config)?;
        let folders = folders(request.folders.unwrap_or_default())?;
        let hosts = match folders.is_empty() {
            true => request.hosts,
            false => request.hosts.map(|hosts| hosts.into_iter().map(with_port).collect()),
        };
        let mut manifest = Manifest {
            kind: request.kind.unwrap_or_default(),
            ttl_seconds: request.ttl.map(|ttl| ttl.0),
            form,
            schema: within("schema", request.schema, SCHEMA_BYTES)?,
            requires: requirements(request.requires, &id.agent())?,
            bindings: parse_each("bindings", request.bindings)?,
            hosts: parse_each("hosts", hosts)?,
            timeout_ms: request.timeout.map(|timeout| timeout.0.as_millis() as u64),
            examples: within("examples", request.examples.unwrap_or_default(), EXAMPLES_BYTES)?,
            cache: request.cache,
            fallback: request.fallback.map(Box::new),
            payload: request.payload.map(Box::new),
            folders,
            cpu_time_ms: request.cpu_time.map(|limit| limit.0.as_millis() as u64),
            memory_mb: request.memory_mb.map(|limit| limit.0),
            ..Manifest::default()
        };
        check_limits(&manifest, config)?;
        check_times(&manifest, config)?;
        check_bindings(&manifest.bindings)?;
        if let Some(fallback) = &manifest.fallback {
            Fallback::read(fallback, &id.agent())
                .map_err(|problem| invalid("fallback", problem))?;
        }
        if let Some(Err((key, problem))) = manifest.payload.as_ref().map(|rule| rule.check()) {
            return Err(invalid(&format!("payload.{key}"), problem));
        }
        InputSchema::compile(manifest.schema.as_ref())?;
        labels.apply(&mut manifest, config)?;
        let source: Arc<str> = source.into();
        let code = Code { javascript: source.clone(), imports: None };
        Ok(Self { id, manifest, source, code, lock: None, lack: None, origin: Origin::New })
    }

    /// What to do, if a syntax error comes of mistaking a body, a function and a module for each
    /// other. The sandbox tells of the mistakes that take a parser to see.
    pub fn advice_on_form(&self, error: &ScriptError) -> Option<&'static str> {
        match (self.manifest.form, error.mistake()?) {
            (Form::Module, Mistake::ReturnOutsideFunction) => Some(
                "`code` is a whole module, which has no `return` at its top level. Send a \
                 function's body as `execute` instead (`--execute` on the command line).",
            ),
            (Form::Execute, Mistake::UnnamedFunction) => Some(
                "`execute` has no header. Give only the function's body, as in `return input.a + \
                 input.b`.",
            ),
            _ => None,
        }
    }
}

pub(super) fn invalid(field: &str, problem: impl std::fmt::Display) -> ApiError {
    ErrorCode::InvalidRequest.says(format!("`{field}`: {problem}.")).about(field)
}

fn check_source(form: Form, source: &str, config: &Config) -> ApiResult<()> {
    let field = if form == Form::Module { "code" } else { "execute" };
    let limit = config.limits.code_mb.megabytes();
    if source.len() as u64 > limit {
        let sentence = format!(
            "The code is over {}, the limit (limits.code_mb). Make it smaller.",
            megabytes(limit)
        );
        return Err(ErrorCode::TooLarge.says(sentence).about(field));
    }
    if source.trim().is_empty() {
        return Err(invalid(field, "it is empty"));
    }
    // A fenced block is valid code: a template, with empty ones around it.
    if source.trim_start().starts_with("```") {
        return Err(invalid(field, "take away the ``` around it"));
    }
    Ok(())
}

fn check_times(manifest: &Manifest, config: &Config) -> ApiResult<()> {
    let max_ttl = config.ephemeral.max_ttl.0.as_secs();
    match manifest.ttl_seconds {
        Some(_) if manifest.kind != CapabilityType::Ephemeral => {
            return Err(invalid(
                "ttl",
                "only an ephemeral capability has one; set `type` to \"ephemeral\"",
            ));
        }
        Some(ttl) if ttl > max_ttl => {
            return Err(invalid("ttl", format!("at most {max_ttl} seconds (ephemeral.max_ttl)")));
        }
        _ => {}
    }
    let ceiling = config.local.max_timeout.0;
    if manifest.timeout_ms.is_some_and(|timeout| u128::from(timeout) > ceiling.as_millis()) {
        return Err(invalid(
            "timeout",
            format!("at most {} seconds (local.max_timeout)", ceiling.as_secs_f64()),
        ));
    }
    Ok(())
}

fn check_limits(manifest: &Manifest, config: &Config) -> ApiResult<()> {
    let most = config.local.most_cpu_time();
    if manifest.cpu_time_ms.is_some_and(|asked| u128::from(asked) > most.as_millis()) {
        let problem = format!("at most {} seconds (local.max_cpu_time)", most.as_secs_f64());
        return Err(invalid("cpu_time", problem));
    }
    let most = config.local.most_memory_mb();
    if manifest.memory_mb.is_some_and(|asked| asked > most) {
        return Err(invalid("memory_mb", format!("at most {most} (local.max_memory_mb)")));
    }
    Ok(())
}

fn folders(requests: Vec<FolderRequest>) -> ApiResult<Box<[Folder]>> {
    if requests.len() > LIST_LIMIT {
        return Err(invalid("folders", format!("at most {LIST_LIMIT} entries")));
    }
    let mut folders: Vec<Folder> = Vec::new();
    for request in requests {
        let folder = Folder::new(request).map_err(|problem| invalid("folders", problem))?;
        match folders.iter_mut().find(|it| it.path == folder.path) {
            Some(same) => same.write |= folder.write,
            None => folders.push(folder),
        }
    }
    Ok(folders.into())
}

/// A public host is usually named without its port, or by a URL.
fn with_port(host: String) -> String {
    let url = match host.contains("://") {
        true => host.clone(),
        false if host.contains(':') => return host,
        false => format!("https://{host}"),
    };
    url.parse().ok().and_then(|url| super::HostPort::of(&url)).map_or(host, String::from)
}

fn check_bindings(bindings: &[Binding]) -> ApiResult<()> {
    let mut names = HashSet::new();
    match bindings.iter().find(|binding| !names.insert(binding.name())) {
        Some(twice) => {
            Err(invalid("bindings", format!("two of them would be env.{}", twice.name())))
        }
        None => Ok(()),
    }
}

fn requirements(names: Option<Vec<String>>, author: &AgentName) -> ApiResult<Vec<Requirement>> {
    let require = |alias: String| {
        let id = CapabilityId::resolve(&alias, author)
            .map_err(|error| ApiError::from(error).about("requires"))?;
        Ok(Requirement { alias, id, pin: None })
    };
    parse_each("requires", names)?.into_iter().map(require).collect()
}

/// Drops repeats.
fn parse_each<T>(field: &str, texts: Option<Vec<String>>) -> ApiResult<Vec<T>>
where
    T: FromStr<Err: std::fmt::Display> + PartialEq,
{
    let texts = texts.unwrap_or_default();
    if texts.len() > LIST_LIMIT {
        return Err(invalid(field, format!("at most {LIST_LIMIT} entries")));
    }
    let mut items = Vec::new();
    for text in texts {
        let item = text.parse().map_err(|problem| invalid(field, problem))?;
        if !items.contains(&item) {
            items.push(item);
        }
    }
    Ok(items)
}

pub(super) fn within<T: Serialize>(field: &str, value: T, limit: usize) -> ApiResult<T> {
    if serde_json::to_vec(&value).is_ok_and(|json| json.len() <= limit) {
        return Ok(value);
    }
    Err(invalid(field, format!("at most {} kB; shorten it", limit >> 10)))
}
