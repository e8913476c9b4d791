//! Putting the console together, and taking it apart in order.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use sigil_api::wire::Rule;
use sigil_backends::backend::{BackendServices, LocalBackend};
use sigil_backends::backends::Backends;
use sigil_backends::cloudflare::Cloud;
use sigil_backends::slots::History;
use sigil_base::access::Access;
use sigil_base::audit::Audit;
use sigil_base::config::{ConfigFile, ConfigWatcher};
use sigil_base::events::Events;
use sigil_base::holds::Holds;
use sigil_base::work::Work;
use sigil_core::BreakerState;
use sigil_gateway::{Breakers, Gateway};
use sigil_layers::Layers;
use sigil_layers::payload::{Schemas, follow_schemas};
use sigil_listen::port::Port;
use sigil_listen::server::Connections;
use sigil_listen::sharing::Sharing;
use sigil_mcp::Servers;
use sigil_packages::Installer;
use sigil_proxy::{Proxy, Services};
use sigil_search::search::{Search, SemanticIndex};
use sigil_store::capability_log::CapabilityLogs;
use sigil_store::catalog::Catalog;
use sigil_store::databases::Databases;
use sigil_store::folders::Folders;
use sigil_store::inbox::Inbox;
use sigil_store::kv::Kv;
use sigil_store::registry::{Registry, RegistryError};
use sigil_store::secrets::{KeyStore, Vault};
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use super::Console;
use super::schedules::Schedules;
use crate::desktop::clients::Clients;
use crate::desktop::login_item::LoginItem;
use crate::toxicity::Toxicity;
use crate::transport::resume::Resumes;
use crate::{Options, StartError};

