//! TypeScript, and what is refused by name.

use sigil_sandbox::{Failure, Reading, ScriptError, Source};

use crate::rig::*;

async fn read(code: &str) -> Result<Reading, Failure> {
    sandbox().read(Source::Module(code.into())).await
}

async fn load(code: &str) -> Result<Rig, Failure> {
    let javascript = read(code).await?.javascript.unwrap_or(code.into());
    assert_eq!(javascript.lines().count(), code.lines().count(), "{javascript}");
    Rig::load(&sandbox(), program(Source::Module(javascript)), LIMITS).await
}

/// Each piece of code leaves its result in `out`.
async fn check_results(cases: &[(&str, &str)]) {
    for (code, expected) in cases {
        let code = format!("{code}\nexport default {{ fetch: () => Response.json(out) }}");
        let rig = load(&code).await.unwrap_or_else(|failure| panic!("{code}: {failure:?}"));
        assert_eq!(rig.text("/").await, *expected, "{code}");
    }
}

fn place(error: &ScriptError) -> Option<(u32, u32)> {
    error.line.zip(error.column)
}

#[tokio::test]
async fn types_are_erased() {
    check_results(&[
        ("interface A { a: 1 }\ntype B<T> = T[]\nconst out: B<number> = [1 as number, <any>2]", "[1,2]"),
        ("function f<T extends object>(this: void, a?: T, ...b: 1[]): a is T { return !a }\nconst out = f<{}>()", "true"),
        ("function f(a: string): 1\nfunction f(a: any) { return a }\nlet out!: any\nout = f('x')!", "\"x\""),
        ("declare const a: 1\ndeclare function f(): void\ndeclare global { var b: 1 }\nnamespace N { export type A = 1 }\nconst out = typeof a", "\"undefined\""),
        ("const a = { b: 1 } satisfies object as const;\n(a as any).b++; a!.b! += 1\nconst out = a?.b!", "3"),
        ("let out; try { throw 1 } catch (e: unknown) { for (const a of [e] as 1[]) out = a }", "1"),
        ("const id = <T,>(a: T) => a, same = id<1>, tag = <T>(a: any) => a[0]\nconst out = [same(1), tag<1>`b`]", "[1,\"b\"]"),
        ("type É = 'é😀€'\nconst out: É | '😀' = 'é😀€' as 'é'\n[0]", "\"é😀€\""),
        ("import type { A } from 'a'\nimport { Env, type B } from './types'\nimport C from 'c'\nconst out: Env | C = 1", "1"),
        ("interface A {}\nconst out = 1, b = 2\nexport { A, out, type A as B, b }\nexport type { A as C }\nexport type * from 'a'\nexport interface D {}", "1"),
    ])
    .await;
}

#[tokio::test]
async fn erasing_does_not_join_or_split_statements() {
    check_results(&[
        ("let out = 1\ntype A = 1\n(() => out++)()", "2"),
        ("let out = 1 as number\n(() => out++)()", "2"),
        ("let out: number\n(() => out = 1)()", "1"),
        ("const f = (a: 1): {\n  a: 1\n} => ({ a })\nconst out = f(1)", "{\"a\":1}"),
        ("function f() { return <\nT,\n>(a: T) => a }\nconst out = f()(1)", "1"),
        ("const out = [[1].map((a) => a as 1), [[2]].map(<T,>(a: T[]): T => a[0]!, null)]", "[[1],[2]]"),
        ("let out = 1\nconst f = () => out as 1\n[0].map(() => out++)", "2"),
        ("const f = () => <any>{ a: 1 }\nconst out = f()", "{\"a\":1}"),
        ("class A { a = 1\n private ['b']() { return 2 }\n get: number\n c() { return 3 } }\nconst out = [new A().b(), new A().c()]", "[2,3]"),
    ])
    .await;
}

