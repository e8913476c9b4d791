//! Drives the real port, a real database and the real sandbox process.
//!
//! Most tests run the app in their own process, on a clock that they move. Those about the program
//! itself start `sigil serve`.
#![cfg(test)]

mod access;
mod authority;
mod backends;
mod breakers;
mod calls;
mod cli;
mod cli_layers;
mod cli_models;
mod clients;
mod cloudflare_cli;
mod config;
mod confinement;
mod conflicts;
mod containment;
mod data;
mod deferred;
mod dependencies;
mod deploying;
mod discovery;
mod folders;
mod grants;
mod history;
mod hooks;
mod inbox;
mod kv;
mod layers;
mod lifetime;
mod limits;
mod listing;
mod login_item;
mod mcp;
mod memory;
mod outbound;
mod packages;
mod parity;
mod process;
mod proxy;
mod readable_secrets;
mod relabelling;
mod reliability;
mod schedules;
mod scheduling;
mod sealed_secrets;
mod secrets;
mod settings;
mod sql;
mod story;
mod support;
mod toxicity;
mod traffic;
mod versions;
mod workers;
