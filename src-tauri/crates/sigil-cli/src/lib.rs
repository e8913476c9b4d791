//! The `sigil` program. `serve` and `demo` run the app; every other command is a client of its port.

mod client;
mod commands;
mod failure;
mod output;
mod owner;
mod prompt;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use sigil_store::databases::{DATABASE_MODE, run_database};

use client::Client;
use commands::{
    agent, breaker, capability, deploy, grant, invoke, logs, pool, route, secret, serve, share,
    status, upstream, usage,
};
use failure::{EXIT_CODES, Failure};
use output::Output;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Deploy small JavaScript tools for your agents, and call them through one local port.
#[derive(Parser)]
#[command(name = "sigil", bin_name = "sigil", version, after_help = EXIT_CODES)]
struct Arguments {
    /// Print JSON, errors included, on standard output
    #[arg(long, global = true)]
    json: bool,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run Sigil Console without a window
    Serve(serve::Serve),
    /// Watch evictions, and every layer trip and recover, on a throwaway instance
    Demo(commands::demo::Demo),
    /// Speak MCP on standard input and output, for a client that `sigil connect` has set up
    Mcp(commands::mcp::Mcp),
    /// Print an agent's token once the app answers, for a client that `sigil connect --models` has set up
    Token(commands::mcp::token::Token),
    /// Print the HTTP API as an OpenAPI document
    Openapi,
    /// Print a script that completes these commands in your shell
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    Local(Local),
    #[command(flatten)]
    Remote(Remote),
}

/// The commands that work whether or not the app is running.
#[derive(Subcommand)]
enum Local {
    /// Connect an MCP client and, with --models, send its model calls here too; or list the clients
    Connect(commands::connect::Connect),
    /// Take Sigil Console out of an MCP client's settings, and put back its models; its agent stays
    Disconnect(commands::connect::Disconnect),
    /// Add, import and watch your MCP servers, of which one copy then serves all your agents
    Server {
        #[command(subcommand)]
        command: Option<commands::server::Server>,
    },
    /// Write everything, secrets included, to one encrypted file
    ///
    /// The passphrase comes from a hidden prompt or from standard input.
    Export(commands::transfer::Export),
    /// Replace this home's data with an export's, after moving it to a backup
    ///
    /// The passphrase comes from a hidden prompt or from standard input.
    Import(commands::transfer::Import),
    /// Check the installation, and say how to mend what is wrong
    Doctor,
    /// List, then remove, what is outside the home: client entries, Workers, the login item
    Uninstall(commands::uninstall::Uninstall),
}

