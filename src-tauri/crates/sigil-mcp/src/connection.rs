//! One running copy of a server, from its handshake to its end.

mod call;
mod client;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{ProtocolVersion, SubscriptionFilter};
use rmcp::service::{
    ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService,
};
use rmcp::{Peer, RoleClient};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use tokio_util::sync::CancellationToken;

use crate::Server;
use crate::directory::Directory;
use crate::keys::Keys;
use crate::listing::Declared;
use crate::process::Process;
pub use call::{Progress, ProgressSender, ToolResult};
use client::Client;

const MOST_PAGES: usize = 100;
const MOST_TOOLS: usize = 1000;
const LISTING_BYTES: usize = 4 << 20;
const INSTRUCTION_BYTES: usize = 4 << 10;
/// Between two readings of a list that keeps changing.
const RELIST_PAUSE: Duration = Duration::from_secs(1);

type Service = RunningService<RoleClient, Arc<Client>>;

/// Dropping it ends the server.
pub(crate) struct Connection {
    pub server: Arc<Server>,
    pub process: Option<Arc<Process>>,
    directory: Arc<Directory>,
    peer: Peer<RoleClient>,
    client: Arc<Client>,
    keys: Arc<Keys>,
    listing: tokio::sync::Mutex<()>,
    /// We are ending it.
    closing: CancellationToken,
    /// It takes no new calls.
    is_spent: AtomicBool,
    /// Held while it is asked for a sign of life, after a caller has given up.
    probing: Arc<tokio::sync::Mutex<()>>,
}

impl Connection {
    /// `on_crash` is told why, if it later ends by itself.
    pub async fn open(
        server: &Arc<Server>,
        directory: &Arc<Directory>,
        on_crash: impl FnOnce(ApiError) + Send + 'static,
    ) -> ApiResult<Arc<Self>> {
        let keys = Arc::new(Keys::of(server, directory).await?);
        let services = &directory.services;
        let patience = services.settings.load().mcp.start_timeout.0;
        let mut process = None;
        let start = async {
            let service = shake_hands(server, &keys, directory, &mut process).await?;
            service.set_response_cache_config(ClientCacheConfig::disabled()).await;
            let this = Arc::new(Self {
                server: server.clone(),
                process: process.clone(),
                directory: directory.clone(),
                peer: service.peer().clone(),
                client: service.service().clone(),
                keys: keys.clone(),
                listing: Default::default(),
                closing: CancellationToken::new(),
                is_spent: AtomicBool::new(false),
                probing: Arc::default(),
            });
            this.client.tools_changed();
            this.relist().await.map(|()| (this, service))
        };
        let outcome = services.clock.within(patience, start).await.unwrap_or_else(|| {
            let patience = humantime::format_duration(patience);
            let failure =
                server.failure(&format!("did not start within {patience} (mcp.start_timeout)."));
            let failure = ApiError { code: ErrorCode::Timeout, ..failure };
            Err(process.iter().fold(failure, |failure, it| it.output.quote(0, server, failure)))
        });
        if let (Err(_), Some(process)) = (&outcome, process) {
            process.ended().await;
        }
        let (this, service) = outcome?;
        this.follow_tools();
        this.watch(service, on_crash);
        Ok(this)
    }

    pub fn is_usable(&self) -> bool {
        !(self.is_spent.load(Ordering::Relaxed)
            || self.server.is_replaced()
            || self.closing.is_cancelled()
            || self.peer.is_transport_closed())
    }

    /// Returns once its processes have gone.
    pub async fn close(&self) {
        self.closing.cancel();
        if let Some(process) = &self.process {
            process.ended().await;
        }
    }

    /// Reads its tools again, if it has said that they have changed.
    pub async fn relist(&self) -> ApiResult<()> {
        let _listing = self.listing.lock().await;
        let Some(owed) = self.client.take_change() else { return Ok(()) };
        let info =
            self.peer.peer_info().ok_or_else(|| self.server.failure("has not said what it is."))?;
        let mark = self.output_mark();
        let mut tools = match self.peer.list_all_tools_with_max_pages(MOST_PAGES).await {
            Ok(tools) => tools.items,
            Err(rmcp::ServiceError::McpError(_)) if info.capabilities.tools.is_none() => Vec::new(),
            Err(error) => return Err(self.explain("did not list its tools", error, mark).await),
        };
        tools.iter_mut().for_each(|tool| (tool.icons, tool.meta) = (None, None));
        let declared = Declared {
            launch_digest: self.server.launch_digest.clone(),
            revision: info.protocol_version.to_string(),
            instructions: info
                .instructions
                .as_deref()
                .map(|it| shorten(it, INSTRUCTION_BYTES).into()),
            tools,
        };
        let json = self.keys.mask_json(serde_json::json!(declared).to_string(), &[]);
        let fits = declared.tools.len() <= MOST_TOOLS && json.len() <= LISTING_BYTES;
        let declared = serde_json::from_str(&json).ok().filter(|_| fits).ok_or_else(|| {
            self.server.failure(&format!(
                "lists more than {MOST_TOOLS} tools, or more than {} MB of them.",
                LISTING_BYTES >> 20
            ))
        })?;
        self.directory.learn(&self.server, declared);
        scopeguard::ScopeGuard::into_inner(owed);
        Ok(())
    }

