//! The lines of a config file, and which key or item begins on each.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::parse::read_plainly;

/// A path is written as in `sigil.routes[0].pool`. Lines count from 0.
pub(super) struct Outline<'a> {
    /// Each with its line break.
    pub lines: Vec<&'a str>,
    pub data: Value,
    /// The outermost of those that begin on a line.
    pub paths: BTreeMap<usize, String>,
    starts: HashMap<String, usize>,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let (data, starts) = read_plainly(text).ok()?;
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let starts =
            starts.into_iter().map(|(path, line)| (path, (line as usize).saturating_sub(1)));
        let mut starts: HashMap<_, _> = starts.filter(|(_, line)| *line < lines.len()).collect();
        // An item begins at its dash, which may stand alone above it.
        let is_dash =
            |line: &usize| lines[*line].split('#').next().is_some_and(|it| it.trim() == "-");
        for (_, start) in starts.iter_mut().filter(|(path, _)| path.ends_with(']')) {
            let above = (0..*start).rev().find(|line| !is_comment(lines[*line]));
            *start = above.filter(is_dash).unwrap_or(*start);
        }
        let mut longest_first: Vec<_> = starts.iter().collect();
        longest_first.sort_by_key(|(path, _)| std::cmp::Reverse((path.len(), *path)));
        let paths = longest_first.into_iter().map(|(path, line)| (*line, path.clone())).collect();
        Some(Self { lines, data, paths, starts })
    }

    pub fn start(&self, path: &str) -> Option<usize> {
        self.starts.get(path).copied()
    }

    /// The line after all that it holds.
    pub fn end(&self, path: &str) -> Option<usize> {
        let mut later = self.paths.range(self.start(path)? + 1..);
        Some(
            later
                .find(|(_, other)| !is_within(other, path))
                .map_or(self.lines.len(), |(line, _)| *line),
        )
    }

    pub fn line_break(&self) -> &'static str {
        if self.lines.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
    }
}

pub(super) fn is_within(path: &str, holder: &str) -> bool {
    path.strip_prefix(holder).is_some_and(|rest| rest.starts_with(['.', '[']))
}

/// Or is blank.
pub(super) fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// For each old item, its place among the new: that of its equal or, if it was changed, its own.
pub(super) fn places(old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    let mut free: Vec<_> = (0..new.len()).collect();
    let mut take =
        |wanted: &dyn Fn(usize) -> bool| Some(free.remove(free.iter().position(|it| wanted(*it))?));
    let stays = |index: usize| new.get(index) == old.get(index);
    let mut places: Vec<_> =
        (0..old.len()).map(|index| take(&|it| it == index && stays(index))).collect();
    for (place, item) in places.iter_mut().zip(old).filter(|(place, _)| place.is_none()) {
        *place = take(&|it| new[it] == *item);
    }
    for (index, place) in places.iter_mut().enumerate() {
        if place.is_none() && old.len() == new.len() {
            *place = take(&|it| it == index);
        }
    }
    places
}
