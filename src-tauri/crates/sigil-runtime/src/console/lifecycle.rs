//! Putting the console together, and taking it apart in order.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use sigil_core::BreakerState;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Console;
use crate::access::Access;
use crate::audit::Audit;
use crate::backend::{LocalBackend, Surroundings};
use crate::body::BodyBudget;
use crate::breakers::{Breakers, Holds};
use crate::cache::Cache;
use crate::catalog::Catalog;
use crate::clients::Clients;
use crate::cloudflare::Cloud;
use crate::config::{ConfigFile, ConfigWatcher};
use crate::error::{ApiError, ApiResult};
use crate::events::Events;
use crate::fallback::Fallbacks;
use crate::journal::Journal;
use crate::kv::Kv;
use crate::login_item::LoginItem;
use crate::payload::{Schemas, follow_schemas};
use crate::port::Port;
use crate::proxy::{Proxy, Services};
use crate::registry::{Registry, RegistryError};
use crate::resume::Resumes;
use crate::search::{Meaning, Search};
use crate::secrets::{KeyKeeper, Vault};
use crate::server::Connections;
use crate::sharing::Sharing;
use crate::slots::History;
use crate::stages::Stages;
use crate::toxicity::Toxicity;
use crate::wire::Rule;
use crate::{Options, StartError};