    /// Reads its tools again, since not every server says when they change.
    pub async fn refresh(&self) -> ApiResult<()> {
        self.client.tools_changed();
        let listed = self.directory.services.clock.within(call::SIGN_OF_LIFE, self.relist()).await;
        listed.unwrap_or_else(|| {
            Err(self.server.failure("is running, but does not answer. Stop it first."))
        })
    }

    fn output_mark(&self) -> usize {
        self.process.as_ref().map_or(0, |process| process.output.mark())
    }

    /// Keeps the list up to date between calls too, so that a search finds a new tool.
    fn follow_tools(self: &Arc<Self>) {
        let (this, client, peer) = (Arc::downgrade(self), self.client.clone(), self.peer.clone());
        let relist = async move {
            loop {
                client.change_of_tools().await;
                let Some(this) = this.upgrade() else { return };
                // A failure is met again by the next call.
                let _ = this.relist().await;
                drop(this);
                tokio::time::sleep(RELIST_PAUSE).await;
            }
        };
        // In the revision without a handshake, a server tells only those who have asked.
        let client = self.client.clone();
        let listen = async move {
            let info = peer.peer_info().filter(|it| !it.protocol_version.has_initialize())?;
            info.capabilities.tools.as_ref()?.list_changed.filter(|it| *it)?;
            let mut filter = SubscriptionFilter::new();
            filter.tools_list_changed = Some(true);
            let mut news = peer.listen(filter).await.ok()?;
            while let Ok(Some(_)) = news.next().await {
                client.tools_changed();
            }
            Some(())
        };
        tokio::spawn(
            self.closing
                .clone()
                .run_until_cancelled_owned(futures_util::future::join(listen, relist)),
        );
    }

    fn watch(&self, service: Service, on_crash: impl FnOnce(ApiError) + Send + 'static) {
        let (server, process, closing) =
            (self.server.clone(), self.process.clone(), self.closing.clone());
        tokio::spawn(async move {
            let exit = async {
                match &process {
                    Some(process) => process.exit().await,
                    None => std::future::pending().await,
                }
            };
            let stop = service.cancellation_token();
            let mut end = std::pin::pin!(service.waiting());
            let has_crashed = tokio::select! {
                biased;
                () = closing.cancelled() => false,
                _ = &mut end => true,
                () = exit => true,
            };
            stop.cancel();
            if has_crashed {
                on_crash(match process {
                    Some(it) => {
                        let failure = server.failure(&format!("{}.", it.ended().await));
                        it.output.quote(0, &server, failure)
                    }
                    None => server.failure("closed the connection."),
                });
            }
        });
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.closing.cancel();
    }
}

/// Asks in the revision that it spoke last. A server that has not run yet is asked for the newest,
/// and if that ends it, as it does some old ones, is started again.
async fn shake_hands(
    server: &Server,
    keys: &Arc<Keys>,
    directory: &Directory,
    process: &mut Option<Arc<Process>>,
) -> ApiResult<Service> {
    let any = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    let known = directory
        .listing(server)
        .map(|it| it.declared.revision != ProtocolVersion::LATEST.as_str());
    let mut modes = match known {
        Some(true) => vec![any, ClientLifecycleMode::Initialize],
        Some(false) => vec![any],
        None => vec![ClientLifecycleMode::Initialize, any],
    };
    loop {
        let mode = modes.pop().unwrap_or(ClientLifecycleMode::Initialize);
        let client = Arc::new(Client::new(server.log.clone(), keys.clone()));
        let outcome = if server.config.url.is_some() {
            client
                .serve_with_lifecycle(server.transport(keys, &directory.services).await?, mode)
                .await
        } else {
            let (started, pipes) = Process::start(server, keys, directory).await?;
            *process = Some(Arc::new(started));
            client.serve_with_lifecycle(pipes, mode).await
        };
        let error = match outcome {
            Ok(service) => return Ok(service),
            Err(ClientInitializeError::LegacyFallbackFailed { fallback, .. }) => *fallback,
            Err(error) => error,
        };
        let is_refusal = matches!(error, ClientInitializeError::JsonRpcError(_));
        let failure = match (&*process, &error) {
            (
                Some(it),
                ClientInitializeError::ConnectionClosed(_)
                | ClientInitializeError::TransportError { .. },
            ) => server.failure(&format!("{} as it started.", it.ended().await)),
            (Some(it), error) => {
                it.ended().await;
                let error = keys.mask(error.to_string(), false);
                server.failure(&format!("did not start: {}.", shorten(&error, 600)))
            }
            (None, ClientInitializeError::TransportError { error, .. }) => {
                server.explain("cannot be reached", error, keys)
            }
            (None, error) => server.explain("did not answer as an MCP server", error, keys),
        };
        if modes.is_empty()
            || failure.code == ErrorCode::SignInRequired
            || known.is_some() && !is_refusal
        {
            return Err(process
                .iter()
                .fold(failure, |failure, it| it.output.quote(0, server, failure)));
        }
    }
}
