//! Writes the two ends that join a source to its imports: the statements that follow the source, and
//! the entry from which its packages are bundled. The author's own text is never bundled, so it
//! keeps its lines, and a change to it alone needs no new bundle.

use std::fmt::Write;

use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_sandbox::{BUNDLE, Import, ImportUsage};

use crate::job::Failure;
use crate::lock::Lock;
use crate::placed;
use crate::specifier::{PackagePath, Specifier, is_built_in};

/// As in [`ImportUsage`].
const DEFAULT_OR_ALL: &str = "default|*";

pub struct Linker<'a> {
    imports: Vec<(&'a Import, Specifier<'a>)>,
}

/// An import of a package.
pub struct Request<'a> {
    pub import: &'a Import,
    pub path: &'a PackagePath<'a>,
}

impl Request<'_> {
    /// As in [`Lock::imports`].
    pub fn key(&self) -> String {
        format!("{}@{}", self.path.name, self.path.range)
    }
}

impl<'a> Linker<'a> {
    /// A `require` or `import()` that can never work may also never run, so it fails only if it does.
    pub fn new(imports: &'a [Import]) -> ApiResult<Self> {
        let imports: Vec<_> =
            imports.iter().map(|it| (it, Specifier::parse(&it.specifier))).collect();
        for (import, specifier) in imports.iter().filter(|(import, _)| names(import).is_some()) {
            if let Specifier::Unusable(why) = specifier {
                let problem =
                    format!("{:?} cannot be imported: {why}", shorten(&import.specifier, 200));
                return Err(placed(ErrorCode::InvalidCode.says(problem), import));
            }
        }
        Ok(Self { imports })
    }

