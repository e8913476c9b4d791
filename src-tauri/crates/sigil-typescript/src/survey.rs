//! Which names a program declares and uses. Scopes are not told apart, so a name that is declared
//! anywhere counts as declared everywhere.

use std::collections::{HashMap, HashSet};

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use crate::modules::is_erased;

const TYPE_KEYWORDS: [&str; 8] =
    ["any", "bigint", "boolean", "never", "number", "object", "string", "unknown"];
const GENERIC_CLASSES: [&str; 6] = ["Array", "Map", "Promise", "Set", "WeakMap", "WeakSet"];

#[derive(Default)]
pub struct Survey<'a> {
    source: &'a str,
    declared: HashSet<&'a str>,
    /// As a value, outside any type.
    used: HashSet<&'a str>,
    /// How often each name is used other than for one of its properties.
    whole_uses: HashMap<&'a str, i32>,
    /// The first use of each name outside a `try`.
    relied_on: HashMap<&'a str, u32>,
    /// Under `typeof`, as a property or as a string: the ways to ask whether a global exists.
    probed: HashSet<&'a str>,
    open_tries: u32,
    compares_a_new_collection: bool,
    /// Each `T` of an `a < T > (b)`.
    bracketed: HashSet<&'a str>,
    classes: HashSet<&'a str>,
}

impl<'a> Survey<'a> {
    pub fn of(program: &Program<'a>) -> Self {
        let mut survey = Self { source: program.source_text, ..Self::default() };
        survey.visit_program(program);
        survey
    }

    pub fn declares(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    pub fn uses(&self, name: &str) -> bool {
        self.used.contains(name)
    }

    pub fn uses_only_properties_of(&self, name: &str) -> bool {
        self.whole_uses.get(name) == Some(&0)
    }

    pub fn unguarded(&self, names: &[&str]) -> Option<(String, usize)> {
        let unguarded = names.iter().filter(|it| !self.declares(it) && !self.probed.contains(**it));
        let uses = unguarded.filter_map(|name| Some((*self.relied_on.get(*name)?, name)));
        uses.min().map(|(offset, name)| ((*name).to_owned(), offset as usize))
    }

    /// `f<string>(x)`, `f<Date>(x)` and `new Set<T>(x)` are also JavaScript: two comparisons, of
    /// which the first can only throw or be meaningless.
    pub fn mistakes_types_for_values(&self) -> bool {
        let is_unbound = |name: &&str| self.uses(name) && !self.declares(name);
        let is_class = |name: &&str| {
            name.starts_with(char::is_uppercase)
                && !["Infinity", "NaN"].contains(name)
                && (self.classes.contains(*name) || !self.declares(name))
        };
        self.compares_a_new_collection
            || TYPE_KEYWORDS.iter().any(is_unbound)
            || self.bracketed.iter().any(is_class)
    }
}

impl<'a> Visit<'a> for Survey<'a> {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        if !is_erased(it) {
            walk::walk_statement(self, it);
        }
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_ts_class_implements(&mut self, _: &TSClassImplements<'a>) {}

    fn visit_ts_type_parameter_declaration(&mut self, _: &TSTypeParameterDeclaration<'a>) {}

    fn visit_import_declaration(&mut self, _: &ImportDeclaration<'a>) {}

    fn visit_binding_identifier(&mut self, it: &BindingIdentifier<'a>) {
        self.declared.insert(it.name.as_str());
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.used.insert(it.name.as_str());
        *self.whole_uses.entry(it.name.as_str()).or_default() += 1;
        if self.open_tries == 0 {
            self.relied_on.entry(it.name.as_str()).or_insert(it.span.start);
        }
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        if let Expression::Identifier(object) = &it.object {
            *self.whole_uses.entry(object.name.as_str()).or_default() -= 1;
        }
        walk::walk_static_member_expression(self, it);
    }

    fn visit_identifier_name(&mut self, it: &IdentifierName<'a>) {
        self.probed.insert(it.name.as_str());
    }

    fn visit_string_literal(&mut self, it: &StringLiteral<'a>) {
        self.probed.insert(it.value.as_str());
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        if let (UnaryOperator::Typeof, Expression::Identifier(operand)) =
            (it.operator, it.argument.get_inner_expression())
        {
            self.probed.insert(operand.name.as_str());
        }
        walk::walk_unary_expression(self, it);
    }

    fn visit_binary_expression(&mut self, it: &BinaryExpression<'a>) {
        if it.operator == BinaryOperator::GreaterThan
            && let Expression::BinaryExpression(first) = &it.left
            && first.operator == BinaryOperator::LessThan
            && let Expression::Identifier(middle) = &first.right
            && self.source[it.right.span().start as usize..].starts_with('(')
        {
            self.bracketed.insert(middle.name.as_str());
        }
        walk::walk_binary_expression(self, it);
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        self.classes.extend(it.id.as_ref().map(|id| id.name.as_str()));
        walk::walk_class(self, it);
    }

    fn visit_new_expression(&mut self, it: &NewExpression<'a>) {
        if let Expression::Identifier(class) = &it.callee
            && it.span.end == class.span.end
            && GENERIC_CLASSES.contains(&class.name.as_str())
        {
            self.compares_a_new_collection |= self.source[it.span.end as usize..].starts_with('<');
        }
        walk::walk_new_expression(self, it);
    }

    fn visit_try_statement(&mut self, it: &TryStatement<'a>) {
        self.open_tries += 1;
        walk::walk_try_statement(self, it);
        self.open_tries -= 1;
    }
}
