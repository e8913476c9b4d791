//! Runs a BERT model in a child process, so that its memory and its crashes are its own.
//!
//! The parent starts `sigil __classify FOLDER` or `sigil __embed FOLDER`, and reads one [`Reply`]. Then
//! it writes one text at a time, as a JSON string on a line, and reads a reply to each. The child exits
//! when its input closes.

#[cfg(feature = "engine")]
mod engine;

use serde::{Deserialize, Serialize};

#[cfg(feature = "engine")]
pub use engine::{run_classifier, run_embedder};

/// The first arguments that make `sigil` this process.
pub const CLASSIFIER_MODE: &str = "__classify";
pub const EMBEDDER_MODE: &str = "__embed";

/// What a model's folder holds. Each file is the first of its names that exists.
pub const FILES: [ModelFile; 4] = [
    ModelFile { names: &[CONFIG], is_required: true, largest: 1 << 20 },
    ModelFile { names: &[TOKENIZER, VOCABULARY], is_required: true, largest: 64 << 20 },
    ModelFile { names: &[TOKENIZER_CONFIG], is_required: false, largest: 1 << 20 },
    ModelFile { names: &[WEIGHTS], is_required: true, largest: 2 << 30 },
];

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const VOCABULARY: &str = "vocab.txt";
const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const WEIGHTS: &str = "model.safetensors";

pub struct ModelFile {
    pub names: &'static [&'static str],
    pub is_required: bool,
    /// In bytes. More than this is not downloaded.
    pub largest: u64,
}

/// One line of the child's output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// The model is loaded, and has read a text as a trial.
    Ready,
    /// The probability of each label.
    Scores(Vec<f32>),
    /// Of unit length, or empty if the model does not know the text's language.
    Vector(Vec<f32>),
    /// A clause that says why. The child exits after it.
    Failed(String),
}
