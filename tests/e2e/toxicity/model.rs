//! A BERT small enough to write by hand: 8 wide, with 2 heads, 2 blocks and 16 positions.

use std::collections::BTreeMap;

use tempfile::TempDir;

use crate::support::*;

pub const WEIGHTS: &str = "model.safetensors";
const WORDS: [&str; 12] =
    ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "vile", "kind", "you", "are", "##ly", ".", "[", "]"];
const WIDTH: usize = 8;

pub type Files = BTreeMap<&'static str, Vec<u8>>;

/// Its fifth label is about 0.98 for a text that holds the word "vile". All else is about 0.02.
pub fn hating_vile() -> Files {
    write(&WORDS, 1e-5, ["gamma", "beta"], |name, row, column| {
        let identity = f32::from(row == column);
        match name {
            // "vile" points one way, and every other word another.
            "bert.embeddings.word_embeddings.weight" => {
                let axis = if WORDS[row] == "vile" { 2 } else { 0 };
                f32::from(column == axis) - f32::from(column == axis + 1)
            }
            // Attention is even, so the first token gets the mean of all.
            "bert.encoder.layer.0.attention.self.value.weight" => identity,
            "bert.encoder.layer.0.attention.output.dense.weight" => 8.0 * identity,
            "bert.pooler.dense.weight" if (row, column) == (0, 2) => 50.0,
            "classifier.weight" if (row, column) == (4, 0) => 8.0,
            "classifier.bias" => -4.0,
            _ => f32::from(name.ends_with("gamma")),
        }
    })
}

/// Every weight matters to its scores.
pub fn seeded() -> Files {
    write(&WORDS, 1.0, ["weight", "bias"], |name, _, _| {
        f32::from(name.ends_with("LayerNorm.weight"))
    })
}

/// A sentence model. The words of a group point one way, and the opening and closing cancel out.
pub fn of_synonyms(groups: [&[&str]; 2]) -> Files {
    // As any real model would, it reads the sentence that tells models apart in a way of its own.
    let common = ["the", "quick", "brown", "jumps", "over", "lazy", "dog", "."];
    let marks = ["[UNK]", "[CLS]", "[SEP]", "fox"];
    let words = [&marks[..], &common, groups[0], groups[1]].concat();
    write(&words, 1e-5, ["weight", "bias"], |name, row, column| {
        if name != "bert.embeddings.word_embeddings.weight" {
            return f32::from(name.ends_with("LayerNorm.weight"));
        }
        let (plus, minus) = match words[row] {
            "[CLS]" => (6, 7),
            "[SEP]" => (7, 6),
            "fox" => (groups[0].len() % 2, 2),
            word if groups[0].contains(&word) => (0, 1),
            word if groups[1].contains(&word) => (2, 3),
            _ => (4, 5),
        };
        f32::from(column == plus) - f32::from(column == minus)
    })
}

pub fn folder(files: &Files) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    folder
}

/// Each weight is what `plan` gives for its tensor, row and column, plus seeded noise.
fn write(
    words: &[&str],
    noise: f32,
    norm_names: [&str; 2],
    plan: impl Fn(&str, usize, usize) -> f32,
) -> Files {
    let (mut header, mut data, mut seed) = (json!({}), Vec::new(), 1u32);
    for (name, shape) in tensors(words.len(), norm_names) {
        let (start, columns) = (data.len(), shape[shape.len() - 1]);
        for index in 0..shape.iter().product::<usize>() {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let draw = (seed >> 16) as f32 / 65_536.0 - 0.5;
            data.extend(
                (plan(&name, index / columns, index % columns) + noise * draw).to_le_bytes(),
            );
        }
        header[name] =
            json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, data.len()] });
    }
    let header = header.to_string().into_bytes();
    let config = json!({
        "model_type": "bert", "problem_type": "multi_label_classification", "hidden_act": "gelu",
        "vocab_size": words.len(), "hidden_size": WIDTH, "intermediate_size": 16, "type_vocab_size": 2,
        "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 16,
    });
    Files::from([
        ("config.json", config.to_string().into_bytes()),
        ("vocab.txt", words.join("\n").into_bytes()),
        (WEIGHTS, [(header.len() as u64).to_le_bytes().to_vec(), header, data].concat()),
    ])
}

fn tensors(words: usize, norm_names: [&str; 2]) -> Vec<(String, Vec<usize>)> {
    let norm = |name: &str| norm_names.map(|it| (format!("{name}.LayerNorm.{it}"), vec![WIDTH]));
    let dense = |name: &str, rows: usize, columns: usize| {
        [(format!("{name}.weight"), vec![rows, columns]), (format!("{name}.bias"), vec![rows])]
    };
    let mut all = Vec::new();
    for (name, rows) in [("word", words), ("position", 16), ("token_type", 2)] {
        all.push((format!("bert.embeddings.{name}_embeddings.weight"), vec![rows, WIDTH]));
    }
    all.extend(norm("bert.embeddings"));
    for block in ["bert.encoder.layer.0", "bert.encoder.layer.1"] {
        for part in ["self.query", "self.key", "self.value", "output.dense"] {
            all.extend(dense(&format!("{block}.attention.{part}"), WIDTH, WIDTH));
        }
        all.extend(norm(&format!("{block}.attention.output")));
        all.extend(dense(&format!("{block}.intermediate.dense"), 16, WIDTH));
        all.extend(dense(&format!("{block}.output.dense"), WIDTH, 16));
        all.extend(norm(&format!("{block}.output")));
    }
    all.extend(dense("bert.pooler.dense", WIDTH, WIDTH));
    all.extend(dense("classifier", 6, WIDTH));
    all
}
