//! Starts and stops the whole runtime. The window and `sigil serve` both come through here.

mod running;

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, stream};
use http::{Request, Response};
use sigil_api::wire::{Alert, ConfigProblem, Event, Preset};
use sigil_base::clock::{Clock, Heartbeat};
use sigil_base::config::ListenAddress;
use sigil_base::home::{Home, HomeError, HomeLock};
use sigil_base::user::UserFolders;
use sigil_listen::port::PortProblem;
use tokio::sync::watch;

use crate::console::{Console, usual_addresses};
use crate::transport::api::Channel;
use running::Running;

const RETRY_RESTART: Duration = Duration::from_secs(5);

#[derive(Clone)]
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
    /// Where MCP clients keep their settings, and where exports go.
    pub user: UserFolders,
    /// Where to look for a model server on this machine, when the owner asks.
    pub local_addresses: Vec<(Preset, String)>,
    /// Without it no port is opened and nothing runs in the background: the home is open only to
    /// [`App::as_owner`], for one command.
    pub serving: bool,
}

impl Options {
    pub fn new(home: Home, sigil_program: PathBuf) -> Self {
        let use_keychain =
            std::env::var_os("SIGIL_SECRET_STORE").is_none_or(|store| store != "file");
        Self {
            user: UserFolders::locate().unwrap_or_else(|| UserFolders::under(home.path())),
            local_addresses: usual_addresses(),
            serving: true,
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
    #[error(transparent)]
    Home(#[from] HomeError),
    #[error("{0}")]
    Config(ConfigProblem),
    #[error(transparent)]
    Port(#[from] PortProblem),
    #[error("The database {} cannot be opened: {problem}. It was not replaced. {remedy}", file.display())]
    Database { file: PathBuf, problem: String, remedy: &'static str },
}

/// A running Sigil Console. An import restarts it from within, which its holder need not notice.
#[derive(Clone)]
pub struct App(Arc<Shared>);

struct Shared {
    running: watch::Sender<Arc<Running>>,
    /// Taken by the first shutdown, which later ones wait for, as it does for a restart.
    held: tokio::sync::Mutex<Option<HomeLock>>,
    _heartbeat: Option<Heartbeat>,
}

impl App {
    /// Its futures are boxed, or each program that awaits them would compile the whole app again.
    pub fn start(options: Options) -> BoxFuture<'static, Result<Self, StartError>> {
        Box::pin(Self::open(options))
    }

    async fn open(options: Options) -> Result<Self, StartError> {
        sigil_base::files::outlive_size_limit();
        let lock = options.home.lock_when_free().await?;
        options.home.remove_drafts();
        let running = Running::start(options.clone(), None).await?;
        let running = watch::Sender::new(Arc::new(running));
        let held = Some(lock).into();
        let _heartbeat = options.clock.notice_pauses();
        let app = Self(Arc::new(Shared { running, held, _heartbeat }));
        if options.serving {
            tokio::spawn(restart_on_imports(Arc::downgrade(&app.0), options));
        }
        Ok(app)
    }

    /// As in `http://127.0.0.1:7445`. `None` while no port is open.
    pub fn url(&self) -> Option<String> {
        self.running().console.port.status().url
    }

    /// A link that signs a browser in, once.
    pub fn sign_in_link(&self) -> Option<String> {
        self.running().console.sign_in_link().ok().map(|link| link.url)
    }

    /// Answers as the port would answer the owner, but without it.
    pub fn as_owner(&self, request: Request<Bytes>) -> BoxFuture<'_, Response<Body>> {
        Box::pin(async {
            self.running().front.serve(&Channel::Window, request.map(Body::from)).await
        })
    }

    pub fn events(&self) -> impl Stream<Item = Event> + Send + use<> {
        self.across_restarts(|console| console.events.subscribe().boxed())
    }

    /// The alerts to show on the desktop: each once, and none while `alerts.desktop` is off.
    pub fn notifications(&self) -> impl Stream<Item = Alert> + Send + use<> {
        self.across_restarts(|console| console.notifications().boxed())
    }

    /// Refuses new calls, gives running ones `drain_timeout`, saves, and ends the sandbox.
    pub fn shutdown(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            let mut held = self.0.held.lock().await;
            let Some(_lock) = held.take() else { return };
            self.running().stop().await;
        })
    }

    fn running(&self) -> Arc<Running> {
        self.0.running.borrow().clone()
    }

    fn across_restarts<T: Send + 'static>(
        &self,
        of: fn(&Arc<Console>) -> BoxStream<'static, T>,
    ) -> impl Stream<Item = T> + Send + use<T> {
        let mut running = self.0.running.subscribe();
        let first = of(&running.borrow_and_update().console);
        stream::unfold((running, first), move |(mut running, mut items)| async move {
            loop {
                tokio::select! {
                    biased;
                    Ok(()) = running.changed() => items = of(&running.borrow_and_update().console),
                    item = items.next() => return Some((item?, (running, items))),
                }
            }
        })
    }
}

/// It holds the app only while it restarts it, so that dropping an [`App`] still ends it.
async fn restart_on_imports(app: Weak<Shared>, mut options: Options) -> Option<()> {
    // Nobody is there to read a refusal, and the status shows a port that is taken.
    options.strict = false;
    loop {
        let console = App(app.upgrade()?).running().console.clone();
        let staged = console.transfers.staged.clone();
        let quitting = console.work.draining.clone();
        drop(console);
        quitting.run_until_cancelled(staged.cancelled()).await?;

        let app = App(app.upgrade()?);
        let old = app.running();
        // A port that was picked for us is the one that the agents know by now.
        if let (Some(listen), Some(port)) = (&mut options.listen, old.console.port.number()) {
            listen.0.set_port(port);
        }
        loop {
            let held = app.0.held.lock().await;
            held.as_ref()?;
            old.stop().await;
            match Running::start(options.clone(), Some(&old)).await {
                Ok(new) => break drop(app.0.running.send_replace(Arc::new(new))),
                Err(error) => tracing::error!("the import is held up: {error}"),
            }
            drop(held);
            tokio::time::sleep(RETRY_RESTART).await;
        }
    }
}

/// Completes when the OS or the owner asks the app to quit. It listens from the moment of the call.
pub fn quit_signal() -> impl Future<Output = ()> + Send {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::user_defined2()];
        // Under `nohup` the output is no terminal, and a hang-up must stay ignored.
        let hangup = std::io::IsTerminal::is_terminal(&std::io::stdout()).then(SignalKind::hangup);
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
