//! The runtime behind the shell: one in this process, or the `sigil serve` that has the home.
//!
//! When that `sigil serve` ends, the shell waits for it and takes over only when asked. To take the
//! home at once would make every restart by a service manager fail.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use sigil_runtime::{App, Home, HomeError, Options, StartError};
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::attachment::{AttachError, Attachment};
use crate::link::Link;

const QUITTING: &str = "Sigil Console is quitting.";
/// For one that has the home and has not opened its port yet, or has closed it already.
const PATIENCE: Duration = Duration::from_secs(5);
const NEXT_START: Duration = Duration::from_millis(200);
const NEXT_ATTACH: Duration = Duration::from_secs(2);

/// Errors are sentences for the owner, which the page shows as they are.
pub struct Service {
    home: Result<Home, String>,
    link: watch::Sender<Option<Link>>,
    /// Held throughout a start or a stop, so that a second caller waits for the end too.
    turn: Mutex<()>,
    stopping: CancellationToken,
}

impl Service {
    pub fn new(home: Result<Home, String>) -> Self {
        let (link, turn, stopping) = Default::default();
        Self { home, link, turn, stopping }
    }

    pub fn current(&self) -> Option<Link> {
        self.link.borrow().clone()
    }

    /// Never takes the home over.
    pub async fn link(&self) -> Result<Link, String> {
        match self.current() {
            Some(link) => Ok(link),
            None => self.start().await,
        }
    }

    /// Serves the home unless another program does. After a failure, the next call tries again.
    pub async fn start(&self) -> Result<Link, String> {
        let _turn = self.turn.lock().await;
        if let Some(own @ Link::Own(_)) = self.current() {
            return Ok(own);
        }
        let link = self.connect().await?;
        if matches!((self.current(), &link), (None, _) | (_, Link::Own(_))) {
            self.link.send_replace(Some(link.clone()));
        }
        Ok(link)
    }

    /// Drains the runtime if it is our own, and leaves a `sigil serve` running.
    pub async fn stop(&self) {
        self.stopping.cancel();
        let _turn = self.turn.lock().await;
        if let Some(Link::Own(app)) = self.link.send_replace(None) {
            app.shutdown().await;
        }
    }

    /// The items of the stream that `open` gives, from whichever runtime serves, for ever. `None`
    /// says that none does.
    pub fn follow<T: Send + 'static, Opening>(
        &self,
        open: fn(Link) -> Opening,
    ) -> BoxStream<'static, Option<T>>
    where
        Opening: Future<Output = Result<BoxStream<'static, T>, String>> + Send + 'static,
    {
        let spells = stream::unfold(self.link.subscribe(), move |mut links| async move {
            let link = links.borrow_and_update().clone();
            let is_attached = matches!(link, Some(Link::Attached(_)));
            let items = stream::iter(link)
                .filter_map(move |link| async move { open(link).await.ok() })
                .flatten()
                .map(Some);
            // Only a `sigil serve` can come back unannounced.
            let pause = stream::once(async move {
                if is_attached { sleep(NEXT_ATTACH).await } else { std::future::pending().await }
            });
            let mut changes = links.clone();
            let spell = items
                .chain(stream::once(async { None }))
                .chain(pause.filter_map(|()| async { None }))
                .take_until(async move { changes.changed().await.ok() });
            Some((spell, links))
        });
        spells.flatten().boxed()
    }

    async fn connect(&self) -> Result<Link, String> {
        let home = self.home.clone()?;
        let mut deadline = Instant::now() + PATIENCE;
        while !self.stopping.is_cancelled() {
            let taken = match App::start(Options::new(home.clone(), sigil_program()?)).await {
                Ok(app) => return Ok(Link::Own(app)),
                Err(StartError::Home(HomeError::AlreadyRunning { home })) => home,
                Err(error) => return Err(error.to_string()),
            };
            let attaching = self.stopping.run_until_cancelled(Attachment::to(home.clone()));
            match attaching.await.ok_or(QUITTING)? {
                Ok(attachment) => return Ok(Link::Attached(attachment)),
                Err(AttachError::Draining) => deadline = Instant::now() + PATIENCE,
                Err(AttachError::Other(problem)) if Instant::now() >= deadline => {
                    return Err(format!(
                        "Another program has {}, and this window cannot attach to it. {problem} \
                         Quit that program, and try again.",
                        taken.display()
                    ));
                }
                Err(AttachError::Other(_)) => {}
            }
            sleep(NEXT_START).await;
        }
        Err(QUITTING.to_owned())
    }
}

/// Never looked for on the PATH: the sandbox has to be of the same build as the runtime.
fn sigil_program() -> Result<PathBuf, String> {
    let own = std::env::current_exe()
        // Without the `\\?\` that Windows would add, since clients' settings get this path.
        .and_then(dunce::canonicalize)
        .map_err(|error| format!("Sigil Console cannot tell where it is installed: {error}."))?;
    let program = own.with_file_name(format!("sigil{}", std::env::consts::EXE_SUFFIX));
    if program.is_file() {
        Ok(program)
    } else {
        Err(format!(
            "The program that runs capabilities, {}, is missing. Put it there, or build it with scripts/run.",
            program.display()
        ))
    }
}
