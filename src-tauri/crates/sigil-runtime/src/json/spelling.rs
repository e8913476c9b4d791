//! Takes `"2"` and `2.0` for 2, and `"true"` for true, where a type wants nothing else.
//!
//! Scripts quote every value, and some models and languages write every number with a point. Only
//! what serde has refused is looked at, so text that is meant as text is never touched.

use serde_json::Value;
use serde_path_to_error::{Path, Segment};

/// How serde names what the integer types expect.
pub(super) const INTEGERS: [&str; 9] =
    ["u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64"];
/// Beyond this a float has lost digits.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// Respells the value at `path`, which serde refused with `message`. `None` if it cannot.
pub(super) fn mend(whole: &mut Value, path: &Path, message: &str) -> Option<()> {
    let (_, expected) = message.strip_prefix("invalid type: ")?.rsplit_once(", expected ")?;
    let value = path.iter().try_fold(whole, |value, step| match step {
        Segment::Seq { index } => value.get_mut(*index),
        Segment::Map { key } | Segment::Enum { variant: key } => value.get_mut(key),
        Segment::Unknown => None,
    })?;
    let text = value.as_str().map(str::trim);
    let meant: Value = match expected {
        "a boolean" => text?.to_ascii_lowercase().parse::<bool>().ok()?.into(),
        _ if INTEGERS.contains(&expected) => {
            let number = value.as_f64().or_else(|| text?.parse().ok())?;
            (number.fract() == 0.0 && number.abs() < LARGEST_EXACT).then_some(number as i64)?.into()
        }
        _ => return None,
    };
    *value = meant;
    Some(())
}