impl Console {
    /// Also starts the background tasks, which end when the set is dropped.
    pub async fn open(options: Options) -> Result<(Arc<Self>, JoinSet<()>), StartError> {
        let clients = Clients::new(&options);
        let serving = options.serving;
        let local_addresses = options.local_addresses.clone();
        let Options { home, sigil_program, listen, strict, use_keychain, demo, clock, .. } =
            options;
        let login_item = LoginItem::new(&home, &sigil_program);
        let config_file = ConfigFile::open(&home);
        if let Some(problem) = config_file.problem().filter(|_| strict) {
            return Err(StartError::Config(problem.clone()));
        }
        // Before the port, whose announcement tells programs to come and read the token.
        let owner_token = home.ensure_owner_token().map_err(|error| home.unusable(error))?;
        let settings = config_file.settings();
        let events = Events::new();
        let port = Arc::new(Port::new(home.clone(), events.clone()));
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
        let access =
            Arc::new(Access::new(&owner_token, registry.agents().await.map_err(unusable)?));
        let catalog = Arc::new(Catalog::default());
        for capability in registry.capabilities().await.map_err(unusable)? {
            catalog.put(capability);
        }
        catalog.change_agent_grants(registry.agent_grants().await.map_err(unusable)?);
        let holds = Holds::new(&registry.holds().await.map_err(unusable)?);
        let statistics = registry.statistics().await.map_err(unusable)?;
        let keeper = KeyStore::new(home.secret_key_file(), use_keychain);
        let vault = Arc::new(Vault::open(registry.clone(), keeper).await.map_err(unusable)?);

        let work = Work::new(Handle::current());
        let schemas = Schemas::open(home.schema_folder(), settings.clone(), audit.clone()).await;
        let secrets = Box::new({
            let vault = vault.clone();
            let settings = settings.clone();
            move || vault.known_values(&settings.load())
        });
        let layers = Layers::new(
            settings.clone(),
            clock.clone(),
            audit.clone(),
            work.clone(),
            schemas,
            secrets,
        );

        layers.traffic.restore(registry.traffic().await.map_err(unusable)?);

        let program = || sigil_program.clone();
        let toxicity = Toxicity::new(home.path(), program(), settings.clone(), clock.clone());
        let meaning =
            SemanticIndex::new(&home, program(), catalog.clone(), settings.clone(), clock.clone());

        let services = Services {
            layers: layers.clone(),
            toxicity: toxicity.clone(),
            clock: clock.clone(),
            settings: settings.clone(),
            events: events.clone(),
            vault: vault.clone(),
            home: home.path().to_owned(),
            holds: holds.clone(),
            program: sigil_program.clone(),

            via: Services::new_via(),
            saves: Default::default(),
        };
        let proxy = Arc::new(Proxy::new(services, registry.usage().await.map_err(unusable)?));
        proxy.restore_model_lists(registry.model_lists().await.map_err(unusable)?);
        proxy.stored_responses.restore(registry.stored_responses().await.map_err(unusable)?);

        let capability_logs =
            CapabilityLogs::open(&registry, clock.clone(), settings.clone(), vault.clone());
        let capability_logs = Arc::new(capability_logs.await.map_err(unusable)?);
        let inbox = Inbox::open(registry.clone(), settings.clone(), clock.clone(), events.clone());
        let inbox = inbox.await.map_err(unusable)?;
        let schedules = Schedules::new(registry.schedules().await.map_err(unusable)?, clock.wall());
        let folders = Arc::new(Folders::new(clients.user.home.clone(), home.clone()));
        let installer = Installer::new(program(), clients.user.home.clone(), home.package_folder());
        let databases = Databases::open(program(), home.database_folder(), settings.clone());
        let local = Arc::new(LocalBackend::new(
            program(),
            home.bytecode_folder(),
            settings.clone(),
            registry.clone(),
            vault.clone(),
            capability_logs.clone(),
            folders.clone(),
        ));
        let history = History::new(
            statistics.paging,
            statistics.eviction_count,
            settings.clone(),
            clock.clone(),
            events.clone(),
        );
        let history = Arc::new(history);
        let for_servers = sigil_mcp::Services {
            settings: settings.clone(),
            clock: clock.clone(),
            events: events.clone(),
            vault: vault.clone(),
            registry: registry.clone(),
            catalog: catalog.clone(),
            logs: capability_logs.clone(),
            program: program(),
            home: home.clone(),
            user: clients.user.clone(),
            runtime: Handle::current(),
        };
        let servers = Servers::open(for_servers, history.clone()).await.map_err(unusable)?;
        let cloud = Cloud::open(
            settings.clone(),
            catalog.clone(),
            access.clone(),
            registry.clone(),
            vault.clone(),
            events.clone(),
            clock.clone(),
        );
        let cloud = cloud.await.map_err(unusable)?;
        let services = BackendServices {
            cloud,
            local,
            capability_logs: capability_logs.clone(),
            draining: work.draining.clone(),
        };
        let active = match registry.unfinished_switch().await.map_err(unusable)? {
            Some((from, to)) if to == settings.load().backend => from,
            _ => settings.load().backend,
        };
        let gateway = Arc::new(Gateway {
            clock: clock.clone(),
            settings: settings.clone(),
            catalog: catalog.clone(),
            registry: registry.clone(),
            vault: vault.clone(),
            kv: Arc::new(Kv::new(registry.clone(), settings.clone(), clock.clone())),
            inbox,
            databases,
            folders,
            capability_logs: capability_logs.clone(),
            backends: Arc::new(Backends::new(active, &services, &history)),
            breakers: Breakers::new(
                holds.clone(),
                settings.clone(),
                clock.clone(),
                events.clone(),
                audit.clone(),
            ),
            proxy: proxy.clone(),
            servers: servers.clone(),
            own_port: Box::new({
                let port = port.clone();
                move || port.number()
            }),
            outbound: Default::default(),
            deferred: Default::default(),
        });
        let console = Arc::new(Self {
            backends: gateway.backends.clone(),
            breakers: gateway.breakers.clone(),
            kv: gateway.kv.clone(),
            gateway,
            layers,
            cloud: services.cloud,
            local: services.local,
            installer,
            deploys: Default::default(),
            holds,
            schedules,
            saving_history: Default::default(),
            resumes: Resumes::new(settings.clone(), clock.clone(), audit.clone()),

            started_at: clock.wall(),
            demo,
            clients,
            local_addresses,
            serving,
            use_keychain,
            transfers: Default::default(),
            login_item,
            config_file: Mutex::new(config_file),
            listen_override: listen,
            checks: Default::default(),
            mcp_replies: Default::default(),
            search: Search::new(meaning),
            changes: Default::default(),
            upstream_changes: Default::default(),
            work,

            proxy,
            servers,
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
            capability_logs,
            home,
            vault,
        });

        console.forget_old_history();
        console.restart_servers(|_| false);
        let mut background = JoinSet::new();
        if !serving {
            return Ok((console, background));
        }
        background.spawn(console.check_database().await.map_err(unusable)?);
        console.show_holds();
        console.apply_sharing();
        let this = console.clone();
        background.spawn(console.connections.upkeep(move || this.apply_sharing()));
        background.spawn(console.backends.slots().restore(statistics.residents));
        background.spawn(console.housekeeping());
        background.spawn(console.clone().follow_pauses());
        background.spawn(console.servers.clone().keep());
        background.spawn(console.clone().save_for_proxy());
        background.spawn(follow_schemas(console.layers.schemas.clone()));
        background
            .spawn(console.toxicity.clone().keep(console.events.clone(), console.audit.clone()));
        let this = console.clone();
        background.spawn(async move { this.search.meaning.keep(&this.events).await });
        background.spawn(crate::desktop::alerts::post_to_webhook(
            console.events.clone(),
            console.settings.clone(),
            console.clock.clone(),
            console.vault.clone(),
        ));
        background.spawn(console.clone().maintain_backends());
        // After the webhook has begun to listen, since a schedule may have been failing.
        background.spawn(console.keep_schedules());
        background.spawn(
            console.clone().follow_config_file(ConfigWatcher::new(&console.home.config_file())),
        );
        let this = console.clone();
        background.spawn(async move { this.layers.traffic.report(&this.events).await });
        Ok((console, background))
    }

    pub async fn drain(&self, deadline: Instant) {
        self.work.close();
        self.resumes.close();
        if !self.serving {
            return self.work.finished().await;
        }
        let report = |state, message| self.audit.report(Rule::Draining, "app", state, || message);
        let running = self.work.count();
        report(
            BreakerState::Open,
            format!("Sigil Console is quitting, and refuses new calls. Still running: {running}."),
        );
        let outcome = match self.clock.until(deadline, self.work.finished()).await {
            Some(()) => "Every running call has ended.".to_owned(),
            None => format!("`drain_timeout` has passed. Calls cut short: {}.", self.work.count()),
        };
        report(BreakerState::Closed, outcome);
    }

    pub async fn close(&self) {
        // First, while the residents are still there to be recorded.
        self.save_statistics().await;
        for slots in self.backends.iter() {
            slots.backend().shutdown().await;
        }
        self.proxy.shutdown().await;
        self.servers.slots.pager.shutdown().await;
        self.gateway.databases.close().await;
        self.registry.close().await;
        tracing::info!("stopped");
    }
}
