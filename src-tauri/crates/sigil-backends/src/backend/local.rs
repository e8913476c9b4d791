//! The `local` backend: QuickJS in our sandbox process.
//!
//! A slot holds one instance of its capability, and one of each dependency that has been called.
//! Whatever is missing, dead or out of date in a slot is started by the call that needs it, which
//! covers a new version, a changed secret and a crashed process alike.

mod causes;
mod hosts;
mod memory;
mod recent_code;
mod slot;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use http::Request;
use parking_lot::Mutex;
use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::wire::BackendKind;
use sigil_base::body::whole_body;
use sigil_base::capability::{Binding, Code, Draft, Form, Manifest, Version};
use sigil_base::config::{Config, Settings};
use sigil_core::CapabilityId;
use sigil_sandbox::{
    Failure, Instance, Limits, Observer, Program, Reading, SANDBOX_MODE, Sandbox, Source,
};
use sigil_store::capability_log::{CapabilityLogs, LogWriter};
use sigil_store::folders::Folders;
use sigil_store::registry::Registry;
use sigil_store::secrets::Vault;

use super::{
    Answer, Backend, BackendStatus, CallBody, Capacity, Invocation, InvokeError, Obstacle,
    SlotObserver,
};
use causes::{name_cause, naming_cause};
use hosts::{KeepAlive, Starting};
pub use memory::Buffer;
use recent_code::RecentCode;
use slot::{Slot, Unobserved, over_budget};

const START_TIME_PER_MB: Duration = Duration::from_secs(1);

pub struct LocalBackend {
    sandbox: Sandbox,
    settings: Settings,
    registry: Registry,
    vault: Arc<Vault>,
    capability_logs: Arc<CapabilityLogs>,
    folders: Arc<Folders>,
    recent_code: RecentCode,
    slots: Mutex<HashMap<CapabilityId, Arc<Slot>>>,
}

impl LocalBackend {
    pub fn new(
        program: PathBuf,
        bytecode_folder: PathBuf,
        settings: Settings,
        registry: Registry,
        vault: Arc<Vault>,
        capability_logs: Arc<CapabilityLogs>,
        folders: Arc<Folders>,
    ) -> Self {
        let sandbox = Sandbox::with_cache(program, vec![SANDBOX_MODE.into()], bytecode_folder);
        Self {
            sandbox,
            settings,
            registry,
            vault,
            capability_logs,
            folders,
            recent_code: RecentCode::new(),
            slots: Mutex::default(),
        }
    }

    /// Takes the types and the imports out of the source, for any backend.
    pub async fn read(&self, draft: &Draft) -> Result<Reading, Failure> {
        self.sandbox.read(source(&draft.manifest, draft.source.clone())).await
    }

    /// Top-level code cannot see `env`, so this needs no grant, and holds for any backend.
    pub async fn try_start(&self, draft: &Draft, code: Code) -> Result<(), InvokeError> {
        let mut program = self.bare_program(&draft.id, &draft.manifest, code);
        // No folder has been granted yet.
        program.node = program.node.map(|_| self.folders.places_for(&[]));
        self.load(program, &draft.manifest, None, Arc::new(Unobserved)).await.map(drop)
    }

    fn bare_program(&self, id: &CapabilityId, manifest: &Manifest, code: Code) -> Program {
        Program {
            dependencies: manifest.dependencies(id).map(|(key, _)| key.to_owned()).collect(),
            node: manifest.node.then(|| self.folders.places_for(&manifest.folders)),
            imports: code.imports,
            ..Program::new(id.to_string(), source(manifest, code.javascript))
        }
    }

    fn slot(&self, id: &CapabilityId, observer: &Arc<dyn SlotObserver>) -> Arc<Slot> {
        self.slots
            .lock()
            .entry(id.clone())
            .or_insert_with(|| Slot::new(id.clone(), observer.clone()))
            .clone()
    }

