use sigil_api::wire::{InboxCounts, InboxItem, InboxSelection};
use sqlx::SqliteExecutor;

use super::{Registry, Result};

impl Registry {
    /// The newest first.
    pub async fn inbox(&self, before: Option<u64>, limit: u32) -> Result<Vec<InboxItem>> {
        let query = sqlx::query_as(
            "SELECT id, capability, title, body, at, read FROM inbox WHERE id < ? ORDER BY id DESC LIMIT ?",
        );
        let rows = query.bind(row_id(before.unwrap_or(u64::MAX))).bind(limit);
        let item = |(id, capability, title, body, at, read)| InboxItem {
            id,
            capability,
            title,
            body,
            at,
            read,
        };
        Ok(rows.fetch_all(&self.readers).await?.into_iter().map(item).collect())
    }

    pub async fn inbox_counts(&self) -> Result<InboxCounts> {
        counts(&self.readers).await
    }

    /// Returns its id. Beyond `keep`, the capability with the most items loses one that has been read, or
    /// else its oldest.
    pub async fn add_to_inbox(&self, item: &InboxItem, keep: u64) -> Result<(u64, InboxCounts)> {
        let mut transaction = self.begin().await?;
        let insert =
            sqlx::query_scalar("INSERT INTO inbox VALUES (NULL, ?, ?, 0, ?, ?) RETURNING id");
        let insert = insert.bind(&item.capability).bind(item.at).bind(&item.title).bind(&item.body);
        let id = insert.fetch_one(&mut *transaction).await?;
        for _ in keep..counts(&mut *transaction).await?.total {
            let trim = "DELETE FROM inbox WHERE id = (
                SELECT id FROM inbox WHERE capability =
                    (SELECT capability FROM inbox GROUP BY capability ORDER BY count(*) DESC, min(id) LIMIT 1)
                ORDER BY read DESC, id LIMIT 1
            )";
            sqlx::query(trim).execute(&mut *transaction).await?;
        }
        let counts = counts(&mut *transaction).await?;
        transaction.commit().await?;
        Ok((id, counts))
    }

    pub async fn mark_inbox_read(&self, selection: InboxSelection) -> Result<InboxCounts> {
        self.change_inbox(
            "UPDATE inbox SET read = 1 WHERE id BETWEEN ? AND ? AND NOT read",
            selection,
        )
        .await
    }

    pub async fn delete_from_inbox(&self, selection: InboxSelection) -> Result<InboxCounts> {
        self.change_inbox("DELETE FROM inbox WHERE id BETWEEN ? AND ?", selection).await
    }

    async fn change_inbox(
        &self,
        statement: &'static str,
        selection: InboxSelection,
    ) -> Result<InboxCounts> {
        let (first, last) = match selection {
            InboxSelection::Id(id) => (id, id),
            InboxSelection::UpTo(id) => (0, id),
        };
        let mut connection = self.write().await?;
        sqlx::query(statement)
            .bind(row_id(first))
            .bind(row_id(last))
            .execute(&mut *connection)
            .await?;
        counts(&mut *connection).await
    }
}

async fn counts(database: impl SqliteExecutor<'_>) -> Result<InboxCounts> {
    let query = sqlx::query_as("SELECT count(*), count(*) FILTER (WHERE NOT read) FROM inbox");
    let (total, unread) = query.fetch_one(database).await?;
    Ok(InboxCounts { total, unread })
}

fn row_id(id: u64) -> i64 {
    id.try_into().unwrap_or(i64::MAX)
}
