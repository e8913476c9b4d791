use sigil_core::Timestamp;

use super::{Registry, Result, set_meta, unreadable};
use crate::secrets::KeyPlace;

pub(super) const KEY_PLACE: &str = "secret_key";

#[derive(Clone)]
pub(crate) struct SealedSecret {
    pub name: String,
    pub updated_at: Timestamp,
    pub sealed: Vec<u8>,
}

impl Registry {
    pub async fn secrets(&self) -> Result<Vec<SealedSecret>> {
        let query = sqlx::query_as("SELECT name, updated_at, sealed FROM secrets");
        let rows: Vec<(String, i64, Vec<u8>)> = query.fetch_all(&self.readers).await?;
        let read = |(name, updated_at, sealed)| SealedSecret {
            name,
            updated_at: Timestamp(updated_at),
            sealed,
        };
        Ok(rows.into_iter().map(read).collect())
    }

    pub async fn key_place(&self) -> Result<Option<KeyPlace>> {
        let place = self.meta(KEY_PLACE).await?;
        place.map(|place| serde_json::from_str(&place).map_err(unreadable)).transpose()
    }

    /// A secret is never stored without a record of where its key is.
    pub async fn save_secret(&self, secret: &SealedSecret, place: &KeyPlace) -> Result<()> {
        let mut transaction = self.begin().await?;
        set_meta(&mut *transaction, KEY_PLACE, &serde_json::to_string(place).map_err(unreadable)?)
            .await?;
        sqlx::query("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?)")
            .bind(&secret.name)
            .bind(secret.updated_at.0)
            .bind(&secret.sealed)
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn delete_secret(&self, name: &str) -> Result<()> {
        sqlx::query("DELETE FROM secrets WHERE name = ?")
            .bind(name)
            .execute(&mut *self.write().await?)
            .await?;
        Ok(())
    }
}
