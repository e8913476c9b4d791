//! Turns a module's text into bytecode, and bytecode into a module.

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::module::WriteOptions;
use rquickjs::{Context, Ctx, Module, Result, Runtime};

use super::MAX_STACK;

/// Uses a runtime of its own, so that no instance's limits or leftovers can spoil the result.
pub fn compile(name: &str, text: &str, options: WriteOptions) -> Result<Vec<u8>> {
    let runtime = Runtime::new()?;
    runtime.set_max_stack_size(MAX_STACK);
    runtime.set_loader(AnyImport, AnyImport);
    Context::full(&runtime)?.with(|ctx| Module::declare(ctx, name, text)?.write(options))
}

/// # Safety
/// [`compile`] must have made it, in this very program.
#[allow(unsafe_code)]
pub unsafe fn load<'js>(ctx: &Ctx<'js>, bytecode: &[u8]) -> Result<Module<'js>> {
    // SAFETY: the caller vouches for it.
    unsafe { Module::load(ctx.clone(), bytecode) }
}

/// The engine looks for a module's imports as it compiles, though bytecode holds only their names.
struct AnyImport;

impl Resolver for AnyImport {
    fn resolve<'js>(
        &mut self,
        _: &Ctx<'js>,
        _: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        Ok(name.to_owned())
    }
}

impl Loader for AnyImport {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js>> {
        Module::declare(ctx.clone(), name, "")
    }
}
