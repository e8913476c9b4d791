//! What the text in an `import` names.

/// Node.js's modules that may be imported without `node:`.
const BUILT_IN: &str = "assert async_hooks buffer child_process cluster console constants crypto \
    dgram diagnostics_channel dns domain events fs http http2 https inspector module net os path \
    perf_hooks process punycode querystring readline repl stream string_decoder sys timers tls \
    trace_events tty url util v8 vm wasi worker_threads zlib \
    assert/strict dns/promises fs/promises inspector/promises path/posix path/win32 readline/promises \
    stream/consumers stream/promises stream/web timers/promises util/types";

#[derive(Debug, PartialEq, Eq)]
pub enum Specifier<'a> {
    /// With its scheme. The engine has it, or refuses it by name.
    BuiltIn(String),
    Package(PackagePath<'a>),
    /// With the reason.
    Unusable(&'static str),
}

#[derive(Debug, PartialEq, Eq)]
pub struct PackagePath<'a> {
    pub name: &'a str,
    /// A range or a tag. Empty for the latest version.
    pub range: &'a str,
    /// Empty, or from its slash.
    pub subpath: &'a str,
}

impl<'a> Specifier<'a> {
    pub fn parse(text: &'a str) -> Self {
        if text.starts_with("node:") || text.starts_with("cloudflare:") {
            Self::BuiltIn(text.to_owned())
        } else if is_built_in(text) {
            Self::BuiltIn(format!("node:{text}"))
        } else if text.ends_with(".wasm") {
            Self::Unusable("WebAssembly is not supported")
        } else if text.starts_with(['.', '/']) {
            Self::Unusable(
                "a capability is one file. Put that code in it, or deploy it and use `requires`",
            )
        } else if text.contains("://") || text.starts_with("jsr:") {
            Self::Unusable(
                "packages come only from npm. Write the package's name, as in \"yaml\" or \"npm:yaml@2\"",
            )
        } else {
            PackagePath::parse(text.strip_prefix("npm:").unwrap_or(text))
                .map_or(Self::Unusable("that is not the name of a package"), Self::Package)
        }
    }
}

impl<'a> PackagePath<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let scope = if text.starts_with('@') { text.find('/')? + 1 } else { 0 };
        let end = text[scope..].find('/').map_or(text.len(), |slash| scope + slash);
        let (name, range) = match text[scope..end].find('@') {
            Some(at) => (&text[..scope + at], &text[scope + at + 1..end]),
            None => (&text[..end], ""),
        };
        let subpath = text[end..].trim_end_matches('/');
        let stays_inside = !subpath.split(['/', '\\']).any(|step| step == "..");
        (is_package_name(name) && stays_inside).then_some(Self { name, range, subpath })
    }
}

pub fn is_built_in(text: &str) -> bool {
    BUILT_IN.split(' ').any(|name| name == text)
}

/// One that passes is safe in a URL's path, and as a folder on any system.
pub fn is_package_name(name: &str) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && part.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b))
    };
    let parts = name.strip_prefix('@').and_then(|scoped| scoped.split_once('/'));
    name.len() <= 214
        && parts.map_or_else(|| is_plain(name), |(scope, rest)| is_plain(scope) && is_plain(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_has_a_name_a_range_and_a_subpath() {
        for (text, name, range, subpath) in [
            ("yaml", "yaml", "", ""),
            ("npm:yaml@2", "yaml", "2", ""),
            ("date-fns@^3.1/locale/de", "date-fns", "^3.1", "/locale/de"),
            ("npm:@noble/hashes@1.4.0/sha256", "@noble/hashes", "1.4.0", "/sha256"),
            ("@std/path", "@std/path", "", ""),
            ("buffer/", "buffer", "", ""),
            ("punycode/punycode.js", "punycode", "", "/punycode.js"),
            ("npm:events", "events", "", ""),
        ] {
            assert_eq!(
                Specifier::parse(text),
                Specifier::Package(PackagePath { name, range, subpath })
            );
        }
    }

    #[test]
    fn nodes_modules_need_no_prefix() {
        assert_eq!(Specifier::parse("fs/promises"), Specifier::BuiltIn("node:fs/promises".into()));
    }

    #[test]
    fn what_could_name_another_place_is_no_package() {
        for text in [
            "",
            "..",
            "/etc/hosts",
            "@a",
            "@../b",
            "@a/..",
            "a/../../b",
            "a b",
            "a?b",
            "C:\\a",
            "https://esm.sh/a",
        ] {
            assert!(matches!(Specifier::parse(text), Specifier::Unusable(_)), "{text}");
        }
    }
}
