//! The child's side: one thread reads the pipe, and the main thread runs the model.

mod classifier;
mod embedder;
mod encoder;
mod tokens;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc;

use candle_core::{DType, Device};
use candle_nn::VarBuilder;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sigil_process::{Needs, confine};

use self::classifier::Classifier;
use self::embedder::Embedder;
use self::encoder::Shape;
use crate::{CONFIG, FILES, Reply, WEIGHTS};

/// The matrix library sizes its work by what these say of the cores and their caches.
const PROCESSORS: [&str; 2] = ["/proc/cpuinfo", "/sys/devices/system/cpu"];

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub fn run_classifier(folder: &Path) -> ExitCode {
    run(folder, Classifier::load, |model, text| model.score(text).map(Reply::Scores))
}

pub fn run_embedder(folder: &Path) -> ExitCode {
    run(folder, Embedder::load, |model, text| model.embed(text).map(Reply::Vector))
}

type Answer<Model> = fn(&Model, &str) -> Result<Reply>;

/// Serves the parent over standard input and output until it closes them or dies.
fn run<Model>(folder: &Path, load: fn(&Path) -> Result<Model>, answer: Answer<Model>) -> ExitCode {
    // Each by its name, since in a model hub's cache they are links out of the folder.
    let files = FILES.iter().flat_map(|file| file.names).map(|name| folder.join(name));
    confine(Needs::Files(&files.chain(PROCESSORS.map(Into::into)).collect::<Vec<_>>()));
    match serve(|| load(folder), answer) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // candle puts a backtrace on the lines that follow.
            let problem = error.to_string().lines().next().unwrap_or_default().to_owned();
            let _ = say(&Reply::Failed(problem));
            ExitCode::FAILURE
        }
    }
}

fn serve<Model>(load: impl FnOnce() -> Result<Model>, answer: Answer<Model>) -> Result<()> {
    let (sender, lines) = mpsc::sync_channel(1);
    std::thread::Builder::new().spawn(move || {
        let _ = io::stdin().lines().map_while(io::Result::ok).try_for_each(|it| sender.send(it));
        // The parent has gone, and the model may be in the middle of long work.
        std::process::exit(0)
    })?;
    let model = load()?;
    answer(&model, "A trial.")?;
    say(&Reply::Ready)?;
    for line in lines {
        say(&answer(&model, &serde_json::from_str::<String>(&line)?)?)?;
    }
    Ok(())
}

fn say(reply: &Reply) -> Result<()> {
    let mut output = io::stdout().lock();
    writeln!(output, "{}", serde_json::to_string(reply)?)?;
    Ok(output.flush()?)
}

/// A model's `config.json`, whole and as the encoder's shape, and its weights.
fn open(folder: &Path) -> Result<(Value, Shape, VarBuilder<'static>)> {
    let config: Value = read_json(folder, CONFIG)?;
    if config.get("model_type").is_some_and(|kind| kind != "bert") {
        return Err(format!("its type is {}, and only BERT runs", config["model_type"]).into());
    }
    let shape = serde_json::from_value(config.clone()).map_err(unreadable(CONFIG))?;
    Ok((config, shape, map(&folder.join(WEIGHTS)).map_err(unreadable(WEIGHTS))?))
}

/// Reading the file whole would double the memory that loading takes.
#[allow(unsafe_code)]
fn map(file: &Path) -> candle_core::Result<VarBuilder<'static>> {
    // SAFETY: The file must not change while it is mapped. Tensors are copied out and the mapping ends
    // with the loading; a download replaces files by renaming, and never writes to one in use.
    unsafe { VarBuilder::from_mmaped_safetensors(&[file], DType::F32, &Device::Cpu) }
}

fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    let bytes = std::fs::read(folder.join(name)).map_err(unreadable(name))?;
    Ok(serde_json::from_slice(&bytes).map_err(unreadable(name))?)
}

fn unreadable<E: std::fmt::Display>(name: &str) -> impl Fn(E) -> String {
    move |error| format!("{name} cannot be read: {error}")
}
