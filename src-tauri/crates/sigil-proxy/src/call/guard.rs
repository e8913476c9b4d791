//! The content guard: reads an answer as it passes, and ends it at the last hit that is allowed.
//!
//! Events are held while what they say is undecided: a word that may yet go on, or a sentence that the
//! toxicity model has not scored. The event that completes the count never reaches the caller.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::{Body, BodyDataStream};
use axum::response::Response;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{AuditSubject, Layer, Rule};
use sigil_base::body::offload;
use sigil_base::config::GuardConfig;
use sigil_core::{WordList, WordSearch};
use sigil_layers::CallContext;
use sigil_layers::stack::Source;
use sigil_llm::{
    Endpoint, Scanner, Unescaper, error_event, error_line, event_data, output_text,
    output_text_of_whole,
};

use super::Call;
use super::framing::Framing;
use crate::Toxicity;

/// What cannot be read cannot be let through.
const LARGEST: usize = 16 << 20;
/// Of the choices of one answer. Further ones share the last one's search.
const MOST_CHOICES: u64 = 16;
/// A sentence is scored once it has ended, if it has this many bytes; and in any case at the second figure.
const SENTENCE: (usize, usize) = (20, 600);

struct Guard {
    context: Arc<CallContext>,
    model: Arc<dyn Toxicity>,
    source: AuditSubject,
    words: Option<WordList>,
    /// The score at which a sentence is a hit.
    toxicity: Option<f32>,
    allowed: u32,
    hits: u32,
    choices: BTreeMap<u64, ChoiceText>,
}

/// One choice of the answer.
#[derive(Default)]
struct ChoiceText {
    unescaper: Unescaper,
    search: Option<WordSearch>,
    unscored: String,
}

pub(super) async fn watch(
    call: &Call,
    config: &GuardConfig,
    response: Response,
) -> ApiResult<Response> {
    let mut guard = Guard {
        context: call.context.clone(),
        model: call.proxy.services.toxicity.clone(),
        source: call.subject(),
        words: config.words.list.clone(),
        toxicity: config.toxicity.then(|| call.table.config.toxicity.threshold.share() as f32),
        allowed: config.hits.0 as u32 - 1,
        hits: 0,
        choices: BTreeMap::new(),
    };
    let (mut head, body) = response.into_parts();
    if head.headers.get(CONTENT_ENCODING).is_some_and(|it| it != "identity") {
        return Err(unreadable("it is compressed"));
    }
    let (framing, body) =
        Framing::of(&head.headers, body).await.map_err(|_| unreadable("it broke off"))?;
    if framing != Framing::Whole {
        head.headers.remove(CONTENT_LENGTH);
        let watched = Watched {
            guard,
            body: Some(body.into_data_stream()),
            scanner: (framing == Framing::Events).then(|| Scanner::new(usize::MAX)),
            line: Vec::new(),
            held: Vec::new(),
            endpoint: call.endpoint,
        };
        let chunks = stream::try_unfold(Box::new(watched), |mut watched| async move {
            Ok::<_, axum::Error>(watched.next().await?.map(|chunk| (chunk, watched)))
        });
        return Ok(Response::from_parts(head, Body::from_stream(chunks)));
    }
    let whole = axum::body::to_bytes(body, LARGEST)
        .await
        .map_err(|_| unreadable("it broke off, or is over 16 MB"))?;
    let copy = whole.clone();
    guard
        .check_text(offload(copy.len() as u64, move || Ok(output_text_of_whole(&copy))).await?)
        .await?;
    guard.finish().await?;
    Ok(Response::from_parts(head, whole.into()))
}

impl Guard {
    async fn check_text(&mut self, said: Vec<(u64, String)>) -> ApiResult<()> {
        for (choice, text) in said {
            let new = || ChoiceText {
                search: self.words.as_ref().map(WordList::search),
                ..ChoiceText::default()
            };
            let ChoiceText { unescaper, search, unscored } =
                self.choices.entry(choice.min(MOST_CHOICES)).or_insert_with(new);
            let text = unescaper.push(&text);
            let hits = search.as_mut().map_or(0, |search| search.push(&text));
            let mut sentences = Vec::new();
            for character in text.chars().filter(|_| self.toxicity.is_some()) {
                unscored.push(character);
                let has_ended =
                    matches!(character, '.' | '!' | '?' | '\n') && unscored.len() >= SENTENCE.0;
                if has_ended
                    || unscored.len() >= SENTENCE.1
                        && (character.is_whitespace() || unscored.len() >= 2 * SENTENCE.1)
                {
                    sentences.push(std::mem::take(unscored));
                }
            }
            self.count(hits, sentences).await?;
        }
        Ok(())
    }

