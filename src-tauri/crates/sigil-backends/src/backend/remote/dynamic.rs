//! `dynamic`: one gateway Worker, which loads code through a Worker Loader.
//!
//! The code travels with the call, so a deploy or an eviction changes nothing on the account, and no
//! store lags behind it. The loader's id is a hash of the code, so each version is billed once a day.

use async_trait::async_trait;
use bytes::Bytes;
use sigil_api::error::ErrorCode;
use sigil_api::wire::BackendKind;
use sigil_base::capability::Version;
use sigil_base::config::Config;
use sigil_workers::{Package, Program, Script};

use super::{Placed, Placement};
use crate::backend::Capacity;
use crate::cloudflare::{Address, Cloud, CloudError, Installed, Role, Session};

/// A package up to this size goes with every call. A larger one is made again when the gateway asks.
const SMALL_PACKAGE: usize = 64 << 10;

pub struct Dynamic;

#[async_trait]
impl Placement for Dynamic {
    const KIND: BackendKind = BackendKind::Dynamic;
    const ROLE: Option<Role> = None;

    fn capacity(_: &Cloud, config: &Config) -> Capacity {
        Capacity { slots: config.dynamic.slots.get(), safety_margin: 0, memory_budget: None }
    }

    async fn prepare(session: &Session) -> Result<Option<Installed>, CloudError> {
        gateway(session).await.map(Some)
    }

    async fn place(
        _: &Cloud,
        session: &Session,
        version: &Version,
        program: &Program,
    ) -> Result<Placed, CloudError> {
        let Package { build, bytes, .. } = package(program)?;
        let gateway = gateway(session).await?;
        let address = Address::new(session.url_of(&gateway).await?, version, &build);
        let package = (bytes.len() <= SMALL_PACKAGE).then(|| Bytes::from(bytes));
        Ok(Placed { address, scripts: vec![gateway], package })
    }
}

pub(super) fn package(program: &Program) -> Result<Package, CloudError> {
    program.package().map_err(|unsupported| {
        let sentence =
            format!("{} cannot have {} on `dynamic`.", unsupported.unit, unsupported.binding);
        ErrorCode::WrongBackend.says(sentence).into()
    })
}

/// It binds every KV namespace, since loaded code can reach one only through it.
async fn gateway(session: &Session) -> Result<Installed, CloudError> {
    // No store is made meanwhile, so a gateway with fewer never replaces one with more.
    let (ids, _unchanging) = session.store_ids().await?;
    session.install_front(Role::Gateway, &Script::gateway(session.public_key().await?, &ids)).await
}
