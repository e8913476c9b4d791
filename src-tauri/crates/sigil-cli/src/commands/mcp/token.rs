//! The helper from which a client gets the key for its model calls.
//!
//! Like the bridge, it starts the app if need be, and gives out no token until whatever is on the
//! port has proved to be this home's app.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use sigil_core::AgentName;
use sigil_runtime::Home;
use tokio::time::Instant;
use url::Url;

use super::launch::Launcher;
use super::{Bridge, PATIENCE};
use crate::failure::{Exit, Failure};
use crate::output::print_line;

#[derive(Args)]
pub struct Token {
    /// The agent whose token `sigil connect` has stored
    #[arg(long, value_name = "NAME", value_parser = AgentName::parse)]
    agent: AgentName,
    /// In place of SIGIL_HOME, which some clients cannot set for a helper
    #[arg(long, value_name = "FOLDER")]
    home: Option<PathBuf>,
    /// Where the client sends the token. It is refused if the app is on another port
    #[arg(long)]
    url: Option<Url>,
}

impl Token {
    pub async fn run(self) -> Result<(), Failure> {
        let Self { agent, home, url } = self;
        let home = home.map_or_else(Home::locate, |folder| Ok(Home::at(folder)))?;
        let token = home.agent_token(&agent)?.ok_or_else(|| {
            let sentence = format!(
                "The token of the agent {agent} is missing or revoked. For a client, connect it again, in \
                 Sigil Console or with `sigil connect`. Other agents' tokens are not kept, and \
                 `sigil agent rotate {agent}` makes a new one."
            );
            Failure::new(Exit::NotAllowed, "unauthorized", sentence)
        })?;
        let launcher = Some(Arc::new(Launcher::new(home.clone())));
        let reached = Bridge { home, agent, launcher }.reach(Instant::now() + PATIENCE).await;
        let not_running = |why: String| Failure::new(Exit::NotRunning, "not_running", why);
        let actual = reached.map_err(not_running)?.url(&[]);
        if let Some(url) = url.filter(|url| url.port() != actual.port()) {
            return Err(not_running(format!(
                "This client calls {url}, but Sigil Console is now at {actual}. Connect it again, \
                 with `sigil connect`."
            )));
        }
        print_line(&token)
    }
}
