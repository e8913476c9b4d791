//! Choosing what a client's model calls ask for, once they come here.

use std::ops::RangeInclusive;

use axum::body::Body;
use http::{Request, Uri};
use serde_json::Value;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{
    Action, ClientConnection, ClientKind, ClientModels, Models, Preset, Upstreams,
};
use sigil_base::access::Caller;

use super::Console;
use crate::desktop::clients::{Offers, is_native, is_writable, why_no_models};

const ASSUMED_WINDOW: u32 = 128_000;
const WINDOWS: RangeInclusive<u32> = 4_096..=100_000_000;
/// Where the servers that give a model's context window have it, in their lists.
const WINDOW_FIELDS: [&str; 7] = [
    "/meta/n_ctx",
    "/max_model_len",
    "/context_length",
    "/context_window",
    "/max_context_length",
    "/max_input_tokens",
    "/inputTokenLimit",
];
const LONGEST_LIST: usize = 32 << 20;
/// In a note.
const MOST_NAMES: usize = 5;

#[derive(Default)]
pub(super) struct ModelChoice {
    /// `None` if the client's model settings are to be its own.
    pub models: Option<ClientModels>,
    pub offered: Vec<String>,
    pub notes: Vec<String>,
}

impl Console {
    /// Where clients find us: the open port, or else the one that the next start opens.
    pub(super) fn url_for_clients(&self) -> Option<String> {
        let next = self.listen_override.unwrap_or(self.settings.load().listen);
        self.port.status().url.or_else(|| next.fixed_url())
    }

    /// `earlier` is what the client was given before. It stays, but for what `request` names.
    pub(super) async fn choose_models(
        &self,
        client: ClientKind,
        request: &ClientConnection,
        earlier: Option<ClientModels>,
    ) -> ApiResult<ModelChoice> {
        check(client, request)?;
        if !request.models.unwrap_or(earlier.is_some()) {
            return Ok(ModelChoice::default());
        }
        let url = self.url_for_clients().ok_or_else(|| {
            ErrorCode::InvalidConfig.says(
                "Sigil Console is not running, and its `listen` setting names no port. Set one, \
                 or start the app.",
            )
        })?;
        let mut notes = self.notes_on_port(client, &url);
        if request.models.is_none() {
            let models = earlier.map(|earlier| ClientModels { url, ..earlier });
            return Ok(ModelChoice { models, notes, offered: Vec::new() });
        }

        let all = self.proxy.overview();
        require_upstream(&all)?;
        let known = self.models().await;
        let offers = Offers::new(client, &known, &all);
        let offered = offers.names();
        let model = (request.model.clone())
            .or_else(|| earlier.as_ref().map(|it| it.model.clone()))
            .or_else(|| offered.first().cloned())
            .ok_or_else(|| nothing_offered(&known))?;
        let earlier = earlier.filter(|earlier| earlier.model == model);
        let small_model = (request.small_model.clone())
            .or_else(|| earlier.as_ref().map(|it| it.small_model.clone()))
            .unwrap_or_else(|| offers.small_beside(&model).to_owned());
        notes.extend(note_on_model(&model, &known, &offered));
        if small_model != model {
            notes.extend(note_on_model(&small_model, &known, &offered));
        }

        let mut context_window =
            request.context_window.or(earlier.and_then(|it| it.context_window));
        if context_window.is_none() && !is_native(client, &model) {
            let listed = self.listed_window(&model).await;
            if listed.is_none() {
                notes.push(note_on_window(&model, &offers));
            }
            context_window = listed.or(Some(ASSUMED_WINDOW));
        }
        let models = Some(ClientModels { url, model, small_model, context_window });
        Ok(ModelChoice { models, offered, notes })
    }

    fn notes_on_port(&self, client: ClientKind, url: &str) -> Vec<String> {
        let title = client.title();
        let stopped = (!self.serving).then(|| {
            format!(
                "Sigil Console is not running, and {title} has no model without it. {title} starts \
                 it when it is needed; so does opening the app, or `sigil serve`."
            )
        });
        let moving = (self.settings.load().listen.fixed_url().as_deref() != Some(url)).then(|| {
            format!(
                "The `listen` setting does not name {url}, so that lasts only until the app quits."
            )
        });
        stopped.into_iter().chain(moving).collect()
    }

