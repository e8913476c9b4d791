//! Texts that are given as a function's body, and were written as something else.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use crate::modules::is_erased;

#[derive(Debug, PartialEq, Eq)]
pub enum NotAllowed {
    Export,
    /// Nothing but functions, which nothing calls.
    Function,
}

/// The first that the body of the program's one function has, with its offset.
pub fn find_not_allowed(program: &Program<'_>) -> Option<(NotAllowed, usize)> {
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
    let (find_not_allowed, span) = match found {
        Some(export) => (NotAllowed::Export, export.span()),
        None if statements.iter().all(is_function) => {
            (NotAllowed::Function, statements.first()?.span())
        }
        None => return None,
    };
    Some((find_not_allowed, span.start as usize))
}