    async fn finish(&mut self) -> ApiResult<()> {
        for (_, ChoiceText { search, unscored, .. }) in std::mem::take(&mut self.choices) {
            self.count(search.map_or(0, |mut search| search.finish()), vec![unscored]).await?;
        }
        Ok(())
    }

    fn is_undecided(&self) -> bool {
        self.choices.values().any(|ChoiceText { search, unscored, .. }| {
            !unscored.trim().is_empty() || search.as_ref().is_some_and(WordSearch::is_undecided)
        })
    }

    async fn count(&mut self, hits: u32, sentences: Vec<String>) -> ApiResult<()> {
        let CallContext { layers, caller, .. } = &*self.context;
        self.hits += hits;
        for sentence in sentences.into_iter().filter(|sentence| !sentence.trim().is_empty()) {
            if let Some(threshold) = self.toxicity.filter(|_| self.hits <= self.allowed) {
                self.hits += u32::from(self.model.score(sentence).await? >= threshold);
            }
        }
        if self.hits <= self.allowed {
            return Ok(());
        }
        // Neither the caller nor the log is told the words.
        let source = &self.source;
        layers.audit.note(Rule::ContentGuard, source, || {
            format!("The content guard ended an answer of {source} to {caller}.")
        });
        let sentence =
            "The owner's content guard ended this answer, for what it said. Ask in another way.";
        Err(ErrorCode::ContentBlocked.says(sentence).in_layer(Layer::Guard))
    }
}

struct Watched {
    guard: Guard,
    /// `None` once it has ended or been cut. Dropping it cancels the upstream's call.
    body: Option<BodyDataStream>,
    /// `None` where each line is a message of its own.
    scanner: Option<Scanner>,
    line: Vec<u8>,
    held: Vec<u8>,
    endpoint: Endpoint,
}

impl Watched {
    async fn next(&mut self) -> Result<Option<Bytes>, axum::Error> {
        let mut ready = Vec::new();
        while ready.is_empty() {
            let Some(body) = &mut self.body else { return Ok(None) };
            let chunk = body.next().await.transpose()?;
            if let Err(error) = self.read(chunk, &mut ready).await {
                // First, so that the attempt does not take its end for a hang-up.
                self.guard.context.broke_off(&error);
                self.body = None;
                ready.extend(match &self.scanner {
                    Some(scanner) => error_event(&error, self.endpoint, scanner.events),
                    None => error_line(&error),
                });
            }
        }
        Ok(Some(ready.into()))
    }

    async fn read(&mut self, chunk: Option<Bytes>, ready: &mut Vec<u8>) -> ApiResult<()> {
        let Some(chunk) = chunk else {
            self.body = None;
            if let Some(scanner) = &mut self.scanner {
                scanner.finish();
            }
            let last = self
                .scanner
                .as_mut()
                .map_or_else(|| std::mem::take(&mut self.line).into(), Scanner::take);
            self.check_unit(last, ready).await?;
            self.guard.finish().await?;
            ready.append(&mut self.held);
            return Ok(());
        };
        for line in chunk.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let unit = match &mut self.scanner {
                Some(scanner) => {
                    scanner.push(line);
                    scanner.take()
                }
                None => {
                    self.line.extend_from_slice(line);
                    if line.ends_with(b"\n") {
                        std::mem::take(&mut self.line).into()
                    } else {
                        Bytes::new()
                    }
                }
            };
            self.check_unit(unit, ready).await?;
        }
        let pending =
            self.held.len() + self.line.len() + self.scanner.as_ref().map_or(0, Scanner::held);
        if pending > LARGEST { Err(unreadable("an event is over 16 MB")) } else { Ok(()) }
    }

    /// `unit` is one whole event or line, or nothing.
    async fn check_unit(&mut self, unit: Bytes, ready: &mut Vec<u8>) -> ApiResult<()> {
        // A keep-alive must not wait behind a sentence.
        if unit.starts_with(b":") && unit.ends_with(b"\n") && !self.held.is_empty() {
            ready.extend_from_slice(&unit);
            return Ok(());
        }
        let said = if self.scanner.is_some() {
            output_text(&event_data(&unit), false)
        } else {
            output_text(&unit, false)
        };
        self.guard.check_text(said).await?;
        if self.scanner.as_ref().is_some_and(|scanner| !scanner.is_running()) {
            self.guard.finish().await?;
        }
        self.held.extend_from_slice(&unit);
        if !self.guard.is_undecided() {
            ready.append(&mut self.held);
        }
        Ok(())
    }
}

fn unreadable(why: &str) -> ApiError {
    ErrorCode::UpstreamFailed
        .says(format!("The content guard cannot read this answer: {why}."))
        .in_layer(Layer::Guard)
}
