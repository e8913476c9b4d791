//! Starts and stops the whole runtime. The window and `sigil serve` both come through here.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use bytes::Bytes;
use futures_util::Stream;
use http::{Request, Response};
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio_util::sync::DropGuard;
use tower::ServiceExt;

use crate::api::{self, InProcess};
use crate::config::ListenAddress;
use crate::console::Console;
use crate::home::HomeLock;
use crate::port::PortProblem;
use crate::server::Server;
use crate::wire::{Alert, ConfigProblem, Event};
use crate::{Clock, Home};

#[non_exhaustive]
pub struct Options {
    pub home: Home,
    /// The `sigil` executable, which is also the sandbox.
    pub sigil_program: PathBuf,
    /// Overrides `listen` in the config file.
    pub listen: Option<ListenAddress>,
    /// Refuse to start with a taken port or an invalid config. A window starts anyway, to show them.
    pub strict: bool,
    /// Off when `SIGIL_SECRET_STORE` is `file`.
    pub use_keychain: bool,
    /// The console says on every screen that this is `sigil demo`.
    pub demo: bool,
    pub clock: Clock,
}

impl Options {
    pub fn new(home: Home, sigil_program: PathBuf) -> Self {
        let use_keychain =
            std::env::var_os("SIGIL_SECRET_STORE").is_none_or(|store| store != "file");
        Self {
            home,
            sigil_program,
            listen: None,
            strict: false,
            use_keychain,
            demo: false,
            clock: Clock::default(),
        }
    }
}

/// Each is a sentence for the owner.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    #[error(
        "This user has no data folder. Set SIGIL_HOME to the folder that should hold the app's state."
    )]
    NoHome,
    #[error("{} cannot be used: {source}. Check its permissions and the disk, or set SIGIL_HOME.", home.display())]
    Home { home: PathBuf, source: io::Error },
    #[error(
        "Sigil Console is already running for {}. Use that one (`sigil open` shows it), or set \
         SIGIL_HOME for a second.",
        home.display()
    )]
    AlreadyRunning { home: PathBuf },
    #[error("{0}")]
    Config(ConfigProblem),
    #[error(transparent)]
    Port(#[from] PortProblem),
    #[error("The database {} cannot be opened: {problem}. It was left as it is.", file.display())]
    Database { file: PathBuf, problem: String },
}

/// A running Sigil Console.
#[derive(Clone)]
pub struct App(Arc<Running>);

struct Running {
    console: Arc<Console>,
    router: Router,
    server: Server,
    _workers: DropGuard,
    /// Taken by the first shutdown, which later ones wait for.
    held: tokio::sync::Mutex<Option<HomeLock>>,
    background: Mutex<JoinSet<()>>,
}

impl App {
    pub async fn start(options: Options) -> Result<Self, StartError> {
        let lock = options.home.lock()?;
        let (console, background) = Console::open(options).await?;
        let router = api::router(console.clone());
        let (server, _workers) = Server::start(router.clone(), &console);
        let (held, background) = (Some(lock).into(), Mutex::new(background));
        Ok(Self(Arc::new(Running { console, router, server, _workers, held, background })))
    }

    /// As in `http://127.0.0.1:7445`. `None` while no port is open.
    pub fn url(&self) -> Option<String> {
        self.0.console.port.status().url
    }

    /// A link that signs a browser in, once.
    pub fn sign_in_link(&self) -> Option<String> {
        self.0.console.sign_in_link().ok().map(|link| link.url)
    }

    /// Answers as the port would answer the owner, but without it.
    pub async fn as_owner(&self, request: Request<Bytes>) -> Response<Body> {
        let mut request = request.map(Body::from);
        request.extensions_mut().insert(InProcess);
        let Ok(response) = self.0.router.clone().oneshot(request).await;
        response
    }

    pub fn events(&self) -> impl Stream<Item = Event> + Send + use<> {
        self.0.console.events.subscribe()
    }

    /// The alerts to show on the desktop: each once, and none while `alerts.desktop` is off.
    pub fn notifications(&self) -> impl Stream<Item = Alert> + Send + use<> {
        self.0.console.notifications()
    }

    /// Refuses new calls, gives running ones `drain_timeout`, saves, and ends the sandbox.
    pub async fn shutdown(&self) {
        let Running { console, server, held, background, .. } = &*self.0;
        let mut held = held.lock().await;
        let Some(_lock) = held.take() else { return };
        let deadline = console.clock.now() + console.settings.load().drain_timeout.0;
        console.drain(deadline).await;
        let mut background = std::mem::take(&mut *background.lock());
        background.shutdown().await;
        console.port.close();
        console.sharing.close();
        server.stop(console.clock.sleep_until(deadline)).await;
        console.close().await;
    }
}

/// Completes when the OS or the owner asks the app to quit. It listens from the moment of the call.
pub fn quit_signal() -> impl Future<Output = ()> + Send {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::user_defined2()];
        // Under `nohup` the output is no terminal, and a hang-up must stay ignored.
        let hangup = io::IsTerminal::is_terminal(&io::stdout()).then(SignalKind::hangup);
        let signals = kinds.into_iter().chain(hangup).filter_map(|kind| signal(kind).ok());
        signals.map(|mut signal| Box::pin(async move { signal.recv().await.unwrap_or(()) }))
    };
    #[cfg(windows)]
    let signals = {
        use futures_util::FutureExt;
        use tokio::signal::windows::{ctrl_c, ctrl_close};
        let interrupt =
            ctrl_c().map(|mut signal| async move { signal.recv().await.unwrap_or(()) }.boxed());
        let close =
            ctrl_close().map(|mut signal| async move { signal.recv().await.unwrap_or(()) }.boxed());
        [interrupt, close].into_iter().flatten()
    };
    let signals: Vec<_> = signals.collect();
    async move {
        if signals.is_empty() {
            return std::future::pending().await;
        }
        futures_util::future::select_all(signals).await;
    }
}
