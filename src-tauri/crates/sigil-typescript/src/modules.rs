//! Statements that hold nothing but types, and exports that name some.

use oxc_ast::ast::*;

use crate::eraser::Eraser;

/// Whether the whole statement is gone from the JavaScript.
pub fn is_erased(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::ImportDeclaration(it) => it.import_kind.is_type(),
        Statement::ExportAllDeclaration(it) => it.export_kind.is_type(),
        Statement::ExportNamedDeclaration(it) => {
            it.declaration.as_ref().map_or(it.export_kind.is_type(), is_only_a_type)
        }
        Statement::ExportDefaultDeclaration(it) => match &it.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.body.is_none(),
            other => matches!(other, ExportDefaultDeclarationKind::TSInterfaceDeclaration(_)),
        },
        Statement::TSNamespaceExportDeclaration(_) => true,
        other => other.as_declaration().is_some_and(is_only_a_type),
    }
}

fn is_only_a_type(declaration: &Declaration<'_>) -> bool {
    match declaration {
        Declaration::VariableDeclaration(it) => it.declare,
        Declaration::FunctionDeclaration(it) => it.body.is_none(),
        Declaration::ClassDeclaration(it) => it.declare,
        Declaration::TSEnumDeclaration(it) => it.declare,
        Declaration::TSModuleDeclaration(it) => holds_only_types(it),
        Declaration::TSImportEqualsDeclaration(it) => it.import_kind.is_type(),
        Declaration::TSTypeAliasDeclaration(_)
        | Declaration::TSInterfaceDeclaration(_)
        | Declaration::TSGlobalDeclaration(_) => true,
    }
}

fn holds_only_types(namespace: &TSModuleDeclaration<'_>) -> bool {
    match &namespace.body {
        Some(_) if namespace.declare => true,
        Some(TSModuleDeclarationBody::TSModuleDeclaration(inner)) => holds_only_types(inner),
        Some(TSModuleDeclarationBody::TSModuleBlock(block)) => block.body.iter().all(is_erased),
        None => true,
    }
}

impl<'a> Eraser<'a, '_> {
    pub fn export_list(&mut self, it: &ExportNamedDeclaration<'a>) {
        let is_local = self.is_typescript && it.source.is_none();
        let mut kept = it.specifiers.len();
        for (index, specifier) in it.specifiers.iter().enumerate() {
            if specifier.export_kind.is_type()
                || (is_local && !self.survey.declares(specifier.local.name().as_str()))
            {
                let next = it.specifiers.get(index + 1).map(|next| next.span.start);
                let end = next.or_else(|| self.page.find(specifier.span.end, it.span.end, "}"));
                self.page.blank(specifier.span.start, end.unwrap_or(specifier.span.end));
                kept -= 1;
            }
        }
        if kept == 0 && !it.specifiers.is_empty() {
            self.page.remove(it.span);
        }
    }
}
