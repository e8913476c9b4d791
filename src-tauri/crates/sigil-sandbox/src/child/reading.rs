//! Reads one source for its types and imports, or compiles one module. The parent starts a process for this
//! alone, since a source can make a parser overflow its stack or run without end.

use std::thread;

use sigil_typescript::{
    NotAllowed, Problem, Unlinked, Usage, not_allowed_in_body, read_body, read_module, unlink_body,
    unlink_module,
};

use super::engine::bytecode;
use super::outbox::Outbox;
use super::unsupported;
use crate::wire::frame::MAX_FRAME;
use crate::wire::{ModuleText, ToParent};
use crate::{Import, ImportUsage, Reading, ScriptError, Source};

/// For deeper nesting than the engine takes. Only what is used of it is ever in memory.
const STACK: usize = 256 << 20;
const MAX_IMPORTS: usize = 500;

pub fn begin(source: Source, outbox: &'static Outbox) {
    answer_with(outbox, move || ToParent::Read(read(&source)));
}

/// The bytecode keeps the text, since packages read their own functions with `toString`.
pub fn begin_compiling(ModuleText { name, text }: ModuleText, outbox: &'static Outbox) {
    answer_with(outbox, move || {
        let compiled = bytecode::compile(&name, &text, Default::default()).ok();
        ToParent::Compiled(compiled.filter(|it| it.len() < MAX_FRAME / 2).map(Into::into))
    });
}

fn answer_with(outbox: &'static Outbox, work: impl FnOnce() -> ToParent + Send + 'static) {
    sigil_process::limit_memory(STACK + (2 << 30));
    let answer = move || outbox.send_now(&work());
    if let Err(error) = thread::Builder::new().stack_size(STACK).spawn(answer) {
        eprintln!("no thread could be started: {error}");
        std::process::abort();
    }
}

fn read(source: &Source) -> Result<Reading, ScriptError> {
    let (Source::Module(written) | Source::Execute(written)) = source;
    let is_body = matches!(source, Source::Execute(_));
    let place = |message, offset| ScriptError::at(message, written, offset);
    let refuse = |it: Problem| place(format!("SyntaxError: {}", it.message), it.offset);

    let unlinked = if is_body { unlink_body(written) } else { Ok(unlink_module(written)) };
    let Unlinked { text: unlinked, imports, uses_node_globals } = unlinked.map_err(refuse)?;
    if let Some(extra) = imports.get(MAX_IMPORTS) {
        return Err(place(format!("it has more than {MAX_IMPORTS} imports"), extra.offset));
    }
    let text = unlinked.as_deref().unwrap_or(written);
    if is_body && let Some((not_allowed, offset)) = not_allowed_in_body(text) {
        return Err(place(format!("SyntaxError: {}", explain(not_allowed)), offset));
    }
    let read = if is_body { read_body } else { read_module };
    let read = read(text, &unsupported::SEEN_AT_DEPLOY).map_err(refuse)?;

    let placed = |import: sigil_typescript::Import| {
        let ScriptError { line, column, .. } = place(String::new(), import.offset);
        Import {
            specifier: import.specifier,
            usage: match import.usage {
                Usage::Import(names) => ImportUsage::Import(names),
                Usage::Export(names) => ImportUsage::Export(names),
                Usage::Require => ImportUsage::Require,
                Usage::Dynamic => ImportUsage::Dynamic,
            },
            is_optional: import.is_optional,
            line: line.unwrap_or(1),
            column: column.unwrap_or(1),
        }
    };
    Ok(Reading {
        javascript: read.javascript.or(unlinked).map(Into::into),
        imports: imports.into_iter().map(placed).collect(),
        uses_node_globals,
        lack: read.unguarded.map(|(name, offset)| place(unsupported::at_deploy(&name), offset)),
    })
}

fn explain(find_not_allowed: NotAllowed) -> String {
    match find_not_allowed {
        NotAllowed::Export => {
            "`execute` is a function's body, and has no `export`. `return` the result, \
                           or send the module as `code`"
                .into()
        }
        NotAllowed::Function => {
            "`execute` only defines a function, and nothing calls it. Give the \
                             function's body, as in `return input.a + input.b`"
                .into()
        }
    }
}
