//! Says what a script has reached for that the sandbox lacks, and what to use instead. Those globals
//! stay undefined, so that a library which checks for one takes its other path.

/// Refused at deploy if they are used unchecked. The rest are common in libraries' unused corners.
pub const SEEN_AT_DEPLOY: [&str; 3] = ["WebAssembly", "WebSocketPair", "caches"];

/// What stands before and after the module's name when an import is refused.
pub const IMPORT: (&str, &str) = ("Cannot import \"", "\": ");

const JAVASCRIPT: &str = "Write it in JavaScript, or import a package that is pure JavaScript";

pub fn at_deploy(name: &str) -> String {
    let advice = in_place_of_global(name).map_or("Do without it", |(_, advice)| advice);
    format!(
        "`{name}` is not supported in the local sandbox. {advice}, or check `typeof {name}` first"
    )
}

/// Adds to the engine's `ReferenceError`, which reads like a slip of the author's.
pub fn explain(message: String) -> String {
    let name = message.strip_prefix("ReferenceError: ");
    match name.and_then(|rest| rest.strip_suffix(" is not defined")).and_then(in_place_of_global) {
        Some((why, advice)) => format!("{message}: {why}. {advice}"),
        None => message,
    }
}

pub fn refuse_import(name: &str) -> String {
    let (why, advice) = match name.split_once(':') {
        Some(("cloudflare", _)) => {
            ("`cloudflare:` modules are not supported", "Export a fetch handler, and use its `env`")
        }
        _ if name.ends_with(".wasm") => ("WebAssembly is not supported", JAVASCRIPT),
        Some(("http" | "https", _)) => {
            ("a module cannot come from a URL", "Import the npm package by its name")
        }
        _ if name.starts_with(['.', '/']) => (
            "a capability is one file",
            "Put that code in it, or in another capability that it has as a dependency",
        ),
        Some(("node", _)) => (
            "Node.js has no such module, or this version was deployed without Node.js's",
            "Check the name, write it as a string literal, and deploy again",
        ),
        _ => (
            "packages are fetched at the deploy, and this one was not",
            "Name it by a string literal in the capability's own source, and deploy again",
        ),
    };
    format!("{}{name}{}{why}. {advice}.", IMPORT.0, IMPORT.1)
}

/// Why it is missing, and what to do.
fn in_place_of_global(name: &str) -> Option<(&'static str, &'static str)> {
    let workers = "the local sandbox does not support it";
    let common_js = "it belongs to CommonJS, and a capability is an ES module";
    let browser = "it belongs to a browser, and a capability runs as on Node.js or Workers";
    Some(match name {
        "WebAssembly" => (workers, JAVASCRIPT),
        "WebSocket" | "WebSocketPair" | "EventSource" => {
            (workers, "Use fetch() and streamed bodies")
        }
        "caches" | "Cache" | "CacheStorage" => {
            (workers, "Use a KV: binding or the deploy's `cache` field")
        }
        "Buffer" | "process" | "global" | "setImmediate" | "clearImmediate" => (
            "this version was deployed without Node.js's globals",
            "Deploy it again, with that name in its source",
        ),
        "require" => (
            "packages are fetched at the deploy, so it cannot take a computed name",
            "Call it with a string literal, as in require(\"yaml\"), and deploy again",
        ),
        "module" | "exports" => (
            common_js,
            "Write `export default { fetch }` in `code`, or `return` the result in `execute`",
        ),
        "__dirname" | "__filename" => {
            (common_js, "It has no folder of its own, so name a path in one of its `folders`")
        }
        "window" => (browser, "Use globalThis"),
        "document" | "DOMParser" => {
            (browser, "Import a package such as cheerio or linkedom, or use HTMLRewriter")
        }
        "XMLHttpRequest" => (browser, "Use fetch()"),
        "localStorage" | "sessionStorage" => (browser, "Keep data in a KV: binding"),
        "Temporal" => {
            ("Cloudflare Workers do not have it either", "Use Date and Intl.DateTimeFormat")
        }
        _ => return None,
    })
}
