//! Our side of the protocol: what a server may tell us unasked. It can ask us for nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::model::{ClientConfig, Implementation, ProgressNotificationParam, ProtocolVersion};
use rmcp::service::NotificationContext;
use rmcp::{ClientHandler, RoleClient};
use scopeguard::ScopeGuard;
use sigil_sandbox::LogLevel;
use sigil_store::capability_log::LogWriter;
use tokio::sync::{Notify, broadcast};

use crate::keys::Keys;

/// Of all its calls. An older report is dropped.
const UNREAD_PROGRESS: usize = 64;

pub(super) struct Client {
    pub progress: broadcast::Sender<ProgressNotificationParam>,
    log: LogWriter,
    keys: Arc<Keys>,
    have_tools_changed: AtomicBool,
    change: Notify,
}

impl Client {
    pub fn new(log: LogWriter, keys: Arc<Keys>) -> Self {
        let progress = broadcast::Sender::new(UNREAD_PROGRESS);
        Self {
            progress,
            log,
            keys,
            have_tools_changed: AtomicBool::new(false),
            change: Notify::new(),
        }
    }

    pub fn tools_changed(&self) {
        self.have_tools_changed.store(true, Ordering::Relaxed);
        self.change.notify_one();
    }

    pub async fn change_of_tools(&self) {
        self.change.notified().await;
    }

    /// `None` if the tools are as they were last read. Dropping the guard puts the change back.
    pub fn take_change(&self) -> Option<ScopeGuard<&AtomicBool, impl FnOnce(&AtomicBool)>> {
        let flag = &self.have_tools_changed;
        let put_back = |flag: &AtomicBool| flag.store(true, Ordering::Relaxed);
        flag.swap(false, Ordering::Relaxed).then(|| scopeguard::guard(flag, put_back))
    }
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.client_info = Implementation::new("sigil", env!("CARGO_PKG_VERSION"));
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }

    async fn on_progress(
        &self,
        progress: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let _ = self.progress.send(progress);
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed();
    }

    #[expect(
        deprecated,
        reason = "the newest revision has no log messages, and most servers speak older ones"
    )]
    async fn on_logging_message(
        &self,
        entry: rmcp::model::LoggingMessageNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let text = entry.data.as_str().map_or_else(|| entry.data.to_string(), String::from);
        self.log.write(LogLevel::Info, self.keys.mask(text, false));
    }
}
