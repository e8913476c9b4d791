//! How missing grants are put to the owner, and explained to the agent.

use std::collections::BTreeSet;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use sigil_api::error::{ApiError, ErrorCode};
use sigil_api::wire::{Action, CodeChange, GrantRequest, Need, SecretAccess};
use sigil_base::capability::{Capability, Pending, Resource, Version, timetable_of};
use sigil_base::clock::Clock;

use super::Console;
use super::missing_grants::MissingGrant;

impl Console {
    pub(super) fn grant_request(&self, capability: &Capability) -> Option<GrantRequest> {
        capability.pending.as_ref().map(|pending| self.request_of(capability, pending))
    }

    /// The version that waits, and then the one that serves, if that has lost a grant meanwhile.
    pub(super) fn lacking_grants(&self, capability: &Capability) -> Vec<Pending> {
        let serving = capability.serving.clone().filter(|it| {
            capability.pending.is_some()
                && !capability.is_stranded()
                && !capability.revoked_from(it).is_empty()
        });
        let revoked = serving.map(|version| Pending { version, refused: true });
        capability.pending.iter().cloned().chain(revoked).collect()
    }

    pub(super) fn request_of(&self, capability: &Capability, pending: &Pending) -> GrantRequest {
        let version = &pending.version;
        let missing_grants = self.missing_grants(capability, version);
        GrantRequest {
            serving: capability.serving.as_ref().is_some_and(|it| it.number == version.number),
            capability: capability.id.to_string(),
            version: version.number,
            description: version.manifest.description.clone(),
            requested_at: version.created_at.0,
            refused: pending.refused,
            fingerprint: fingerprint(std::slice::from_ref(version), &missing_grants),
            needs: self.needs(&missing_grants),
            changes: self.unapproved_code(&missing_grants, &[]),
        }
    }

    pub fn why_waiting(&self, capability: &Capability) -> ApiError {
        let id = &capability.id;
        let request = self.grant_request(capability);
        let needs = request.as_ref().map_or(&[][..], |request| &request.needs);
        let grants: Vec<_> = needs.iter().map(|need| need.grant.as_str()).collect();
        let grants = if grants.is_empty() { "it".to_owned() } else { grants.join(", ") };
        if request.as_ref().is_some_and(|request| request.refused) {
            return ErrorCode::GrantMissing
                .says(format!("The owner has refused {grants} for {id}."))
                .advising("Deploy a version that does without.", Action::ReviewGrants);
        }
        let mut message =
            format!("Ask them to do so in the window or with `sigil grant approve {id}`.");
        if needs.iter().any(|need| need.new_secret.is_some()) {
            message += " They type a secret's value there, never in a chat.";
        }
        let reads = |version: &Arc<Version>| version.manifest.readable_secrets().next().is_some();
        if capability.versions().last().is_some_and(reads) && !id.agent().is_owner() {
            message += " A secret that code can read is approved anew whenever that code changes. \
                        One that is only sent to an API is better bound as SECRET:NAME@HOST, which is \
                        approved once.";
        }
        ErrorCode::GrantMissing
            .says(format!("{id} waits for the owner to approve {grants}."))
            .advising(message, Action::ReviewGrants)
    }

    pub(super) fn needs(&self, missing_grants: &[MissingGrant]) -> Vec<Need> {
        let need = |missing: &MissingGrant| Need {
            capability: missing.holder.to_string(),
            grant: missing.resource.to_string(),
            public: missing.public,
            new_secret: self.new_secret(&missing.resource),
            secret_access: access_of(&missing.resource),
            prompt: prompt(missing, &self.clock),
        };
        missing_grants.iter().map(need).collect()
    }

    /// What the owner has to read before giving these grants. Each version is compared with the one
    /// that serves or is `published`, if the grant covers that.
    pub(super) fn unapproved_code(
        &self,
        missing_grants: &[MissingGrant],
        published: &[Arc<Version>],
    ) -> Vec<CodeChange> {
        let now = self.clock.wall();
        let mut changes = Vec::new();
        for missing in missing_grants.iter().filter(|missing| !missing.holder.agent().is_owner()) {
            let holder = self.catalog.get(&missing.holder, now);
            let grant = holder.as_ref().and_then(|holder| holder.grants.get(&missing.resource));
            let is_approved = |version: &Version| grant.is_some_and(|grant| grant.covers(version));
            for reader in missing.readers.iter().filter(|reader| !is_approved(reader)) {
                let serving = self.catalog.get(&reader.id, now).and_then(|it| it.serving.clone());
                let mut earlier = serving.iter().chain(published).map(Arc::as_ref);
                let approved = earlier.find(|it| it.id == reader.id && is_approved(it));
                for change in code_changes(reader, approved) {
                    if !changes.contains(&change) {
                        changes.push(change);
                    }
                }
            }
        }
        changes
    }
}

/// Names what the owner was shown, so that an approval can be refused once that has changed.
pub(super) fn fingerprint(versions: &[Arc<Version>], missing_grants: &[MissingGrant]) -> String {
    let mut hash = Sha256::new();
    for missing in missing_grants {
        hash.update(format!("{} {} {}\n", missing.holder, missing.resource, missing.public));
    }
    for version in versions.iter().chain(missing_grants.iter().flat_map(|missing| &missing.readers))
    {
        hash.update(format!("{} {}\n", version.id, version.digest));
    }
    hex::encode(&hash.finalize()[..12])
}

