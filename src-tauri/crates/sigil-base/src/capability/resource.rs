//! The things outside itself that a capability can ask for, and how they are written.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sigil_api::text::shorten;
use url::{Host, Url};

use crate::config::check_name;

const HOSTS_PER_SECRET: usize = 8;
const NOTIFY: &str = "NOTIFY";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Binding {
    D1(String),
    R2(String),
    Kv(String),
    /// The code gets its value.
    Secret(String),
    /// The code gets a placeholder, and only these hosts get the value.
    SealedSecret(String, Box<[SecretHost]>),
    /// By the name of its pool.
    Model(String),
    /// One of the owner's MCP servers.
    Server(String),
    /// Tells the owner.
    Notify,
}

/// In the form that the URL parser gives it, so that two spellings of one address are equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HostPort {
    pub host: Host,
    pub port: u16,
}

/// A host that may be sent a sealed secret: on this port, or with none on any.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SecretHost {
    host: Host,
    port: Option<u16>,
}

/// What the owner grants.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Secret(String),
    SealedSecret(String, SecretHost),
    Host(HostPort),
    Model(String),
    Folder {
        path: String,
        write: bool,
    },
    /// One at Cloudflare. That on this machine needs no grant.
    D1(String),
    R2(String),
    /// To use an MCP server where its author's own access is not leave enough.
    Server(String),
    /// To run by itself, at the times of this cron expression, and in the zone that follows it if any does.
    Schedule(String),
}

pub fn check_binding_name(name: &str) -> Result<(), String> {
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    if is_identifier && name.len() <= 64 && !["deps", "__proto__"].contains(&name) {
        return Ok(());
    }
    Err(format!(
        "{:?} cannot be a name in `env`: use up to 64 letters, digits and underscores, as in API_KEY",
        shorten(name, 70)
    ))
}

fn server_name(text: &str) -> Result<String, String> {
    let checked = sigil_core::check_server_name(text).map(|()| text.to_owned());
    checked.map_err(|error| error.to_string().trim_end_matches('.').to_owned())
}

impl Binding {
    pub fn name(&self) -> &str {
        match self {
            Self::D1(name)
            | Self::R2(name)
            | Self::Kv(name)
            | Self::Secret(name)
            | Self::SealedSecret(name, _)
            | Self::Server(name)
            | Self::Model(name) => name,
            Self::Notify => NOTIFY,
        }
    }

    /// A sealed secret is granted host by host.
    pub fn secret_grants(&self) -> Vec<Resource> {
        match self {
            Self::Secret(name) => vec![Resource::Secret(name.clone())],
            Self::SealedSecret(name, hosts) => hosts
                .iter()
                .map(|host| Resource::SealedSecret(name.clone(), host.clone()))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The host by which the sandbox names a `MODEL:` binding. It can never be a real one.
    pub fn model_host(pool: &str) -> String {
        let (first, second) = pool.as_bytes().split_at(pool.len() / 2);
        format!("m{}.m{}.invalid", hex::encode(first), hex::encode(second))
    }
}

impl FromStr for Binding {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shown = shorten(text, 70);
        let binding = match text.split_once(':') {
            Some(("D1", name)) => Self::D1(name.to_owned()),
            Some(("R2", name)) => Self::R2(name.to_owned()),
            None if text == NOTIFY => Self::Notify,
            // By analogy with the others, which all have a name.
            Some((NOTIFY, NOTIFY)) => Self::Notify,
            Some(("KV", name)) => Self::Kv(name.to_owned()),
            Some(("SECRET", secret)) => match secret.split_once('@') {
                Some((name, hosts)) => {
                    Self::SealedSecret(name.to_owned(), SecretHost::list(hosts)?)
                }
                None => Self::Secret(secret.to_owned()),
            },
            // A pool's name may hold hyphens, and is then read as `env["a-b"]`.
            Some(("MODEL", pool)) if pool != "deps" => {
                return check_name(pool).map(|()| Self::Model(pool.to_owned()));
            }
            Some(("MCP", server)) if server != "deps" => {
                return server_name(server).map(Self::Server);
            }
            _ => {
                return Err(format!(
                    "{shown:?} is not a binding: write KV:NAME, SECRET:NAME@HOST, SECRET:NAME, MODEL:POOL, MCP:SERVER, D1:NAME, R2:NAME or NOTIFY"
                ));
            }
        };
        check_binding_name(binding.name()).map(|()| binding)
    }
}

impl HostPort {
    pub fn of(url: &Url) -> Option<Self> {
        Some(Self { host: url.host()?.to_owned(), port: url.port_or_known_default()? })
    }
}

impl FromStr for HostPort {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (host, port) =
                text.rsplit_once(':').filter(|_| text.len() <= 260 && !text.contains('*'))?;
            Some(Self {
                host: Host::parse(host).ok()?,
                port: port.parse().ok().filter(|port| *port != 0)?,
            })
        };
        parse().ok_or_else(|| {
            format!("{:?} is not a host and port: write it as in 127.0.0.1:8080", shorten(text, 70))
        })
    }
}