    /// By the list that the client itself would get.
    async fn listed_window(&self, model: &str) -> Option<u32> {
        let mut request = Request::new(Body::empty());
        *request.uri_mut() = Uri::from_static("/v1/models");
        let response = self.call_model(Caller::owner(), "connect".into(), request).await;
        let body = axum::body::to_bytes(response.into_body(), LONGEST_LIST).await.ok()?;
        let list: Value = serde_json::from_slice(&body).ok()?;
        let is_it = |id: &str| is_named(id.strip_prefix("models/").unwrap_or(id), model);
        let entry =
            list["data"].as_array()?.iter().find(|it| it["id"].as_str().is_some_and(is_it))?;
        let size = WINDOW_FIELDS.iter().find_map(|field| entry.pointer(field)?.as_u64())?;
        size.try_into().ok().filter(|size| WINDOWS.contains(size))
    }
}

fn check(client: ClientKind, request: &ClientConnection) -> ApiResult<()> {
    let ClientConnection { models, model, small_model, context_window, .. } = request;
    let invalid =
        |field, sentence: &str| Err(ErrorCode::InvalidRequest.says(sentence).about(field));
    if *models != Some(true) {
        if model.is_some() || small_model.is_some() || context_window.is_some() {
            return invalid("models", "A model or a context window needs `models` to be true.");
        }
        return Ok(());
    }
    if let Some(why) = why_no_models(client) {
        let sentence =
            format!("{why} So its model calls cannot be sent here; its tools can be connected.");
        return Err(ErrorCode::Unsupported.says(sentence).about("models"));
    }
    for (field, name) in [("model", model), ("small_model", small_model)] {
        if let Some(name) = name.as_deref().filter(|name| !is_writable(name)) {
            let name = shorten(name, 60);
            return invalid(field, &format!("{name:?} is not the name of a model."));
        }
    }
    if context_window.is_some_and(|size| !WINDOWS.contains(&size)) {
        return invalid("context_window", "A context window has 4,096 to 100,000,000 tokens.");
    }
    Ok(())
}

fn require_upstream(all: &Upstreams) -> ApiResult<()> {
    let lacks = |field, cause| ErrorCode::NotConnected.says(cause).about(field);
    if all.items.is_empty() {
        return Err(lacks("upstreams", "There is no upstream for its model calls to go to.")
            .advising(
                "Add one on the Models screen, or with `sigil upstream add` while the app runs.",
                Action::AddUpstream,
            ));
    }
    if all.routes.is_empty() {
        return Err(lacks(
            "routes",
            "No route leads to a pool, so its model calls would be refused.",
        )
        .advising("Add one on the Models screen, or with `sigil route set`.", Action::ShowRoutes));
    }
    Ok(())
}

fn nothing_offered(known: &Models) -> ApiError {
    let problem = known.problems.first().map(|it| format!(" ({}: {})", it.upstream, it.problem));
    let sentence = format!(
        "No upstream lists a model to chat with{}. Start the server and give it one, or name the model.",
        problem.unwrap_or_default()
    );
    ErrorCode::NotConnected.says(sentence).about("model")
}

/// Ollama lists a model with its tag, and takes a name without one to mean `latest`.
fn is_named(listed: &str, model: &str) -> bool {
    listed == model || listed.strip_suffix(":latest") == Some(model)
}

fn note_on_model(model: &str, known: &Models, offered: &[String]) -> Option<String> {
    if !offered.iter().any(|it| is_named(it, model)) {
        let others = match offered[..offered.len().min(MOST_NAMES)].join(", ") {
            none if none.is_empty() => none,
            names => format!(" They offer {names}."),
        };
        return Some(format!("No upstream lists {model}, so calls for it may fail.{others}"));
    }
    let view = known.items.iter().find(|it| it.model == model).unwrap_or(&known.others);
    let hosted = view.destinations.iter().find(|it| it.hosted && it.through.is_none())?;
    Some(format!("Prompts for {model} can leave your machines, for {}.", hosted.upstream))
}

fn note_on_window(model: &str, offers: &Offers) -> String {
    let advice = match offers.upstream_of(model).map(|upstream| upstream.preset) {
        Some(Preset::Ollama | Preset::LmStudio) => {
            " The server's own setting for the context length is often far lower, and cuts prompts short."
        }
        _ => "",
    };
    format!(
        "No upstream gives the context window of {model}, so 128,000 tokens are assumed. If it has \
         fewer, give its context window when you connect.{advice}"
    )
}
