//! What is in each of the servers' slots.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Instant;

use async_trait::async_trait;
use parking_lot::Mutex;
use rmcp::model::JsonObject;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_backends::backend::{Capacity, SlotObserver};
use sigil_backends::slots::{Lease, Pager};
use sigil_base::config::Config;
use sigil_core::{AgentName, CapabilityId};
use sigil_sandbox::LogLevel;
use tokio_util::sync::CancellationToken;

use crate::connection::Connection;
use crate::directory::Directory;
use crate::process::Processes;
use crate::server::no_such_server;
use crate::{ProgressSender, Servers, ToolResult, home_guard};

pub struct Connections {
    directory: Arc<Directory>,
    places: Mutex<HashMap<CapabilityId, Arc<Place>>>,
    /// The app is quitting.
    closed: CancellationToken,
}

/// One slot. A server that has crashed or changed starts again in it.
pub(crate) struct Place {
    connection: Mutex<Option<Arc<Connection>>>,
    starting: tokio::sync::Mutex<()>,
    pub paged_in: Instant,
    /// When a call last began or ended.
    pub last_call: Mutex<Option<Instant>>,
    calls: Mutex<Vec<Weak<RunningCall>>>,
}

struct RunningCall {
    agent: AgentName,
    /// Another agent's call has run beside it, so what the server wrote may be about that one.
    has_company: AtomicBool,
}

impl Place {
    fn begin_call(&self, agent: &AgentName) -> Arc<RunningCall> {
        let call = Arc::new(RunningCall { agent: agent.clone(), has_company: false.into() });
        let mut calls = self.calls.lock();
        calls.retain(|it| it.strong_count() > 0);
        for other in calls.iter().filter_map(Weak::upgrade).filter(|it| it.agent != *agent) {
            other.has_company.store(true, Ordering::Relaxed);
            call.has_company.store(true, Ordering::Relaxed);
        }
        calls.push(Arc::downgrade(&call));
        call
    }

    pub fn keeper(&self) -> Option<u32> {
        Some(self.connection.lock().as_ref()?.process.as_ref()?.keeper)
    }

    pub fn usable(&self) -> Option<Arc<Connection>> {
        self.connection.lock().clone().filter(|it| it.is_usable())
    }
}

impl Connections {
    pub(crate) fn new(directory: Arc<Directory>) -> Self {
        Self { directory, places: Mutex::default(), closed: CancellationToken::new() }
    }

    pub(crate) fn places(&self) -> Vec<(CapabilityId, Arc<Place>)> {
        self.places.lock().iter().map(|(id, place)| (id.clone(), place.clone())).collect()
    }

    pub(crate) fn place(&self, id: &CapabilityId) -> Arc<Place> {
        let new = || {
            let (connection, starting, last_call, calls) = Default::default();
            Arc::new(Place {
                connection,
                starting,
                paged_in: self.directory.services.clock.now(),
                last_call,
                calls,
            })
        };
        self.places.lock().entry(id.clone()).or_insert_with(new).clone()
    }

    /// Starts the server if it is not running. A task does that, so that a hang-up strands nobody.
    pub(crate) async fn connect(
        &self,
        id: &CapabilityId,
        observer: &Arc<dyn SlotObserver>,
    ) -> ApiResult<Arc<Connection>> {
        let place = self.place(id);
        if let Some(connection) = place.usable() {
            return Ok(connection);
        }
        let start = start(self.directory.clone(), id.clone(), place, observer.clone());
        let started = self
            .directory
            .services
            .runtime
            .spawn(self.closed.clone().run_until_cancelled_owned(start));
        started.await?.unwrap_or_else(|| Err(ApiError::draining()))
    }

    /// Ends every server, and starts none.
    pub async fn shutdown(&self) {
        self.closed.cancel();
        let ids: Vec<_> = self.places.lock().keys().cloned().collect();
        futures_util::future::join_all(ids.iter().map(|id| self.page_out(id))).await;
    }
}

