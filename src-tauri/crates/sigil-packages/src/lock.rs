//! The exact versions that a capability's imports came to. It is stored as this JSON.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lock {
    /// The folder in `node_modules` for each `name@range` that the source imports.
    pub imports: BTreeMap<String, String>,
    /// By path, laid out as npm would, as in `node_modules/a/node_modules/b`.
    pub packages: BTreeMap<String, Locked>,
    /// The SHA-256 of the module that was bundled, which says what is taken from the packages.
    pub entry: String,
}

/// It has no address, so that it holds for any registry that has the same bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Locked {
    pub name: String,
    pub version: String,
    pub integrity: String,
    /// Each one that it cannot do without, and its range.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub dependencies: BTreeMap<String, String>,
}

impl Lock {
    /// The path, and the package, that an import came to.
    pub fn import(&self, request: &str) -> Option<(&str, &Locked)> {
        let folder = self.imports.get(request)?;
        Some((folder, self.packages.get(&format!("node_modules/{folder}"))?))
    }

    /// Those that the source itself imports, as in `yaml@2.8.1`.
    pub fn imported(&self) -> Vec<String> {
        let packages = self.imports.keys().filter_map(|request| self.import(request));
        packages.map(|(_, it)| it.label()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// What the package at `from` finds under `name`, by Node's rule: the nearest, looking upwards.
    pub fn visible(&self, mut from: &str, name: &str) -> Option<&Locked> {
        loop {
            if let Some(found) = self.packages.get(&format!("{from}/node_modules/{name}")) {
                return Some(found);
            }
            match from.rsplit_once("/node_modules/") {
                Some((outer, _)) => from = outer,
                None => return self.packages.get(&format!("node_modules/{name}")),
            }
        }
    }
}

impl Locked {
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }
}
