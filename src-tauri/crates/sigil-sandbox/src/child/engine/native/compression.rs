//! The codecs of compression streams, a bounded step at a time.

use std::cell::RefCell;

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use rquickjs::convert::List;
use rquickjs::{Ctx, Function, Result};

use super::Natives;
use crate::child::engine::values::{Binary, Data};
use crate::child::governor::Charge;

const WINDOW_BITS: u8 = 15;

/// The most that one step gives.
const STEP: usize = 64 << 10;

enum Codec {
    Deflate(Compress),
    Inflate(Decompress),
}

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add_with("codec", |shared| {
        move |ctx: Ctx<'js>, format: String, compress: bool| {
            let codec = Codec::new(&format, compress);
            let charge = Charge::new(&shared.governor, codec.size());
            let slot = RefCell::new(Some((codec, charge)));
            // Its memory goes back as soon as the data has ended or proved corrupt.
            Function::new(ctx, move |input: Data<'js>, last: bool| {
                let (mut codec, charge) = slot.take()?;
                let (read, output, ended) = input.with(|input| codec.step(input, last))?;
                slot.replace((!ended).then_some((codec, charge)));
                Some(List((read, Binary(output), ended)))
            })
        }
    })
}

impl Codec {
    fn new(format: &str, compress: bool) -> Self {
        let level = Compression::default();
        match (format, compress) {
            ("gzip", true) => Self::Deflate(Compress::new_gzip(level, WINDOW_BITS)),
            ("gzip", false) => Self::Inflate(Decompress::new_gzip(WINDOW_BITS)),
            (_, true) => Self::Deflate(Compress::new(level, format == "deflate")),
            (_, false) => Self::Inflate(Decompress::new(format == "deflate")),
        }
    }

    /// Of the window and tables, which cannot be counted as they are allocated.
    fn size(&self) -> usize {
        match self {
            Self::Deflate(_) => 384 << 10,
            Self::Inflate(_) => 48 << 10,
        }
    }

    /// How much input it took, the output, and whether the data has ended. Nothing, if it is corrupt.
    fn step(&mut self, input: &[u8], last: bool) -> Option<(usize, Vec<u8>, bool)> {
        let mut output = Vec::with_capacity(STEP);
        let (status, read) = match self {
            Self::Deflate(state) => {
                let before = state.total_in();
                let flush = if last { FlushCompress::Finish } else { FlushCompress::None };
                // Input that packs well could otherwise take a long step to fill the output.
                let input = &input[..input.len().min(4 * STEP)];
                (state.compress_vec(input, &mut output, flush).ok()?, state.total_in() - before)
            }
            Self::Inflate(state) => {
                let before = state.total_in();
                let status =
                    state.decompress_vec(input, &mut output, FlushDecompress::None).ok()?;
                (status, state.total_in() - before)
            }
        };
        Some((read as usize, output, status == Status::StreamEnd))
    }
}