    /// Also returns whether it had to be started.
    async fn instance(
        &self,
        slot: &Arc<Slot>,
        version: &Arc<Version>,
    ) -> Result<(Arc<Instance>, bool), InvokeError> {
        let entry = slot.entry(version, self.vault.revision(version.manifest.secrets()));
        if let Some(instance) = entry.instance.get() {
            return Ok((instance.clone(), false));
        }
        let start = || async {
            let program = self.program(slot, version).await?;
            let log_writer = LogWriter::new(self.capability_logs.clone(), version.clone(), None)
                .on(BackendKind::Local);
            let observer = slot.observer_of(&entry, log_writer.clone(), self.settings.clone());
            let loading = self.load(program, &version.manifest, Some(log_writer), observer.clone());
            let instance = Arc::new(loading.await?);
            slot.started(&instance, &observer).map_err(InvokeError::Failed)?;
            Ok::<_, InvokeError>(instance)
        };
        let instance = Box::pin(entry.instance.get_or_try_init(start)).await?.clone();
        Ok((instance, true))
    }

    async fn code(&self, slot: &Slot, version: &Version) -> ApiResult<Code> {
        // Only the registry knows whether a dependency's pinned version still exists.
        let recent = Some(&self.recent_code).filter(|_| *slot.id() == version.id);
        if let Some(code) = recent.and_then(|it| it.get(version)) {
            return Ok(code);
        }
        let code = self.registry.code(version).await?.ok_or_else(|| {
            ErrorCode::NotFound
                .says(format!("Version {} of {} no longer exists.", version.number, version.id))
        })?;
        if let Some(recent) = recent {
            recent.note(version, &code);
        }
        Ok(code)
    }

    async fn program(&self, slot: &Slot, version: &Version) -> ApiResult<Program> {
        Obstacle::find(&version.id, &version.manifest, BackendKind::Local, &self.settings.load())
            .map_err(Obstacle::at_call)?;
        let code = self.code(slot, version).await?;
        let mut program = self.bare_program(&version.id, &version.manifest, code);
        for binding in &version.manifest.bindings {
            let name = binding.name().to_owned();
            program.bindings.push(match binding {
                Binding::R2(_) => continue,
                Binding::D1(_) => sigil_sandbox::Binding::Database { name },
                Binding::Server(_) => sigil_sandbox::Binding::Tools { name },
                Binding::Notify => sigil_sandbox::Binding::Notifier { name },
                Binding::Kv(_) => sigil_sandbox::Binding::Kv { name },
                Binding::Model(pool) => sigil_sandbox::Binding::Service {
                    origin: format!("http://{}", Binding::model_host(pool)),
                    name,
                },
                Binding::Secret(_) => {
                    sigil_sandbox::Binding::Text { value: self.vault.reveal(&name).await?, name }
                }
                Binding::SealedSecret(..) => sigil_sandbox::Binding::Text {
                    value: self.vault.placeholder(&version.id.agent(), &name),
                    name,
                },
            });
        }
        Ok(program)
    }

    async fn load(
        &self,
        program: Program,
        manifest: &Manifest,
        log_writer: Option<LogWriter>,
        observer: Arc<dyn Observer>,
    ) -> Result<Instance, InvokeError> {
        // A capability's own timeout is for its calls. Starting must not hang for minutes, nor fail
        // because the process took a moment to come up.
        let timeout = self.settings.load().local.timeout.0.max(Duration::from_secs(10));
        let mut limits = Limits { timeout, ..self.limits(manifest) };
        // Compiling a large package takes time that its author cannot shorten.
        let bundle = program.imports.as_ref().and_then(|imports| imports.bundle.as_ref());
        limits.cpu_time +=
            START_TIME_PER_MB * bundle.map_or(0, |code| code.len().div_ceil(1 << 20) as u32);
        let host = Arc::new(Starting(log_writer));
        let load = || self.sandbox.load(program.clone(), limits, host.clone(), observer.clone());
        // Starting has no effect outside the sandbox, so a process that had just died costs nothing.
        let loaded = match load().await {
            Err(Failure::Process(_) | Failure::NotRunning) => load().await,
            other => other,
        };
        loaded.map_err(|failure| match failure {
            Failure::Process(problem) => InvokeError::Refused(ErrorCode::SandboxFailed.says(format!(
                "The sandbox process failed: {problem}. If this goes on, install the `sigil` program again."
            ))),
            other => InvokeError::Failed(other),
        })
    }

