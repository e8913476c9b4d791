//! The owner's npm settings, as far as they say where packages come from.

use std::collections::BTreeMap;

use url::Url;

const NPM: &str = "https://registry.npmjs.org/";

#[derive(Default)]
pub struct Npmrc(BTreeMap<String, String>);

impl Npmrc {
    /// `variable` reads the environment, which both overrides `registry` and fills in `${NAME}`.
    pub fn parse(text: &str, variable: impl Fn(&str) -> Option<String>) -> Self {
        let lines = text.lines().map(str::trim).filter(|line| !line.starts_with([';', '#']));
        let entry = |(key, value): (&str, &str)| {
            let value = value.trim();
            let value = match value.strip_prefix(['"', '\'']) {
                Some(quoted) => quoted.split(['"', '\'']).next(),
                None => value.split([';', '#']).next().map(str::trim),
            };
            (key.trim().to_owned(), expand(value.unwrap_or_default(), &variable))
        };
        let mut entries: BTreeMap<_, _> =
            lines.filter_map(|line| line.split_once('=')).map(entry).collect();
        let chosen = variable("npm_config_registry").or_else(|| variable("NPM_CONFIG_REGISTRY"));
        entries.extend(chosen.map(|registry| ("registry".to_owned(), registry)));
        entries.retain(|_, value| !value.is_empty());
        Self(entries)
    }

    /// For every package but those of a scope that has its own.
    pub fn set_registry(&mut self, url: &Url) {
        self.0.insert("registry".into(), url.to_string());
    }

    pub fn registry_of(&self, package: &str) -> &str {
        let scoped =
            package.split_once('/').and_then(|(scope, _)| self.0.get(&format!("{scope}:registry")));
        scoped.or(self.0.get("registry")).map_or(NPM, String::as_str)
    }

    /// The header for a request to `url`. npm's own registry gets none: no public package needs it, and
    /// it would open the owner's private ones to every agent. Without TLS, only a registry that the
    /// owner named in that way gets one.
    pub fn authorization(&self, url: &Url) -> Option<String> {
        let is_named = self.0.iter().any(|(key, value)| {
            key.ends_with("registry")
                && Url::parse(value).is_ok_and(|it| it.origin() == url.origin())
        });
        if is_npm(url) || (url.scheme() != "https" && !is_named) {
            return None;
        }
        let place = format!("//{}/", &url[url::Position::BeforeHost..url::Position::AfterPath]);
        let header = |(key, value): (&String, &String)| {
            let (prefix, field) = key.rsplit_once(':')?;
            let scheme = match field {
                "_authToken" => "Bearer",
                "_auth" => "Basic",
                _ => return None,
            };
            let prefix = format!("{}/", prefix.trim_end_matches('/'));
            (prefix.len() > 2 && place.starts_with(&prefix))
                .then(|| (prefix.len(), format!("{scheme} {value}")))
        };
        self.0.iter().filter_map(header).max().map(|(_, header)| header)
    }
}

pub fn is_npm(url: &Url) -> bool {
    url.domain().is_some_and(|host| host.trim_end_matches('.') == "registry.npmjs.org")
}

fn expand(value: &str, variable: impl Fn(&str) -> Option<String>) -> String {
    let mut parts = value.split("${");
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for (name, rest) in parts.map(|part| part.split_once('}').unwrap_or(("", part))) {
        expanded += &variable(name.trim_end_matches('?')).unwrap_or_default();
        expanded += rest;
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "; mirror\r\n registry = \"https://mirror.example/npm/\" \r\n\
        @acme:registry=https://acme.example # ours\r\n\
        //mirror.example/npm/:_authToken=${TOKEN}\r\n//acme.example:8443/:_auth=YTpi\r\n\
        //registry.npmjs.org/:_authToken=mine\r\n";

    fn npmrc() -> Npmrc {
        Npmrc::parse(TEXT, |name| (name == "TOKEN").then(|| "t0ken".into()))
    }

    #[test]
    fn a_scope_has_its_own_registry_and_the_environment_wins_over_the_file() {
        assert_eq!(npmrc().registry_of("@other/a"), "https://mirror.example/npm/");
        assert_eq!(npmrc().registry_of("@acme/a"), "https://acme.example");
        assert_eq!(Npmrc::default().registry_of("a"), NPM);
        let chosen =
            Npmrc::parse(TEXT, |name| (name == "NPM_CONFIG_REGISTRY").then(|| "http://b".into()));
        assert_eq!(chosen.registry_of("a"), "http://b");

        let (mut set, plain) = (npmrc(), "http://mirror.example/npm/".parse().unwrap());
        set.set_registry(&plain);
        assert_eq!(set.registry_of("a"), plain.as_str());
        assert_eq!(set.registry_of("@acme/a"), "https://acme.example");
        assert_eq!(set.authorization(&plain).as_deref(), Some("Bearer t0ken"));
    }

    #[test]
    fn a_token_goes_only_where_the_file_says_and_never_to_npm_itself() {
        for (url, header) in [
            ("https://mirror.example/npm/a", Some("Bearer t0ken")),
            ("https://acme.example:8443/a.tgz", Some("Basic YTpi")),
            ("https://acme.example/a", None),
            ("https://mirror.example/npm-other/a", None),
            ("https://mirror.example.org/npm/a", None),
            ("https://registry.npmjs.org/a", None),
            ("http://registry.npmjs.org/a", None),
            ("http://mirror.example/npm/a.tgz", None),
        ] {
            assert_eq!(npmrc().authorization(&url.parse().unwrap()).as_deref(), header, "{url}");
        }
    }
}