#[tokio::test]
async fn classes_lose_their_modifiers_and_keep_parameter_properties() {
    check_results(&[
        (
            "export abstract class A<T> implements B, C<T> {\n abstract a: T\n abstract f(): 1\n declare b: 1\n \
             [key: string]: any\n private static readonly c?: number = 1\n protected /* ? */ d!: T\n \
             public g?(a: 1): 1\n public g?(a: any) { return A.c } }\n\
             class D extends A<1> implements B { override e = this.g() }\nconst out = Object.keys(new D()) + new D().e",
            "\"d,e1\"",
        ),
        (
            "class A { z = 0; constructor(public a: number, private readonly b = a + 1, c?: 1) {} }\n\
             class B extends A { constructor(readonly d: string) {\n const a = 1\n super(a)\n this.d += '!' } }\n\
             const out = new B('d')",
            r#"{"a":1,"b":2,"z":0,"d":"d!"}"#,
        ),
    ])
    .await;
}

#[tokio::test]
async fn enums_are_what_typescript_makes_of_them() {
    check_results(&[
        ("enum out { A, B = 5, C, }", r#"{"0":"A","5":"B","6":"C","A":0,"B":5,"C":6}"#),
        ("export const enum out {\n A = 'a', // one\n 'b-\"c' = `${A}b`,\n default = 'c' as string\n}\n[1]", r#"{"A":"a","b-\"c":"ab","default":"c"}"#),
        ("const n = 2\nenum E { A = 1 << n, B = A | 1, C = E.B * 2, E, key }\nconst out = [E.C, E.E, E[12]]", r#"[10,11,"key"]"#),
        ("export enum E { A }\nexport enum E { B = 1 }\nenum F {}\nfunction f() { enum E { C }; return E }\nconst out = [E.A, E.B, F, f().A]", "[0,1,{},null]"),
    ])
    .await;
}

#[tokio::test]
async fn javascript_keeps_its_meaning() {
    let comparison = "const [a, b, c] = [1, 2, 0], out = a < b > (c)";
    let own_name = "const [a, string] = [1, 2], out = a < string > (0)";
    let constant = "const [a, MAX] = [1, 2], out = [a < MAX > (0), a < Infinity > (0)]";
    for code in [comparison, own_name, constant, "const b = ;", "x ? (y) : z => z"] {
        assert_eq!(read(code).await.unwrap().javascript, None, "{code}");
    }
    check_results(&[
        (comparison, "true"),
        ("const a = (c: 1) => c, out = a < b > (1)", "1"),
        // As JavaScript, these could only throw.
        ("const out = [...new Set<string>('aa')]", "[\"a\"]"),
        ("const out = await new Promise<Date>((done) => done(1))", "1"),
        ("const out = JSON.parse<Undeclared>('[1]')", "[1]"),
        ("const out = await Promise.resolve<Response>(2)", "2"),
        ("class A {}\nconst out = Array.of<A>(3).length", "1"),
    ])
    .await;
}

#[tokio::test]
async fn errors_keep_the_authors_line_and_column() {
    let code = "enum E {\n  A,\n}\ninterface I {\n  a: 1\n}\nexport default { fetch(r: Request): I { throw new Error('no') } }";
    let plain = "\n\n\n\n\n\nexport default { fetch(r         )    { throw new Error('no') } }";
    let thrown = script_error(load(code).await.unwrap().get("/").await);
    assert_eq!(thrown, script_error(Rig::module(plain).await.get("/").await));
    assert_eq!(thrown.line, Some(7));

    let error = script_error(read("const a: number = 1\nconst é: = 2").await);
    assert!(error.message.starts_with("SyntaxError: "), "{error:?}");
    assert_eq!(place(&error), Some((2, 10)));
}

#[tokio::test]
async fn an_execute_body_may_be_typescript() {
    let read = async |body: &str| sandbox().read(Source::Execute(body.into())).await;
    let javascript = read("const a: 1 = await input\nreturn a!").await.unwrap().javascript;
    assert_eq!(javascript.as_deref(), Some("const a    = await input\nreturn a;"));
    assert_eq!(place(&script_error(read("let a: 1, b: = 2").await)), Some((1, 14)));
    assert_eq!(read("let a: 1 } declare namespace n {").await.unwrap().javascript, None);
}

#[tokio::test]
async fn an_execute_body_that_was_written_as_something_else_is_told_so() {
    let read = async |body: &str| sandbox().read(Source::Execute(format!("\n{body}").into())).await;
    for (body, sentence) in [
        ("export default { fetch() {} }", "send the module as `code`"),
        ("async function execute(input) { return 1 }", "function's body"),
        ("type A = 1; async (input: A): Promise<A> => input;", "function's body"),
    ] {
        let error = script_error(read(body).await);
        assert!(error.message.contains(sentence) && error.line == Some(2), "{body}: {error:?}");
    }
    for body in ["function f() {}\nreturn f()", "import type { A } from 'a'\nreturn 1", "// later"]
    {
        read(body).await.unwrap();
    }
}

#[tokio::test]
async fn what_cannot_be_erased_is_refused_by_name() {
    for (code, name) in [
        ("namespace N { export const a = 1 }", "`namespace`"),
        ("@sealed class A {}", "Decorators"),
        ("class A { constructor(@inject a: 1) {} }", "Decorators"),
        ("class A { accessor a = 1 }", "`accessor`"),
        ("import a = require('a')", "`import … =`"),
        ("export = 1", "`export =`"),
        // Blanked, it would be 7 and not 9.
        ("const a = [1 + 2 as number * 3]", "found `*`"),
        ("const a = <p>Hello, {name}</p>", "JSX"),
        ("class A extends B { constructor(public a) { if (a) super() } }", "Parameter properties"),
    ] {
        let error = script_error(read(&format!("\n{code}")).await);
        assert!(error.message.contains(name) && error.line == Some(2), "{code}: {error:?}");
    }
}

#[tokio::test]
async fn endless_nesting_costs_no_instance_anything() {
    let sandbox = sandbox();
    let rig = Rig::load(&sandbox, module(&handler("return new Response('up')")), LIMITS).await;
    let nested = format!("let a: 1 = {}", "[".repeat(8 << 20));
    let failure = sandbox.read(Source::Module(nested.into())).await.unwrap_err();
    assert!(matches!(failure, Failure::Process(_) | Failure::TimedOut(_)), "{failure:?}");
    assert_eq!(rig.unwrap().text("/").await, "up");
}

#[tokio::test]
async fn a_missing_api_is_named_unless_the_code_checks_for_it() {
    let lack = read("function f(a) {\n  return WebAssembly.instantiate(a) }").await.unwrap().lack;
    let lack = lack.unwrap();
    assert!(lack.message.contains("`WebAssembly` is not supported"), "{lack:?}");
    assert_eq!(place(&lack), Some((2, 10)));

    for code in [
        "if (typeof WebAssembly === 'object') WebAssembly.validate()",
        "if (globalThis.caches) caches.open()",
        "if ('WebSocketPair' in self) new WebSocketPair()",
        "try { new WebAssembly.Module() } catch {}",
        "const caches = []; caches.push()",
        "let a: WebAssembly.Module",
    ] {
        assert_eq!(read(code).await.unwrap().lack, None, "{code}");
    }

    for (body, sentence) in [
        ("new WebSocket('')", "WebSocket is not defined: the local sandbox does not support it"),
        ("Buffer.from('')", "Buffer is not defined: this version was deployed without Node.js"),
        ("require(path)", "Call it with a string literal"),
        ("new DOMParser()", "cheerio or linkedom"),
        ("await import('node:fs')", "deploy again"),
    ] {
        let error = script_error(Rig::handler(body).await.get("/").await);
        assert!(error.message.contains(sentence), "{error:?}");
    }
}

#[tokio::test]
async fn other_handlers_and_common_js_are_refused_by_name() {
    for (code, name) in [
        ("export default { fetch() {}, queue() {} }", "`queue` handler"),
        ("export default { async queue() {} }", "`queue` handler"),
        ("module.exports = { fetch() {} }", "Write `export default { fetch }`"),
    ] {
        let error = script_error(load(code).await);
        assert!(error.message.contains(name), "{code}: {error:?}");
    }
    // Some routers answer to any name.
    load("export default { __proto__: new Proxy({}, { get: () => () => {} }), fetch() {} }")
        .await
        .unwrap();
}