    pub fn requests(&self) -> impl Iterator<Item = Request<'_>> {
        self.imports.iter().filter_map(|(import, specifier)| match specifier {
            Specifier::Package(path) => Some(Request { import, path }),
            _ => None,
        })
    }

    pub fn statements(&self, is_bundled: bool) -> String {
        let mut text = String::new();
        let bundle = quoted(BUNDLE);
        for (index, (import, specifier)) in self.imports.iter().enumerate() {
            let Some(names) = names(import) else { continue };
            let is_export = matches!(import.usage, ImportUsage::Export(_));
            let keyword = if is_export { "export" } else { "import" };
            for (place, (name, given)) in names.iter().enumerate() {
                let given = if is_export { quoted(given) } else { given.clone() };
                let _ = match specifier {
                    Specifier::BuiltIn(module) => writeln!(
                        text,
                        "{keyword} {} from {};",
                        clause(name, &given),
                        quoted(module)
                    ),
                    _ => {
                        writeln!(text, "{keyword} {{ _{index}_{place} as {given} }} from {bundle};")
                    }
                };
            }
            if let (Specifier::BuiltIn(module), []) = (specifier, names) {
                let _ = writeln!(text, "import {};", quoted(module));
            }
        }
        if is_bundled {
            let _ = writeln!(text, "import {{ $equire, $mport }} from {bundle};");
        } else {
            text += &self.functions(|_| None, false);
        }
        text
    }

    /// Line N of it is for import N.
    pub fn entry(&self, lock: &Lock) -> String {
        let module = |index: usize| {
            let (import, Specifier::Package(path)) = self.imports.get(index)? else { return None };
            let (folder, _) = lock.import(&Request { import, path }.key())?;
            // Without a slash, esbuild would take Node's module of that name.
            let subpath =
                if path.subpath.is_empty() && is_built_in(folder) { "/" } else { path.subpath };
            Some(quoted(&format!("{folder}{subpath}")))
        };
        let mut text = String::new();
        for (index, (import, _)) in self.imports.iter().enumerate() {
            let _ = match (module(index), names(import)) {
                (None, _) => Ok(()),
                (Some(module), Some([])) => write!(text, "import {module};"),
                (Some(module), Some(names)) => {
                    names.iter().enumerate().try_for_each(|(place, (name, _))| {
                        text.write_str(&reexport(name, &format!("_{index}_{place}"), &module))
                    })
                }
                (Some(module), None) => {
                    let load =
                        if import.usage == ImportUsage::Require { "require" } else { "import" };
                    write!(text, "const _{index} = () => {load}({module});")
                }
            };
            text.push('\n');
        }
        text + &self.functions(|index| module(index).map(|_| format!("_{index}()")), true)
    }

    pub fn optional_lines(&self) -> Vec<usize> {
        let optional = (1..).zip(&self.imports).filter(|(_, (import, _))| import.is_optional);
        optional.map(|(line, _)| line).collect()
    }

    /// What the reader has put in place of `require` and `import()`. `package` gives the expression
    /// for an import that is bundled.
    fn functions(&self, package: impl Fn(usize) -> Option<String>, are_exported: bool) -> String {
        let mut text = String::new();
        for (usage, head) in [
            (ImportUsage::Require, "function $equire"),
            (ImportUsage::Dynamic, "async function $mport"),
        ] {
            let calls =
                self.imports.iter().enumerate().filter(|(_, (import, _))| import.usage == usage);
            let mut cases = String::new();
            for (index, (import, specifier)) in calls {
                let action = match (specifier, package(index)) {
                    (_, Some(expression)) => format!("return {expression}"),
                    (Specifier::BuiltIn(module), _) if usage == ImportUsage::Require => {
                        format!("return $createRequire(\"/\")({})", quoted(module))
                    }
                    (Specifier::BuiltIn(module), _) => format!("return import({})", quoted(module)),
                    (Specifier::Unusable(why), _) => not_found(import, why),
                    (Specifier::Package(_), _) => {
                        not_found(import, "the registry has no such package")
                    }
                };
                let _ = write!(cases, " case {}: {action};", quoted(&import.specifier));
            }
            if are_exported || !cases.is_empty() {
                let export = if are_exported { "export " } else { "" };
                let _ = writeln!(text, "{export}{head}(name) {{ switch (name) {{{cases} }} }}");
            }
        }
        if text.contains("$createRequire(") {
            text += "import { createRequire as $createRequire } from \"node:module\";\n";
        }
        text
    }

    /// Places a failure of the bundler's at the import that it is about.
    pub fn blame(&self, failure: Failure, lock: &Lock) -> ApiError {
        let invalid = |problem: String| ErrorCode::InvalidCode.says(problem);
        let package_at = |index: usize| {
            let (import, Specifier::Package(path)) = self.imports.get(index)? else { return None };
            Some((*import, path, lock.import(&Request { import, path }.key())?.1.label()))
        };
        match failure {
            Failure::TooLarge(limit) => {
                crate::too_large("its packages unpack to", limit, "packages.unpacked_mb")
            }
            Failure::Storage(problem) => crate::failed(problem),
            Failure::Other(problem) => invalid(problem),
            Failure::Native { path } => {
                let is_it = |index: &usize| {
                    package_at(*index).is_some_and(|it| {
                        lock.packages.get(&path).is_some_and(|native| native.label() == it.2)
                    })
                };
                let found = (0..self.imports.len()).find(is_it).and_then(package_at);
                found.map_or_else(
                    || native_addon(&path),
                    |(import, _, label)| placed(native_addon(&label), import),
                )
            }
            Failure::Entry { line, missing_export } => {
                let Some((import, path, label)) = line.checked_sub(1).and_then(package_at) else {
                    return invalid("its imports could not be bundled".into());
                };
                let problem = match (missing_export.as_deref(), path.subpath) {
                    (Some("default"), _) => format!(
                        "{label} has no default export. Import what you need by name, or use `import * as`"
                    ),
                    (Some(name), _) => {
                        format!("{label} has no export named {:?}", shorten(name, 100))
                    }
                    (None, "") => format!("{label} has no main module. Import one of its subpaths"),
                    (None, subpath) => {
                        format!("{label} has no module \".{}\"", shorten(subpath, 200))
                    }
                };
                placed(invalid(problem), import)
            }
        }
    }
}

pub fn native_addon(label: &str) -> ApiError {
    ErrorCode::Unsupported.says(format!(
        "{label} is a native addon, and only JavaScript runs here. Choose a package that is pure JavaScript"
    ))
}

/// Nothing unless it is a declaration.
fn names(import: &Import) -> Option<&[(String, String)]> {
    match &import.usage {
        ImportUsage::Import(names) | ImportUsage::Export(names) => Some(names),
        ImportUsage::Require | ImportUsage::Dynamic => None,
    }
}

fn reexport(name: &str, given: &str, module: &str) -> String {
    match name {
        DEFAULT_OR_ALL => format!(
            "import * as all{given} from {module}; export const {given} = all{given}.default ?? all{given};"
        ),
        name => format!("export {} from {module};", clause(name, given)),
    }
}

fn clause(name: &str, given: &str) -> String {
    match name {
        "*" => format!("* as {given}"),
        DEFAULT_OR_ALL => clause("default", given),
        name => format!("{{ {} as {given} }}", quoted(name)),
    }
}

fn not_found(import: &Import, why: &str) -> String {
    let message = quoted(&format!("Cannot find module '{}': {why}.", import.specifier));
    format!("throw Object.assign(new Error({message}), {{ code: \"MODULE_NOT_FOUND\" }})")
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
