//! What the sandbox's `Intl` cannot do in JavaScript: it holds the locale data, and has ICU4X sort,
//! segment and convert, and jiff find a time zone's offset.
//!
//! Patterns and names are not ICU4X's but those that workerd embeds, since ICU4X follows another
//! release of CLDR and has no arbitrary date skeletons, accounting signs or ranges. `docs/developers.md`
//! has the design. All data is static, so none of it is in memory until it is read.

mod data;
mod tags;
mod text;
mod time;
mod words;

pub use data::entry;
pub use tags::{canonicalize, is_right_to_left, maximize, minimize};
pub use text::{Comparer, change_case, segment};
pub use time::{Zone, calendar_date};
