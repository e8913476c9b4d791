//! A program as the engine compiles it: one module for the author's source, and one for its packages.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{BUNDLE, Program, Source};

/// What goes around a body. It begins on the body's first line, so that lines need no correcting, even
/// in a script's own `error.stack`.
pub const FUNCTION: (&str, &str) =
    ("export default async function execute(input, deps, env) {", "\n}");

#[derive(Clone, Serialize, Deserialize)]
pub struct ModuleText {
    pub name: String,
    pub text: Arc<str>,
}

impl ModuleText {
    pub fn of_source(program: &Program) -> Self {
        let statements = program.imports.as_ref().map_or("", |imports| &imports.statements);
        let gap = if statements.is_empty() { "" } else { "\n" };
        let text = match &program.source {
            Source::Module(text) if statements.is_empty() => text.clone(),
            Source::Module(text) => [text, gap, statements].concat().into(),
            Source::Execute(text) => {
                [FUNCTION.0, text, FUNCTION.1, gap, statements].concat().into()
            }
        };
        Self { name: program.name.clone(), text }
    }

    pub fn of_bundle(program: &Program) -> Option<Self> {
        Some(Self { name: BUNDLE.to_owned(), text: program.imports.as_ref()?.bundle.clone()? })
    }
}
