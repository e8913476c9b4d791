//! The list that follows a search's matches. Words miss a paraphrase, and a model that is shown what
//! there is does not.

use std::cmp::Reverse;

use sigil_api::text::shorten;
use sigil_base::capability::Capability;
use sigil_core::AgentName;

use crate::console::Others;

const HEADING: &str = "Other capabilities, the likeliest first. If one fits, `inspect` or `invoke` it rather than write it again:";
/// The bytes of each description, from the most to the fewest that still say something.
const WIDTHS: [usize; 7] = [160, 100, 72, 56, 44, 36, 28];
/// For the line that says how many did not fit.
const LAST_LINE: usize = 100;

/// In at most `bytes`. The descriptions are cut shorter before any capability is left out.
pub(super) fn list(
    Others { matches, mut rest }: Others,
    caller: &AgentName,
    bytes: usize,
) -> Option<String> {
    rest.sort_by_cached_key(|it| {
        (!it.id.belongs_to(caller), Reverse(it.usage.lock().last_access), it.id.clone())
    });
    let all: Vec<_> = matches.iter().chain(&rest).collect();
    let room = bytes.checked_sub(HEADING.len() + LAST_LINE).filter(|_| !all.is_empty())?;
    let fitting = |width| -> Vec<_> {
        let mut used = 0;
        let lines = all.iter().map(|it| line(it, caller, width));
        lines
            .take_while(|line| {
                used += line.len();
                used <= room
            })
            .collect()
    };
    let mut lines = Vec::new();
    for width in WIDTHS {
        lines = fitting(width);
        if lines.len() == all.len() {
            return Some(HEADING.to_owned() + &lines.concat());
        }
    }
    let more = all.len() - lines.len();
    Some(format!(
        "{HEADING}{}\n{more} more did not fit. Try other words, or `search` with no query to list all.",
        lines.concat()
    ))
}

fn line(capability: &Capability, caller: &AgentName, width: usize) -> String {
    let id = &capability.id;
    let name = if id.belongs_to(caller) { id.short_name() } else { id.as_str() };
    let description = capability.shown().map_or("", |it| it.manifest.description.trim());
    match description.split(char::is_control).next().unwrap_or_default() {
        "" => format!("\n{name}"),
        first => format!("\n{name}: {}", shorten(first, width)),
    }
}
