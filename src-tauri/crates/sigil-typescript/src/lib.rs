//! Reads a capability's source: finds out whether it is TypeScript, and if so blanks its types in
//! place, so that the JavaScript has the author's lines and columns and needs no source map.
//!
//! The parser recurses as deeply as the source nests, and backtracks. So this belongs in a process
//! that may be lost.

mod bodies;
mod classes;
mod enums;
mod eraser;
mod imports;
mod modules;
mod page;
mod survey;

use oxc_allocator::Allocator;
use oxc_ast::ast::{Program, Statement};
use oxc_parser::{Parser, ParserReturn};
use oxc_span::SourceType;

pub use self::bodies::NotAllowed;
use self::eraser::erase;
pub use self::imports::{Import, Unlinked, Usage};
use self::survey::Survey;

const BODY: (&str, &str) = ("async function execute() {", "\n}");

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// Nothing if the source is to run as it is.
    pub javascript: Option<String>,
    /// The first of the watched globals that the source uses and never checks for, with its offset.
    pub unguarded: Option<(String, usize)>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    /// In bytes.
    pub offset: usize,
}

/// What is valid JavaScript stays as it is, and so does a mistake that has nothing to do with types,
/// for the engine to report.
pub fn read_module(text: &str, watched: &[&str]) -> Result<Reading, Problem> {
    let mut arena = Allocator::default();
    let fault = match parse(&arena, text, SourceType::mjs()) {
        Ok(program) => {
            let survey = Survey::of(&program);
            let reading = Reading { javascript: None, unguarded: survey.unguarded(watched) };
            // The parser lets a little TypeScript pass in any file.
            let is_plain = erase(&program, &survey)?.is_none();
            if is_plain && !survey.mistakes_types_for_values() {
                return Ok(reading);
            }
            None
        }
        Err(problem) => Some(problem.offset),
    };

    arena.reset();
    match parse(&arena, text, SourceType::ts().with_module(true)) {
        Ok(program) => {
            let survey = Survey::of(&program);
            if fault.is_none() && survey.mistakes_types_for_values() {
                return Ok(Reading { javascript: None, unguarded: survey.unguarded(watched) });
            }
            Ok(Reading {
                javascript: erase(&program, &survey)?,
                unguarded: survey.unguarded(watched),
            })
        }
        Err(problem) => match fault {
            Some(_) if parse(&arena, text, SourceType::tsx().with_module(true)).is_ok() => {
                let message = "JSX is not supported. Build the markup as a string".into();
                Err(Problem { message, ..problem })
            }
            Some(offset) if offset < problem.offset => Err(problem),
            _ => Ok(Reading::default()),
        },
    }
}

/// As [`read_module`], for the body of an async function.
pub fn read_body(text: &str, watched: &[&str]) -> Result<Reading, Problem> {
    let within = |offset: usize| offset.saturating_sub(BODY.0.len()).min(text.len());
    let reading = read_module(&[BODY.0, text, BODY.1].concat(), watched)
        .map_err(|problem| Problem { offset: within(problem.offset), ..problem })?;
    Ok(Reading {
        javascript: reading.javascript.and_then(body_of),
        unguarded: reading.unguarded.map(|(name, offset)| (name, within(offset))),
    })
}

/// Takes the imports out of a module. One that does not parse is left for others to report.
pub fn unlink_module(text: &str) -> Unlinked {
    let arena = Allocator::default();
    let program = parse_leniently(&arena, text);
    program.map(|it| imports::unlink(&it, &it.body, false)).unwrap_or_default()
}

/// As [`unlink_module`], for the body of an async function.
pub fn unlink_body(text: &str) -> Result<Unlinked, Problem> {
    let within = |offset: usize| offset.saturating_sub(BODY.0.len()).min(text.len());
    let (arena, whole) = (Allocator::default(), [BODY.0, text, BODY.1].concat());
    let program = match parse_leniently(&arena, &whole) {
        Ok(program) => program,
        // The engine would blame the import, which to it is the first mistake.
        Err(problem) if text.lines().any(|line| line.trim_start().starts_with("import ")) => {
            return Err(Problem { offset: within(problem.offset), ..problem });
        }
        Err(_) => return Ok(Unlinked::default()),
    };
    let Some(Statement::FunctionDeclaration(function)) = program.body.first() else {
        return Ok(Unlinked::default());
    };
    let statements = function.body.as_ref().map_or(&[][..], |body| &body.statements);
    let mut unlinked = imports::unlink(&program, statements, true);
    unlinked.text = unlinked.text.and_then(body_of);
    unlinked.imports.iter_mut().for_each(|import| import.offset = within(import.offset));
    Ok(unlinked)
}

fn body_of(function: String) -> Option<String> {
    Some(function.strip_prefix(BODY.0)?.strip_suffix(BODY.1)?.to_owned())
}

/// What shows that `text` was not written as a function's body, with its offset.
pub fn not_allowed_in_body(text: &str) -> Option<(NotAllowed, usize)> {
    let arena = Allocator::default();
    let whole = [BODY.0, text, BODY.1].concat();
    let parsed = Parser::new(&arena, &whole, SourceType::ts().with_module(true)).parse();
    let (find_not_allowed, offset) = bodies::find_not_allowed(&parsed.program)?;
    Some((find_not_allowed, offset.saturating_sub(BODY.0.len())))
}

/// As TypeScript or else as JavaScript, and despite any mistake that the parser can get past.
fn parse_leniently<'a>(arena: &'a Allocator, text: &'a str) -> Result<Program<'a>, Problem> {
    let kinds = [SourceType::ts().with_module(true), SourceType::mjs()];
    let mut problem = None;
    for parsed in kinds.into_iter().map(|kind| Parser::new(arena, text, kind).parse()) {
        if !parsed.panicked {
            return Ok(parsed.program);
        }
        problem = problem.or(problems(&parsed, text).max_by_key(|problem| problem.offset));
    }
    Err(problem.unwrap_or(Problem { message: "it does not parse".into(), offset: 0 }))
}

fn parse<'a>(
    arena: &'a Allocator,
    text: &'a str,
    kind: SourceType,
) -> Result<Program<'a>, Problem> {
    let parsed = Parser::new(arena, text, kind).parse();
    let first = problems(&parsed, text).min_by_key(|problem| problem.offset);
    first.map_or(Ok(parsed.program), Err)
}

fn problems(parsed: &ParserReturn<'_>, text: &str) -> impl Iterator<Item = Problem> {
    parsed.diagnostics.iter().map(|diagnostic| {
        let offset = diagnostic.labels.iter().next().map(|label| label.offset() as usize);
        let offset = text.floor_char_boundary(offset.unwrap_or(text.len()));
        Problem { message: diagnostic.message.to_string(), offset }
    })
}
