//! What an `import` leads to: one of Node.js's modules, or the program's bundle of packages.
//!
//! The engine resolves a name before it looks among the modules that it has, so refusing every other
//! name also keeps scripts from importing our groups.

use std::rc::Rc;

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::{Ctx, Error, Exception, Function, Module, Object, Result};

use super::{Shared, bytecode, groups};
use crate::BUNDLE;
use crate::child::unsupported;

pub struct Modules(pub Rc<Shared>);

impl Modules {
    fn registry<'js>(&self, ctx: &Ctx<'js>, function: &str) -> Result<Function<'js>> {
        groups::load(ctx, &self.0, "node/modules")?.get(function)
    }
}

impl Resolver for Modules {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        _: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        if name == BUNDLE && self.0.bundle.get().is_some() {
            return Ok(name.to_owned());
        }
        if self.0.node.get().is_some() && self.registry(ctx, "isBuiltin")?.call((name,))? {
            return Ok(format!("node:{}", name.strip_prefix("node:").unwrap_or(name)));
        }
        Err(Exception::throw_message(ctx, &unsupported::refuse_import(name)))
    }
}

impl Loader for Modules {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js>> {
        if name == BUNDLE {
            // Its text stays in the heap, since packages read their own functions with `toString`.
            if let Some(stored) = self.0.bundle_bytecode.take() {
                // SAFETY: the parent passes on only what this very program compiled, and checks it for damage.
                #[allow(unsafe_code)]
                return unsafe { bytecode::load(ctx, &stored) };
            }
            let bundle = self.0.bundle.get().ok_or(Error::Unknown)?;
            return Module::declare(ctx.clone(), name, &**bundle);
        }
        let exports: Object = self.registry(ctx, "require")?.call((name,))?;
        let module = Module::declare(ctx.clone(), name, facade(&exports)?)?;
        module.meta()?.set("exports", exports)?;
        Ok(module)
    }
}

/// A module whose default export is `import.meta.exports`, and whose others are that one's properties.
fn facade(exports: &Object<'_>) -> Result<String> {
    let mut text = "const all = import.meta.exports; export default all;".to_owned();
    for (index, key) in exports.keys::<String>().enumerate() {
        let key = key?;
        let is_word = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_word && key != "default" {
            text += &format!("const _{index} = all['{key}']; export {{ _{index} as '{key}' }};");
        }
    }
    Ok(text)
}
