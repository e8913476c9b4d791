use clap::Args;
use reqwest::Method;
use sigil_runtime::wire::{InboxCounts, InboxItem, InboxPage, InboxQuery, InboxSelection};

use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, relative};

#[derive(Args)]
pub struct Inbox {
    /// How many of the latest to show
    #[arg(short = 'n', long, default_value_t = 20)]
    limit: u32,
    /// Then mark them, and all before them, as read
    #[arg(long)]
    read: bool,
    /// Then delete them, and all before them
    #[arg(long, conflicts_with = "read")]
    clear: bool,
}

impl Inbox {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let query = InboxQuery { limit: Some(self.limit), before: None };
        let page: InboxPage = receive(client.api(Method::GET, &["inbox"]).query(&query)).await?;
        output.print(&page, |page| match page.items.is_empty() {
            true => "The inbox is empty.".to_owned(),
            false => page.items.iter().rev().map(describe).collect(),
        })?;
        let request = match (self.read, self.clear) {
            (true, _) => client.api(Method::POST, &["inbox", "read"]),
            (_, true) => client.api(Method::DELETE, &["inbox"]),
            _ => return Ok(()),
        };
        if let Some(newest) = page.items.first() {
            receive::<InboxCounts>(request.json(&InboxSelection::UpTo(newest.id))).await?;
        }
        Ok(())
    }
}

/// The body is indented, so that it cannot pass for a second item.
fn describe(item: &InboxItem) -> String {
    let mark = if item.read { ' ' } else { '*' };
    let body: String = item.body.lines().map(|line| format!("    {line}\n")).collect();
    format!("{mark} {}, {}: {}\n{body}\n", item.capability, relative(item.at), item.title)
}