impl Console {
    /// Also starts the background tasks, which end when the set is dropped.
    pub async fn open(options: Options) -> Result<(Arc<Self>, JoinSet<()>), StartError> {
        let (clients, serving) = (Clients::new(&options), options.serving);
        let Options { home, sigil_program, listen, strict, use_keychain, demo, clock, .. } =
            options;
        let login_item = LoginItem::new(&home, &sigil_program);
        let config_file = ConfigFile::open(&home);
        if let Some(problem) = config_file.problem().filter(|_| strict) {
            return Err(StartError::Config(problem.clone()));
        }
        // Before the port, whose announcement tells programs to come and read the token.
        let owner_token = home.ensure_owner_token().map_err(|error| home.unusable(error))?;
        let (settings, events) = (config_file.settings(), Events::new());
        let port = Port::new(home.clone(), events.clone());
        if serving {
            port.listen_on(listen.unwrap_or(settings.load().listen).0)
                .or_else(|problem| if strict { Err(problem) } else { Ok(()) })?;
        }

        let file = home.database_file();
        let unusable = |error: RegistryError| StartError::Database {
            file: file.clone(),
            problem: error.to_string(),
            remedy: error.remedy(),
        };
        let registry =
            Registry::open(&file, Some(&home.backup_folder())).await.map_err(unusable)?;
        let entries = registry.audit_entries().await.map_err(unusable)?;
        let audit = Audit::new(entries, settings.clone(), clock.clone(), events.clone());
        let connections =
            Connections::new(settings.clone(), clock.clone(), events.clone(), audit.clone());
        let certificates = registry.certificates().await.map_err(unusable)?;
        let sharing = Arc::new(Sharing::new(home.sharing_key_file(), certificates, clock.clone()));
        let access = Access::new(&owner_token, registry.agents().await.map_err(unusable)?);
        let catalog = Arc::new(Catalog::default());
        for capability in registry.capabilities().await.map_err(unusable)? {
            catalog.put(capability);
        }
        catalog.change_agent_grants(registry.agent_grants().await.map_err(unusable)?);
        let holds = Holds::new(&registry.holds().await.map_err(unusable)?);
        let statistics = registry.statistics().await.map_err(unusable)?;
        let keeper = KeyKeeper::new(home.secret_key_file(), use_keychain);
        let vault = Arc::new(Vault::open(registry.clone(), keeper).await.map_err(unusable)?);

        let services = Services {
            clock: clock.clone(),
            settings: settings.clone(),
            events: events.clone(),
            vault: vault.clone(),
            home: home.path().to_owned(),
            audit: audit.clone(),
            holds: holds.clone(),
            program: sigil_program.clone(),
            background: Handle::current(),
            via: Services::new_via(),
            saves: Default::default(),
        };
        let proxy = Proxy::new(services, registry.usage().await.map_err(unusable)?);
        proxy.restore_model_lists(registry.model_lists().await.map_err(unusable)?);

        let program = || sigil_program.clone();
        let toxicity = Toxicity::new(home.path(), program(), settings.clone(), clock.clone());
        let meaning =
            Meaning::new(&home, program(), catalog.clone(), settings.clone(), clock.clone());

        let journal = Arc::new(Journal::new(clock.clone(), vault.clone()));
        let local = Arc::new(LocalBackend::new(
            sigil_program,
            settings.clone(),
            registry.clone(),
            vault.clone(),
            journal.clone(),
        ));
        let history = History::new(
            statistics.paging,
            statistics.eviction_count,
            settings.clone(),
            clock.clone(),
            events.clone(),
        );
        let cloud = Cloud::open(
            settings.clone(),
            catalog.clone(),
            registry.clone(),
            vault.clone(),
            events.clone(),
            clock.clone(),
        );
        let (cloud, draining) = (cloud.await.map_err(unusable)?, CancellationToken::new());
        let around =
            Surroundings { cloud, local, journal: journal.clone(), draining: draining.clone() };
        let active = match registry.unfinished_switch().await.map_err(unusable)? {
            Some((from, to)) if to == settings.load().backend => from,
            _ => settings.load().backend,
        };
        let schemas = Schemas::open(home.schema_folder(), settings.clone(), audit.clone()).await;
        let console = Arc::new(Self {
            stages: Stages::new(active, &around, history),
            cloud: around.cloud,
            local: around.local,
            breakers: Breakers::new(
                holds.clone(),
                settings.clone(),
                clock.clone(),
                events.clone(),
                audit.clone(),
            ),
            holds,
            kv: Kv::new(registry.clone(), settings.clone(), clock.clone()),
            fallbacks: Fallbacks::new(settings.clone(), clock.clone(), audit.clone()),
            cache: Cache::new(settings.clone(), clock.clone(), audit.clone()),
            resumes: Resumes::new(settings.clone(), clock.clone(), audit.clone()),
            schemas,
            bodies: BodyBudget::new(settings.clone()),
            started_at: clock.wall(),
            demo,
            clients,
            serving,
            use_keychain,
            transfers: Default::default(),
            login_item,
            config_file: Mutex::new(config_file),
            listen_override: listen,
            checks: Default::default(),
            traffic: crate::traffic::Traffic::new(&settings.load(), clock.wall()),
            deferred: Default::default(),
            mcp_replies: Default::default(),
            search: Search::new(meaning),
            outbound: Default::default(),
            changes: Default::default(),
            upstream_changes: Default::default(),
            work: Default::default(),
            background: Handle::current(),
            proxy,
            toxicity,
            clock,
            settings,
            events,
            audit,
            port,
            sharing,
            connections,
            access,
            registry,
            catalog,
            draining,
            journal,
            home,
            vault,
        });

        let mut background = JoinSet::new();
        if !serving {
            return Ok((console, background));
        }
        background.spawn(console.vet_database().await.map_err(unusable)?);
        console.show_holds();
        console.apply_sharing();
        let this = console.clone();
        background.spawn(console.connections.upkeep(move || this.apply_sharing()));
        background.spawn(console.slots().restore(statistics.residents));
        background.spawn(console.keep_house());
        background.spawn(console.clone().save_for_proxy());
        background.spawn(follow_schemas(console.schemas.clone()));
        background
            .spawn(console.toxicity.clone().keep(console.events.clone(), console.audit.clone()));
        let this = console.clone();
        background.spawn(async move { this.search.meaning.keep(&this.events).await });
        background.spawn(crate::alerts::post_to_webhook(console.clone()));
        background.spawn(console.clone().tend_backends());
        background.spawn(
            console.clone().follow_config_file(ConfigWatcher::new(&console.home.config_file())),
        );
        let this = console.clone();
        background.spawn(async move { this.traffic.report(&this.events).await });
        Ok((console, background))
    }

    /// Draining waits for the token.
    pub fn begin_work(&self) -> ApiResult<TaskTrackerToken> {
        let token = self.work.token();
        if self.draining.is_cancelled() { Err(ApiError::draining()) } else { Ok(token) }
    }

    pub async fn drain(&self, deadline: Instant) {
        self.draining.cancel();
        self.resumes.close();
        self.work.close();
        if !self.serving {
            return self.work.wait().await;
        }
        let report = |state, message| self.audit.report(Rule::Draining, "app", state, || message);
        let running = self.work.len();
        report(
            BreakerState::Open,
            format!("Sigil Console is quitting, and refuses new calls. Still running: {running}."),
        );
        let outcome = match self.clock.until(deadline, self.work.wait()).await {
            Some(()) => "Every running call has ended.".to_owned(),
            None => format!("`drain_timeout` has passed. Calls cut short: {}.", self.work.len()),
        };
        report(BreakerState::Closed, outcome);
    }

    pub async fn close(&self) {
        // First, while the residents are still there to be recorded.
        self.save_statistics().await;
        for slots in self.stages.iter() {
            slots.backend.shutdown().await;
        }
        self.proxy.shutdown().await;
        self.registry.close().await;
        tracing::info!("stopped");
    }
}
