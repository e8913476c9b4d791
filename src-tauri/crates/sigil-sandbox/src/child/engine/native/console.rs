//! Where `console` output goes.

use rquickjs::Result;

use super::Natives;
use super::core::define_author_frames;
use crate::LogLevel;
use crate::child::engine::values::Text;

pub fn define(natives: &Natives<'_>) -> Result<()> {
    natives.add_with("log", |shared| {
        move |level: String, Text(message)| {
            let level = match level.as_str() {
                "debug" => LogLevel::Debug,
                "warn" => LogLevel::Warn,
                "error" => LogLevel::Error,
                _ => LogLevel::Info,
            };
            shared.state.borrow_mut().log(level, message);
        }
    })?;
    define_author_frames(natives)
}
