//! Takes the comments out of a config file for an edit, and puts each back with what it describes.
//!
//! A comment describes the key or item on its line, or the one right below it. One that is indented
//! further than what follows belongs to what holds it. It moves with that, and goes with it.

use std::collections::HashMap;

use serde_json::Value;
use yaml_edit::SyntaxKind;

use super::outline::{Outline, indent, is_comment, is_within, places};

pub(super) struct Comments<'a> {
    outline: Outline<'a>,
    /// In the order of the file.
    comments: Vec<Comment<'a>>,
    /// The file without them.
    pub bare: String,
}

/// Blank lines are kept in the same way.
struct Comment<'a> {
    text: &'a str,
    place: Place,
    /// The line of its key or item.
    line: usize,
}

/// In the order in which they come between two lines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// After all that its key holds.
    Below,
    /// Above its key, but not about it, as a heading or a setting that is commented out. It stays if that key goes.
    Apart,
    Above,
    /// Among the lines of a value below its key. It is left there, and goes above the key if those lines go.
    Within,
    Beside,
}

impl<'a> Comments<'a> {
    pub fn take_from(text: &'a str) -> Option<Self> {
        let outline = Outline::of(text)?;
        let (mut comments, mut bare, mut next) = (Vec::new(), String::new(), 0);
        for line in outline.paths.keys().copied().chain([outline.lines.len()]) {
            let before = &outline.lines[next..line];
            let (content, gap) = before
                .split_at(before.iter().rposition(|it| !is_comment(it)).map_or(0, |at| at + 1));
            bare.extend(content.iter().copied());
            comments.extend((next..next + content.len()).filter_map(|at| within(&outline, at)));
            comments.extend(sort_gap(&outline, gap, line));
            let Some(text) = outline.lines.get(line) else { break };
            let (code, beside) = split_comment(text);
            comments.extend((!beside.is_empty()).then_some(Comment {
                text: beside,
                place: Place::Beside,
                line,
            }));
            bare.extend([code, &text[code.len() + beside.len()..]]);
            next = line + 1;
        }
        if !bare.ends_with('\n') {
            bare += outline.line_break();
        }
        Some(Self { outline, comments, bare })
    }

    pub fn put_into(&self, edited: &str) -> Option<String> {
        let new = Outline::of(edited)?;
        let mut renamed = HashMap::new();
        follow(&self.outline.data, &new.data, ("", ""), &mut renamed);
        let mut placed: Vec<_> = self
            .comments
            .iter()
            .filter_map(|it| Some((self.new_line(it, &new, &renamed)?, it)))
            .collect();
        placed.sort_by_key(|(line, comment)| (*line, comment.place));

        let line_break = self.outline.line_break();
        let mut text = String::new();
        let mut placed = placed.into_iter().peekable();
        for number in 0..=new.lines.len() {
            while let Some((_, it)) =
                placed.next_if(|(line, it)| *line == number && it.place != Place::Beside)
            {
                let margin = new.lines.get(number).filter(|_| it.place == Place::Within);
                let margin = margin.map_or("", |line| &line[..indent(line)]);
                text.extend([margin, without_break(it.text), line_break]);
            }
            let Some(line) = new.lines.get(number) else { break };
            text += without_break(line);
            while let Some((_, comment)) = placed.next_if(|(line, _)| *line == number) {
                text += comment.text;
            }
            text += line_break;
        }
        Some(text)
    }

    /// `None` if what it describes is gone.
    fn new_line(
        &self,
        comment: &Comment,
        new: &Outline,
        renamed: &HashMap<String, String>,
    ) -> Option<usize> {
        let Some(path) = self.outline.paths.get(&comment.line) else {
            return Some(new.lines.len());
        };
        match (renamed.get(path), comment.place) {
            (Some(path), Place::Below) => new.end(path),
            (_, Place::Within) if new.lines.iter().any(|it| it.contains(comment.text)) => None,
            (Some(path), _) => new.start(path),
            (None, Place::Apart) => {
                let is_left =
                    |other: &String| is_within(path, other) && !renamed.contains_key(other);
                if comment.text.trim().is_empty() || self.outline.paths.values().any(is_left) {
                    return None;
                }
                let mut later = self.outline.paths.range(comment.line..);
                let next = later.find_map(|(_, path)| new.start(renamed.get(path)?));
                next.or(Some(new.lines.len()))
            }
            (None, _) => None,
        }
    }
}

