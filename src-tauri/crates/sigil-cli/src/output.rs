//! Prints a result as JSON or for a person.

use std::io::Write;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use comfy_table::{Table, presets};
use serde::Serialize;

use crate::failure::Failure;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn print<T: Serialize>(
        self,
        value: &T,
        for_a_person: impl FnOnce(&T) -> String,
    ) -> Result<(), Failure> {
        if self.json { self.print_json(value) } else { print_line(&for_a_person(value)) }
    }

    pub fn print_json(self, value: &impl Serialize) -> Result<(), Failure> {
        Ok(writeln!(std::io::stdout(), "{:#}", serde_json::json!(value))?)
    }

    /// For a stream of values: as JSON, one a line.
    pub fn print_next<T: Serialize>(
        self,
        value: &T,
        for_a_person: impl FnOnce(&T) -> String,
    ) -> Result<(), Failure> {
        if self.json {
            Ok(writeln!(std::io::stdout(), "{}", serde_json::json!(value))?)
        } else {
            self.print(value, for_a_person)
        }
    }
}

pub fn print_line(text: &str) -> Result<(), Failure> {
    Ok(writeln!(std::io::stdout(), "{}", printable(text.trim_end()))?)
}

/// Agents write much of what is printed, and must not be able to steer the owner's terminal.
pub fn printable(text: &str) -> String {
    let is_safe = |c: char| {
        matches!(c, '\n' | '\t')
            || !(c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
    };
    text.replace("\r\n", "\n").chars().map(|c| if is_safe(c) { c } else { '\u{fffd}' }).collect()
}

/// One line of at most `width` characters.
pub fn one_line(text: &str, width: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[String]) -> String {
    match names.split_at_checked(8) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// `otherwise` stands in when there are no rows. Headings that are all empty are left out.
pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    otherwise: &str,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    if table.is_empty() {
        return otherwise.to_owned();
    }
    if headings != [""; N] {
        table.set_header(headings);
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// Labelled values, without those that are empty.
pub fn facts<const N: usize>(facts: [(&str, String); N]) -> String {
    let rows = facts.into_iter().filter(|(_, value)| !value.is_empty());
    table(["", ""], rows.map(|(label, value)| [label.to_owned(), value]), "")
}

/// The API's own word for a variant, as in `half_open`.
pub fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

/// As in `1,250,000`.
pub fn count(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

pub fn time(millis: i64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(millis.unsigned_abs())
}

/// As in `5m ago` or `in 6d`.
pub fn relative(millis: i64) -> String {
    let rough = |span: Duration| match span.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    };
    match time(millis).elapsed() {
        Ok(past) if past.as_secs() == 0 => "now".into(),
        Ok(past) => format!("{} ago", rough(past)),
        Err(future) => format!("in {}", rough(future.duration())),
    }
}
