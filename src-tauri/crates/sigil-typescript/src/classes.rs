//! Classes: their modifiers, members that are only types, and parameter properties.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use crate::eraser::Eraser;

const MODIFIERS: [&str; 5] = ["public", "protected", "private", "override", "readonly"];

impl<'a> Eraser<'a, '_> {
    pub fn class_head(&mut self, it: &Class<'a>) {
        if it.r#abstract {
            self.page.blank_token(it.span.start, it.body.span.start, "abstract");
        }
        if let Some(first) = it.implements.first() {
            let before = [
                it.id.as_ref().map(|part| part.span.end),
                it.type_parameters.as_ref().map(|part| part.span.end),
                it.super_class.as_ref().map(|part| part.span().end),
                it.super_type_arguments.as_ref().map(|part| part.span.end),
            ];
            let start = before.into_iter().flatten().max().unwrap_or(it.span.start);
            if let Some(keyword) = self.page.find(start, first.span.start, "implements") {
                self.page.blank(keyword, it.body.span.start);
            }
        }
    }

    pub fn class_member(&mut self, class: &Class<'a>, member: &ClassElement<'a>) {
        match member {
            ClassElement::MethodDefinition(it) if it.value.body.is_some() => {
                self.member_head(it.span, it.key.span());
                if it.optional {
                    self.page.blank_token(it.key.span().end, it.span.end, "?");
                }
                if it.kind.is_constructor() {
                    self.parameter_properties(class, &it.value);
                }
            }
            ClassElement::PropertyDefinition(it) if !it.declare && !it.r#type.is_abstract() => {
                self.member_head(it.span, it.key.span());
                if it.optional || it.definite {
                    let mark = if it.optional { "?" } else { "!" };
                    self.page.blank_token(it.key.span().end, it.span.end, mark);
                }
            }
            ClassElement::AccessorProperty(it) if !it.r#type.is_abstract() => {
                self.refuse(
                    it.span,
                    "`accessor` fields are not supported. Write a getter and a setter",
                );
            }
            ClassElement::StaticBlock(_) => {}
            _ => return self.page.remove(member.span()),
        }
        self.visit_class_element(member);
        self.page.close(member.span());
    }

    pub fn modifiers(&mut self, start: u32, end: u32) -> Option<u32> {
        MODIFIERS.iter().filter_map(|modifier| self.page.blank_token(start, end, modifier)).min()
    }

    fn member_head(&mut self, member: Span, key: Span) {
        // Without its modifier, `[key]` or `*name` could continue the field above.
        if self.modifiers(member.start, key.start) == Some(member.start) {
            self.page.put(member.start, b';');
        }
    }

    /// They are declared first among the fields, and set as soon as there is a `this`.
    fn parameter_properties(&mut self, class: &Class<'a>, constructor: &Function<'a>) {
        let properties = constructor.params.items.iter().filter(|it| it.has_modifier());
        let names = properties.filter_map(|it| it.pattern.get_binding_identifier());
        let names: Vec<_> = names.map(|it| it.name.as_str()).collect();
        let Some(body) = constructor.body.as_ref().filter(|_| !names.is_empty()) else { return };

        let calls_super = |statement: &&Statement<'_>| matches!(statement, Statement::ExpressionStatement(it) if it.expression.is_super_call_expression());
        let at = match (&class.super_class, body.statements.iter().find(calls_super)) {
            (None, _) => body.span.start + 1,
            (Some(_), Some(call)) => call.span().end,
            (Some(_), None) => {
                let problem =
                    "Parameter properties need `super(…)` as a statement of the constructor itself";
                return self.refuse(constructor.params.span, problem);
            }
        };
        self.page.insert(class.body.span.start + 1, format!("{};", names.join(";")));
        for name in names {
            self.page.insert(at, format!(";this.{name} = {name};"));
        }
    }
}
