//! Undoes a `Content-Encoding` a piece at a time. The output is asked for, never pushed, so a small
//! body that unpacks to a huge one takes only the memory that the script chooses to keep.

use std::sync::Arc;

use brotli_decompressor::{
    Allocator, BrotliDecompressStream, BrotliResult, BrotliState, SliceWrapper, SliceWrapperMut,
};
use flate2::{Decompress, FlushDecompress, Status};

use crate::child::governor::{Charge, Governor};

const WINDOW_BITS: u8 = 15;

/// Inflate's window and tables, which cannot be counted as they are allocated.
const INFLATE_STATE: usize = 48 << 10;

pub struct Decompressor {
    codec: Codec,
    /// Input has been taken since the last point at which the data could rightly end.
    midway: bool,
}

enum Codec {
    Gzip {
        state: Decompress,
        _charge: Charge,
    },
    Brotli(Box<BrotliState<Metered, Metered, Metered>>),
    /// Whatever follows the end is ignored.
    Done,
}

pub struct Progress {
    pub read: usize,
    pub written: usize,
}

pub struct Corrupt;

impl Decompressor {
    pub fn new(encoding: &str, governor: &Arc<Governor>) -> Option<Self> {
        let metered = || Metered(governor.clone());
        let codec = match encoding {
            "gzip" => Codec::Gzip {
                state: Decompress::new_gzip(WINDOW_BITS),
                _charge: Charge::new(governor, INFLATE_STATE),
            },
            // Strict, because the large-window extension would let a header ask for a gigabyte.
            "br" => {
                Codec::Brotli(Box::new(BrotliState::new_strict(metered(), metered(), metered())))
            }
            _ => return None,
        };
        Some(Self { codec, midway: false })
    }

    /// Whether the data would be cut short if it ended here.
    pub fn is_midway(&self) -> bool {
        self.midway
    }

    /// Never for gzip, whose data may always go on with another member.
    pub fn has_ended(&self) -> bool {
        matches!(self.codec, Codec::Done)
    }

    pub fn step(&mut self, input: &[u8], output: &mut [u8]) -> Result<Progress, Corrupt> {
        let (progress, ended) = match &mut self.codec {
            Codec::Gzip { state, .. } => inflate(state, input, output)?,
            Codec::Brotli(state) => unbrotli(state, input, output)?,
            Codec::Done => (Progress { read: input.len(), written: 0 }, true),
        };
        self.midway = !ended && (self.midway || progress.read > 0);
        match &mut self.codec {
            // A gzip body may be several members, one after another.
            Codec::Gzip { state, .. } if ended => *state = Decompress::new_gzip(WINDOW_BITS),
            codec if ended => *codec = Codec::Done,
            _ => {}
        }
        Ok(progress)
    }
}

fn inflate(
    state: &mut Decompress,
    input: &[u8],
    output: &mut [u8],
) -> Result<(Progress, bool), Corrupt> {
    let read = state.total_in();
    let written = state.total_out();
    let status = state.decompress(input, output, FlushDecompress::None).map_err(|_| Corrupt)?;
    let read = (state.total_in() - read) as usize;
    let written = (state.total_out() - written) as usize;
    Ok((Progress { read, written }, status == Status::StreamEnd))
}

fn unbrotli(
    state: &mut BrotliState<Metered, Metered, Metered>,
    input: &[u8],
    output: &mut [u8],
) -> Result<(Progress, bool), Corrupt> {
    let mut read = 0;
    let mut written = 0;
    let mut unread = input.len();
    let mut room = output.len();
    match BrotliDecompressStream(
        &mut unread,
        &mut read,
        input,
        &mut room,
        &mut written,
        output,
        &mut 0,
        state,
    ) {
        BrotliResult::ResultFailure => Err(Corrupt),
        result => Ok((Progress { read, written }, matches!(result, BrotliResult::ResultSuccess))),
    }
}

/// Counts Brotli's window, which is up to 16 MB, towards the instance's memory.
struct Metered(Arc<Governor>);

#[derive(Default)]
struct Block<T> {
    items: Vec<T>,
    _charge: Option<Charge>,
}

impl<T: Clone + Default> Allocator<T> for Metered {
    type AllocatedMemory = Block<T>;

    fn alloc_cell(&mut self, length: usize) -> Block<T> {
        let charge = Charge::new(&self.0, length * size_of::<T>());
        Block { items: vec![T::default(); length], _charge: Some(charge) }
    }

    fn free_cell(&mut self, _: Block<T>) {}
}

impl<T> SliceWrapper<T> for Block<T> {
    fn slice(&self) -> &[T] {
        &self.items
    }
}

impl<T> SliceWrapperMut<T> for Block<T> {
    fn slice_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}
