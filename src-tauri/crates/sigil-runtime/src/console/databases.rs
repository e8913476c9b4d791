//! The owner's view of the D1 databases on this machine.

use serde::Deserialize;
use serde_json::Value;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::wire::{DatabaseName, DatabaseView, Removed, SqlAnswer, SqlQuery};
use sigil_core::AgentName;
use sigil_store::databases::{Client, DatabaseId, SqlError};

use super::Console;

#[derive(Deserialize)]
struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Value>>,
    truncated: bool,
    meta: Meta,
}

#[derive(Deserialize)]
struct Meta {
    changes: u64,
    duration: f64,
}

impl Console {
    pub fn databases(&self) -> Vec<DatabaseView> {
        let view = |(id, bytes): (DatabaseId, u64)| DatabaseView {
            agent: id.agent.to_string(),
            database: id.name().into(),
            bytes,
        };
        self.gateway.databases.list().into_iter().map(view).collect()
    }

    pub async fn query_database(&self, query: SqlQuery) -> ApiResult<SqlAnswer> {
        let SqlQuery { agent, database, sql, params, write } = query;
        let id = self.existing_database(&agent, &database)?;
        let statements = serde_json::json!([{ "sql": sql, "params": params }]).to_string().into();
        let (client, limit) =
            (Client::Owner { may_write: write }, self.settings.load().local.timeout.0);
        let json = self.gateway.databases.run(id, statements, client, limit).await;
        let json = json.map_err(|error| match error {
            SqlError::WouldWrite => ErrorCode::InvalidRequest
                .says("The statement would change the database, so it was not run. Send it with `write`.")
                .about("write"),
            SqlError::Stopped => ErrorCode::Timeout.says("The statement ran past local.timeout, and changed nothing."),
            SqlError::Unusable(_) => ErrorCode::StorageFailed.says(format!("The statement failed: {error}.")),
            _ => ErrorCode::InvalidRequest.says(format!("The statement failed: {error}.")).about("sql"),
        })?;
        let read = tokio::task::spawn_blocking(move || serde_json::from_slice(&json)).await?;
        let [Table { columns, rows, truncated, meta }] =
            read.map_err(|error| ErrorCode::Internal.says(error.to_string()))?;
        Ok(SqlAnswer {
            columns,
            rows,
            truncated,
            changes: meta.changes,
            duration_ms: meta.duration,
        })
    }

    pub async fn delete_database(&self, name: &DatabaseName) -> ApiResult<Removed> {
        self.remove_database(self.existing_database(&name.agent, &name.database)?).await?;
        Ok(Removed { removed: name.database.clone() })
    }

    pub(super) async fn remove_database(&self, id: DatabaseId) -> ApiResult<()> {
        let name = id.name().to_owned();
        self.gateway.databases.delete(id).await.map_err(|error| {
            ErrorCode::StorageFailed
                .says(format!("The database {name} could not be deleted: {error}."))
        })
    }

    fn existing_database(&self, agent: &str, name: &str) -> ApiResult<DatabaseId> {
        let agent =
            AgentName::parse(agent).map_err(|error| ApiError::from(error).about("agent"))?;
        let found =
            self.gateway.databases.of_agent(&agent).into_iter().find(|id| id.name() == name);
        found.ok_or_else(|| {
            ErrorCode::NotFound.says(format!("{agent} has no such database. See /_api/databases."))
        })
    }
}
