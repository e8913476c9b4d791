//! The rules of Workers KV, over the registry. Limits and their messages follow Cloudflare's, so
//! that code which works here works there.

use sigil_core::Timestamp;
use sigil_sandbox::{KvExpiry, KvKey, KvReply, KvRequest};

use crate::error::ApiError;
use crate::registry::{KvEntry, KvStore, Registry, RegistryError};
use crate::text::megabytes;

const KEY_BYTES: usize = 512;
const VALUE_BYTES: usize = 25 << 20;
const METADATA_BYTES: usize = 1024;
const SHORTEST_LIFE_SECONDS: i64 = 60;
const PAGE: u32 = 1000;

pub(crate) async fn serve(
    registry: &Registry,
    store: KvStore<'_>,
    request: KvRequest,
    quota: u64,
    now: Timestamp,
) -> Result<KvReply, String> {
    match request {
        KvRequest::Get { key } => {
            check_key("GET", &key)?;
            Ok(match registry.kv_get(store, &key, now).await.map_err(failed)? {
                Some((value, metadata)) => KvReply::Found { value: value.into(), metadata },
                None => KvReply::Missing,
            })
        }
        KvRequest::Put { key, value, metadata, expiry } => {
            check_key("PUT", &key)?;
            check_length("PUT", "413 Value", value.len(), VALUE_BYTES)?;
            check_length(
                "PUT",
                "413 Metadata",
                metadata.as_ref().map_or(0, String::len),
                METADATA_BYTES,
            )?;
            let expires_at = expiry.map(|expiry| end_of_life(expiry, now)).transpose()?;
            let entry =
                KvEntry { key: &key, value: &value, metadata: metadata.as_deref(), expires_at };
            if registry.kv_put(store, entry, quota, now).await.map_err(failed)? {
                return Ok(KvReply::Done);
            }
            Err(format!(
                "KV PUT failed: 413 The stores of {} would hold more than {}. Delete keys, or have the \
                 owner raise agents.kv_quota_mb.",
                store.agent,
                megabytes(quota)
            ))
        }
        KvRequest::Delete { key } => {
            check_key("DELETE", &key)?;
            registry.kv_delete(store, &key).await.map_err(failed)?;
            Ok(KvReply::Done)
        }
        KvRequest::List { prefix, limit, cursor } => {
            check_length("GET", "414 Prefix", prefix.len(), KEY_BYTES)?;
            let limit = limit.filter(|limit| *limit > 0).unwrap_or(PAGE);
            if limit > PAGE {
                return Err(format!(
                    "KV GET failed: 400 A list holds at most {PAGE} keys, not {limit}."
                ));
            }
            let after = hex::decode(cursor.unwrap_or_default())
                .ok()
                .and_then(|key| String::from_utf8(key).ok());
            let after =
                after.ok_or("KV GET failed: 400 The cursor is not one that list() gave.")?;
            let mut rows =
                registry.kv_list(store, &prefix, &after, limit + 1, now).await.map_err(failed)?;
            let has_more = rows.len() > limit as usize;
            rows.truncate(limit as usize);
            let cursor = rows.last().filter(|_| has_more).map(|(name, ..)| hex::encode(name));
            let key = |(name, end, metadata): (_, Option<i64>, _)| KvKey {
                name,
                expiration: end.map(|end| end / 1000),
                metadata,
            };
            Ok(KvReply::Keys { keys: rows.into_iter().map(key).collect(), cursor })
        }
    }
}

fn check_key(verb: &str, key: &str) -> Result<(), String> {
    if matches!(key, "" | "." | "..") {
        return Err(format!("KV {verb} failed: 400 {key:?} cannot be a key."));
    }
    check_length(verb, "414 Key", key.len(), KEY_BYTES)
}

fn check_length(verb: &str, what: &str, length: usize, limit: usize) -> Result<(), String> {
    if length > limit {
        return Err(format!(
            "KV {verb} failed: {what} length of {length} bytes exceeds the limit of {limit}."
        ));
    }
    Ok(())
}

fn end_of_life(expiry: KvExpiry, now: Timestamp) -> Result<Timestamp, String> {
    let now = now.0 / 1000;
    let end = match expiry {
        KvExpiry::At(seconds) => seconds,
        KvExpiry::After(seconds) => now.saturating_add(seconds),
    };
    if end < now + SHORTEST_LIFE_SECONDS {
        return Err(format!(
            "KV PUT failed: 400 The expiration must be at least {SHORTEST_LIFE_SECONDS} seconds away."
        ));
    }
    Ok(Timestamp(end.saturating_mul(1000)))
}

fn failed(error: RegistryError) -> String {
    format!("KV failed: {}", ApiError::from(error))
}