/// `version` against `earlier`, and the same for each dependency of another agent's whose pin moved.
pub(super) fn code_changes(version: &Version, earlier: Option<&Version>) -> Vec<CodeChange> {
    let own = CodeChange {
        capability: version.id.to_string(),
        version: version.number,
        since: earlier.map(|earlier| earlier.number),
    };
    let moved_pins = version.manifest.requires.iter().filter_map(|required| {
        let pin = required.pin.as_ref()?;
        let before =
            earlier.iter().flat_map(|it| &it.manifest.requires).find(|it| it.id == required.id);
        let since = before.and_then(|it| it.pin.as_ref()).map(|pin| pin.version);
        let capability = required.id.to_string();
        (since != Some(pin.version)).then_some(CodeChange {
            capability,
            version: pin.version,
            since,
        })
    });
    [own].into_iter().chain(moved_pins).collect()
}

pub(super) fn access_of(resource: &Resource) -> Option<SecretAccess> {
    match resource {
        Resource::Secret(_) => Some(SecretAccess::Readable),
        Resource::SealedSecret(..) => Some(SecretAccess::Sealed),
        _ => None,
    }
}

fn prompt(missing: &MissingGrant, clock: &Clock) -> String {
    let holder = &missing.holder;
    let agent = missing.holder.agent();
    let mut prompt = match &missing.resource {
        Resource::D1(name) => {
            format!(
                "{holder} may read, change and delete all that is in the D1 database {name} of your Cloudflare account."
            )
        }
        Resource::R2(name) => {
            format!("{holder} may read, change and delete all that is in the R2 bucket {name}.")
        }
        Resource::Secret(name) if missing.unseals => format!(
            "Cloudflare cannot keep the secret {name} sealed, so there {holder} may read it. Its code \
             could then return the value, or send it anywhere."
        ),
        Resource::Secret(name) => format!(
            "{holder} may read the secret {name}. That discloses its value to {agent}, if the code \
             returns it or sends it anywhere."
        ),
        Resource::SealedSecret(name, host) => format!(
            "{host} will get the secret {name}, so make sure that it belongs there. {holder} may make \
             any request to that host with it, in this version and in later ones. Its code gets only a placeholder, and no other host is sent the value."
        ),
        Resource::Model(pool) => format!(
            "{holder} may call the models of the pool {pool}. Its tokens count as {agent}'s, and a \
             hosted upstream charges you for them."
        ),
        Resource::Schedule(cron) => {
            let manifest = &missing.version.manifest;
            let timetable = manifest.schedule.as_ref().and_then(|it| timetable_of(it, clock).ok());
            let words = timetable.map_or_else(|| cron.clone(), |it| it.words());
            let cost = match manifest.pools().next() {
                Some(_) => " Its runs can call models, which may cost money.",
                None => "",
            };
            format!(
                "{holder} may run by itself, with all its grants, in this version and in later ones: {words}.{cost}"
            )
        }
        Resource::Server(server) => format!(
            "{holder} may call the tools of the MCP server {server} as {agent}: those that are read-only, and those that {agent} is allowed."
        ),
        Resource::Host(host) => {
            format!("{holder} may send any request to {host}, and read the answers.")
        }
        Resource::Folder { path, write: false } => {
            format!(
                "{holder} may read every file in {path} and its subfolders, and return it to {agent}."
            )
        }
        Resource::Folder { path, write: true } => {
            format!(
                "{holder} may read, make, change and delete any file in {path} and its subfolders."
            )
        }
    };
    prompt += &where_files_go(missing);
    let packages: BTreeSet<_> = missing
        .readers
        .iter()
        .flat_map(|it| it.manifest.package_versions())
        .map(String::as_str)
        .collect();
    if !packages.is_empty() {
        let packages = Vec::from_iter(packages).join(", ");
        prompt += &format!(
            " The code of these npm packages, and of those that they need, could see it too: {packages}."
        );
    }
    let others: Vec<_> =
        missing.readers.iter().filter(|it| it.id != *holder).map(|it| it.id.as_str()).collect();
    if !others.is_empty() {
        prompt +=
            &format!(" It runs together with {}, whose code could see it too.", others.join(", "));
    }
    let required = missing.readers.iter().flat_map(|it| &it.manifest.requires);
    let foreign = required.filter(|it| !it.id.shares_agent_with(holder)).map(|it| it.id.as_str());
    let foreign: Vec<_> = foreign.collect::<BTreeSet<_>>().into_iter().collect();
    if !foreign.is_empty() {
        prompt += &format!(
            " It also calls {}. Whatever it passes there is disclosed to that agent, which can change \
             the code behind it without asking.",
            foreign.join(", ")
        );
    }
    if missing.public {
        prompt += " It is open to other agents, so their calls will use this too.";
    }
    prompt
}

/// A folder and the ways out of it are put to the owner together, whichever of them is new.
fn where_files_go(missing: &MissingGrant) -> String {
    let manifest = &missing.version.manifest;
    match &missing.resource {
        Resource::Folder { .. } => {
            let hosts = manifest.hosts.iter().map(ToString::to_string);
            let ways: Vec<_> = hosts
                .chain(manifest.pools().map(|pool| format!("the models of the pool {pool}")))
                .chain(manifest.servers().map(|server| format!("the MCP server {server}")))
                .collect();
            match ways.is_empty() {
                true => " It can reach no host.".into(),
                false => {
                    format!(
                        " It can send what it reads to {}, and to no other host.",
                        ways.join(", ")
                    )
                }
            }
        }
        Resource::Host(_) | Resource::Model(_) | Resource::Server(_)
            if !manifest.folders.is_empty() =>
        {
            let folders: Vec<_> = manifest.folders.iter().map(|it| it.target.as_str()).collect();
            format!(" It could send the files of {} there.", folders.join(", "))
        }
        _ => String::new(),
    }
}