/// The commands that need a running app.
#[derive(Subcommand)]
enum Remote {
    /// Show slots, breakers and whatever needs your attention
    Status,
    /// Open the console in a browser
    Open(status::Open),
    /// Deploy a capability, or a new version of one
    Deploy(Box<deploy::Deploy>),
    /// Change a capability's description, tags or visibility, without its code
    Change(commands::change::Change),
    /// Call a capability and print its answer
    Invoke(invoke::Invoke),
    /// List capabilities, or search them
    List(capability::List),
    /// See how search by meaning stands, or turn it on or off
    Meaning(commands::meaning::Meaning),
    /// Show a capability and its source
    Inspect(capability::Inspect),
    /// Page a capability out; its code is kept
    Evict(capability::Target),
    /// Page a capability in
    Warm(capability::Target),
    /// Move a capability to the trash
    Remove(capability::Remove),
    /// List the versions of a capability
    Versions(capability::Target),
    /// Go back to an earlier version, or bring a capability out of the trash
    Restore(deploy::Restore),
    /// List the removed capabilities that can be restored
    Trash,
    /// Show a capability's console output and exceptions
    Logs(logs::Logs),
    /// See, set, run and pause the capabilities that run by themselves
    Schedule {
        #[command(subcommand)]
        command: Option<commands::schedule::Schedule>,
    },
    /// Show what capabilities have told you
    Inbox(commands::inbox::Inbox),
    /// Give a capability a URL for webhooks, which needs no token; or list those that have one
    Hook(commands::hook::Hook),
    /// Put a capability on the internet behind a key, where it answers while the app is stopped
    Publish(commands::publish::Publish),
    /// Take a published capability off the internet
    Unpublish(commands::publish::Unpublish),
    /// See where capabilities can run, and switch
    Backend {
        #[command(subcommand)]
        command: Option<commands::backend::Backend>,
    },
    /// Connect a Cloudflare account, see how it stands, or clean it up
    Cloudflare {
        #[command(subcommand)]
        command: Option<commands::cloudflare::Cloudflare>,
    },
    /// Add, test and watch the model servers behind /v1
    Upstream {
        #[command(subcommand)]
        command: Option<upstream::Upstream>,
    },
    /// Order upstreams into pools, and see who answers
    Pool {
        #[command(subcommand)]
        command: Option<pool::Pool>,
    },
    /// Send models to pools
    Route {
        #[command(subcommand)]
        command: Option<route::Route>,
    },
    /// List the models, and whether each one's prompts can leave your machines
    Models,
    /// Show the tokens and dollars that each agent has spent, and the caps
    Usage(usage::Usage),
    /// See how the content guard's toxicity model stands, or try it again
    Toxicity(commands::toxicity::Toxicity),
    /// Show the latest calls, or why one of them failed
    Traffic(commands::traffic::Traffic),
    /// Show how each rule of each layer stands
    Layers,
    /// Show what the layers have done
    Audit(commands::audit::Audit),
    /// See the cache's figures, or empty it
    Cache {
        #[command(subcommand)]
        command: Option<commands::layers::Cache>,
    },
    /// See breakers, reset them, or hold them open
    Breaker {
        #[command(subcommand)]
        command: Option<breaker::Breaker>,
    },
    /// Manage agents and their tokens
    Agent {
        #[command(subcommand)]
        command: Option<agent::Agent>,
    },
    /// Share the port with your other machines
    Share {
        #[command(subcommand)]
        command: Option<share::Share>,
    },
    /// See and answer what capabilities ask for
    Grant {
        #[command(subcommand)]
        command: Option<grant::Grant>,
    },
    /// Manage secrets
    Secret {
        #[command(subcommand)]
        command: Option<secret::Secret>,
    },
}

pub fn main() -> ExitCode {
    // Before any thread exists, so that the confinement covers them all.
    let argument = |index| std::env::args_os().nth(index).unwrap_or_default();
    match argument(1).to_str() {
        Some(sigil_runtime::SANDBOX_MODE) => return sigil_sandbox::run_child(),
        Some(sigil_packages::BUNDLER_MODE) => return sigil_packages::run_bundler(),
        Some(sigil_mcp::KEEPER_MODE) => return sigil_mcp::run_keeper(std::env::args_os().skip(2)),
        Some(DATABASE_MODE) => return run_database(argument(2).as_ref()),
        Some(sigil_bert::CLASSIFIER_MODE) => {
            return sigil_bert::run_classifier(argument(2).as_ref());
        }
        Some(sigil_bert::EMBEDDER_MODE) => return sigil_bert::run_embedder(argument(2).as_ref()),
        _ => {}
    }
    let Arguments { json, command } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let sentence = error.to_string();
            return Failure::usage(sentence.trim_start_matches("error: ").trim_end())
                .report(Output { json: true });
        }
        Err(error) => error.exit(),
    };
    let output = Output { json };
    match run(command, output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(output),
    }
}

