use clap::Args;
use reqwest::Method;
use sigil_runtime::wire::{InboxCounts, InboxItem, InboxPage, InboxQuery, InboxSelection};

use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, relative};

#[derive(Args)]
pub struct Inbox {
    /// How many of the latest to show
    #[arg(short = 'n', long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=1000))]
    limit: u32,
    /// Then mark those that were shown as read
    #[arg(long)]
    read: bool,
    /// Then delete those that were shown
    #[arg(long, conflicts_with = "read")]
    clear: bool,
}

impl Inbox {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let query = InboxQuery { limit: Some(self.limit), before: None };
        let page: InboxPage = receive(client.api(Method::GET, &["inbox"]).query(&query)).await?;
        output.print(&page, list)?;
        for item in page.items.iter().filter(|item| self.clear || self.read && !item.read) {
            let request = match self.clear {
                true => client.api(Method::DELETE, &["inbox"]),
                false => client.api(Method::POST, &["inbox", "read"]),
            };
            receive::<InboxCounts>(request.json(&InboxSelection::Id(item.id))).await?;
        }
        Ok(())
    }
}

fn list(InboxPage { items, counts }: &InboxPage) -> String {
    let older = counts.total.saturating_sub(items.len() as u64);
    let unread = counts.unread.saturating_sub(items.iter().filter(|it| !it.read).count() as u64);
    let shown: String = items.iter().rev().map(describe).collect();
    match older {
        0 if items.is_empty() => "The inbox is empty.".into(),
        0 => shown,
        _ => format!(
            "{shown}Older ones that are not shown: {older}, of which {unread} unread. -n shows more."
        ),
    }
}

/// The body is indented, so that it cannot pass for a second item.
fn describe(item: &InboxItem) -> String {
    let mark = if item.read { ' ' } else { '*' };
    let body: String = item.body.lines().map(|line| format!("    {line}\n")).collect();
    format!("{mark} {}, {}: {}\n{body}\n", item.capability, relative(item.at), item.title)
}
