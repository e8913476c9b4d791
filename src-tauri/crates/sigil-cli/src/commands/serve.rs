use std::io::IsTerminal;

use clap::Args;
use serde_json::json;
use sigil_runtime::{App, Home, ListenAddress, Options, init_logging, quit_signal};

use crate::failure::{Exit, Failure};
use crate::output::Output;

#[derive(Args)]
pub struct Serve {
    /// Listen here, whatever config.yaml says; port 0 picks a free one
    #[arg(long, value_name = "ADDR")]
    listen: Option<ListenAddress>,
}

impl Serve {
    pub async fn run(self, output: Output) -> Result<(), Failure> {
        let home = Home::locate()?;
        let _log = init_logging(&home);
        let mut options = Options::new(home, std::env::current_exe()?);
        options.listen = self.listen;
        options.strict = true;
        let quit = quit_signal();
        let app = App::start(options).await?;

        let url = app.url().unwrap_or_default();
        // A link that signs in is for the person at the terminal, not for a log file.
        let console = match app.sign_in_link().filter(|_| std::io::stdout().is_terminal()) {
            Some(link) => link,
            None => format!("{url}/_console/ (`sigil open` signs you in)"),
        };
        let ready = json!({ "url": url, "console": format!("{url}/_console/") });
        // Nobody reading the greeting is no reason to stop serving.
        let _ = output.print_next(&ready, |_| format!("listening on {url}\nconsole at {console}"));

        quit.await;
        tokio::select! {
            () = app.shutdown() => Ok(()),
            () = quit_signal() => Err(Failure::new(Exit::Failed, "interrupted", "Stopped without waiting for running calls.")),
        }
    }
}
