use clap::Args;
use reqwest::Method;
use sigil_runtime::wire::{LogEntry, LogPage, LogQuery};

use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, time, word};
use crate::prompt::tell;

const WAIT_SECONDS: u64 = 30;

#[derive(Args)]
pub struct Logs {
    /// Its full name, or a short one for your own
    capability: String,
    /// Go on printing entries as they come; with --json, one a line
    #[arg(short, long)]
    follow: bool,
    /// How many of the latest entries to show
    #[arg(short = 'n', long, default_value_t = 200)]
    limit: usize,
    /// Only those of the call with this X-Request-Id
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,
}

impl Logs {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let mut query = LogQuery {
            limit: Some(self.limit),
            request_id: self.request_id,
            ..LogQuery::default()
        };
        loop {
            let page: LogPage =
                receive(client.api(Method::GET, &["logs", &self.capability]).query(&query)).await?;
            if !self.follow && (output.json || page.items.is_empty()) {
                return output.print(&page, |_| "Nothing has been logged lately.".to_owned());
            }
            if page.earlier > 0 && !output.json {
                tell(&format!("Earlier entries left out: {}. Raise -n to see them.", page.earlier));
            }
            page.items.iter().try_for_each(|entry| output.print_next(entry, line))?;
            if !self.follow {
                return Ok(());
            }
            query = LogQuery {
                after: Some(page.cursor),
                wait: Some(WAIT_SECONDS),
                limit: None,
                ..query
            };
        }
    }
}

/// Later lines are indented, so that a message cannot pass for a second entry.
pub fn line(entry: &LogEntry) -> String {
    let at = humantime::format_rfc3339_millis(time(entry.at));
    format!(
        "{at} {:<5} v{} {}",
        word(&entry.level),
        entry.version,
        entry.message.trim_end().replace('\n', "\n    ")
    )
}
