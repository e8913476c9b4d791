//! Finds what a source imports, and takes that out of its text without moving a line or a column.
//!
//! Import declarations are blanked. `require("x")` and `import("x")` become calls to [`REQUIRE`] and
//! [`IMPORT`], whose names are as long. Whoever runs the text declares all of these after it.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

use crate::modules::is_erased;
use crate::page::Page;
use crate::survey::Survey;

const REQUIRE: &str = "$equire";
const IMPORT: &str = "$mport";
const NODE_GLOBALS: [&str; 5] = ["Buffer", "clearImmediate", "global", "process", "setImmediate"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Unlinked {
    /// Nothing if the source is as it was.
    pub text: Option<String>,
    pub imports: Vec<Import>,
    pub uses_node_globals: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Import {
    pub specifier: String,
    /// Of the specifier, in bytes.
    pub offset: usize,
    pub usage: Usage,
    pub is_optional: bool,
}

/// Each pair is a name in the module, or `*` for all of it, and the name that it is given.
#[derive(Debug, PartialEq, Eq)]
pub enum Usage {
    Import(Vec<(String, String)>),
    Export(Vec<(String, String)>),
    Require,
    Dynamic,
}

/// `statements` are those of the module, or of the function whose body the source is.
pub fn unlink<'a>(program: &Program<'a>, statements: &[Statement<'a>], is_body: bool) -> Unlinked {
    let survey = Survey::of(program);
    let mut finder = Finder { page: Page::new(program.source_text), ..Finder::default() };
    for statement in statements.iter().filter(|it| !is_erased(it)) {
        finder.take_declaration(statement, &survey, is_body);
    }
    finder.visit_program(program);

    // A library that was pasted in may have a `require` of its own. One that looks whether it runs as
    // CommonJS may never call it.
    if !survey.declares("require") || finder.creates_require {
        for (callee, mut import) in std::mem::take(&mut finder.requires) {
            import.is_optional |= finder.tests_for_commonjs > 0;
            finder.rename(callee, REQUIRE);
            finder.imports.push(import);
        }
    }
    let is_global = |name: &&str| survey.uses(name) && !survey.declares(name);
    Unlinked {
        uses_node_globals: finder.reads_node_global || NODE_GLOBALS.iter().any(is_global),
        text: finder.page.finish(),
        imports: finder.imports,
    }
}

#[derive(Default)]
struct Finder<'a> {
    page: Page<'a>,
    imports: Vec<Import>,
    /// Each with the offset of its callee.
    requires: Vec<(u32, Import)>,
    open_tries: u32,
    creates_require: bool,
    tests_for_commonjs: u32,
    reads_node_global: bool,
}

impl<'a> Finder<'a> {
    fn take_declaration(&mut self, statement: &Statement<'a>, survey: &Survey<'a>, is_body: bool) {
        let (span, source, usage) = match statement {
            Statement::ImportDeclaration(it) => {
                let listed = it.specifiers.as_deref().map_or(&[][..], |it| it);
                // As in TypeScript, a name that is never used as a value is taken for a type.
                let used = listed.iter().filter(|it| survey.uses(it.local().name.as_str()));
                let names: Vec<_> = used.filter_map(imported_name).collect();
                if names.is_empty() && !listed.is_empty() {
                    return self.page.remove(it.span);
                }
                (it.span, &it.source, Usage::Import(names))
            }
            Statement::ExportNamedDeclaration(it) if !is_body => {
                let Some(source) = &it.source else { return };
                let values = it.specifiers.iter().filter(|it| !it.export_kind.is_type());
                let names =
                    values.map(|it| (it.local.name().to_string(), it.exported.name().to_string()));
                (it.span, source, Usage::Export(names.collect()))
            }
            // Only a module's default export is ever read, and this never gives one.
            Statement::ExportAllDeclaration(it) if !is_body => {
                (it.span, &it.source, Usage::Import(Vec::new()))
            }
            _ => return,
        };
        self.page.remove(span);
        self.imports.push(self.import(source.value.as_str(), source.span, usage));
    }

    fn import(&self, specifier: &str, span: Span, usage: Usage) -> Import {
        let is_optional = self.open_tries > 0;
        Import { specifier: specifier.to_owned(), offset: span.start as usize, usage, is_optional }
    }

    /// A branch that is only for CommonJS never runs, so nothing is installed for it.
    fn visit_guarded(&mut self, test: &Expression<'a>, branch: impl FnOnce(&mut Self)) {
        let tests = self.tests_for_commonjs;
        self.visit_expression(test);
        let (is_guarded, requires) = (self.tests_for_commonjs > tests, self.requires.len());
        branch(self);
        if is_guarded {
            self.requires.truncate(requires);
        }
    }

    fn rename(&mut self, start: u32, name: &str) {
        (start..).zip(name.bytes()).for_each(|(at, byte)| self.page.put(at, byte));
    }
}

impl<'a> Visit<'a> for Finder<'a> {
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.creates_require |= it.callee_name() == Some("createRequire");
        if let Expression::Identifier(callee) = &it.callee
            && callee.name == "require"
            && let [argument] = it.arguments.as_slice()
            && let Some((specifier, span)) = argument.as_expression().and_then(literal)
        {
            self.requires.push((callee.span.start, self.import(specifier, span, Usage::Require)));
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        if let Some((specifier, span)) = literal(&it.source).filter(|_| it.phase.is_none()) {
            self.rename(it.span.start, IMPORT);
            self.imports.push(self.import(specifier, span, Usage::Dynamic));
        }
        walk::walk_import_expression(self, it);
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        let is_test = it.operator == UnaryOperator::Typeof
            && ["require", "module", "exports"].iter().any(|name| it.argument.is_specific_id(name));
        self.tests_for_commonjs += u32::from(is_test);
        walk::walk_unary_expression(self, it);
    }

    fn visit_if_statement(&mut self, it: &IfStatement<'a>) {
        self.visit_guarded(&it.test, |this| this.visit_statement(&it.consequent));
        it.alternate.iter().for_each(|it| self.visit_statement(it));
    }

    fn visit_conditional_expression(&mut self, it: &ConditionalExpression<'a>) {
        self.visit_guarded(&it.test, |this| this.visit_expression(&it.consequent));
        self.visit_expression(&it.alternate);
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        self.reads_node_global |= it.object.is_specific_id("globalThis")
            && NODE_GLOBALS.contains(&it.property.name.as_str());
        // Even if some scope has a name of its own that is the same.
        self.reads_node_global |=
            ["Buffer", "process"].iter().any(|name| it.object.is_specific_id(name));
        walk::walk_static_member_expression(self, it);
    }

    fn visit_try_statement(&mut self, it: &TryStatement<'a>) {
        self.open_tries += 1;
        walk::walk_try_statement(self, it);
        self.open_tries -= 1;
    }
}

fn imported_name(specifier: &ImportDeclarationSpecifier<'_>) -> Option<(String, String)> {
    let imported = match specifier {
        ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type() => return None,
        ImportDeclarationSpecifier::ImportSpecifier(it) => it.imported.name().as_str(),
        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => "default",
        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => "*",
    };
    Some((imported.to_owned(), specifier.local().name.to_string()))
}

fn literal<'a>(expression: &Expression<'a>) -> Option<(&'a str, Span)> {
    match expression {
        Expression::StringLiteral(it) => Some((it.value.as_str(), it.span)),
        Expression::TemplateLiteral(it) => Some((it.single_quasi()?.as_str(), it.span)),
        _ => None,
    }
}