fn run(command: Command, output: Output) -> Result<(), Failure> {
    use tokio::runtime::Builder;
    match command {
        Command::Openapi => output.print_json(&sigil_runtime::openapi()),
        Command::Serve(serve) => {
            Builder::new_multi_thread().enable_all().build()?.block_on(serve.run(output))
        }
        Command::Demo(demo) => {
            Builder::new_multi_thread().enable_all().build()?.block_on(demo.run(output))
        }
        Command::Mcp(mcp) => {
            let runtime = Builder::new_current_thread().enable_all().build()?;
            let outcome = runtime.block_on(mcp.run());
            // A read of standard input cannot be cancelled, and must not be waited for.
            runtime.shutdown_background();
            outcome
        }
        Command::Token(token) => {
            Builder::new_current_thread().enable_all().build()?.block_on(token.run())
        }
        Command::Completions { shell } => {
            // clap_complete would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "sigil", &mut script);
            Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
        }
        Command::Local(local) => {
            Builder::new_multi_thread().enable_all().build()?.block_on(local.run(output))
        }
        Command::Remote(remote) => {
            Builder::new_current_thread().enable_all().build()?.block_on(remote.run(output))
        }
    }
}

impl Local {
    async fn run(self, output: Output) -> Result<(), Failure> {
        match self {
            Self::Connect(connect) => connect.run(output).await,
            Self::Disconnect(disconnect) => disconnect.run(output).await,
            Self::Server { command } => command.unwrap_or_default().run(output).await,
            Self::Export(export) => export.run(output).await,
            Self::Import(import) => import.run(output).await,
            Self::Doctor => commands::doctor::doctor(output).await,
            Self::Uninstall(uninstall) => uninstall.run(output).await,
        }
    }
}

impl Remote {
    async fn run(self, output: Output) -> Result<(), Failure> {
        let client = &Client::connect().await?;
        match self {
            Self::Status => status::status(client, output).await,
            Self::Open(open) => open.run(client, output).await,
            Self::Deploy(deploy) => deploy.run(client, output).await,
            Self::Invoke(invoke) => invoke.run(client, output).await,
            Self::List(list) => list.run(client, output).await,
            Self::Meaning(meaning) => meaning.run(client, output).await,
            Self::Inspect(inspect) => inspect.run(client, output).await,
            Self::Evict(target) => target.evict(client, output).await,
            Self::Warm(target) => target.warm(client, output).await,
            Self::Remove(remove) => remove.run(client, output).await,
            Self::Versions(target) => target.versions(client, output).await,
            Self::Restore(restore) => restore.run(client, output).await,
            Self::Trash => capability::trash(client, output).await,
            Self::Logs(logs) => logs.run(client, output).await,
            Self::Change(change) => change.run(client, output).await,
            Self::Schedule { command } => command.unwrap_or_default().run(client, output).await,
            Self::Inbox(inbox) => inbox.run(client, output).await,
            Self::Hook(hook) => hook.run(client, output).await,
            Self::Publish(publish) => publish.run(client, output).await,
            Self::Unpublish(unpublish) => unpublish.run(client, output).await,
            Self::Backend { command } => command.unwrap_or_default().run(client, output).await,
            Self::Cloudflare { command } => command.unwrap_or_default().run(client, output).await,
            Self::Upstream { command } => {
                command.unwrap_or(upstream::Upstream::List).run(client, output).await
            }
            Self::Pool { command } => command.unwrap_or(pool::Pool::List).run(client, output).await,
            Self::Route { command } => {
                command.unwrap_or(route::Route::List).run(client, output).await
            }
            Self::Models => commands::models::run(client, output).await,
            Self::Usage(usage) => usage.run(client, output).await,
            Self::Toxicity(toxicity) => toxicity.run(client, output).await,
            Self::Traffic(traffic) => traffic.run(client, output).await,
            Self::Layers => commands::layers::layers(client, output).await,
            Self::Audit(audit) => audit.run(client, output).await,
            Self::Cache { command } => command.unwrap_or_default().run(client, output).await,
            Self::Breaker { command } => {
                command.unwrap_or(breaker::Breaker::List).run(client, output).await
            }
            Self::Agent { command } => {
                command.unwrap_or(agent::Agent::List).run(client, output).await
            }
            Self::Share { command } => {
                command.unwrap_or(share::Share::List).run(client, output).await
            }
            Self::Grant { command } => {
                command.unwrap_or(grant::Grant::List).run(client, output).await
            }
            Self::Secret { command } => {
                command.unwrap_or(secret::Secret::List).run(client, output).await
            }
        }
    }
}
