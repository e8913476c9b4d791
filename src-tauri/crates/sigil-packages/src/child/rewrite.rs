//! Shows esbuild two ways in which a package reaches its own files, which it would not follow.
//!
//! What `createRequire` made becomes the plain `require`. A `readFileSync` of a fixed path beside the
//! code gets that file's content in place of the path.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::GetSpan;

/// Declares what stands in for `readFileSync`.
pub const HELPER: &str = r#"const $igilData=(text,options)=>{const bytes=Buffer.from(text,"base64"),encoding=typeof options=="string"?options:options?.encoding;return encoding?bytes.toString(encoding):bytes};"#;

/// Gives the content at a path from the code's own folder.
type Files<'a> = &'a mut dyn FnMut(&str) -> Option<Vec<u8>>;

/// Spares nearly all files a parse.
pub fn may_apply(text: &str) -> bool {
    text.contains("createRequire") || text.contains("readFileSync")
}

/// Nothing if it stays as it is. What does not parse is left for esbuild to report.
pub fn rewrite(text: &str, files: Files<'_>) -> Option<String> {
    let arena = Allocator::default();
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..Default::default()
    };
    let program =
        Parser::new(&arena, text, SourceType::unambiguous()).with_options(options).parse().program;

    let requires = program.body.iter().flat_map(made_requires).collect();
    let mut finder = Finder { files, requires, exports_require: false, edits: Vec::new() };
    finder.visit_program(&program);
    let Finder { requires, exports_require, mut edits, .. } = finder;
    let hiding = requires.iter().filter(|it| it.name == "require" && !exports_require);
    edits.extend(hiding.map(|it| (it.span, "$igilUnused".to_owned())));
    edits.sort_by_key(|(span, _)| span.start);

    let (mut rewritten, mut done) = (String::new(), 0);
    for (span, replacement) in &edits {
        rewritten.extend([text.get(done..span.start as usize)?, replacement]);
        done = span.end as usize;
    }
    (!edits.is_empty()).then(|| rewritten + &text[done..])
}

fn made_requires<'a>(statement: &'a Statement<'a>) -> Vec<&'a BindingIdentifier<'a>> {
    let Statement::VariableDeclaration(it) = statement else { return Vec::new() };
    let made = it.declarations.iter().filter(|it| {
        matches!(&it.init, Some(Expression::CallExpression(call)) if is_call_of(call, "createRequire"))
    });
    made.filter_map(|it| it.id.get_binding_identifier()).collect()
}

struct Finder<'a, 'f> {
    files: Files<'f>,
    requires: Vec<&'a BindingIdentifier<'a>>,
    exports_require: bool,
    edits: Vec<(Span, String)>,
}

impl<'a> Visit<'a> for Finder<'a, '_> {
    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        let first = it.arguments.first().and_then(Argument::as_expression);
        if let Some(Expression::StringLiteral(_)) = first
            && self.requires.iter().any(|made| it.callee.is_specific_id(&made.name))
        {
            self.edits.push((it.callee.span(), "require".into()));
        } else if let Some(path) = first.filter(|_| is_call_of(it, "readFileSync"))
            && let Some(content) = own_path(path).and_then(|path| (self.files)(&path))
        {
            let call = format!("$igilData(\"{}\"", BASE64_STANDARD.encode(content));
            let rest = it.arguments.get(1).map_or(it.span.end - 1, |options| options.span().start);
            return self.edits.push((Span::new(it.span.start, rest), call + ","));
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_export_specifier(&mut self, it: &ExportSpecifier<'a>) {
        self.exports_require |= it.local.name() == "require";
    }
}

/// Also under a name that a package's own build gave it, such as `(0, $a1b2$readFileSync)`.
fn is_call_of(call: &CallExpression<'_>, function: &str) -> bool {
    let callee = match &call.callee {
        Expression::SequenceExpression(it) => it.expressions.last(),
        other => Some(other),
    };
    match callee {
        Some(Expression::Identifier(it)) => it.name.contains(function),
        Some(Expression::StaticMemberExpression(it)) => it.property.name == function,
        _ => false,
    }
}

/// The path that it comes to, if that is fixed and starts from the code's own folder.
fn own_path(expression: &Expression<'_>) -> Option<String> {
    let text = |it: &Argument<'_>| match it {
        Argument::StringLiteral(it) => Some(it.value.to_string()),
        _ => None,
    };
    match expression {
        Expression::Identifier(it) if it.name == "__dirname" => Some(".".into()),
        Expression::StaticMemberExpression(it) if is_of_meta(it, "dirname") => Some(".".into()),
        Expression::BinaryExpression(it) if it.operator == BinaryOperator::Addition => {
            let Expression::StringLiteral(rest) = &it.right else { return None };
            Some(own_path(&it.left)? + &rest.value)
        }
        Expression::TemplateLiteral(it) => match (&it.expressions[..], &it.quasis[..]) {
            ([folder], [before, rest]) if before.value.raw.is_empty() => {
                Some(own_path(folder)? + &rest.value.raw)
            }
            _ => None,
        },
        Expression::NewExpression(it) if it.callee.is_specific_id("URL") => match &it.arguments[..]
        {
            [path, Argument::StaticMemberExpression(base)] if is_of_meta(base, "url") => text(path),
            _ => None,
        },
        Expression::CallExpression(it)
            if ["join", "resolve", "fileURLToPath"].iter().any(|name| is_call_of(it, name)) =>
        {
            let (first, rest) = it.arguments.split_first()?;
            let first = own_path(first.as_expression()?)?;
            rest.iter().try_fold(first, |path, step| Some(format!("{path}/{}", text(step)?)))
        }
        _ => None,
    }
}

fn is_of_meta(member: &StaticMemberExpression<'_>, property: &str) -> bool {
    matches!(&member.object, Expression::MetaProperty(it) if it.meta.name == "import")
        && member.property.name == property
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str) -> Option<String> {
        rewrite(text, &mut |path| path.ends_with("a.txt").then(|| b"abc".to_vec()))
    }

    #[test]
    fn a_fixed_path_beside_the_code_is_replaced_by_its_content() {
        for call in [
            "fs.readFileSync(__dirname + '/a.txt', 'utf8')",
            "readFileSync(`${__dirname}/a.txt`, 'utf8')",
            "(0, _fs.readFileSync)(path.join(__dirname, '..', 'a.txt'), 'utf8')",
            "readFileSync((new URL('./a.txt', import.meta.url)), 'utf8')",
            "readFileSync(resolve(import.meta.dirname, 'a.txt'), 'utf8')",
        ] {
            assert_eq!(rewritten(call).as_deref(), Some(r#"$igilData("YWJj",'utf8')"#), "{call}");
        }
        for call in [
            "readFileSync('a.txt')",
            "readFileSync(__dirname + name)",
            "readFileSync(__dirname + '/b')",
        ] {
            assert_eq!(rewritten(call), None, "{call}");
        }
    }

    #[test]
    fn a_made_require_becomes_the_plain_one() {
        let renamed = "const load = createRequire(import.meta.url); load('a'); load(name)";
        assert_eq!(rewritten(renamed).unwrap(), renamed.replace("load('a')", "require('a')"));
        let hiding = "const require = createRequire(import.meta.url); require('a')";
        assert_eq!(
            rewritten(hiding).unwrap(),
            hiding.replace("const require", "const $igilUnused")
        );
    }
}
