//! What a tool tells the model, and how a long reply is cut into parts.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Value, json};
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_gateway::call_results::{ByteSize, CallResults, new_call_id};

use super::ToolCall;

/// Of long base64, which is seldom of use to a model. It shows the start of the file.
const BASE64_SAMPLE: usize = 256;

/// Replies that are still being made, or that were too long to give at once.
pub(crate) type Replies = CallResults<Reply>;

#[derive(Clone, Default)]
pub(crate) struct Reply {
    /// What was asked for. It can be long.
    text: Arc<str>,
    /// All of a reply that is more than one text, which is then theirs together.
    blocks: Arc<[ContentBlock]>,
    /// A tool's structured result, as JSON.
    structured: Option<Arc<str>>,
    /// What the text is, if it is base64.
    caption: Option<String>,
    /// Short remarks, apart from the text so that a capability's answer stays as it gave it.
    notes: Vec<String>,
    is_error: bool,
    /// The id under which it is kept, and where in the text to go on.
    kept: Option<(String, usize)>,
}

impl Reply {
    pub(super) fn text(text: impl Into<Arc<str>>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(super) fn blocks(blocks: Vec<ContentBlock>, structured: Option<Value>) -> Self {
        let text = blocks.iter().filter_map(text_of).collect::<Vec<_>>().join("\n");
        Self {
            blocks: blocks.into(),
            structured: structured.map(|it| it.to_string().into()),
            ..Self::text(text)
        }
    }

    pub(super) fn base64(text: String, caption: String) -> Self {
        Self { caption: Some(caption), ..Self::text(text) }
    }

    pub(super) fn as_text(&self) -> &str {
        &self.text
    }

    pub(super) fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub(super) fn failed(self, is_error: bool) -> Self {
        Self { is_error, ..self }
    }

    pub(super) fn is_error(&self) -> bool {
        self.is_error
    }

    pub(super) fn resumed(self, call: &str, offset: usize) -> ApiResult<Self> {
        let length = self.text.len();
        if offset > length {
            let sentence =
                format!("`offset` is past the end of the result, which has {length} bytes.");
            return Err(ErrorCode::InvalidRequest.says(sentence));
        }
        Ok(Self { kept: Some((call.to_owned(), self.text.floor_char_boundary(offset))), ..self })
    }
}

fn text_of(block: &ContentBlock) -> Option<&str> {
    match block {
        ContentBlock::Text(block) => Some(&block.text),
        ContentBlock::Resource(block) => match &block.resource {
            ResourceContents::TextResourceContents { text, .. } => Some(text),
            _ => None,
        },
        _ => None,
    }
}

impl ByteSize for Reply {
    fn bytes(&self) -> usize {
        let notes = self.notes.iter().map(String::len);
        self.text.len()
            + self.blocks.iter().map(|block| json!(block).to_string().len()).sum::<usize>()
            + self.structured.as_ref().map_or(0, |json| json.len())
            + notes.sum::<usize>()
    }
}

impl From<ApiError> for Reply {
    fn from(error: ApiError) -> Self {
        let code = json!(error.code);
        let wait = error.retry_after.map(|seconds| format!("; retry after {seconds} s"));
        let code = code.as_str().unwrap_or_default();
        let wait = wait.unwrap_or_default();
        Self::text(format!("{} [{code}{wait}]", error.error)).failed(true)
    }
}

impl ToolCall {
    /// As much of the reply as fits `mcp.result_kb`, and how to read on.
    pub(super) fn deliver(&self, reply: Reply) -> CallToolResult {
        let text = &reply.text;
        let start = reply.kept.as_ref().map_or(0, |(_, offset)| *offset);
        let caption = reply.caption.as_ref().filter(|_| start == 0);
        let most = self.result_bytes();
        let most = if caption.is_some() && text.len() > most { BASE64_SAMPLE } else { most };
        let end = text.floor_char_boundary(start + most);
        let mut content = Vec::from_iter(caption.map(ContentBlock::text));
        let is_whole = start == 0 && end == text.len();
        if is_whole && !reply.blocks.is_empty() {
            content.extend_from_slice(&reply.blocks);
        } else {
            content.push(ContentBlock::text(&text[start..end]));
            content.extend(
                reply.blocks.iter().filter(|block| start == 0 && text_of(block).is_none()).cloned(),
            );
        }
        if end < text.len() {
            let call = reply.kept.clone().map_or_else(|| self.keep(&reply), |(call, _)| call);
            content.push(ContentBlock::text(format!(
                "Cut at byte {end} of {}. To read on, use `invoke` with {}.",
                text.len(),
                json!({ "call": call, "offset": end })
            )));
        }
        if start == 0 {
            content.extend(reply.notes.iter().map(ContentBlock::text));
        }
        let mut result = if reply.is_error {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        };
        // Some clients show a model this alone, so it must neither be long nor hide a note.
        let structured = reply
            .structured
            .filter(|json| is_whole && json.len() <= most && reply.notes.is_empty());
        result.structured_content = structured.and_then(|json| serde_json::from_str(&json).ok());
        result
    }

    pub(super) fn result_bytes(&self) -> usize {
        self.console.settings.load().mcp.result_kb.get() << 10
    }

    fn keep(&self, reply: &Reply) -> String {
        let call = new_call_id();
        let now = self.console.clock.wall();
        self.console.mcp_replies.add(&call, &self.caller.name, reply.clone(), Some(now));
        call
    }
}
