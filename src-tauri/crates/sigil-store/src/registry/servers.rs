//! MCP servers' lists of tools, and the owner's decisions on who may call them.

use sigil_api::wire::ToolGrantState;
use sigil_core::{AgentName, CapabilityId, Timestamp};

use super::{Registry, Result, unreadable};

/// A tool, and the agent that would call it.
pub type ToolCaller = (CapabilityId, AgentName);

#[derive(Clone, Debug, PartialEq)]
pub struct ToolGrantRecord {
    pub state: ToolGrantState,
    /// Of the tool, when it came to that state.
    pub fingerprint: String,
    pub at: Timestamp,
}

impl Registry {
    /// Each server's name, with its JSON.
    pub async fn server_listings(&self) -> Result<Vec<(String, String)>> {
        let query = sqlx::query_as("SELECT server, listing FROM server_listings");
        Ok(query.fetch_all(&self.readers).await?)
    }

    pub async fn save_server_listing(&self, server: &str, json: &str) -> Result<()> {
        let query = sqlx::query("INSERT OR REPLACE INTO server_listings VALUES (?, ?)");
        query.bind(server).bind(json).execute(&mut *self.write().await?).await?;
        Ok(())
    }

    /// With the grants of its tools.
    pub async fn forget_server(&self, server: &str) -> Result<()> {
        let mut transaction = self.begin().await?;
        for query in [
            "DELETE FROM server_listings WHERE server = ?",
            "DELETE FROM tool_grants WHERE tool GLOB ? || '.*'",
        ] {
            sqlx::query(query).bind(server).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn tool_grants(&self) -> Result<Vec<(ToolCaller, ToolGrantRecord)>> {
        let query = sqlx::query_as("SELECT tool, agent, state, fingerprint, at FROM tool_grants");
        let read =
            |(tool, agent, state, fingerprint, at): (String, String, String, String, i64)| {
                let agent = AgentName::parse(&agent).map_err(unreadable)?;
                let state = serde_json::from_str(&state).map_err(unreadable)?;
                let record = ToolGrantRecord { state, fingerprint, at: Timestamp(at) };
                Ok(((tool.try_into().map_err(unreadable)?, agent), record))
            };
        query.fetch_all(&self.readers).await?.into_iter().map(read).collect()
    }

    /// With no `record`, it is deleted.
    pub async fn save_tool_grant(
        &self,
        (tool, agent): &ToolCaller,
        record: Option<&ToolGrantRecord>,
    ) -> Result<()> {
        let query = match record {
            Some(_) => {
                "INSERT OR REPLACE INTO tool_grants SELECT ?1, name, ?3, ?4, ?5 FROM agents WHERE name = ?2"
            }
            None => "DELETE FROM tool_grants WHERE tool = ? AND agent = ?",
        };
        let mut query = sqlx::query(query).bind(tool.as_str()).bind(agent.as_str());
        if let Some(ToolGrantRecord { state, fingerprint, at }) = record {
            query = query
                .bind(serde_json::to_string(state).map_err(unreadable)?)
                .bind(fingerprint)
                .bind(at.0);
        }
        query.execute(&mut *self.write().await?).await?;
        Ok(())
    }
}
