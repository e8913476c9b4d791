//! Walks a program and blanks what only TypeScript has.

use std::collections::HashSet;

use oxc_allocator::Vec as ArenaVec;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

use crate::Problem;
use crate::modules::is_erased;
use crate::page::Page;
use crate::survey::Survey;

pub struct Eraser<'a, 's> {
    pub page: Page<'a>,
    pub survey: &'s Survey<'a>,
    pub is_typescript: bool,
    problem: Option<Problem>,
}

/// Nothing if there is nothing to erase.
pub fn erase<'a>(program: &Program<'a>, survey: &Survey<'a>) -> Result<Option<String>, Problem> {
    let page = Page::new(program.source_text);
    let is_typescript = program.source_type.is_typescript();
    let mut eraser = Eraser { page, survey, is_typescript, problem: None };
    eraser.visit_program(program);
    eraser.problem.map_or_else(|| Ok(eraser.page.finish()), Err)
}

impl Eraser<'_, '_> {
    pub fn refuse(&mut self, span: Span, message: &str) {
        self.problem
            .get_or_insert(Problem { message: message.into(), offset: span.start as usize });
    }

    fn blank(&mut self, span: Span) {
        self.page.blank(span.start, span.end);
    }
}

fn enum_in<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s TSEnumDeclaration<'a>> {
    let declaration = match statement {
        Statement::ExportNamedDeclaration(it) => it.declaration.as_ref(),
        other => other.as_declaration(),
    };
    match declaration? {
        Declaration::TSEnumDeclaration(it) if !it.declare => Some(it),
        _ => None,
    }
}

impl<'a> Visit<'a> for Eraser<'a, '_> {
    fn visit_statements(&mut self, it: &ArenaVec<'a, Statement<'a>>) {
        let mut enums = HashSet::new();
        for statement in it {
            match enum_in(statement) {
                Some(found) => {
                    let merges = !enums.insert(found.id.name.as_str());
                    self.enumeration(statement.span(), found, merges);
                }
                None => self.visit_statement(statement),
            }
        }
    }

    fn visit_statement(&mut self, it: &Statement<'a>) {
        if is_erased(it) {
            return self.page.remove(it.span());
        }
        walk::walk_statement(self, it);
        self.page.close(it.span());
    }

    fn visit_export_named_declaration(&mut self, it: &ExportNamedDeclaration<'a>) {
        match &it.declaration {
            Some(declaration) => self.visit_declaration(declaration),
            None => self.export_list(it),
        }
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        self.class_head(it);
        self.visit_decorators(&it.decorators);
        if let Some(part) = &it.type_parameters {
            self.blank(part.span);
        }
        if let Some(part) = &it.super_class {
            self.visit_expression(part);
        }
        if let Some(part) = &it.super_type_arguments {
            self.blank(part.span);
        }
        it.body.body.iter().for_each(|member| self.class_member(it, member));
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        if let Some(this) = &it.this_param {
            let rest = it.params.rest.as_ref().map(|rest| rest.span.start);
            let next = it.params.items.first().map(|first| first.span.start).or(rest);
            self.page.blank(this.span.start, next.unwrap_or(it.params.span.end - 1));
        }
        walk::walk_function(self, it, flags);
    }

    /// No line may end between `async` or `return` and the `(`, nor between the `)` and the arrow.
    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        match it.get_expression() {
            // The parser wraps it in a statement, which must not be closed with a semicolon.
            Some(value) => {
                if let Some(part) = &it.type_parameters {
                    self.blank(part.span);
                }
                self.visit_formal_parameters(&it.params);
                if let Some(part) = &it.return_type {
                    self.blank(part.span);
                }
                self.visit_expression(value);
            }
            None => walk::walk_arrow_function_expression(self, it),
        }
        let parameters = it.params.span;
        if let Some(generics) = &it.type_parameters
            && self.page.has_line_break(generics.span.start, parameters.start)
        {
            self.page.put(parameters.start, b' ');
            self.page.put(generics.span.start, b'(');
        }
        if let Some(result) = &it.return_type
            && self.page.has_line_break(parameters.end, result.span.end)
        {
            self.page.put(parameters.end - 1, b' ');
            self.page.put(result.span.end - 1, b')');
        }
    }

    fn visit_formal_parameter(&mut self, it: &FormalParameter<'a>) {
        if it.has_modifier() {
            self.modifiers(it.span.start, it.pattern.span().start);
        }
        if it.optional {
            self.page.blank_token(it.pattern.span().end, it.span.end, "?");
        }
        walk::walk_formal_parameter(self, it);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if it.definite {
            self.page.blank_token(it.id.span().end, it.span.end, "!");
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_ts_as_expression(&mut self, it: &TSAsExpression<'a>) {
        self.visit_expression(&it.expression);
        self.page.blank(it.expression.span().end, it.span.end);
    }

    fn visit_ts_satisfies_expression(&mut self, it: &TSSatisfiesExpression<'a>) {
        self.visit_expression(&it.expression);
        self.page.blank(it.expression.span().end, it.span.end);
    }

    fn visit_ts_non_null_expression(&mut self, it: &TSNonNullExpression<'a>) {
        self.visit_expression(&it.expression);
        self.page.blank(it.span.end - 1, it.span.end);
    }

    /// What is left must not follow a line break, nor pass for a block or a declaration.
    fn visit_ts_type_assertion(&mut self, it: &TSTypeAssertion<'a>) {
        let value = it.expression.span();
        self.visit_expression(&it.expression);
        self.page.blank(it.span.start, value.start);
        let text = self.page.text(value.start, value.end);
        if self.page.has_line_break(it.span.start, value.start)
            || ["{", "function", "class", "async"].iter().any(|start| text.starts_with(start))
        {
            self.page.put(it.span.start, b'(');
            self.page.insert(value.end, ")");
        }
    }

    fn visit_ts_type_annotation(&mut self, it: &TSTypeAnnotation<'a>) {
        self.blank(it.span);
    }

    fn visit_ts_type_parameter_declaration(&mut self, it: &TSTypeParameterDeclaration<'a>) {
        self.blank(it.span);
    }

    fn visit_ts_type_parameter_instantiation(&mut self, it: &TSTypeParameterInstantiation<'a>) {
        self.blank(it.span);
    }

    fn visit_decorator(&mut self, it: &Decorator<'a>) {
        self.refuse(it.span, "Decorators are not supported. Call the function instead");
    }

    fn visit_ts_module_declaration(&mut self, it: &TSModuleDeclaration<'a>) {
        self.refuse(it.span, "A `namespace` may hold only types. Put its values in an object");
    }

    fn visit_ts_import_equals_declaration(&mut self, it: &TSImportEqualsDeclaration<'a>) {
        self.refuse(it.span, "`import … =` is not supported. Bundle what the code needs into it");
    }

    fn visit_ts_export_assignment(&mut self, it: &TSExportAssignment<'a>) {
        self.refuse(it.span, "`export =` is not supported. Write `export default`");
    }
}