async fn start(
    directory: Arc<Directory>,
    id: CapabilityId,
    place: Arc<Place>,
    observer: Arc<dyn SlotObserver>,
) -> ApiResult<Arc<Connection>> {
    let _starting = place.starting.lock().await;
    if let Some(connection) = place.usable() {
        return Ok(connection);
    }
    // Calls that are still running keep it until they end.
    place.connection.lock().take();
    let name = id.server_name().unwrap_or_default();
    let server = directory.server(name).ok_or_else(|| no_such_server(name))?;
    let on_crash = {
        let (directory, server, place) =
            (directory.clone(), server.clone(), Arc::downgrade(&place));
        let (id, observer) = (id.clone(), observer.clone());
        move |error: ApiError| {
            server.log.write(LogLevel::Error, error.cause().to_owned());
            let is_empty = |it: Arc<Place>| it.usable().is_none() && it.starting.try_lock().is_ok();
            if Weak::upgrade(&place).is_some_and(is_empty) {
                server.set_trouble(Some(&error), &directory.services);
                observer.stopped(&id);
            }
        }
    };
    let opened = Connection::open(&server, &directory, on_crash).await;
    server.set_trouble(opened.as_ref().err(), &directory.services);
    match &opened {
        Ok(connection) => *place.connection.lock() = Some(connection.clone()),
        Err(error) => {
            server.log.write(LogLevel::Error, error.cause().to_owned());
            observer.stopped(&id);
        }
    }
    opened
}

#[async_trait]
impl Pager for Connections {
    type Error = ApiError;

    fn capacity(&self, config: &Config) -> Capacity {
        Capacity {
            slots: config.mcp.slots.get(),
            safety_margin: 0,
            memory_budget: Some(config.mcp.memory_mb.megabytes()),
        }
    }

    fn more_slots(&self, config: &Config) -> String {
        format!("raise mcp.slots from {} to {}", config.mcp.slots.get(), config.mcp.slots.get() + 1)
    }

    async fn page_in(&self, id: &CapabilityId, observer: &Arc<dyn SlotObserver>) -> ApiResult<u64> {
        let Some(process) = self.connect(id, observer).await?.process.clone() else { return Ok(0) };
        Ok(tokio::task::spawn_blocking(move || Processes::read().memory_under(process.keeper))
            .await?)
    }

    async fn page_out(&self, id: &CapabilityId) -> ApiResult<()> {
        let Some(place) = self.places.lock().remove(id) else { return Ok(()) };
        let _starting = place.starting.lock().await;
        let connection = place.connection.lock().take();
        if let Some(connection) = connection {
            connection.close().await;
        }
        Ok(())
    }
}

impl Servers {
    /// Calls a tool of the server whose slot is leased. Leave is checked again here, since the server's
    /// start or the wait for a slot may have changed the tool or the grant.
    pub async fn call(
        &self,
        lease: &Lease<Connections>,
        (tool, agent): (&str, &AgentName),
        arguments: JsonObject,
        progress: Option<&ProgressSender>,
    ) -> ApiResult<ToolResult> {
        let services = &self.directory.services;
        let place = self.slots.pager.place(&lease.id);
        let note_call = |()| *place.last_call.lock() = Some(services.clock.now());
        note_call(());
        let _ends = scopeguard::guard((), note_call);
        let connection = self.slots.pager.connect(&lease.id, &self.slots.observer).await?;
        let (server, running) = (&connection.server, place.begin_call(agent));
        let call = async {
            let patience = services.settings.load().mcp.start_timeout.0;
            let relisted = services.clock.within(patience, connection.relist()).await;
            relisted.unwrap_or_else(|| Err(server.failure("did not list its tools in time.")))?;
            let tool = self.authorize(&server.name, tool, agent)?;
            let arguments = if agent.is_owner() {
                arguments
            } else {
                home_guard::check(server, services, arguments).await?
            };
            connection.call(&tool, arguments, progress).await
        };
        let result = call.await;
        match &result {
            Ok(_) => server.set_trouble(None, services),
            Err(error)
                if matches!(
                    error.code,
                    ErrorCode::ServerFailed | ErrorCode::SignInRequired | ErrorCode::Timeout
                ) =>
            {
                server.log.write(LogLevel::Error, error.cause().to_owned());
                server.set_trouble(Some(error), services);
            }
            Err(_) => {}
        }
        let is_shared = !agent.is_owner() && running.has_company.load(Ordering::Relaxed);
        result.map_err(|it| {
            if is_shared { ApiError { error: it.cause().into(), remedy: None, ..it } } else { it }
        })
    }
}
