//! Looking at capabilities, and moving them.

use clap::Args;
use reqwest::Method;
use sigil_core::CapabilityType;
use sigil_runtime::wire::*;

use super::parse_word;
use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::output::{Output, facts, one_line, relative, table, word};

const PAGE: usize = 500;

#[derive(Args)]
pub struct Target {
    /// Its full name, or a short one for your own
    capability: String,
}

#[derive(Args)]
pub struct List {
    /// Words to search for
    words: Vec<String>,
    /// Only this agent's
    #[arg(long)]
    agent: Option<String>,
    /// Only persistent, normal or ephemeral ones
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_word::<CapabilityType>)]
    kind: Option<CapabilityType>,
    /// Only those that are in a slot
    #[arg(long)]
    resident: bool,
    /// At most this many
    #[arg(long)]
    limit: Option<std::num::NonZeroUsize>,
}

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    target: Target,
    /// An earlier or waiting version
    version: Option<u32>,
}

#[derive(Args)]
pub struct Remove {
    #[command(flatten)]
    target: Target,
    /// Even if others of the same agent require it
    #[arg(long)]
    force: bool,
}

impl List {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let wanted = self.limit.map_or(usize::MAX, Into::into);
        let mut query = Query {
            q: Some(self.words.join(" ")),
            agent: self.agent,
            kind: self.kind,
            deployed: self.resident.then_some(true),
            ..Query::default()
        };
        let mut items = Vec::new();
        let all = loop {
            query.limit = Some(PAGE.min(wanted - items.len()));
            let mut page: QueryPage =
                receive(client.api(Method::GET, &["query"]).query(&query)).await?;
            items.append(&mut page.items);
            if page.next_cursor.is_none() || items.len() >= wanted {
                break QueryPage { items, ..page };
            }
            query.cursor = page.next_cursor;
        };
        output.print(&all, |all| {
            let rows = all.items.iter().map(|item| {
                let calls = item.access_count.to_string();
                let used = relative(item.last_access);
                [
                    item.capability.clone(),
                    word(&item.kind),
                    state(item),
                    calls,
                    used,
                    one_line(&item.description, 50),
                ]
            });
            table(
                ["CAPABILITY", "TYPE", "STATE", "CALLS", "LAST USED", "DESCRIPTION"],
                rows,
                "No capabilities found.",
            )
        })
    }
}

impl Inspect {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let request = client.api(Method::GET, &["inspect", &self.target.capability]);
        let detail: CapabilityDetail = receive(request.query(&[("version", self.version)])).await?;
        output.print(&detail, |detail| {
            let item = &detail.item;
            let needs = detail.grant_request.iter().flat_map(|request| &request.needs);
            let summary = facts([
                ("Capability", item.capability.clone()),
                ("Description", one_line(&item.description, 400)),
                ("Tags", one_line(&item.tags.join(", "), 400)),
                ("URL", detail.url.clone()),
                (
                    "Type",
                    format!(
                        "{}, {}",
                        word(&item.kind),
                        if item.public { "public" } else { "private" }
                    ),
                ),
                ("State", state(item)),
                ("Version", format!("{}, deployed {}", item.version, relative(detail.updated_at))),
                (
                    "Calls",
                    format!("{}, last used {}", item.access_count, relative(item.last_access)),
                ),
                ("Expires", item.expires_at.clone().unwrap_or_default()),
                (
                    "Timeout",
                    detail.timeout.map(|seconds| format!("{seconds}s")).unwrap_or_default(),
                ),
                ("Requires", detail.requires.join(", ")),
                ("Required by", detail.required_by.join(", ")),
                ("Bindings", detail.bindings.join(", ")),
                ("Hosts", detail.hosts.join(", ")),
                (
                    "Folders",
                    detail.folders.iter().map(folder_in_words).collect::<Vec<_>>().join(", "),
                ),
                ("Packages", detail.packages.join(", ")),
                ("CPU time", detail.cpu_time.map(|it| format!("{it} s")).unwrap_or_default()),
                ("Memory", detail.memory_mb.map(|it| format!("{it} MB")).unwrap_or_default()),
                ("Cache", detail.cache.map(cache_in_words).unwrap_or_default()),
                ("Fallback", detail.fallback.as_ref().map(as_json).unwrap_or_default()),
                ("Payload", detail.payload.as_ref().map(as_json).unwrap_or_default()),
                ("Schedule", detail.schedule.as_ref().map(as_json).unwrap_or_default()),
                (
                    "Hook",
                    detail
                        .hook
                        .as_ref()
                        .map(|it| format!("made {}", relative(it.created_at)))
                        .unwrap_or_default(),
                ),
                ("Lacks", needs.map(|need| need.grant.as_str()).collect::<Vec<_>>().join(", ")),
                ("Schema", item.schema.as_ref().map(ToString::to_string).unwrap_or_default()),
            ]);
            format!(
                "{summary}\n\n{}",
                detail.code.as_deref().or(detail.execute.as_deref()).unwrap_or_default()
            )
        })
    }
}