/// The comment on a line where no key or item begins. A `#` in a long string is none.
fn within<'a>(outline: &Outline<'a>, at: usize) -> Option<Comment<'a>> {
    let (code, text) = split_comment(outline.lines[at]);
    let text = Some(text.trim_start()).filter(|it| !it.is_empty())?;
    let (line, _) = outline.paths.range(..at).next_back()?;
    let without = [&outline.lines[..at], &[code, "\n"], &outline.lines[at + 1..]].concat().concat();
    let is_comment = Outline::of(&without)?.data == outline.data;
    is_comment.then_some(Comment { text, place: Place::Within, line: *line })
}

/// `gap` is the comments and blank lines before `line`, which may be the end of the file.
fn sort_gap<'a>(outline: &Outline, gap: &[&'a str], line: usize) -> Vec<Comment<'a>> {
    let own_indent = outline.lines.get(line).map_or(0, |it| indent(it));
    let holder_of = |text: &str| {
        let mut earlier = outline.paths.range(..line).rev().map(|(line, _)| *line);
        earlier.find(|it| indent(outline.lines[*it]) < depth(text))
    };
    let below = gap.iter().take_while(|it| !it.trim().is_empty() && depth(it) > own_indent).count();
    let above =
        gap[below..].iter().rev().take_while(|it| !it.trim().is_empty() && !is_parked(it)).count();
    let comment = |(index, text): (usize, &&'a str)| {
        let (place, line) = match holder_of(text).filter(|_| index < below) {
            Some(holder) => (Place::Below, holder),
            None if index < gap.len() - above => (Place::Apart, line),
            None => (Place::Above, line),
        };
        Comment { text, place, line }
    };
    gap.iter().enumerate().map(comment).collect()
}

/// A setting that has been commented out, and that describes nothing: a key, an item, or what is
/// indented under one.
fn is_parked(comment: &str) -> bool {
    let text = comment.trim().trim_start_matches('#');
    let first = text.split_whitespace().next().unwrap_or_default();
    first == "-"
        || first.ends_with(':') && !first.starts_with(char::is_uppercase)
        || text.starts_with("  ")
}

/// With its `#` at the margin, a comment is as deep as its text.
fn depth(comment: &str) -> usize {
    indent(comment.strip_prefix('#').filter(|it| it.starts_with("  ")).unwrap_or(comment))
}

/// The comment has the spaces before it, and neither part has the line break.
fn split_comment(line: &str) -> (&str, &str) {
    let line = without_break(line);
    let comment = yaml_edit::lex(line).pop().filter(|(kind, _)| *kind == SyntaxKind::COMMENT);
    let code = comment.and_then(|(_, text)| line.strip_suffix(text));
    line.split_at(code.map_or(line.len(), |code| code.trim_end().len()))
}

fn without_break(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

/// Notes the new path of each old key and item that is still there.
fn follow(
    old: &Value,
    new: &Value,
    (from, to): (&str, &str),
    renamed: &mut HashMap<String, String>,
) {
    renamed.insert(from.to_owned(), to.to_owned());
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, old, new) in old.iter().filter_map(|(key, it)| Some((key, it, new.get(key)?)))
            {
                let [from, to] =
                    [from, to].map(|it| format!("{it}.{key}").trim_start_matches('.').to_owned());
                follow(old, new, (&from, &to), renamed);
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            for (index, place) in places(old, new).into_iter().enumerate() {
                if let Some(place) = place {
                    let paths = (&*format!("{from}[{index}]"), &*format!("{to}[{place}]"));
                    follow(&old[index], &new[place], paths, renamed);
                }
            }
        }
        _ => {}
    }
}
