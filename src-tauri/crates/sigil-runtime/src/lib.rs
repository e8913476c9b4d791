//! Puts the other crates together into the running app. [`App`] starts it.
//!
//! A request that `sigil-listen` has let in is read by a `transport`, and is then either a call, for
//! the gateway or the proxy, or an operation of `console`. It must not know Tauri, the JavaScript
//! engine or candle.

mod app;
mod console;
mod desktop;
mod doctor;
mod toxicity;
mod transport;

pub use sigil_api::dollars::Dollars;
pub use sigil_api::error::{ApiError, ERROR_HEADER, ErrorCode};
pub use sigil_api::text::decode_text;
pub use sigil_api::values::{Count, Span};
pub use sigil_api::wire;
pub use sigil_base::clock::{Clock, ManualClock};
pub use sigil_base::config::{ListenAddress, oauth_secret};
pub use sigil_base::home::{Home, HomeError};
pub use sigil_base::http_client::{client_builder, root_cause};
pub use sigil_base::instance::{CHALLENGE_HEADER, Instance, PROOF_HEADER, PortHolder};
pub use sigil_base::logging::{LogGuard, init_logging};
pub use sigil_base::user::UserFolders;
pub use sigil_listen::port::PortProblem;
pub use sigil_sandbox::SANDBOX_MODE;

pub use app::{App, Options, StartError, quit_signal};
pub use desktop::clients::settings_file;
pub use desktop::login_item::LoginItem;
pub use doctor::{Finding, Verdict, diagnose};
pub use transport::api::openapi;
pub use transport::mcp::{McpTools, WAITED_HEADER, serve_mcp_stdio};
