//! A call's files, and keeping what is in them from going anywhere that the owner did not approve.
//!
//! A capability and its dependencies share a slot, and hand each other values. So if any of them
//! holds a folder, all of them reach only the hosts, models and servers which that one lists.

use std::sync::Arc;

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_base::capability::{Binding, HostPort, Resource, Version};
use sigil_sandbox::{FileError, FileReply, FileRequest};

use super::Call;

impl Call {
    pub(super) async fn file(&self, request: FileRequest) -> Result<FileReply, FileError> {
        let folders = &self.version.manifest.folders;
        if let Some(grant) = folders.iter().map(|it| it.resource()).find(|it| !self.holds(it)) {
            return Err(FileError::new(
                "EACCES",
                format!("{} lacks the grant {grant}", self.version.id),
            ));
        }
        let (gateway, version) = (self.gateway.clone(), self.version.clone());
        let serve = move || gateway.folders.serve(&version.manifest.folders, request);
        tokio::task::spawn_blocking(serve)
            .await
            .map_err(|error| FileError::new("EIO", error.to_string()))?
    }

    /// Whether anything that it runs with could hold a folder.
    pub(super) fn may_be_confined(&self) -> bool {
        let manifest = &self.version.manifest;
        !(self.callers.is_empty() && manifest.folders.is_empty() && manifest.requires.is_empty())
    }

    pub(super) async fn check_host(&self, host: HostPort) -> Result<(), String> {
        let holder = self.holder_without(&Resource::Host(host.clone())).await;
        holder.map_or(Ok(()), |holder| {
            Err(format!(
                "fetch to {host} is refused: {holder} holds a folder, so it and all that runs with it \
                 reach only the hosts that it lists. Add \"{host}\" to its `hosts`, and the owner can grant it."
            ))
        })
    }

    pub(super) async fn check_pool(&self, pool: &str) -> Result<(), String> {
        let holder = self.holder_without(&Resource::Model(pool.to_owned())).await;
        holder.map_or(Ok(()), |holder| {
            Err(format!(
                "The pool {pool} is out of reach: {holder} holds a folder, so it and all that runs with \
                 it call only the models that it binds."
            ))
        })
    }

    pub(super) async fn check_server(&self, server: &str) -> Result<(), String> {
        let holder = self.holder_without(&Resource::Server(server.to_owned())).await;
        holder.map_or(Ok(()), |holder| {
            Err(format!(
                "The server {server} is out of reach: {holder} holds a folder, so it and all that runs with \
                 it call only the MCP servers that it binds."
            ))
        })
    }

    /// Another agent's code could write what it is given to its own log.
    pub(super) fn check_callers(&self) -> ApiResult<()> {
        let id = &self.version.id;
        let is_foreign = |caller: &&Arc<Version>| {
            !(caller.manifest.folders.is_empty()
                || id.shares_agent_with(&caller.id)
                || id.agent().is_owner())
        };
        self.callers.iter().find(is_foreign).map_or(Ok(()), |_| {
            Err(ErrorCode::Forbidden.says(format!(
                "{id} is out of reach: what holds a folder calls only its own agent's capabilities, and the owner's."
            )))
        })
    }

    /// What a dependency keeps, it could send anywhere when it is next called by itself.
    pub(super) fn check_store(&self, store: &Binding) -> Result<(), String> {
        let shares_it = |caller: &Version| {
            caller.id.shares_agent_with(&self.version.id)
                && caller.manifest.bindings.contains(store)
        };
        match self.callers.iter().find(|it| !it.manifest.folders.is_empty() && !shares_it(it)) {
            Some(holder) => Err(format!(
                "{store} is out of reach: {} holds a folder, so what it calls stores things only where \
                 it has the same binding.",
                self.name_of(holder)
            )),
            None => Ok(()),
        }
    }

    /// Names a holder of a folder in this call's slot that does not have `resource`.
    async fn holder_without(&self, resource: &Resource) -> Option<String> {
        let gateway = &self.gateway;
        let mut tree: Vec<Arc<Version>> =
            self.callers.iter().chain([&self.version]).cloned().collect();
        let mut next = 0;
        while let Some(version) = tree.get(next).cloned() {
            next += 1;
            if !version.manifest.folders.is_empty() {
                let capability = gateway.catalog.get(&version.id, gateway.clock.wall());
                let is_listed = version.manifest.resources().any(|it| it == *resource);
                if !(is_listed && capability.is_some_and(|it| it.holds(resource, false))) {
                    return Some(self.name_of(&version));
                }
            }
            for required in &version.manifest.requires {
                if let Ok((_, dependency)) = gateway.resolve(&version.id, required).await
                    && tree
                        .iter()
                        .all(|it| (&it.id, it.number) != (&dependency.id, dependency.number))
                {
                    tree.push(dependency);
                }
            }
        }
        None
    }

    fn name_of(&self, version: &Version) -> String {
        match version.id.shares_agent_with(&self.version.id) {
            true => version.id.to_string(),
            false => "another agent's capability".to_owned(),
        }
    }
}
