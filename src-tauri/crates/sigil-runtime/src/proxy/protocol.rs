//! What the proxy knows of the OpenAI and Anthropic APIs. Nothing here does I/O.

mod canned;
mod decode;
mod dialect;
mod endpoint;
mod event;
mod marks;
mod peek;
mod scanner;
mod speech;
mod tokens;
mod verdict;

pub(super) use canned::canned;
pub(crate) use decode::Encoding;
pub(super) use dialect::{dialect_of, error_event, error_line, refusal};
pub(super) use endpoint::Endpoint;
pub(super) use marks::{Mark, marks_in, response_id};
pub(super) use peek::Peek;
pub(super) use scanner::{Progress, Scanner, event_data};
pub(super) use speech::{Unescaper, speech, speech_of_whole};
pub(super) use tokens::TokenCount;
pub(super) use verdict::{Verdict, complaint, false_success, retry_after};
