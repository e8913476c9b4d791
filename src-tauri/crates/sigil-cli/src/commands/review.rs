//! What the owner reads before approving: the grants that are asked for, and the code as a diff.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use sigil_runtime::wire::{CapabilityDetail, CodeChange, Need};
use similar::TextDiff;

use crate::client::{Client, receive};
use crate::failure::Failure;
use crate::prompt::tell;

/// After this the diff is still whole, but longer than it need be.
const DIFF_TIME: Duration = Duration::from_secs(2);

/// Each on a line of its own, after a line break.
pub fn list_needs(needs: &[Need]) -> String {
    needs.iter().map(|need| format!("\n  - {}", need.prompt)).collect()
}

pub async fn show_changes(client: &Client, changes: &[CodeChange]) -> Result<(), Failure> {
    for CodeChange { capability, version, since } in changes {
        let label = |version| format!("{capability} version {version}");
        let (before, old_label) = match *since {
            Some(since) => (code_of(client, capability, since).await?, label(since)),
            None => (String::new(), "nothing".to_owned()),
        };
        let after = code_of(client, capability, *version).await?;
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&before, &after);
        tell(&diff.unified_diff().header(&old_label, &label(*version)).to_string());
    }
    Ok(())
}

/// The source, after the fields of the deploy that bear on what it does.
async fn code_of(client: &Client, capability: &str, version: u32) -> Result<String, Failure> {
    let request = client.api(Method::GET, &["inspect", capability]).query(&[("version", version)]);
    let detail: CapabilityDetail = receive(request).await?;
    let fields = [
        ("bindings", json!(detail.bindings)),
        ("requires", json!(detail.requires)),
        ("schema", json!(detail.item.schema)),
        ("payload", json!(detail.payload)),
    ];
    let fields = fields.iter().filter(|(_, value)| !value.is_null() && *value != json!([]));
    let head: String = fields.map(|(name, value)| format!("{name}: {value}\n")).collect();
    // JavaScript ends a line, and with it a comment, at each of these.
    let source = detail.code.or(detail.execute).unwrap_or_default().replace("\r\n", "\n");
    let source = source.replace(['\r', '\u{2028}', '\u{2029}'], "\n");
    Ok(format!("{head}{}\n", source.trim_end_matches('\n')))
}