    fn limits(&self, manifest: &Manifest) -> Limits {
        let config = self.settings.load();
        Limits {
            memory_bytes: manifest.memory_bytes(&config),
            cpu_time: manifest.cpu_time(&config),
            timeout: manifest.timeout(&config),
        }
    }
}

#[async_trait]
impl Backend for LocalBackend {
    fn capacity(&self, config: &Config) -> Capacity {
        let memory_budget = Some(config.local.total_memory_mb.megabytes());
        Capacity { slots: config.local.slots.get(), safety_margin: 0, memory_budget }
    }

    fn status(&self) -> BackendStatus {
        BackendStatus { name: "local", process_id: self.sandbox.process_id() }
    }

    async fn check(&self, draft: &Draft) -> Result<(), InvokeError> {
        Obstacle::find(&draft.id, &draft.manifest, BackendKind::Local, &self.settings.load())
            .map_err(Obstacle::at_deploy)?;
        if let Some(lack) = &draft.lack {
            return Err(InvokeError::Failed(Failure::Script(lack.clone())));
        }
        self.try_start(draft, draft.code.clone()).await
    }

    fn starts_without_prompt(&self, version: &Version) -> bool {
        version.manifest.readable_secrets().next().is_none() || self.vault.is_unlocked()
    }

    async fn deploy(
        &self,
        version: &Arc<Version>,
        observer: &Arc<dyn SlotObserver>,
    ) -> Result<u64, InvokeError> {
        let slot = self.slot(&version.id, observer);
        self.instance(&slot, version).await?;
        Ok(slot.memory_bytes())
    }

    async fn invoke(&self, call: Invocation<'_>) -> Result<Answer, InvokeError> {
        let slot = self.slot(call.slot, call.observer);
        let attempt = async |request| {
            let (instance, cold) = self.instance(&slot, call.version).await?;
            let host = Arc::new(KeepAlive { host: call.host.clone(), _instance: instance.clone() });
            let response = instance.call(request, self.limits(&call.version.manifest), host).await;
            let response = response.map_err(|failure| {
                let named = name_cause(&failure, &instance, &call.version.id);
                named.map_or(InvokeError::Failed(failure), InvokeError::Refused)
            })?;
            let response = response.map(|body| naming_cause(body, instance, &call.version.id));
            Ok(Answer { response, cold })
        };
        match call.request.into_parts() {
            (head, CallBody::Streamed(body)) => attempt(Request::from_parts(head, body)).await,
            (head, CallBody::Whole(bytes)) => {
                let body = || whole_body(bytes.clone());
                match attempt(Request::from_parts(head.clone(), body())).await {
                    Err(InvokeError::Failed(Failure::NotRunning)) => {
                        attempt(Request::from_parts(head, body())).await
                    }
                    other => other,
                }
            }
        }
    }

    fn stop(&self, id: &CapabilityId) {
        let slot = self.slots.lock().get(id).cloned();
        if let Some(slot) = slot {
            slot.stop(&over_budget(&self.settings));
        }
    }

    fn buffer(&self, id: &CapabilityId, limit: u64) -> Option<Buffer> {
        let slot = self.slots.lock().get(id).cloned()?;
        Some(slot.buffer(limit))
    }

    async fn remove(&self, id: &CapabilityId) -> ApiResult<()> {
        let slot = self.slots.lock().remove(id);
        drop(slot);
        Ok(())
    }

    async fn shutdown(&self) {
        let slots = std::mem::take(&mut *self.slots.lock());
        drop(slots);
        self.sandbox.shutdown().await;
    }
}

fn source(manifest: &Manifest, text: Arc<str>) -> Source {
    match manifest.form {
        Form::Module => Source::Module(text),
        Form::Execute => Source::Execute(text),
    }
}
