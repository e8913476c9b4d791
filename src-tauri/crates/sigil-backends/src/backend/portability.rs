//! What a backend cannot give a capability.

use sigil_api::error::{ApiError, ErrorCode};
use sigil_api::wire::BackendKind;
use sigil_base::capability::{Binding, Manifest};
use sigil_base::config::Config;
use sigil_core::CapabilityId;

const WORKER_MEMORY_MB: u64 = 128;
const WORKER_CPU_SECONDS: u64 = 30;

/// Why a capability cannot run on a backend.
pub struct Obstacle {
    field: &'static str,
    sentence: String,
}

impl Obstacle {
    pub fn find(
        id: &CapabilityId,
        manifest: &Manifest,
        backend: BackendKind,
        config: &Config,
    ) -> Result<(), Self> {
        let refuse = |field, problem: String| {
            Err(Self { field, sentence: format!("{id} cannot run on `{backend}`: {problem}.") })
        };
        let is_remote = backend != BackendKind::Local;
        for binding in &manifest.bindings {
            let (section, known) = match binding {
                Binding::Model(_) if is_remote => {
                    let problem =
                        format!("Cloudflare cannot reach the pool of {binding}. Only `local` can");
                    return refuse("bindings", problem);
                }
                Binding::Notify if is_remote => {
                    let problem =
                        "Cloudflare cannot reach this desktop for NOTIFY. Only `local` can";
                    return refuse("bindings", problem.into());
                }
                Binding::Server(_) if is_remote => {
                    let problem = format!(
                        "Cloudflare cannot reach the server of {binding}. Only `local` can"
                    );
                    return refuse("bindings", problem);
                }
                Binding::Notify
                | Binding::Server(_)
                | Binding::Kv(_)
                | Binding::Secret(_)
                | Binding::SealedSecret(..)
                | Binding::Model(_) => continue,
                Binding::D1(_) if !is_remote => continue,
                Binding::D1(_) => ("d1", &config.cloudflare.d1),
                Binding::R2(_) => ("r2", &config.cloudflare.r2),
            };
            if matches!(backend, BackendKind::Local | BackendKind::Dynamic) {
                return refuse("bindings", format!("{binding} needs `worker-pool` or `platform`"));
            }
            if !known.contains_key(binding.name()) {
                return refuse(
                    "bindings",
                    format!("{binding} has to be listed under cloudflare.{section} in config.yaml"),
                );
            }
        }
        if let Some(folder) = manifest.folders.first().filter(|_| is_remote) {
            return refuse(
                "folders",
                format!("Cloudflare cannot reach the folder {}. Only `local` can", folder.path),
            );
        }
        if is_remote && manifest.memory_mb.is_some_and(|asked| asked > WORKER_MEMORY_MB) {
            return refuse(
                "memory_mb",
                format!("a Worker has {WORKER_MEMORY_MB} MB. More needs `local`"),
            );
        }
        if is_remote && manifest.cpu_time_ms.is_some_and(|asked| asked > WORKER_CPU_SECONDS * 1000)
        {
            return refuse(
                "cpu_time",
                format!(
                    "a Worker has at most {WORKER_CPU_SECONDS} s of CPU time. More needs `local`"
                ),
            );
        }
        if let Some(host) = manifest.hosts.first().filter(|_| is_remote) {
            return refuse(
                "hosts",
                format!("Cloudflare cannot reach the private host {host}. Only `local` can"),
            );
        }
        match manifest.requires.iter().find(|it| is_remote && !it.id.shares_agent_with(id)) {
            Some(other) => refuse(
                "requires",
                format!(
                    "it requires {}, and another agent's code cannot share its Worker. It needs \
                     `local`, or a copy of that code as its own",
                    other.id
                ),
            ),
            None => Ok(()),
        }
    }

    pub fn at_deploy(self) -> ApiError {
        ErrorCode::Unsupported.says(self.sentence).about(self.field)
    }

    /// For one that was deployed while another backend served.
    pub fn at_call(self) -> ApiError {
        ErrorCode::WrongBackend.says(self.sentence)
    }
}
