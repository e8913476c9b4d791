//! What reaches beyond the app on the owner's machine: alerts, other programs' settings, and login.

pub(crate) mod alerts;
pub(crate) mod clients;
pub(crate) mod login_item;
pub(crate) mod server_entries;
