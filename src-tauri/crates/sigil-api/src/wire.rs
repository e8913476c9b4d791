//! The JSON that the API reads and writes.
//!
//! These types yield the OpenAPI document, which yields the window's TypeScript. They are views:
//! private state can change without touching them. Times are milliseconds since the epoch, except
//! `expires_at`, which is RFC 3339.

mod agents;
mod backends;
mod batch;
mod breakers;
mod cache;
mod calls;
mod capabilities;
mod clients;
mod cloudflare;
mod config;
mod data;
mod deploy;
mod desktop;
mod events;
mod grants;
mod hooks;
mod inbox;
mod layers;
mod listing;
mod local_model;
mod models;
mod pools;
mod presets;
mod protocol;
mod remedy;
mod rules;
mod schedules;
mod search;
mod servers;
mod settings;
mod sharing;
mod slots;
mod status;
mod stores;
mod traffic;
mod upstreams;
mod usage;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use agents::*;
pub use backends::*;
pub use batch::*;
pub use breakers::*;
pub use cache::*;
pub use calls::*;
pub use capabilities::*;
pub use clients::*;
pub use cloudflare::*;
pub use config::*;
pub use data::*;
pub use deploy::*;
pub use desktop::*;
pub use events::*;
pub use grants::*;
pub use hooks::*;
pub use inbox::*;
pub use layers::*;
pub use listing::*;
pub use local_model::*;
pub use models::*;
pub use pools::*;
pub use protocol::*;
pub use remedy::*;
pub use rules::*;
pub use schedules::*;
pub use search::*;
pub use servers::*;
pub use settings::*;
pub use sharing::*;
pub use slots::*;
pub use status::*;
pub use stores::*;
pub use traffic::*;
pub use upstreams::*;
pub use usage::*;

/// A whole list.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Items<T> {
    pub items: Vec<T>,
}

impl<T> From<Vec<T>> for Items<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items }
    }
}

/// Names what is gone.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Removed {
    pub removed: String,
}
