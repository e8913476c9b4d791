//! A sentence-transformers model: the mean of BERT's output over the tokens, at unit length.

use std::path::Path;

use super::encoder::Encoder;
use super::tokens::Tokens;
use super::{Result, open};

/// What sentence models are trained on, and a bound on the time that one text takes.
const LONGEST: usize = 256;

pub struct Embedder {
    tokens: Tokens,
    encoder: Encoder,
}

impl Embedder {
    pub fn load(folder: &Path) -> Result<Self> {
        let (_, shape, weights) = open(folder)?;
        let has_head = weights.contains_tensor("bert.embeddings.word_embeddings.weight");
        Ok(Self {
            tokens: Tokens::load(folder, shape.max_position_embeddings.min(LONGEST))?,
            encoder: Encoder::load(&shape, &if has_head { weights.pp("bert") } else { weights })?,
        })
    }

    /// Of the text's beginning. Empty for a language that the model does not know, since all such
    /// texts would look alike.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        let window = self.tokens.windows(text)?.into_iter().next().unwrap_or_default();
        if self.tokens.is_foreign(&window) {
            return Ok(Vec::new());
        }
        let mean = self.encoder.encode(&window)?.mean(0)?.to_vec1::<f32>()?;
        let length = mean.iter().map(|part| part * part).sum::<f32>().sqrt();
        if !length.is_normal() {
            return Err("it gave a vector with no direction".into());
        }
        Ok(mean.into_iter().map(|part| part / length).collect())
    }
}
