//! Compiles the author's text and sets it running.

use std::rc::Rc;

use rquickjs::convert::List;
use rquickjs::{Ctx, Function, Module, Object, Persistent, Result};

use super::exception::{self, SourceMap};
use super::native::node::Settings;
use super::{Shared, bytecode, groups};
use crate::child::unsupported::IMPORT;
use crate::wire::{Bytecode, FUNCTION, ModuleText};
use crate::{Binding, Program, ScriptError, Source};

/// A second setting for the body, only ever compiled. After a brace that closes the function early,
/// this one demands a comma or another brace, and the first allows neither. So a text that parses in
/// both is a function body and nothing more.
const METHOD: (&str, &str) = ("export default {        async execute(input, deps, env) {", "\n}}");

const _: () = assert!(FUNCTION.0.len() == METHOD.0.len());

/// The outcome arrives later, through the `core` group, unless the text does not compile.
pub fn start(
    ctx: &Ctx<'_>,
    shared: &Rc<Shared>,
    program: &Program,
    stored: Bytecode,
) -> std::result::Result<(), ScriptError> {
    let (text, prefix) = match &program.source {
        Source::Module(text) => (text, 0),
        Source::Execute(text) => (text, FUNCTION.0.len()),
    };
    let statements = program.imports.as_ref().map_or("", |imports| &imports.statements);
    let has_statements = !statements.is_empty();
    shared.source_map.get_or_init(|| SourceMap::new(&program.name, text, prefix, has_statements));
    let describe = |error| shared.describe(ctx, exception::caught(ctx, error));
    shared.bundle_bytecode.set(stored.bundle);
    provide_imports(ctx, shared, program).map_err(describe)?;
    if let Some(stored) = stored.source {
        // SAFETY: the parent passes on only what this very program compiled, and checks it for damage.
        #[allow(unsafe_code)]
        let module = unsafe { bytecode::load(ctx, &stored) }.map_err(describe)?;
        return run(ctx, shared, module, program).map_err(describe);
    }
    let compile = |(before, after): (&str, &str)| {
        Module::declare(ctx.clone(), program.name.as_str(), [before, text, after].concat())
            .map_err(describe)
    };
    let link = || {
        let ModuleText { name, text } = ModuleText::of_source(program);
        Module::declare(ctx.clone(), name, &*text).map_err(describe)
    };

    let module = match &program.source {
        // A brace that was left open fails only in the statements, where it has no place.
        Source::Module(_) if has_statements => link().map_err(|error| match error.line {
            None if error.message.starts_with("SyntaxError") => {
                compile(("", "")).err().unwrap_or(error)
            }
            _ => error,
        })?,
        Source::Module(_) => compile(("", "")).map_err(|error| place_import(error, text))?,
        Source::Execute(_) => match (compile(METHOD), compile(FUNCTION)) {
            (Ok(_), Ok(_)) if has_statements => link()?,
            (Ok(_), Ok(module)) => module,
            (Err(first), Err(second)) if first == second => return Err(first),
            (Err(error), _) | (_, Err(error)) => {
                let message =
                    "SyntaxError: a '}' closes the function before the end of its body".into();
                return Err(ScriptError { message, ..error });
            }
        },
    };
    run(ctx, shared, module, program).map_err(describe)
}

/// Comes before compiling, which is when the engine looks for what a module imports.
fn provide_imports(ctx: &Ctx<'_>, shared: &Rc<Shared>, program: &Program) -> Result<()> {
    if let Some(settings) = Settings::of(program) {
        shared.node.get_or_init(|| settings);
    }
    if let Some(bundle) = program.imports.as_ref().and_then(|imports| imports.bundle.as_ref()) {
        shared.bundle.get_or_init(|| bundle.clone());
        groups::load(ctx, shared, "node/packages")?;
    }
    Ok(())
}

fn run<'js>(
    ctx: &Ctx<'js>,
    shared: &Rc<Shared>,
    module: Module<'js>,
    program: &Program,
) -> Result<()> {
    let core = groups::load(ctx, shared, "core")?;
    shared.dispatch.replace(Some(Persistent::save(ctx, core.get::<_, Function>("dispatch")?)));

    let mut texts = Vec::new();
    let mut stores = Vec::new();
    let mut databases = Vec::new();
    let mut services = Vec::new();
    let mut notifiers = Vec::new();
    let mut servers = Vec::new();
    for binding in &program.bindings {
        match binding {
            Binding::Text { name, value } => texts.push(List((name, value))),
            Binding::Kv { name } => stores.push(name),
            Binding::Database { name } => databases.push(name),
            Binding::Tools { name } => servers.push(name),
            Binding::Notifier { name } => notifiers.push(name),
            Binding::Service { name, origin } => services.push(List((name, origin))),
        }
    }
    let settings = Object::new(ctx.clone())?;
    settings.set("isExecute", matches!(program.source, Source::Execute(_)))?;
    settings.set("hasPackages", shared.bundle.get().is_some())?;
    settings.set("texts", texts)?;
    settings.set("stores", stores)?;
    settings.set("databases", databases)?;
    settings.set("services", services)?;
    settings.set("notifiers", notifiers)?;
    settings.set("servers", servers)?;
    settings.set("dependencies", &program.dependencies)?;

    if let Some(node) = shared.node.get() {
        let (meta, path) = (module.meta()?, node.script_path());
        meta.set("url", url::Url::from_file_path(&path).ok().map(String::from))?;
        meta.set("dirname", node.working_folder())?;
        meta.set("filename", path)?;
    }
    let (module, evaluation) = module.eval()?;
    core.get::<_, Function>("start")?.call((evaluation, module.namespace()?, settings))
}

/// The engine does not say where an import stands, so its name is looked for in the text.
fn place_import(error: ScriptError, text: &str) -> ScriptError {
    let name = error
        .message
        .split_once(IMPORT.0)
        .and_then(|(_, rest)| Some(rest.rsplit_once(IMPORT.1)?.0));
    let found = name.and_then(|name| {
        ['"', '\''].iter().filter_map(|quote| text.find(&format!("{quote}{name}{quote}"))).min()
    });
    match found {
        Some(offset) => ScriptError::at(error.message, text, offset),
        None => error,
    }
}