fn folder_in_words(folder: &sigil_runtime::wire::FolderAccess) -> String {
    format!("{} ({})", folder.path, if folder.write { "read and write" } else { "read" })
}

fn cache_in_words(cache: sigil_runtime::wire::CacheSettings) -> String {
    format!("{}, then stale for {}", word(&cache.ttl), word(&cache.max_stale))
}

fn as_json(settings: &impl serde::Serialize) -> String {
    one_line(&serde_json::json!(settings).to_string(), 400)
}

impl Remove {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let request = RemoveRequest { capability: self.target.capability, force: self.force };
        let removed: Removed =
            receive(client.api(Method::DELETE, &["remove"]).json(&request)).await?;
        output.print(&removed, |Removed { removed }| {
            format!("Removed {removed}. `sigil restore {removed}` brings it back.")
        })
    }
}

impl Target {
    pub async fn evict(self, client: &Client, output: Output) -> Result<(), Failure> {
        let paged: Paged = client.post(&["evict"], &Named { capability: self.capability }).await?;
        output.print(&paged, |Paged { capability, changed, .. }| {
            if *changed {
                format!("Evicted {capability}.")
            } else {
                format!("{capability} was not resident.")
            }
        })
    }

    pub async fn warm(self, client: &Client, output: Output) -> Result<(), Failure> {
        let paged: Paged = client.post(&["warm"], &Named { capability: self.capability }).await?;
        output.print(&paged, |Paged { capability, changed, evicted, .. }| {
            match (changed, evicted) {
                (false, _) => format!("{capability} was resident already."),
                (true, None) => format!("Paged in {capability}."),
                (true, Some(victim)) => format!("Paged in {capability}, evicting {victim}."),
            }
        })
    }

    pub async fn versions(self, client: &Client, output: Output) -> Result<(), Failure> {
        let versions: Items<VersionItem> = client.get(&["versions", &self.capability]).await?;
        output.print(&versions, |versions| {
            let rows = versions.items.iter().map(|item| {
                let number =
                    format!("{}{}", item.version, if item.serving { " (serving)" } else { "" });
                [
                    number,
                    relative(item.created_at),
                    item.deployed_by.clone(),
                    item.source_bytes.to_string(),
                    one_line(&item.description, 50),
                ]
            });
            table(["VERSION", "DEPLOYED", "BY", "BYTES", "DESCRIPTION"], rows, "No versions.")
        })
    }
}

pub async fn trash(client: &Client, output: Output) -> Result<(), Failure> {
    let trash: Items<TrashItem> = client.get(&["trash"]).await?;
    output.print(&trash, |trash| {
        let rows = (trash.items.iter()).map(|item| {
            [
                item.capability.clone(),
                item.version.to_string(),
                relative(item.removed_at),
                relative(item.purge_at),
            ]
        });
        table(["CAPABILITY", "VERSION", "REMOVED", "GONE FOR GOOD"], rows, "The trash is empty.")
    })
}

fn state(item: &CapabilityItem) -> String {
    match item.status {
        CapabilityStatus::Serving if item.deployed => "resident".to_owned(),
        CapabilityStatus::Serving => "paged out".to_owned(),
        other => word(&other),
    }
}
