//! One server, with the settings that it is started by, and what is wrong with it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use parking_lot::Mutex;
use sigil_api::error::{ApiError, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{Action, AlertCode, Event};
use sigil_base::capability::{Manifest, Version};
use sigil_base::config::ServerConfig;
use sigil_core::CapabilityId;
use sigil_store::capability_log::LogWriter;

use crate::Services;
use crate::remote::Remote;

/// It is replaced when it has to start afresh, as for another command or key.
pub struct Server {
    pub name: String,
    /// What its breakers and its log go by. Its id is `mcp:NAME`.
    pub version: Arc<Version>,
    /// As it was then. Who may see and call it is read from the settings in force.
    pub(crate) config: ServerConfig,
    pub(crate) launch_digest: String,
    pub(crate) log: LogWriter,
    pub(crate) remote: Remote,
    /// It is being started to list its tools.
    pub(crate) is_listing: AtomicBool,
    trouble: Mutex<Option<ApiError>>,
    is_replaced: AtomicBool,
}

impl Server {
    pub(crate) fn new(name: &str, config: &ServerConfig, services: &Services) -> Arc<Self> {
        static NUMBERS: AtomicU32 = AtomicU32::new(1);
        let (id, number) =
            (CapabilityId::server(name, None), NUMBERS.fetch_add(1, Ordering::Relaxed));
        // A breaker waits as long for its probe as any call may take.
        let manifest = Manifest { timeout_ms: Some(u32::MAX.into()), ..Manifest::default() };
        let version =
            Arc::new(Version::new(id, number, String::new(), services.clock.wall(), manifest));
        Arc::new(Self {
            name: name.to_owned(),
            log: LogWriter::new(services.logs.clone(), version.clone(), None),
            version,
            launch_digest: config.launch_digest(),
            config: config.clone(),
            remote: Remote::default(),
            is_listing: AtomicBool::new(false),
            trouble: Mutex::default(),
            is_replaced: AtomicBool::new(false),
        })
    }

    pub fn uses_secret(&self, name: &str) -> bool {
        self.config.uses_secret(name)
    }

    pub(crate) fn trouble(&self) -> Option<ApiError> {
        self.trouble.lock().clone()
    }

    pub(crate) fn set_trouble(&self, trouble: Option<&ApiError>, services: &Services) {
        let mut known = self.trouble.lock();
        if known.as_ref() == trouble || self.is_replaced() {
            return;
        }
        *known = trouble.cloned();
        let needs_owner = trouble.filter(|it| it.code == ErrorCode::SignInRequired);
        let message = needs_owner.map(|_| format!("Sign in to the MCP server {}.", self.name));
        let now = services.clock.wall();
        services.events.set_alert_about(AlertCode::ServerSignIn, Some(&self.name), message, now);
        services.events.publish(Event::Servers);
    }

    pub(crate) fn retire(&self, services: &Services) {
        self.set_trouble(None, services);
        self.is_replaced.store(true, Ordering::Relaxed);
        self.remote.cancel_sign_in();
    }

    pub(crate) fn is_replaced(&self) -> bool {
        self.is_replaced.load(Ordering::Relaxed)
    }

    /// `what` goes on from the server's name, and ends with a full stop.
    pub(crate) fn failure(&self, what: &str) -> ApiError {
        ErrorCode::ServerFailed.says(format!("The MCP server {} {what}", self.name))
    }

    pub(crate) fn page(&self) -> Action {
        Action::ShowServer { name: self.name.clone() }
    }
}

pub(crate) fn no_such_server(name: &str) -> ApiError {
    ErrorCode::NotFound
        .says(format!("There is no MCP server {:?}.", shorten(name, 60)))
        .advising("See `sigil server`.", None)
}
