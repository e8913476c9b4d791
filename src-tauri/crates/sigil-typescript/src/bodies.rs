//! Texts that are given as a function's body, and were written as something else.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use crate::modules::is_erased;

#[derive(Debug, PartialEq, Eq)]
pub enum Misfit {
    /// With the module's name.
    Import(String),
    Export,
    /// Nothing but functions, which nothing calls.
    Function,
}

/// The first that the body of the program's one function has, with its offset.
pub fn misfit(program: &Program<'_>) -> Option<(Misfit, usize)> {
    let Statement::FunctionDeclaration(function) = program.body.first()? else { return None };
    let has_effect =
        |it: &&Statement<'_>| !is_erased(it) && !matches!(it, Statement::EmptyStatement(_));
    let statements = Vec::from_iter(function.body.as_ref()?.statements.iter().filter(has_effect));
    let is_function = |statement: &&Statement<'_>| match statement {
        Statement::ExpressionStatement(it) => it.expression.get_inner_expression().is_function(),
        Statement::VariableDeclaration(it) => it
            .declarations
            .iter()
            .all(|name| name.init.as_ref().is_some_and(Expression::is_function)),
        other => matches!(other, Statement::FunctionDeclaration(_)),
    };

    let found = statements.iter().find(|it| it.is_module_declaration());
    let (misfit, span) = match found {
        Some(Statement::ImportDeclaration(it)) => {
            (Misfit::Import(it.source.value.as_str().to_owned()), it.span)
        }
        Some(export) => (Misfit::Export, export.span()),
        None if statements.iter().all(is_function) => {
            (Misfit::Function, statements.first()?.span())
        }
        None => return None,
    };
    Some((misfit, span.start as usize))
}
