//! Downloads a model from Hugging Face, or from a mirror of it.
//!
//! Files gather in a folder beside the model's own, which takes its name only once all of them have been
//! checked. So a model's folder is whole or absent, and a download that was cut goes on from where it was.

mod checksum;
mod remote;

use std::io;
use std::path::{Path, PathBuf};

use http::StatusCode;
use sigil_api::text::megabytes;
use sigil_api::wire::DownloadProgress;
use sigil_base::clock::Clock;
use sigil_base::config::{BaseUrl, ModelName};
use sigil_bert::{FILES, ModelFile};
use tokio::fs;
use tokio::io::AsyncWriteExt;

use remote::{Listed, Repository};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Download {
    model: ModelName,
    hub: Option<BaseUrl>,
    /// It exists only when the model is whole.
    pub folder: PathBuf,
    partial: PathBuf,
}

/// Each holds a clause that says what went wrong.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DownloadError {
    /// Another try may go better.
    #[error("{0}")]
    Passing(String),
    #[error("{0}")]
    Lasting(String),
    #[error("it cannot be written to disk: {0}")]
    Disk(#[from] io::Error),
}

impl Download {
    pub fn new(home: &Path, model: &ModelName, hub: Option<&BaseUrl>) -> Self {
        let models = home.join("models");
        let name = model.folder_name();
        let folder = models.join(&name);
        let partial = models.join(format!(".{name}.partial"));
        Self { model: model.clone(), hub: hub.cloned(), folder, partial }
    }

    pub async fn is_whole(&self) -> bool {
        fs::try_exists(&self.folder).await.unwrap_or(false)
    }

    /// The next run checks every file again, and fetches those that are damaged.
    pub async fn distrust(&self) {
        let _ = fs::remove_dir_all(&self.partial).await;
        let _ = fs::rename(&self.folder, &self.partial).await;
    }

    /// Dropping the future stops the download, and keeps what has come.
    pub async fn run(
        &self,
        clock: &Clock,
        report: impl Fn(DownloadProgress) + Sync,
    ) -> Result<(), DownloadError> {
        let repository = Repository::open(self.hub.as_ref(), &self.model, clock).await?;
        let mut files: Vec<Listed> = Vec::new();
        for wanted in &FILES {
            files.extend(find(&repository, wanted).await?);
        }
        fs::create_dir_all(&self.partial).await?;
        let mut before = 0;
        let total_bytes = files.iter().map(|file| file.size).sum();
        for file in &files {
            let report =
                |bytes: u64| report(DownloadProgress { bytes: before + bytes, total_bytes });
            fetch(&repository, file, &self.partial.join(file.name), &report).await?;
            before += file.size;
        }
        let (partial, folder) = (self.partial.clone(), self.folder.clone());
        let moved =
            tokio::task::spawn_blocking(move || sigil_base::files::rename(&partial, &folder));
        Ok(moved.await.map_err(std::io::Error::other)??)
    }
}

async fn find(
    repository: &Repository,
    wanted: &ModelFile,
) -> Result<Option<Listed>, DownloadError> {
    for name in wanted.names {
        let Some(file) = repository.describe(name).await? else { continue };
        if file.size > wanted.largest {
            let limit = megabytes(wanted.largest);
            return Err(DownloadError::Lasting(format!("its {name} is larger than {limit}")));
        }
        return Ok(Some(file));
    }
    let missing = format!("{} has no {} for it", repository.host, wanted.names.join(" or "));
    if wanted.is_required { Err(DownloadError::Lasting(missing)) } else { Ok(None) }
}

async fn fetch(
    repository: &Repository,
    file: &Listed,
    path: &Path,
    report: &(impl Fn(u64) + Sync),
) -> Result<(), DownloadError> {
    let kept = fs::metadata(path).await.map_or(0, |metadata| metadata.len());
    // Without a checksum, nothing would show that the two parts belong together.
    let mut start = if file.checksum.is_some() && kept <= file.size { kept } else { 0 };
    loop {
        report(start);
        if start == 0 || start < file.size {
            transfer(repository, file, path, start, report).await?;
        }
        let Some(checksum) = &file.checksum else { return Ok(()) };
        if checksum.matches(path).await? {
            return Ok(());
        }
        fs::remove_file(path).await?;
        // What was kept may have been of an older revision.
        if std::mem::take(&mut start) == 0 {
            let problem = format!("{} does not match the hub's checksum", file.name);
            return Err(DownloadError::Lasting(problem));
        }
    }
}

async fn transfer(
    repository: &Repository,
    file: &Listed,
    path: &Path,
    start: u64,
    report: &(impl Fn(u64) + Sync),
) -> Result<(), DownloadError> {
    let mut response = repository.read(file.name, start).await?;
    let mut written = if response.status() == StatusCode::PARTIAL_CONTENT { start } else { 0 };
    let mut output = match written {
        0 => fs::File::create(path).await?,
        _ => fs::File::options().append(true).open(path).await?,
    };
    while let Some(chunk) = repository.with_timeout(response.chunk()).await? {
        written += chunk.len() as u64;
        if written > file.size {
            let problem = format!("{} is longer than the hub said", file.name);
            return Err(DownloadError::Lasting(problem));
        }
        output.write_all(&chunk).await?;
        output.flush().await?;
        report(written);
    }
    if written < file.size {
        return Err(DownloadError::Passing(format!("{} broke off", file.name)));
    }
    Ok(output.sync_all().await?)
}
