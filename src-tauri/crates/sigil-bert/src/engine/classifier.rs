//! `BertForSequenceClassification`, where each label has a probability of its own.

use std::path::Path;

use candle_core::Module;
use candle_nn::{Linear, linear};

use super::encoder::Encoder;
use super::tokens::Tokens;
use super::{Result, open};

pub struct Classifier {
    tokens: Tokens,
    encoder: Encoder,
    pooler: Linear,
    head: Linear,
}

impl Classifier {
    pub fn load(folder: &Path) -> Result<Self> {
        let (config, shape, weights) = open(folder)?;
        // One of such labels means harmless, and nothing says which.
        if config["problem_type"] == "single_label_classification" {
            return Err("it picks one label, where each needs a score of its own".into());
        }
        let width = shape.hidden_size;
        let labels = weights.get_unchecked("classifier.bias").map_err(|_| "it is no classifier")?;
        Ok(Self {
            tokens: Tokens::load(folder, shape.max_position_embeddings)?,
            encoder: Encoder::load(&shape, &weights.pp("bert"))?,
            pooler: linear(width, width, weights.pp("bert.pooler.dense"))?,
            head: linear(width, labels.elem_count(), weights.pp("classifier"))?,
        })
    }

    /// For each label, its highest probability in any window of the text.
    pub fn score(&self, text: &str) -> Result<Vec<f32>> {
        let mut highest = Vec::new();
        for window in self.tokens.windows(text)? {
            let first = self.encoder.encode(&window)?.narrow(0, 0, 1)?;
            let logits = self.head.forward(&self.pooler.forward(&first)?.tanh()?)?;
            let scores = candle_nn::ops::sigmoid(&logits)?.squeeze(0)?.to_vec1::<f32>()?;
            // `max` would pass over a NaN, and the text would count as harmless.
            if scores.iter().any(|score| score.is_nan()) {
                return Err("it gave a score that is not a number".into());
            }
            highest.resize(scores.len(), 0.0);
            highest.iter_mut().zip(scores).for_each(|(best, score)| *best = score.max(*best));
        }
        Ok(highest)
    }
}
