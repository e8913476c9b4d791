//! The codecs of `node:zlib`, a bounded step at a time.

use std::cell::RefCell;
use std::sync::Arc;

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use rquickjs::convert::List;
use rquickjs::{Ctx, Error, Function, Object, Result};

use crate::child::engine::decompress::Decompressor;
use crate::child::engine::native::Natives;
use crate::child::engine::values::{Binary, Data};
use crate::child::governor::{Charge, Governor};

/// The most that one step gives, and a quarter of the most that it takes.
const STEP: usize = 64 << 10;

/// Of the window and tables, which cannot be counted as they are allocated.
const DEFLATE_STATE: usize = 384 << 10;
const INFLATE_STATE: usize = 48 << 10;

enum Codec {
    Deflate(Compress),
    Inflate { state: Decompress, dictionary: Vec<u8> },
    Unbrotli(Decompressor),
}

/// How much input a step took, its output, and whether the data has ended. Or why it is corrupt.
type Step = std::result::Result<(usize, Vec<u8>, bool), String>;

pub fn define<'js>(natives: &Natives<'js>) -> Result<()> {
    natives.add("crc32", |data: Data<'js>, initial: u32| {
        let mut hasher = crc32fast::Hasher::new_with_initial(initial);
        data.with(|data| hasher.update(data));
        f64::from(hasher.finalize())
    })?;
    natives.add_with("codec", |shared| {
        move |ctx: Ctx<'js>, settings: Object<'js>| {
            let slot = RefCell::new(Some(Codec::new(&settings, &shared.governor)?));
            // Its memory goes back once the data has ended or proved corrupt, or at a step with no input.
            Function::new(ctx, move |input: Option<Data<'js>>, flush: u8, room: usize| {
                let ((mut codec, charge), input) = slot.take().zip(input)?;
                Some(match input.with(|input| codec.step(input, flush, room.min(STEP))) {
                    Ok((read, output, ended)) => {
                        slot.replace((!ended).then_some((codec, charge)));
                        List((read, Binary(output), ended, None))
                    }
                    Err(fault) => List((0, Binary(Vec::new()), true, Some(fault))),
                })
            })
        }
    })
}

impl Codec {
    fn new(settings: &Object<'_>, governor: &Arc<Governor>) -> Result<(Self, Charge)> {
        let format: String = settings.get("format")?;
        let level = Compression::new(settings.get::<_, u32>("level")?.min(9));
        let bits = settings.get::<_, u8>("windowBits")?.clamp(9, 15);
        let dictionary = settings.get::<_, Data>("dictionary")?;
        let compresses: bool = settings.get("compresses")?;
        let size = if compresses { DEFLATE_STATE } else { INFLATE_STATE };
        let charge = Charge::new(governor, size + dictionary.with(<[u8]>::len));
        let dictionary = dictionary.with(<[u8]>::to_vec);

        let codec = if format == "brotli" {
            Self::Unbrotli(Decompressor::new("br", governor).ok_or(Error::Unknown)?)
        } else if compresses {
            let mut state = match &*format {
                "gzip" => Compress::new_gzip(level, bits),
                _ => Compress::new_with_window_bits(level, format == "zlib", bits),
            };
            if !dictionary.is_empty() && format != "gzip" {
                state.set_dictionary(&dictionary).map_err(|_| Error::Unknown)?;
            }
            Self::Deflate(state)
        } else {
            let mut state = match &*format {
                "gzip" => Decompress::new_gzip(15),
                _ => Decompress::new(format == "zlib"),
            };
            if !dictionary.is_empty() && format == "raw" {
                state.set_dictionary(&dictionary).map_err(|_| Error::Unknown)?;
            }
            Self::Inflate { state, dictionary }
        };
        Ok((codec, charge))
    }

    /// `flush` is one of zlib's numbers.
    fn step(&mut self, input: &[u8], flush: u8, room: usize) -> Step {
        // Input that packs well could otherwise take a long step to fill the output.
        let part = &input[..input.len().min(4 * STEP)];
        let mut output = vec![0; room];
        let (read, written, ended) = match self {
            Self::Deflate(state) => {
                let flush = match flush {
                    _ if part.len() < input.len() => FlushCompress::None,
                    0 => FlushCompress::None,
                    3 => FlushCompress::Full,
                    4 => FlushCompress::Finish,
                    _ => FlushCompress::Sync,
                };
                let (read, written) = (state.total_in(), state.total_out());
                let status =
                    state.compress(part, &mut output, flush).map_err(|it| it.to_string())?;
                (state.total_in() - read, state.total_out() - written, status == Status::StreamEnd)
            }
            Self::Inflate { state, dictionary } => {
                let (read, written) = (state.total_in(), state.total_out());
                let ended = inflate(state, dictionary, part, &mut output)?;
                (state.total_in() - read, state.total_out() - written, ended)
            }
            Self::Unbrotli(state) => {
                let progress = state.step(part, &mut output).map_err(|_| "Decompression failed")?;
                (progress.read as u64, progress.written as u64, state.has_ended())
            }
        };
        output.truncate(written as usize);
        Ok((read as usize, output, ended))
    }
}

fn inflate(
    state: &mut Decompress,
    dictionary: &[u8],
    input: &[u8],
    output: &mut [u8],
) -> std::result::Result<bool, String> {
    match state.decompress(input, output, FlushDecompress::None) {
        Ok(status) => Ok(status == Status::StreamEnd),
        Err(error) if error.needs_dictionary().is_none() => {
            Err(error.message().unwrap_or("invalid data").into())
        }
        Err(_) if dictionary.is_empty() => Err("Missing dictionary".into()),
        Err(_) => {
            state.set_dictionary(dictionary).map(|_| false).map_err(|_| "Bad dictionary".into())
        }
    }
}
