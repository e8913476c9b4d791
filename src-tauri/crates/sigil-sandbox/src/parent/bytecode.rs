//! Keeps the bytecode of large texts on disk, since reading it is several times as fast as compiling.
//!
//! The engine trusts bytecode, so none is taken from the process where scripts run: each text is compiled
//! by a child that has seen no other. A file is named by a hash of its text and of our program, so an
//! upgrade finds none, and it begins with a checksum, so a torn or damaged one is made again.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;

use super::reading::compile;
use super::spawn::Launcher;
use crate::wire::frame::MAX_FRAME;
use crate::wire::{self, Bytecode, ModuleText};
use crate::{Program, Source, prune_cache};

/// A shorter text compiles in about the time that finding its file takes.
const SHORTEST: usize = 16 << 10;
const MOST_BYTES: u64 = 256 << 20;
const KEPT_UNUSED: Duration = Duration::from_secs(14 * 24 * 3600);
/// A text that finds this many ahead of it is compiled after a later page-in.
const MOST_WAITING: usize = 32;

pub struct Cache {
    folder: PathBuf,
    launcher: Launcher,
    /// Has taken in what tells this build of the program from others.
    hasher: Sha256,
    waiting: Mutex<HashSet<String>>,
    compiler: tokio::sync::Mutex<()>,
}

pub struct Miss {
    key: String,
    module: ModuleText,
}

impl Cache {
    pub fn open(folder: PathBuf, launcher: Launcher) -> Self {
        let build = fs::metadata(&launcher.program).map(|it| (it.len(), it.modified().ok())).ok();
        let hasher = Sha256::new_with_prefix(format!("{} {build:?}\0", wire::VERSION));
        let (waiting, compiler) = Default::default();
        let cache = Self { folder, launcher, hasher, waiting, compiler };
        prune_cache(&cache.folder, MOST_BYTES, KEPT_UNUSED);
        cache
    }

    pub async fn look_up(self: &Arc<Self>, program: &Program) -> (Bytecode, Vec<Miss>) {
        let (Source::Module(text) | Source::Execute(text)) = &program.source;
        let bundle = ModuleText::of_bundle(program);
        // Half of a frame is left for the bindings.
        let texts = text.len() + bundle.as_ref().map_or(0, |it| it.text.len());
        let mut room = (MAX_FRAME / 2).saturating_sub(texts);
        let bundle = bundle.filter(|it| it.text.len() >= SHORTEST);
        let source = (text.len() >= SHORTEST).then(|| ModuleText::of_source(program));
        if source.is_none() && bundle.is_none() {
            return Default::default();
        }
        let this = self.clone();
        let read = move || {
            let mut misses = Vec::new();
            let mut find = |module: ModuleText| {
                let key = this.key_of(&module);
                let Some(bytecode) = this.read(&key) else {
                    misses.push(Miss { key, module });
                    return None;
                };
                room = room.checked_sub(bytecode.len())?;
                Some(bytecode)
            };
            let bundle = bundle.and_then(&mut find);
            (Bytecode { bundle, source: source.and_then(find) }, misses)
        };
        spawn_blocking(read).await.unwrap_or_default()
    }

    /// Compiles them in the background, one at a time.
    pub fn fill(self: &Arc<Self>, misses: Vec<Miss>) {
        let mut waiting = self.waiting.lock();
        for miss in misses {
            if waiting.len() < MOST_WAITING && waiting.insert(miss.key.clone()) {
                tokio::spawn(self.clone().make(miss));
            }
        }
    }

    async fn make(self: Arc<Self>, Miss { key, module }: Miss) {
        let _turn = self.compiler.lock().await;
        if let Some(bytecode) = compile(&self.launcher, module).await {
            let (this, key) = (self.clone(), key.clone());
            if let Ok(Err(error)) = spawn_blocking(move || this.write(&key, &bytecode)).await {
                tracing::debug!(%error, "bytecode could not be stored");
            }
        }
        self.waiting.lock().remove(&key);
    }

    fn key_of(&self, ModuleText { name, text }: &ModuleText) -> String {
        let hasher = self.hasher.clone().chain_update(name).chain_update([0]);
        hex::encode(hasher.chain_update(text.as_bytes()).finalize())
    }

    fn read(&self, key: &str) -> Option<Bytes> {
        let mut file = File::options().read(true).write(true).open(self.folder.join(key)).ok()?;
        let mut stored = Vec::new();
        file.read_to_end(&mut stored).ok()?;
        let (sum, bytecode) = stored.split_first_chunk()?;
        let (is_whole, start) = (*sum == checksum(key, bytecode), sum.len());
        // That is the order in which they are swept out.
        let _ = file.set_modified(SystemTime::now());
        is_whole.then(|| Bytes::from(stored).slice(start..))
    }

    fn write(&self, key: &str, bytecode: &[u8]) -> io::Result<()> {
        let _ = fs::create_dir(&self.folder);
        prune_cache(&self.folder, MOST_BYTES - bytecode.len() as u64, KEPT_UNUSED);
        fs::write(self.folder.join(key), [&checksum(key, bytecode)[..], bytecode].concat())
    }
}

fn checksum(key: &str, bytecode: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key.as_bytes());
    hasher.update(bytecode);
    hasher.finalize().to_le_bytes()
}
