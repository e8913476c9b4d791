//! What a program with Node's APIs and a bundle can import, and how its errors are placed.

use std::time::Duration;

use sigil_sandbox::{Binding, Failure, Imports, Limits, Program, Source};

use super::{HOME, with_node};
use crate::rig::*;

const ALL: &str = r#"import * as packages from "./packages.js";"#;

fn importing(source: Source, statements: &str, bundle: Option<&str>) -> Program {
    let imports = Imports { statements: statements.into(), bundle: bundle.map(Into::into) };
    Program { imports: Some(imports), ..with_node(source) }
}

fn execute(body: &str) -> Program {
    with_node(Source::Execute(body.into()))
}

fn with_bundle(body: &str, bundle: &str) -> Program {
    importing(Source::Execute(body.into()), ALL, Some(bundle))
}

async fn run(program: Program) -> Result<String, Failure> {
    let answer = Rig::load(&sandbox(), program, LIMITS).await?.get("/").await?;
    Ok(String::from_utf8(bytes(answer.into_body()).await.into()).unwrap())
}

#[tokio::test]
async fn a_program_without_node_has_none_of_it() {
    let body = "return [typeof Buffer, typeof process, typeof global, typeof setImmediate,
        typeof setTimeout(() => {}), await import('node:path').then(() => 1, () => 0)].join()";
    let plain = run(program(Source::Execute(body.into()))).await.unwrap();
    assert_eq!(plain, "undefined,undefined,undefined,undefined,number,0");
    assert_eq!(run(execute(body)).await.unwrap(), "function,object,object,function,object,1");
}

#[tokio::test]
async fn node_costs_a_program_only_what_it_uses() {
    let size = async |program| {
        Rig::load(&sandbox(), program, LIMITS).await.unwrap().instance.memory_bytes()
    };
    let using = |code| with_node(Source::Module(format!("{code}; {}", handler("")).into()));
    let plain = size(module(&handler(""))).await;
    assert!(size(using("")).await < plain + (16 << 10));
    assert!(size(using("Buffer")).await < plain + (256 << 10));
}

#[tokio::test]
async fn every_way_to_a_module_gives_the_same_object() {
    let statements = r#"import path, { join } from "node:path"; import * as bare from "path";
        import { createRequire } from "node:module";"#;
    let body = "return [bare.default, (await import('path')).default, createRequire(import.meta.url)('path'),
        process.getBuiltinModule('node:path')].every((it) => it === path) && join === bare.join";
    let program = importing(Source::Execute(body.into()), statements, None);
    assert_eq!(run(program).await.unwrap(), "true");
}

