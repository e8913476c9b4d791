//! Checks a request's body against what its headers say of it, and against the owner's schemas.
//!
//! The body itself is never changed. A call that sends none of the headers, to a target with no rule,
//! costs two lookups.

mod format;
mod msgpack;
mod protobuf;
mod schemas;
mod watch;

use bytes::Bytes;
use http::{HeaderMap, Method};
use serde_json::Value;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{AuditSubject, Layer, PayloadRule, Rule};
use sigil_base::body::{BodyLimit, Encoding, offload};

use crate::Layers;
use format::{Format, Stated, mismatch};
pub use schemas::Schemas;
use schemas::{Checker, Choice};
pub use watch::follow_schemas;

/// Marks a call whose JSON body we wrote ourselves from an input, so its caller could set no headers.
#[derive(Clone, Copy)]
pub struct FromInput(pub sigil_base::capability::Strictness);

/// One request, before one capability or route.
pub struct Inspection<'a> {
    /// The capability or the pool, for the audit log.
    pub target: AuditSubject,
    pub rule: Option<&'a PayloadRule>,
    pub method: &'a Method,
    pub headers: &'a HeaderMap,
    pub is_from_input: bool,
}

/// Whether [`Inspection::run`] has anything to do, and so needs the body whole.
pub fn applies(rule: Option<&PayloadRule>, headers: &HeaderMap) -> bool {
    rule.is_some() || Stated::is_present(headers)
}

impl Inspection<'_> {
    pub async fn run(self, layers: &Layers, body: &Bytes) -> ApiResult<()> {
        let only_reads = self.method.is_safe() || self.method == Method::DELETE;
        if !applies(self.rule, self.headers) || only_reads && body.is_empty() {
            return Ok(());
        }
        Box::pin(self.check(layers, body.clone())).await.map_err(|error| {
            let rule = match error.code {
                ErrorCode::PayloadMismatch => Rule::PayloadHeaders,
                _ => Rule::PayloadSchema,
            };
            // The sentence can quote the body, which does not belong in a log.
            let place =
                error.field.as_ref().map(|field| format!(", over `{field}`")).unwrap_or_default();
            let status = error.code.status().as_u16();
            layers.audit.note(rule, &self.target, || {
                format!("A call to {} was refused with {status}{place}.", self.target)
            });
            error.in_layer(Layer::Protocol)
        })
    }

    async fn check(&self, layers: &Layers, body: Bytes) -> ApiResult<()> {
        let stated = match self.is_from_input {
            true => Stated { format: Some(Format::Json), version: None },
            false => Stated::read(self.headers, self.rule)?,
        };
        let choice = match self.rule.filter(|rule| rule.schema.is_some()) {
            Some(rule) => Some(layers.schemas.choose(rule, stated.version)?),
            None => None,
        };
        let usual = choice.as_ref().map(|choice| choice.checker.usual_format());
        let Some(format) = stated.format.or(usual) else { return Ok(()) };

        let config = layers.settings.load_full();
        let budget = layers.bodies.clone();
        let encoding = Encoding::of(self.headers)?;
        let factor = choice.as_ref().map_or(1, |choice| choice.checker.weight());
        let weight = if encoding.is_some() {
            u64::MAX
        } else {
            factor.saturating_mul(body.len() as u64 + 1)
        };
        offload(weight, move || {
            let body = match encoding {
                Some(encoding) => encoding.decode(&body, BodyLimit::of(&config), &budget)?,
                None => body,
            };
            let value = format.parse(&body, config.json_limits())?;
            choice.map_or(Ok(()), |choice| validate(&choice, format, &body, value))
        })
        .await
    }
}

fn validate(
    Choice { title, checker }: &Choice,
    format: Format,
    body: &[u8],
    value: Option<Value>,
) -> ApiResult<()> {
    let field_error = match (checker, value) {
        (Checker::Json(schema), Some(value)) => schema.field_error(&value),
        (Checker::Protobuf(message), _) if format == Format::Protobuf => {
            protobuf::field_error(message, body)
        }
        (checker, _) => {
            let wanted = checker.usual_format().name();
            return Err(mismatch(
                format::FORMAT,
                format!("The body is {}, and {title} takes {wanted}. Send that.", format.name()),
            ));
        }
    };
    let Some((field, problem)) = field_error else { return Ok(()) };
    let field = shorten(&field, 120);
    let place =
        if field.is_empty() { "The body".to_owned() } else { format!("The body's `{field}`") };
    let error = ApiError::protocol(
        ErrorCode::SchemaViolation,
        format!("{place} does not fit {title}: {}.", shorten(&problem, 300)),
    );
    Err(ApiError { field: (!field.is_empty()).then(|| field.into_owned()), ..error })
}

/// Refuses a deploy whose every call would fail. The folder is read afresh, as its file may be new.
pub async fn check_deploy(layers: &Layers, rule: Option<&PayloadRule>) -> ApiResult<()> {
    let Some(rule) = rule.filter(|rule| rule.schema.is_some()) else { return Ok(()) };
    layers.schemas.reload().await;
    let mut versions = rule.versions.iter().map(|version| Some(version.as_str())).chain([None]);
    versions.try_for_each(|version| match layers.schemas.choose(rule, version) {
        Ok(_) => Ok(()),
        Err(error) => {
            Err(ApiError::protocol(ErrorCode::InvalidSchema, error.error).about("payload"))
        }
    })
}
