//! The source while it is being changed. Offsets stay those of the source until the end.

use oxc_span::Span;

#[derive(Default)]
pub struct Page<'a> {
    source: &'a str,
    bytes: Vec<u8>,
    insertions: Vec<(u32, String)>,
}

impl<'a> Page<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, bytes: source.into(), insertions: Vec::new() }
    }

    pub fn text(&self, start: u32, end: u32) -> &'a str {
        self.source.get(start as usize..end as usize).unwrap_or_default()
    }

    pub fn has_line_break(&self, start: u32, end: u32) -> bool {
        self.text(start, end).contains(is_line_break)
    }

    /// Each character becomes white space of the same length in UTF-8, by which QuickJS counts
    /// columns, and in UTF-16, by which V8 does.
    pub fn blank(&mut self, start: u32, end: u32) {
        for (index, character) in self.text(start, end).char_indices() {
            if !is_line_break(character) {
                let length = character.len_utf8();
                let space = [" ", "\u{a0}", "\u{2003}", "\u{a0}\u{a0}"][length - 1];
                self.bytes[start as usize + index..][..length].copy_from_slice(space.as_bytes());
            }
        }
    }

    /// Leaves a semicolon, or what follows could continue what went before.
    pub fn remove(&mut self, span: Span) {
        self.blank(span.start, span.end);
        self.put(span.start, b';');
    }

    /// Ends a statement whose own end has been blanked.
    pub fn close(&mut self, span: Span) {
        let last = (span.end as usize).saturating_sub(1);
        let is_blank = |byte: &u8| *byte == b' ' || !byte.is_ascii();
        let now = self.bytes.get(last);
        if now.is_some_and(is_blank) && now != self.source.as_bytes().get(last) {
            self.put(span.end - 1, b';');
        }
    }

    /// In place of the character that holds this offset.
    pub fn put(&mut self, at: u32, byte: u8) {
        let start = self.source.floor_char_boundary(at as usize);
        let end = self.source.ceil_char_boundary(at as usize + 1);
        if let Some([first, rest @ ..]) = self.bytes.get_mut(start..end) {
            *first = byte;
            rest.fill(b' ');
        }
    }

    /// Moves the rest of the line to the right.
    pub fn insert(&mut self, at: u32, text: impl Into<String>) {
        self.insertions.push((at, text.into()));
    }

    /// Where `token` first stands outside comments. The range must hold no string or template.
    pub fn find(&self, start: u32, end: u32, token: &str) -> Option<u32> {
        let mut rest = self.text(start, end);
        while !rest.starts_with(token) {
            rest = match (rest.strip_prefix("/*"), rest.strip_prefix("//")) {
                (Some(comment), _) => comment.split_once("*/")?.1,
                (_, Some(comment)) => comment.split_once(is_line_break)?.1,
                _ => &rest[rest.chars().next()?.len_utf8()..],
            };
        }
        Some(end - rest.len() as u32)
    }

    pub fn blank_token(&mut self, start: u32, end: u32, token: &str) -> Option<u32> {
        let at = self.find(start, end, token)?;
        self.blank(at, at + token.len() as u32);
        Some(at)
    }

    /// Nothing if nothing has changed.
    pub fn finish(mut self) -> Option<String> {
        if self.insertions.is_empty() && self.bytes == self.source.as_bytes() {
            return None;
        }
        self.insertions.sort_by_key(|(at, _)| *at);
        let mut output = Vec::with_capacity(self.bytes.len());
        let mut copied = 0;
        for (at, text) in &self.insertions {
            output.extend_from_slice(&self.bytes[copied..*at as usize]);
            output.extend_from_slice(text.as_bytes());
            copied = *at as usize;
        }
        output.extend_from_slice(&self.bytes[copied..]);
        String::from_utf8(output).ok()
    }
}

fn is_line_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}
