//! Says what a script has reached for that the sandbox lacks, and what to use instead. Those globals
//! stay undefined, so that a library which checks for one takes its other path.

/// Refused at deploy if they are used unchecked. The rest are common in libraries' unused corners.
pub const SEEN_AT_DEPLOY: [&str; 3] = ["WebAssembly", "WebSocketPair", "caches"];

/// What stands before and after the module's name when an import is refused.
pub const IMPORT: (&str, &str) = ("Cannot import \"", "\": ");

const BYTES: &str = "Use Uint8Array, with TextEncoder and TextDecoder for text, and its toBase64(), \
                     fromBase64(), toHex() and fromHex()";
const ENVIRONMENT: &str =
    "Take settings from the input, and secrets from `env`, with a SECRET: binding";
const FILES: &str = "There are no files. Keep data in a KV: binding";
const HTML: &str = "Use HTMLRewriter to read or change HTML";
const HTTP: &str = "Use fetch()";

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
    let advice = in_place_of_module(name.strip_prefix("node:").unwrap_or(name));
    let (why, otherwise) = match name.split_once(':') {
        Some(("node", _)) => ("`node:` modules are not supported", "Use the web's APIs instead"),
        Some(("cloudflare", _)) => {
            ("`cloudflare:` modules are not supported", "Export a fetch handler, and use its `env`")
        }
        _ if name.ends_with(".wasm") => ("WebAssembly is not supported", "Write it in JavaScript"),
        _ => ("a capability is one module, with no imports", "Bundle what it needs into its code"),
    };
    format!("{}{name}{}{why}. {}.", IMPORT.0, IMPORT.1, advice.unwrap_or(otherwise))
}

/// Why it is missing, and what to do.
fn in_place_of_global(name: &str) -> Option<(&'static str, &'static str)> {
    let workers = "the local sandbox does not support it";
    let node = "it belongs to Node.js, and a capability runs as on Cloudflare Workers";
    let browser = "it belongs to a browser, and a capability runs as on Cloudflare Workers";
    Some(match name {
        "WebAssembly" => (workers, "Write it in JavaScript"),
        "WebSocket" | "WebSocketPair" | "EventSource" => {
            (workers, "Use fetch() and streamed bodies")
        }
        "caches" | "Cache" | "CacheStorage" => {
            (workers, "Use a KV: binding or the deploy's `cache` field")
        }
        "Buffer" => (node, BYTES),
        "process" => (node, ENVIRONMENT),
        "require" => (
            node,
            "Use the globals fetch, crypto.subtle, URL and TextEncoder, or bundle the library into \
             the code",
        ),
        "module" | "exports" => (
            node,
            "Write `export default { fetch }` in `code`, or `return` the result in `execute`",
        ),
        "__dirname" | "__filename" => (node, FILES),
        "setImmediate" => (node, "Use setTimeout() or queueMicrotask()"),
        "global" => (node, "Use globalThis"),
        "window" => (browser, "Use globalThis"),
        "document" | "DOMParser" => (browser, HTML),
        "XMLHttpRequest" => (browser, HTTP),
        "localStorage" | "sessionStorage" => (browser, "Keep data in a KV: binding"),
        "Temporal" => {
            ("Cloudflare Workers do not have it either", "Use Date and Intl.DateTimeFormat")
        }
        _ => return None,
    })
}

/// For Node.js's modules, and the packages whose work a global does.
fn in_place_of_module(name: &str) -> Option<&'static str> {
    Some(match name.split('/').next()? {
        "buffer" => BYTES,
        "process" | "dotenv" => ENVIRONMENT,
        "fs" | "path" => FILES,
        "cheerio" | "jsdom" => HTML,
        "http" | "https" | "axios" | "node-fetch" | "undici" => HTTP,
        "crypto" | "uuid" => {
            "Use the global `crypto`: subtle.digest(), subtle.sign(), randomUUID() and getRandomValues()"
        }
        "url" | "querystring" => "Use the globals URL and URLSearchParams",
        "zlib" => "Use CompressionStream and DecompressionStream",
        "stream" => "Use ReadableStream and TransformStream",
        "events" => "Use EventTarget",
        "timers" => "Use setTimeout() or scheduler.wait()",
        _ => return None,
    })
}
