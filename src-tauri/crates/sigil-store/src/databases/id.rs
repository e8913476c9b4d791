//! Whose database it is, what it is called, and so which file it is.

use sigil_base::capability::check_binding_name;
use sigil_core::AgentName;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DatabaseId {
    pub agent: AgentName,
    name: String,
}

impl DatabaseId {
    pub fn new(agent: AgentName, name: &str) -> Result<Self, String> {
        check_binding_name(name).map(|()| Self { agent, name: name.to_owned() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// As in `alice--DB.3.db`. The number has a bit for each capital, since most disks ignore case.
    pub fn file_name(&self) -> String {
        let capitals = self
            .name
            .bytes()
            .rev()
            .fold(0_u64, |bits, letter| bits << 1 | u64::from(letter.is_ascii_uppercase()));
        format!("{}--{}.{capitals:x}.db", self.agent, self.name)
    }

    pub fn from_file_name(file: &str) -> Option<Self> {
        let (agent, rest) = file.split_once("--")?;
        let id = Self::new(AgentName::parse(agent).ok()?, rest.split('.').next()?).ok()?;
        (id.file_name() == file).then_some(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_only_in_case_get_different_files_and_are_read_back() {
        let id = |name| DatabaseId::new(AgentName::parse("claude-code").unwrap(), name).unwrap();
        let files = ["DB", "Db", "db"].map(|name| id(name).file_name());
        assert_eq!(files, ["claude-code--DB.3.db", "claude-code--Db.1.db", "claude-code--db.0.db"]);
        assert_eq!(DatabaseId::from_file_name(&files[1]), Some(id("Db")));
        assert_eq!(DatabaseId::from_file_name("claude-code--DB.3.db-wal"), None);
    }
}
