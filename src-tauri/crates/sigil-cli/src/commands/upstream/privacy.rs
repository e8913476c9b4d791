//! The options and the question that decide which prompts a hosted upstream may be sent.

use clap::Args;
use reqwest::Method;
use sigil_runtime::wire::{UpstreamChange, UpstreamView, Upstreams};

use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::prompt;

#[derive(Args)]
pub struct Privacy {
    /// Answer the models that match GLOB with its MODEL. May be repeated, and replaces those that it had
    #[arg(long, value_name = "GLOB=MODEL", value_parser = parse_stand_in)]
    pub stand_in: Vec<(String, String)>,
    /// Models that it may be sent although it does not list them, with commas between
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    pub serves: Vec<String>,
    /// Whether what it is sent leaves your machines, if its address or preset misleads
    #[arg(long, value_name = "true|false", hide_possible_values = true)]
    pub hosted: Option<bool>,
}

fn parse_stand_in(text: &str) -> Result<(String, String), &'static str> {
    let (glob, model) = text.split_once('=').ok_or("write it as in 'llama*=their-model'")?;
    Ok((glob.trim().to_owned(), model.trim().to_owned()))
}

/// Asks about a hosted upstream that has just been added with no stand-in. Away from a terminal,
/// the answer is no.
pub async fn offer_stand_in(client: &Client, added: UpstreamView) -> Result<UpstreamView, Failure> {
    if !is_restricted(&added) || !prompt::is_interactive() {
        return Ok(added);
    }
    let name = &added.name;
    let ask = |question: String| prompt::ask(&question, "").unwrap_or_default();
    let answer = ask(format!(
        "May {name} stand in for your local models? Their prompts would then leave your machines \
         whenever your own servers fail. [y/N]"
    ));
    if !matches!(answer.to_lowercase().as_str(), "y" | "yes") {
        return Ok(added);
    }
    let model =
        ask(format!("With which of its models? It answers every call that reaches {name}:"));
    if model.is_empty() {
        return Ok(added);
    }
    let change = UpstreamChange { model: Some(Some(model)), ..UpstreamChange::default() };
    receive(client.api(Method::PATCH, &["upstreams", name]).json(&change)).await
}

/// It is hosted, and stands in for no model.
pub fn is_restricted(upstream: &UpstreamView) -> bool {
    upstream.hosted
        && upstream.model.is_none()
        && upstream.models.is_empty()
        && upstream.serves.is_empty()
}

/// The pools that have none of the owner's own servers, whose first upstream is sent any model's prompts.
pub fn hosted_only(all: &Upstreams) -> impl Iterator<Item = (&str, &str)> {
    let is_hosted = |name: &String| all.items.iter().any(|it| it.name == *name && it.hosted);
    let pools = all
        .pools
        .iter()
        .filter(move |pool| pool.upstreams.iter().chain(&pool.light).all(is_hosted));
    pools.filter_map(|pool| Some((pool.name.as_str(), pool.upstreams.first()?.as_str())))
}
