//! One model server: its settings, its connections, and how it is doing.

mod formats;
mod health;
mod key;
mod model_list;
mod queue;

use std::sync::Arc;

use http::HeaderValue;
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sigil_api::wire::ModelApi;
use sigil_base::config::{BaseUrl, UpstreamConfig};
use sigil_core::QueueLimits;
use sigil_llm::Endpoint;

use super::Services;
use super::network::Connections;
use super::prices::PriceMemo;
use formats::Learnt;
pub(super) use health::{CallTraits, Check, Failure, GpuReading, Unavailable, UpstreamHealth};
pub(super) use key::ApiKey;
use model_list::ModelList;
pub(super) use model_list::read_list;
pub(super) use queue::{Queue, QueueError, QueuePermit};

/// A caller's model must not lead to another of the upstream's paths.
const PATH_SEGMENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

pub struct Upstream {
    pub name: Arc<str>,
    pub config: UpstreamConfig,
    pub health: Arc<UpstreamHealth>,
    pub(super) is_hosted: bool,
    pub(super) models: Arc<ModelList>,
    pub(super) name_header: HeaderValue,
    pub(super) connections: Arc<Connections>,
    pub(super) prices: PriceMemo,
    pub(super) queue: Arc<Queue>,
    pub(super) services: Arc<Services>,
    learnt: Arc<Learnt>,
    /// With the revision of its secret.
    known_key: Mutex<Option<(u64, String)>>,
}

impl Upstream {
    pub(super) fn new(name: &str, config: &UpstreamConfig, services: &Arc<Services>) -> Arc<Self> {
        let name: Arc<str> = name.into();
        let health = Arc::new(UpstreamHealth::new(name.clone(), services.clone()));
        if services.holds.covers_upstream(&name) {
            health.hold_open();
        }
        Arc::new(Self {
            health,
            name_header: HeaderValue::from_str(&name).unwrap_or(HeaderValue::from_static("")),
            connections: connect(&config.url, config.http2, config, services),
            prices: PriceMemo::default(),
            queue: Arc::default(),
            is_hosted: config.is_hosted(),
            models: Arc::default(),
            learnt: Arc::default(),
            config: config.clone(),
            services: services.clone(),
            known_key: Mutex::default(),
            name,
        })
    }

    /// At the same address it is the same server, with the same calls in flight and the same record.
    pub(super) fn reconfigured(&self, config: &UpstreamConfig) -> Arc<Self> {
        let old = &self.config;
        if old.url != config.url {
            self.health.retire();
            return Self::new(&self.name, config, &self.services);
        }
        let is_same_way = (old.http2, &old.ca_file) == (config.http2, &config.ca_file);
        let is_same_call = (&old.key, &old.key_header, &old.model, &old.models)
            == (&config.key, &config.key_header, &config.model, &config.models);
        if !is_same_way || !is_same_call {
            self.health.clear_failures();
            self.models.key_changed();
        }
        Arc::new(Self {
            name: self.name.clone(),
            config: config.clone(),
            health: self.health.clone(),
            name_header: self.name_header.clone(),
            connections: match is_same_way {
                true => self.connections.clone(),
                false => connect(&config.url, config.http2, config, &self.services),
            },
            prices: PriceMemo::default(),
            queue: self.queue.clone(),
            is_hosted: config.is_hosted(),
            models: self.models.clone(),
            learnt: if old.apis() == config.apis() { self.learnt.clone() } else { Arc::default() },
            services: self.services.clone(),
            known_key: Mutex::default(),
        })
    }

    /// To where its metrics or its GPU's are.
    pub(super) fn side_connections(&self, url: &BaseUrl) -> Arc<Connections> {
        let http2 = self.config.http2 && url.origin() == self.config.url.origin();
        connect(url, http2, &self.config, &self.services)
    }

    /// The name that it is asked for, when the caller asks for `model`.
    pub(super) fn model_for<'a>(&'a self, model: Option<&'a str>) -> &'a str {
        let model = model.unwrap_or_default();
        self.config.stand_in(model).unwrap_or(model)
    }

    /// The path and query of a call. Only Gemini has the `model` there.
    pub(super) fn target(&self, endpoint: Endpoint, model: &str, query: Option<&str>) -> String {
        let api = endpoint.api().unwrap_or(self.config.main_api());
        if api != ModelApi::Gemini || endpoint == Endpoint::Models {
            return self.config.target(api, endpoint.path(), query);
        }
        let model = utf8_percent_encode(model.trim_start_matches("models/"), PATH_SEGMENT);
        self.config.target(api, &format!("/models/{model}{}", endpoint.path()), query)
    }

    pub(super) fn apply_limits(&self) {
        self.queue.set_limits(QueueLimits {
            tokens: self.config.token_budget(),
            calls: self.config.batching.map(|largest| self.health.batch_size(largest.get())),
            waiting: self.services.settings.load().inference.queue_limit.get(),
        });
    }

    pub(super) fn prune(&self, has_slept: bool) {
        self.connections.prune();
        self.health.prune(has_slept);
    }

    /// Its process is the owner's from here on, since it may be the server itself.
    pub(super) fn restart(&self) {
        let Some((program, arguments)) = self.config.restart_command.split_first() else { return };
        if !self.health.may_restart() {
            return;
        }
        // By itself, Windows finds `name.exe` and not `name.cmd`.
        let found = which::which_in(program, std::env::var_os("PATH"), &self.services.home);
        let mut command = tokio::process::Command::new(found.unwrap_or_else(|_| program.into()));
        #[cfg(windows)]
        command.creation_flags(sigil_process::NO_WINDOW);
        let null = std::process::Stdio::null;
        command
            .args(arguments)
            .current_dir(&self.services.home)
            .stdin(null())
            .stdout(null())
            .stderr(null());
        let upstream = self.name.clone();
        self.services.layers.work.background.spawn(async move {
            tracing::warn!(%upstream, "running its restart_command");
            match command.status().await {
                Ok(status) => tracing::info!(%upstream, %status, "its restart_command ended"),
                Err(error) => {
                    tracing::warn!(%upstream, %error, "its restart_command cannot be run")
                }
            }
        });
    }
}

fn connect(
    url: &BaseUrl,
    http2: bool,
    config: &UpstreamConfig,
    services: &Services,
) -> Arc<Connections> {
    let ca_file = config.ca_file.as_ref().map(|file| services.home.join(file));
    Connections::new(url, http2, ca_file, services.settings.clone(), services.clock.clone())
}
