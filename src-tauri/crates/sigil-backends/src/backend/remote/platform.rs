//! `platform`: every capability in one Workers for Platforms namespace, behind a dispatch Worker.

use async_trait::async_trait;
use sigil_api::wire::BackendKind;
use sigil_base::capability::Version;
use sigil_base::config::Config;
use sigil_workers::{Program, Script};

use super::{Placed, Placement};
use crate::backend::Capacity;
use crate::cloudflare::{Address, Cloud, CloudError, Installed, Role, Session};

pub struct Platform;

#[async_trait]
impl Placement for Platform {
    const KIND: BackendKind = BackendKind::Platform;
    const ROLE: Option<Role> = Some(Role::Member);

    fn capacity(_: &Cloud, _: &Config) -> Capacity {
        Capacity { slots: Capacity::UNLIMITED, safety_margin: 0, memory_budget: None }
    }

    async fn prepare(session: &Session) -> Result<Option<Installed>, CloudError> {
        session.make_namespace().await?;
        dispatcher(session).await.map(Some)
    }

    async fn place(
        _: &Cloud,
        session: &Session,
        version: &Version,
        program: &Program,
    ) -> Result<Placed, CloudError> {
        let dispatcher = dispatcher(session).await?;
        let member = session.install(Role::Member.of(&version.id), &program.script()).await?;
        let address = Address::new(session.url_of(&dispatcher).await?, version, &member.build);
        Ok(Placed {
            address: address.in_namespace(&member),
            scripts: vec![dispatcher, member],
            package: None,
        })
    }
}

async fn dispatcher(session: &Session) -> Result<Installed, CloudError> {
    let script = Script::dispatcher(session.public_key().await?, session.namespace());
    session.install_front(Role::Dispatcher, &script).await
}