impl SecretHost {
    pub fn covers(&self, target: &HostPort) -> bool {
        self.host == target.host && self.port.is_none_or(|port| port == target.port)
    }

    pub fn join(hosts: &[Self]) -> String {
        hosts.iter().map(Self::to_string).collect::<Vec<_>>().join(",")
    }

    fn list(text: &str) -> Result<Box<[Self]>, String> {
        let mut hosts =
            text.split(',').map(|it| it.trim().parse()).collect::<Result<Vec<_>, _>>()?;
        hosts.sort();
        hosts.dedup();
        if hosts.len() > HOSTS_PER_SECRET {
            return Err(format!("a secret can be sealed for at most {HOSTS_PER_SECRET} hosts"));
        }
        Ok(hosts.into())
    }
}

impl FromStr for SecretHost {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(HostPort { host, port }) = text.parse() {
            return Ok(Self { host, port: Some(port) });
        }
        let host = Host::parse(text).ok().filter(|_| text.len() <= 260 && !text.contains('*'));
        host.map(|host| Self { host, port: None }).ok_or_else(|| {
            format!(
                "{:?} is not a host: write it with no scheme, path or wildcard, as in \
                 SECRET:API_KEY@api.example.com",
                shorten(text, 70)
            )
        })
    }
}

impl Resource {
    /// The name of the secret, whether it is sealed or not.
    pub fn secret(&self) -> Option<&str> {
        match self {
            Self::Secret(name) | Self::SealedSecret(name, _) => Some(name),
            _ => None,
        }
    }

    /// One, or several where a sealed secret is written with several hosts.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, String> {
        if text.starts_with("SECRET:") {
            return Ok(text.parse::<Binding>()?.secret_grants());
        }
        Ok(vec![text.parse()?])
    }
}

impl FromStr for Resource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("D1", name)) => check_binding_name(name).map(|()| Self::D1(name.to_owned())),
            Some(("R2", name)) => check_binding_name(name).map(|()| Self::R2(name.to_owned())),
            Some(("SECRET", secret)) => match secret.split_once('@') {
                Some((name, host)) => check_binding_name(name)
                    .and_then(|()| Ok(Self::SealedSecret(name.to_owned(), host.parse()?))),
                None => check_binding_name(secret).map(|()| Self::Secret(secret.to_owned())),
            },
            Some(("MODEL", pool)) => check_name(pool).map(|()| Self::Model(pool.to_owned())),
            Some((access @ ("READ" | "WRITE"), path)) => {
                Ok(Self::Folder { path: path.to_owned(), write: access == "WRITE" })
            }
            Some(("MCP", server)) => server_name(server).map(Self::Server),
            Some(("SCHEDULE", cron)) => Ok(Self::Schedule(cron.to_owned())),
            Some(("HOST", host)) => host.parse().map(Self::Host),
            _ => Err(format!(
                "{:?} is not a grant: write SECRET:NAME@HOST, SECRET:NAME, MODEL:POOL, MCP:SERVER, HOST:host:port, READ:FOLDER, WRITE:FOLDER or SCHEDULE:CRON",
                shorten(text, 70)
            )),
        }
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::D1(name) => write!(f, "D1:{name}"),
            Self::R2(name) => write!(f, "R2:{name}"),
            Self::Kv(name) => write!(f, "KV:{name}"),
            Self::Server(name) => write!(f, "MCP:{name}"),
            Self::Notify => f.write_str(NOTIFY),
            Self::Secret(name) => write!(f, "SECRET:{name}"),
            Self::SealedSecret(name, hosts) => {
                write!(f, "SECRET:{name}@{}", SecretHost::join(hosts))
            }
            Self::Model(pool) => write!(f, "MODEL:{pool}"),
        }
    }
}

impl fmt::Display for HostPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

impl fmt::Display for SecretHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            Some(port) => write!(f, "{}:{port}", self.host),
            None => self.host.fmt(f),
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::D1(name) => write!(f, "D1:{name}"),
            Self::R2(name) => write!(f, "R2:{name}"),
            Self::Secret(name) => write!(f, "SECRET:{name}"),
            Self::SealedSecret(name, host) => write!(f, "SECRET:{name}@{host}"),
            Self::Model(pool) => write!(f, "MODEL:{pool}"),
            Self::Server(name) => write!(f, "MCP:{name}"),
            Self::Schedule(cron) => write!(f, "SCHEDULE:{cron}"),
            Self::Host(host) => write!(f, "HOST:{host}"),
            Self::Folder { path, write: false } => write!(f, "READ:{path}"),
            Self::Folder { path, write: true } => write!(f, "WRITE:{path}"),
        }
    }
}

macro_rules! stored_as_text {
    ($($type:ty),*) => {$(
        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }
    )*};
}

stored_as_text!(Binding, HostPort);
