use sigil_base::holds::{HoldChange, HoldTarget};
use sigil_core::AgentName;

use super::{Registry, Result, unreadable};

impl Registry {
    /// In an order in which they can be applied: a hold on every caller comes before its exceptions.
    pub async fn holds(&self) -> Result<Vec<HoldChange>> {
        let query = sqlx::query_as("SELECT kind, target, caller, held FROM holds ORDER BY caller");
        let read = |(kind, target, caller, held): (String, String, String, bool)| {
            let target = match kind.as_str() {
                "upstream" => HoldTarget::Upstream(target),
                _ => HoldTarget::Capability(target.try_into().map_err(unreadable)?),
            };
            let caller = (!caller.is_empty()).then(|| AgentName::parse_caller(&caller));
            Ok(HoldChange { target, caller: caller.transpose().map_err(unreadable)?, held })
        };
        query.fetch_all(&self.readers).await?.into_iter().map(read).collect()
    }

    pub async fn save_hold(&self, change: &HoldChange) -> Result<()> {
        let (kind, target) = match &change.target {
            HoldTarget::Capability(id) => ("capability", id.as_str()),
            HoldTarget::Upstream(name) => ("upstream", name.as_str()),
        };
        let caller = change.caller.as_ref().map_or("", AgentName::as_str);
        let mut transaction = self.begin().await?;
        let replaced = "DELETE FROM holds WHERE kind = ? AND target = ? AND ? IN ('', caller)";
        sqlx::query(replaced)
            .bind(kind)
            .bind(target)
            .bind(caller)
            .execute(&mut *transaction)
            .await?;
        // A row is needed only where it differs from what holds for every caller.
        let added = sqlx::query(
            "INSERT INTO holds SELECT ?1, ?2, ?3, ?4
             WHERE ?4 != EXISTS (SELECT 1 FROM holds WHERE kind = ?1 AND target = ?2 AND caller = '')",
        );
        let added = added.bind(kind).bind(target).bind(caller).bind(change.held);
        added.execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