#[tokio::test]
async fn the_environment_is_the_text_bindings_and_the_home() {
    let bindings = vec![
        Binding::Text { name: "KEY".into(), value: "value".into() },
        Binding::Kv { name: "STORE".into() },
    ];
    let body = "return [process.env, process.cwd(), (await import('os')).homedir()]";
    let answer = run(Program { bindings, ..execute(body) }).await.unwrap();
    assert_eq!(answer, format!(r#"[{{"HOME":"{HOME}","KEY":"value"}},"/work","{HOME}"]"#));
}

#[tokio::test]
async fn what_is_not_there_is_refused_by_name() {
    for (body, sentence) in [
        ("await import('sigil:core')", "Cannot import \"sigil:core\""),
        ("await import('sigil:node/fs')", "Cannot import \"sigil:node/fs\""),
        ("await import('./packages.js')", "a capability is one file"),
        ("await import('cloudflare:sockets')", "`cloudflare:` modules"),
        ("await import('./a.wasm')", "WebAssembly is not supported"),
        ("await import('node:nothing')", "no such module"),
        ("await import('sqlite')", "string literal"),
        ("process.getBuiltinModule('module').createRequire('/')('yaml')", "string literal"),
        ("(await import('child_process')).execSync('ls')", "child_process.execSync is not"),
        ("new (await import('node:net')).Socket().connect(1)", "net.Socket is not supported"),
        ("(await import('http')).createServer()", "export a fetch handler"),
        ("await (await import('fs/promises')).symlink('a', 'b')", "fs.symlink is not supported"),
        ("process.exit(1)", "process.exit is not supported"),
        ("__dirname", "one of its `folders`"),
    ] {
        let error = script_error(run(execute(body)).await);
        assert!(error.message.contains(sentence), "{body}: {error:?}");
    }
}

#[tokio::test]
async fn a_missing_export_is_named() {
    let statements = r#"import { readFiles } from "node:fs";"#;
    for source in [Source::Execute("".into()), Source::Module(handler("").into())] {
        let error = script_error(run(importing(source, statements, None)).await);
        assert!(error.message.contains("'readFiles' in module 'node:fs'"), "{error:?}");
    }
}

#[tokio::test]
async fn statements_change_no_syntax_error() {
    let statements = r#"import fs from "node:fs";"#;
    for source in [
        Source::Execute("if (input) {\n  f(".into()),
        Source::Execute("return 1 }; function rest() {".into()),
        Source::Module("export default {\n fetch() {".into()),
        Source::Module("\nconst a = ;".into()),
    ] {
        let alone = script_error(run(program(source.clone())).await);
        assert_eq!(script_error(run(importing(source, statements, None)).await), alone);
    }
}

#[tokio::test]
async fn an_error_deep_in_a_package_has_the_authors_line() {
    let bundle = "export function dive(depth) { if (depth) dive(depth - 1); else null.x; }";
    let statements = format!("{ALL} function helper() {{ packages.dive(40); }}");
    for source in
        [Source::Execute("\nhelper();".into()), Source::Module(handler("helper();").into())]
    {
        let error = script_error(run(importing(source, &statements, Some(bundle))).await);
        assert_eq!(error.line, Some(2), "{error:?}");
        assert_eq!(error.stack.unwrap().lines().count(), 1);
    }
}

#[tokio::test]
async fn only_a_program_with_packages_generates_code_in_a_call() {
    let body = "const local = 2; return new Function('return 40')() + eval('local')";
    assert_eq!(run(with_bundle(body, "")).await.unwrap(), "42");
    assert!(script_error(run(execute(body)).await).message.starts_with("EvalError"));
}

#[tokio::test]
async fn a_package_reads_call_sites_and_gets_no_function() {
    let bundle = "export function sites() {
        const holder = {};
        Error.prepareStackTrace = (_, sites) => sites;
        Error.captureStackTrace(holder);
        const all = [holder.stack, new Error().stack];
        Error.prepareStackTrace = undefined;
        return all;
    }";
    let body = "\nconst all = packages.sites();
        return [
          ...all.map(([inner, outer]) => `${inner.getFunctionName()} ${outer.getFileName()}:${outer.getLineNumber()}`),
          all.flat().some((site) => site.getFunction() || site.getThis()), typeof new Error().stack,
        ].join()";
    let expected = format!("sites {NAME}:2,sites {NAME}:2,false,string");
    assert_eq!(run(with_bundle(body, bundle)).await.unwrap(), expected);
}

#[tokio::test]
async fn a_package_reads_the_last_match() {
    let bundle =
        "export const year = (text) => /(\\d+)-/.test(text) && [RegExp.$1, RegExp.rightContext];";
    let answer = run(with_bundle("return packages.year('in 2024-03')", bundle)).await;
    assert_eq!(answer.unwrap(), r#"["2024","03"]"#);
}

#[tokio::test]
async fn a_package_uses_punctuation_in_a_pattern_with_set_notation() {
    let bundle =
        r#"export const pattern = new RegExp("(?<sign>-)?::[\\d--[0-4]]{1,2}(?=/)","gv");"#;
    let body = "return [...'::1/ -::78/'.match(packages.pattern), /a/.constructor === RegExp]";
    assert_eq!(run(with_bundle(body, bundle)).await.unwrap(), r#"["-::78",true]"#);
}

#[tokio::test]
async fn a_package_that_looks_for_its_own_files_is_told_why_there_are_none() {
    let bundle = "import fs from 'fs'; fs.readFileSync('/bundle/font.afm');";
    let error = script_error(run(with_bundle("", bundle)).await);
    assert!(error.message.contains("deployed without its data files"), "{error:?}");
}

#[tokio::test]
async fn a_request_that_the_parent_fails_keeps_its_words_and_gains_a_code() {
    let body = "const { get } = await import('node:https');
        const error = await new Promise((done) => get('https://api.test').on('error', done));
        return `${error.code} ${error.message}`";
    let rig = Rig::load(&sandbox(), execute(body), LIMITS).await.unwrap();
    for (code, message) in [
        ("EACCES", "fetch to api.test is refused: it is a private address."),
        ("ECONNREFUSED", "fetch to api.test failed: Connection refused (os error 111)"),
        ("ENOTFOUND", "fetch to api.test failed: failed to lookup address information"),
    ] {
        let call = rig.begin("/");
        rig.seen.fetches.next().await.refuse(message);
        assert_eq!(text(call).await, format!("{code} {message}"));
    }
}

#[tokio::test]
async fn output_goes_to_the_log_and_a_timer_without_a_ref_ends_in_silence() {
    let body = "setInterval(() => {}, 1e6).unref(); setTimeout(() => {}, 1e6).unref();
        process.nextTick(() => { throw new Error('first'); });
        process.nextTick(() => process.stdout.write('second\\n'));";
    let rig = Rig::load(&sandbox(), execute(body), LIMITS).await.unwrap();
    rig.text("/").await;
    rig.seen.ended.next().await;
    let logs = rig.logs();
    let heads = Vec::from_iter(logs.iter().filter_map(|log| log.lines().next()));
    assert_eq!(heads, ["Uncaught Error: first", "second"]);
}

#[tokio::test]
async fn native_work_stops_at_the_limits() {
    let short = Duration::from_millis(300);
    let memory = (Limits { memory_bytes: 32 * MB, ..LIMITS }, Failure::MemoryLimit(32 * MB));
    let cpu = (Limits { cpu_time: short, ..LIMITS }, Failure::CpuLimit(short));
    for (body, (limits, failure)) in [
        ("crypto.scryptSync('', '', 1, { N: 2 ** 17, maxmem: 2 ** 30 })", &memory),
        (
            "zlib.gunzipSync(Buffer.concat(Array(99).fill(zlib.gzipSync(Buffer.alloc(2 ** 20)))))",
            &memory,
        ),
        ("for (const held = []; ; held.at(-1).write('a')) held.push(zlib.createGzip())", &memory),
        ("Buffer.alloc(12 << 20, 0xff).toString()", &memory),
        ("crypto.pbkdf2Sync('', '', 2 ** 31 - 1, 32, 'sha256')", &cpu),
        ("(function again() { process.nextTick(again); })()", &cpu),
    ] {
        let body = format!("{body}; await new Promise(setImmediate)");
        let statements = r#"import crypto from "crypto"; import zlib from "zlib";"#;
        let program = importing(Source::Execute(body.as_str().into()), statements, None);
        let mut rig = Rig::load(&sandbox(), program, LIMITS).await.unwrap();
        rig.limits = *limits;
        assert_eq!(rig.get("/").await.err().as_ref(), Some(failure), "{body}");
    }
}
