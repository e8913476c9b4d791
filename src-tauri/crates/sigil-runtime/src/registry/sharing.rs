use sigil_core::{AgentName, Timestamp};

use super::{Registry, Result, unreadable};
use crate::sharing::Certificate;

type Row = (String, String, String, i64, i64);

impl Registry {
    pub async fn certificates(&self) -> Result<Vec<Certificate>> {
        let query = "SELECT fingerprint, agent, label, issued_at, expires_at FROM certificates";
        let rows: Vec<Row> = sqlx::query_as(query).fetch_all(&self.readers).await?;
        let read = |(fingerprint, agent, label, issued_at, expires_at): Row| {
            Ok(Certificate {
                fingerprint,
                agent: AgentName::parse(&agent).map_err(unreadable)?,
                label,
                issued_at: Timestamp(issued_at),
                expires_at: Timestamp(expires_at),
            })
        };
        rows.into_iter().map(read).collect()
    }

    pub async fn save_certificate(&self, certificate: &Certificate) -> Result<()> {
        sqlx::query("INSERT INTO certificates VALUES (?, ?, ?, ?, ?)")
            .bind(&certificate.fingerprint)
            .bind(certificate.agent.as_str())
            .bind(&certificate.label)
            .bind(certificate.issued_at.0)
            .bind(certificate.expires_at.0)
            .execute(&mut *self.write().await?)
            .await?;
        Ok(())
    }

    pub async fn delete_certificate(&self, certificate: &Certificate) -> Result<()> {
        let query = sqlx::query("DELETE FROM certificates WHERE fingerprint = ?");
        query.bind(&certificate.fingerprint).execute(&mut *self.write().await?).await?;
        Ok(())
    }
}
