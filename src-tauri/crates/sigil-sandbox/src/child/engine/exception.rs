//! Turns what a script threw into text, placed in the author's own source.

use rquickjs::{Coerced, Ctx, Error, Exception, Result, Value};

use super::values::Text;
use crate::child::unsupported::explain;
use crate::{BUNDLE, ScriptError};

/// For the message, and again for the stack. As with logs, it is more than the product keeps.
const MAX_TEXT: usize = 20 << 10;

/// How positions in what the engine compiled relate to what the author wrote.
pub struct SourceMap {
    file: String,
    /// What we put ahead of the first line.
    prefix: u32,
    /// The position just after the author's last character.
    end: (u32, u32),
    /// The line on which the statements begin that stand for the author's imports.
    first_foreign_line: Option<u32>,
}

impl SourceMap {
    pub fn new(file: &str, text: &str, prefix: usize, has_statements: bool) -> Self {
        let last_line = text.rsplit('\n').next().unwrap_or_default();
        let end = (text.split('\n').count() as u32, last_line.len() as u32 + 1);
        let first_foreign_line = has_statements.then_some(end.0 + 1 + u32::from(prefix > 0));
        Self { file: file.to_owned(), prefix: prefix as u32, end, first_foreign_line }
    }

    /// The author's frames in one of the engine's stack traces, and the position of the innermost.
    pub fn trace(&self, stack: &str) -> Option<(String, (u32, u32))> {
        let mut frames = stack.lines().filter_map(|frame| self.frame(frame));
        let (mut text, position) = frames.next()?;
        for (frame, _) in frames {
            if text.len() > MAX_TEXT {
                break;
            }
            text.push('\n');
            text.push_str(&frame);
        }
        Some((shorten(text), position))
    }

    /// A frame reads `at name (file:line:column)`, or `at file:line:column` for a syntax error.
    fn frame(&self, frame: &str) -> Option<(String, (u32, u32))> {
        let (located, closing) = frame.strip_suffix(')').map_or((frame, ""), |rest| (rest, ")"));
        let (rest, column) = located.rsplit_once(':')?;
        let (place, line) = rest.rsplit_once(':')?;
        place.strip_suffix(&self.file).filter(|before| before.ends_with(['(', ' ']))?;

        let (line, column) = match (line.parse().ok()?, column.parse::<u32>().ok()?) {
            (1, column) => (1, column.saturating_sub(self.prefix).max(1)),
            (line, _) if self.first_foreign_line.is_some_and(|first| line >= first) => return None,
            (line, _) if self.prefix > 0 && line > self.end.0 => self.end,
            position => position,
        };
        Some((format!("{place}:{line}:{column}{closing}"), (line, column)))
    }
}

/// The value behind an error from the engine.
pub fn caught<'js>(ctx: &Ctx<'js>, error: Error) -> Value<'js> {
    if !error.is_exception() {
        Exception::throw_message(ctx, &error.to_string());
    }
    ctx.catch()
}

/// May run a script's getters and `toString`, so it belongs inside a turn.
pub fn describe<'js>(
    ctx: &Ctx<'js>,
    thrown: Value<'js>,
    source_map: Option<&SourceMap>,
) -> ScriptError {
    let property = |name: &str| {
        let object = thrown.as_object()?;
        attempt(ctx, object.get::<_, Text>(name)).map(|Text(text)| text)
    };
    let message = match (property("name"), property("message")) {
        (Some(name), Some(message)) if message.is_empty() => name,
        (Some(name), Some(message)) => format!("{name}: {message}"),
        _ => show(ctx, &thrown).unwrap_or_else(|| "a value that cannot be shown".to_owned()),
    };
    // The message, with which the stack begins, may quote another stack.
    let whole = property("stack").unwrap_or_default();
    let frames = whole.strip_prefix(&message).unwrap_or(&whole);
    let (stack, position) = source_map.and_then(|it| it.trace(frames)).unzip();
    let (line, column) = position.unzip();
    let origin = in_package(&message, frames).unwrap_or_default();
    ScriptError { message: explain(shorten(message)) + &origin, line, column, stack }
}

/// The engine's own errors say nothing of where they arose, and the author's line would mislead.
fn in_package(message: &str, frames: &str) -> Option<String> {
    let is_vague = ["TypeError", "ReferenceError"].iter().any(|name| message.starts_with(name));
    frames.trim_start().lines().next().filter(|first| is_vague && first.contains(BUNDLE))?;
    // The function that loads a file is named after it.
    let file =
        frames.lines().find_map(|frame| frame.rsplit_once("node_modules/")?.1.split(' ').next());
    Some(format!(" (inside {})", file.filter(|it| it.len() < 200).unwrap_or("one of its packages")))
}

pub fn log_line(prefix: &str, ScriptError { message, stack, .. }: &ScriptError) -> String {
    match stack {
        Some(stack) => format!("{prefix} {message}\n{stack}"),
        None => format!("{prefix} {message}"),
    }
}

fn show<'js>(ctx: &Ctx<'js>, thrown: &Value<'js>) -> Option<String> {
    let json =
        thrown.is_object().then(|| attempt(ctx, ctx.json_stringify(thrown))).flatten().flatten();
    let text =
        json.or_else(|| attempt(ctx, thrown.get::<Coerced<_>>()).map(|Coerced(text)| text))?;
    attempt(ctx, text.into_value().get()).map(|Text(text)| text)
}

/// Drops a failure, and with it the exception that it may have left pending.
fn attempt<T>(ctx: &Ctx<'_>, result: Result<T>) -> Option<T> {
    result.inspect_err(|_| drop(ctx.catch())).ok()
}

fn shorten(text: String) -> String {
    if text.len() <= MAX_TEXT {
        text
    } else {
        format!("{}…", &text[..text.floor_char_boundary(MAX_TEXT)])
    }
}
