//! Makes a draft's code from its source, and makes sure that it starts.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use sigil_api::error::{ApiError, ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{DeployProgress, Event};
use sigil_backends::backend::InvokeError;
use sigil_base::capability::{Draft, Form, Origin};
use sigil_core::CapabilityId;
use sigil_gateway::advice_on_limit;
use sigil_sandbox::{Failure, Import};

use super::Console;

/// A download is announced this many times, however many packages it has.
const ANNOUNCEMENTS: usize = 20;

/// The deploys whose packages are being prepared. Each agent has one at a time.
#[derive(Default)]
pub(super) struct Deploys(Mutex<BTreeMap<CapabilityId, DeployProgress>>);

impl Deploys {
    pub fn list(&self) -> Vec<DeployProgress> {
        self.0.lock().values().cloned().collect()
    }

    /// Returns whether it has changed by enough to be worth showing.
    fn update(&self, id: &CapabilityId, now: DeployProgress) -> bool {
        let stage =
            |it: &DeployProgress| (it.step, it.total, it.done * ANNOUNCEMENTS / it.total.max(1));
        let next = stage(&now);
        self.0.lock().insert(id.clone(), now).is_none_or(|before| stage(&before) != next)
    }
}

impl Console {
    pub(super) async fn check_code(&self, draft: &mut Draft) -> ApiResult<()> {
        let checked = self.read_and_start(draft).await;
        let refuse = |problem: String, advice: Option<String>| {
            let advice = advice.map(|advice| format!(" {advice}")).unwrap_or_default();
            let sentence = format!(
                "The code of {} does not start: {problem}.{advice} Nothing was changed; mend it and deploy again.",
                draft.id
            );
            ErrorCode::InvalidCode.says(sentence).about(source_field(draft))
        };
        checked.map_err(|error| match error {
            InvokeError::Refused(refusal) | InvokeError::Stopped(refusal) => refusal,
            InvokeError::Failed(Failure::Script(script)) => {
                let problem = script.placed(&shorten(&script.message, 2000));
                let error = refuse(problem, draft.advice_on_form(&script).map(Into::into));
                ApiError { line: script.line, column: script.column, ..error }
            }
            InvokeError::Failed(other) => {
                refuse(other.to_string(), advice_on_limit(&other, &self.settings.load().local))
            }
        })
    }

    /// What cannot be read may still be JavaScript, so the engine has the last word on it.
    async fn read_and_start(&self, draft: &mut Draft) -> Result<(), InvokeError> {
        let unread = match self.local.read(draft).await {
            Ok(reading) => {
                draft.lack = reading.lack;
                // An earlier version comes back with the code that was made of it then.
                if draft.origin == Origin::New {
                    draft.manifest.node = reading.uses_node_globals || !reading.imports.is_empty();
                    draft.code.javascript =
                        reading.javascript.unwrap_or_else(|| draft.source.clone());
                    self.link(draft, &reading.imports).await?;
                }
                None
            }
            Err(failure @ Failure::Script(_)) => return Err(InvokeError::Failed(failure)),
            Err(failure) => Some(failure),
        };
        let mut checked = self.backends.slots().backend().check(draft).await;
        if let (Err(InvokeError::Failed(Failure::Script(error))), Some(why)) =
            (&mut checked, unread)
        {
            error.message += &format!(", and it could not be read as TypeScript ({why})");
        }
        checked
    }

    async fn link(&self, draft: &mut Draft, imports: &[Import]) -> ApiResult<()> {
        if imports.is_empty() {
            return Ok(());
        }
        let id = &draft.id;
        let latest =
            self.catalog.get(id, self.clock.wall()).and_then(|it| it.versions().last().cloned());
        let earlier = match latest {
            Some(version) => self.registry.bundle(&version.manifest).await?,
            None => None,
        };
        let _shown = scopeguard::guard((), |()| {
            if self.deploys.0.lock().remove(id).is_some() {
                self.events.publish(Event::Status);
            }
        });
        let progress = |step, done, total| {
            if self
                .deploys
                .update(id, DeployProgress { capability: id.to_string(), step, done, total })
            {
                self.events.publish(Event::Status);
            }
        };
        let config = self.settings.load_full();
        let linked = self.installer.link(imports, earlier, &config.packages, &progress).await;
        let linked = linked.map_err(|error| {
            let sentence = format!("{id} was not deployed: {}. Nothing was changed.", error.error);
            ApiError { error: sentence, ..error }.about(source_field(draft))
        })?;
        let (packages, lock) = linked.packages.unzip();
        draft.manifest.packages = packages.map(Box::new);
        draft.code.imports = Some(linked.imports);
        draft.lock = lock;
        Ok(())
    }
}

fn source_field(draft: &Draft) -> &'static str {
    if draft.manifest.form == Form::Module { "code" } else { "execute" }
}
