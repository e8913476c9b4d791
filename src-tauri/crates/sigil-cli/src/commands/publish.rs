use clap::Args;
use sigil_core::{AgentName, CapabilityId};
use sigil_runtime::wire::{Items, Named, Publication, PublishPlan, PublishRequest, Removed};

use super::review::{list_needs, show_changes};
use crate::client::Client;
use crate::failure::{Exit, Failure};
use crate::output::{Output, facts, relative, table};
use crate::prompt::{confirm, is_interactive, tell};

#[derive(Args)]
pub struct Publish {
    /// Left out, the published capabilities are listed
    capability: Option<String>,
    /// Make a new key, which revokes the old one. The published version stays
    #[arg(long, requires = "capability")]
    rotate_key: bool,
    /// Publish later versions too, without asking
    #[arg(long, requires = "capability", conflicts_with = "no_follow")]
    follow: bool,
    /// Let those later versions read the secrets too. Without this, code that holds one is not followed
    #[arg(long, requires = "follow")]
    trust_later_versions: bool,
    /// Stop publishing later versions. The published version stays
    #[arg(long, requires = "capability")]
    no_follow: bool,
    /// Do not ask first
    #[arg(short, long, requires = "capability")]
    yes: bool,
}

#[derive(Args)]
pub struct Unpublish {
    capability: String,
}

impl Publish {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let Some(capability) = self.capability else {
            return output.print(&client.get(&["published"]).await?, list);
        };
        let published: Items<Publication> = client.get(&["published"]).await?;
        let is_it = |it: &Publication| {
            CapabilityId::resolve(&capability, &AgentName::owner())
                .is_ok_and(|id| it.capability == id.as_str())
        };
        let is_published = published.items.iter().any(is_it);
        if self.no_follow && !is_published {
            let sentence = format!("{capability} is not published. Nothing was changed.");
            return Err(Failure::new(Exit::NotFound, "not_found", sentence));
        }
        let fingerprint = match is_published && (self.rotate_key || self.no_follow) {
            true => None,
            false => Some(review(client, &capability, self.yes).await?),
        };
        if is_interactive() {
            tell("Waiting until Cloudflare serves it, which can take a minute.");
        }
        let follow = (self.follow || self.no_follow).then_some(self.follow);
        let request = PublishRequest {
            capability,
            rotate_key: self.rotate_key,
            follow,
            trust_later_versions: self.trust_later_versions,
            fingerprint,
        };
        output.print(&client.post(&["publish"], &request).await?, describe)
    }
}

impl Unpublish {
    pub async fn run(self, client: &Client, output: Output) -> Result<(), Failure> {
        let request = Named { capability: self.capability };
        output.print(&client.post(&["unpublish"], &request).await?, |Removed { removed }| {
            format!("Unpublished {removed}.")
        })
    }
}

/// Shows the plan, and returns its fingerprint. Away from a terminal, only a grant needs --yes.
async fn review(client: &Client, capability: &str, yes: bool) -> Result<String, Failure> {
    let plan: PublishPlan = client.get(&["publish", "plan", capability]).await?;
    show_changes(client, &plan.changes).await?;
    if let Some(words) = &plan.schedule {
        tell(&format!("Its schedule will run on Cloudflare, and no longer here: {words}."));
    }
    if !plan.needs.is_empty() {
        tell(&format!("Publishing also grants this:{}", list_needs(&plan.needs)));
    }
    if !yes && (!plan.needs.is_empty() || is_interactive() && !plan.changes.is_empty()) {
        let question = format!("Publish version {} of {}?", plan.version, plan.capability);
        confirm(&question, "Nothing was published.")?;
    }
    Ok(plan.fingerprint)
}

fn version_of(publication: &Publication) -> String {
    let note = match (publication.follow, publication.outdated) {
        (true, false) => ", and later ones",
        (_, true) => " (newer code waits)",
        (false, false) => "",
    };
    format!("{}{note}", publication.version)
}

fn describe(publication: &Publication) -> String {
    let Publication { capability, url, key, problem, .. } = publication;
    let summary = facts([
        ("Published", capability.clone()),
        ("Version", version_of(publication)),
        ("URL", url.clone()),
        ("Key", key.clone().unwrap_or_default()),
    ]);
    let advice = match key {
        Some(_) => {
            "The key is shown only now. Callers send it as `Authorization: Bearer KEY`, as \
             `X-Sigil-Key: KEY`, or as `?sigil_key=KEY`."
        }
        None => "Its key has not changed. If that is lost, --rotate-key makes a new one.",
    };
    let problem: String = problem.iter().map(|problem| format!("\n! {problem}")).collect();
    format!("{summary}\n\n{advice}{problem}")
}

fn list(published: &Items<Publication>) -> String {
    let items = published.items.iter();
    let rows = items.clone().map(|it| {
        [it.capability.clone(), version_of(it), it.url.clone(), relative(it.published_at)]
    });
    let problems: String = items
        .filter_map(|it| Some(format!("\n! {}: {}", it.capability, it.problem.as_ref()?)))
        .collect();
    let table = table(["CAPABILITY", "VERSION", "URL", "KEY MADE"], rows, "Nothing is published.");
    format!("{table}\n{problems}")
}
