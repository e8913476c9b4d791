//! Says what a script has reached for that the sandbox lacks. Those globals stay undefined, so that
//! a library which checks for one takes its other path.

/// Refused at deploy if they are used unchecked. The rest are common in libraries' unused corners.
pub const SEEN_AT_DEPLOY: [&str; 3] = ["WebAssembly", "WebSocketPair", "caches"];

const OTHER_WORKERS_GLOBALS: [&str; 4] = ["Cache", "CacheStorage", "EventSource", "WebSocket"];
const NODE_GLOBALS: [&str; 5] = ["Buffer", "__dirname", "global", "process", "require"];

pub fn at_deploy(name: &str) -> String {
    format!(
        "`{name}` is not supported in the local sandbox. Do without it, or check `typeof {name}` first"
    )
}

/// Adds to the engine's `ReferenceError`, which reads like a slip of the author's.
pub fn explain(message: String) -> String {
    let name = message.strip_prefix("ReferenceError: ");
    match name.and_then(|rest| rest.strip_suffix(" is not defined")) {
        Some(name) if SEEN_AT_DEPLOY.contains(&name) || OTHER_WORKERS_GLOBALS.contains(&name) => {
            format!("{message}: the local sandbox does not support it")
        }
        Some(name) if NODE_GLOBALS.contains(&name) => {
            format!("{message}: it belongs to Node.js, and a capability has the web's APIs")
        }
        _ => message,
    }
}

/// Why the module `name` cannot be imported.
pub fn import_advice(name: &str) -> &'static str {
    match name.split_once(':') {
        Some(("node", _)) => "`node:` modules are not supported. Use the web's APIs instead.",
        Some(("cloudflare", _)) => {
            "`cloudflare:` modules are not supported. Export a fetch handler, and use its `env`."
        }
        _ if name.ends_with(".wasm") => "WebAssembly is not supported.",
        _ => "a capability is one module, with no imports. Bundle what it needs into its code.",
    }
}
