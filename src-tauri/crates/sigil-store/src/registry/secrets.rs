use sigil_core::Timestamp;
use sqlx::SqliteExecutor;

use super::{Registry, Result, set_meta, unreadable};
use crate::secrets::KeyPlace;

pub(super) const KEY_PLACE: &str = "secret_key";

#[derive(Clone)]
pub struct EncryptedSecret {
    pub name: String,
    pub updated_at: Timestamp,
    pub ciphertext: Vec<u8>,
}

impl Registry {
    pub async fn secrets(&self) -> Result<Vec<EncryptedSecret>> {
        let query = sqlx::query_as("SELECT name, updated_at, sealed FROM secrets");
        let rows: Vec<(String, i64, Vec<u8>)> = query.fetch_all(&self.readers).await?;
        let read = |(name, updated_at, ciphertext)| EncryptedSecret {
            name,
            updated_at: Timestamp(updated_at),
            ciphertext,
        };
        Ok(rows.into_iter().map(read).collect())
    }

    pub async fn key_place(&self) -> Result<Option<KeyPlace>> {
        let place = self.meta(KEY_PLACE).await?;
        place.map(|place| serde_json::from_str(&place).map_err(unreadable)).transpose()
    }

    pub async fn save_key_place(&self, place: &KeyPlace) -> Result<()> {
        set_key_place(&mut *self.write().await?, place).await
    }

    pub async fn placeholder_key(&self) -> Result<String> {
        let key = self.meta("placeholder_key").await?;
        key.ok_or_else(|| unreadable("the key to the secrets' placeholders is missing"))
    }

    /// A secret is never stored without a record of where its key is.
    pub async fn save_secret(&self, secret: &EncryptedSecret, place: &KeyPlace) -> Result<()> {
        let mut transaction = self.begin().await?;
        set_key_place(&mut *transaction, place).await?;
        sqlx::query("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?)")
            .bind(&secret.name)
            .bind(secret.updated_at.0)
            .bind(&secret.ciphertext)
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

async fn set_key_place(executor: impl SqliteExecutor<'_>, place: &KeyPlace) -> Result<()> {
    set_meta(executor, KEY_PLACE, &serde_json::to_string(place).map_err(unreadable)?).await
}
