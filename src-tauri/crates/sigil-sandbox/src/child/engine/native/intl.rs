//! Locale data, and the parts of `Intl` that ICU4X and jiff do.

use rquickjs::{Ctx, Function, Result, TypedArray};
use sigil_intl::{Comparer, Zone};

use super::Natives;
use crate::child::engine::values::{Data, Text};
use crate::child::governor::Charge;

/// The most that segmenting or changing case needs outside the heap, for each byte of the text.
const WORK_PER_BYTE: usize = 32;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add("entry", |Text(name)| sigil_intl::entry(&name))?;
    natives.add("canonicalize", |Text(tag)| sigil_intl::canonicalize(&tag))?;
    natives.add("maximize", |Text(tag)| sigil_intl::maximize(&tag))?;
    natives.add("minimize", |Text(tag)| sigil_intl::minimize(&tag))?;
    natives.add("isRightToLeft", |Text(tag)| sigil_intl::is_right_to_left(&tag))?;
    natives.add("calendarDate", |Text(calendar), year: i32, month: u8, day: u8| {
        sigil_intl::calendar_date(&calendar, year, month, day).map(Vec::from)
    })?;
    natives.add("zone", |ctx: Ctx<'js>, Text(name)| {
        let offsets = |zone: Zone| {
            Function::new(ctx, move |second: f64| {
                let (offset, is_daylight) = zone.offset_at(second as i64);
                offset << 1 | i32::from(is_daylight)
            })
        };
        Zone::new(&name).map(offsets).transpose()
    })?;
    natives.add("comparer", |ctx: Ctx<'js>, Text(tag), Text(sensitivity), shifted: bool| {
        let compare = |comparer: Comparer| {
            Function::new(ctx, move |left: Data<'js>, right: Data<'js>| {
                left.with(|left| right.with(|right| comparer.compare(left, right))) as i32
            })
        };
        Comparer::new(&tag, &sensitivity, shifted).map(compare).transpose()
    })?;
    natives.add_with("segment", |shared| {
        move |ctx: Ctx<'js>, Text(text), Text(granularity)| {
            let _charge = Charge::new(&shared.governor, text.len() * WORK_PER_BYTE);
            let text = if shared.governor.is_halted() { "" } else { &text };
            let units = Vec::from_iter(text.encode_utf16());
            TypedArray::<u32>::new_copy(ctx, sigil_intl::segment(&units, &granularity))
        }
    })?;
    natives.add_with("changeCase", |shared| {
        move |Text(text), Text(tag), to_upper: bool| {
            let _charge = Charge::new(&shared.governor, text.len() * WORK_PER_BYTE);
            (!shared.governor.is_halted())
                .then(|| sigil_intl::change_case(&text, &tag, to_upper))?
        }
    })
}
