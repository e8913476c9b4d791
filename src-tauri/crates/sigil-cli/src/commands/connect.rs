use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sigil_runtime::wire::{
    ClientChange, ClientConnection, ClientDisconnection, ClientKind, ClientModels, ClientState,
    ClientView, Items, TokenStep,
};

use super::parse_word;
use super::upstream::local;
use crate::failure::Failure;
use crate::output::{Output, count, some_of, table, word};
use crate::owner::{Owner, options};
use crate::prompt::{confirm, tell};

#[derive(Args)]
pub struct Connect {
    /// Without one, the clients are listed. `other` prints an entry to paste
    #[arg(value_parser = clients(&ClientKind::ALL))]
    client: Option<ClientKind>,
    /// The agent that it acts as, made if need be [default: the client's name]
    #[arg(long, value_name = "NAME", requires = "client")]
    agent: Option<String>,
    /// If that agent's token is in no file, give it a new one; the old one stops working
    #[arg(long, requires = "client")]
    rotate: bool,
    /// Send its model calls through your pools too: claude-code, codex, gemini or opencode
    #[arg(long, requires = "client")]
    models: bool,
    /// Put back the model settings that it had, and keep its tools
    #[arg(long, requires = "client", conflicts_with = "models")]
    no_models: bool,
    /// The model that it asks for [default: the likeliest of the first upstream's]
    #[arg(long, value_name = "NAME", requires = "models")]
    model: Option<String>,
    /// The model for its titles, summaries and the like
    #[arg(long, value_name = "NAME", requires = "models")]
    small_model: Option<String>,
    /// How many tokens the model takes [default: what its upstream lists]
    #[arg(long, value_name = "TOKENS", requires = "models")]
    context_window: Option<u32>,
    /// Have Codex ask before it invokes a capability, which `codex exec` then cannot do
    #[arg(long, requires = "client")]
    ask_first: bool,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Args)]
pub struct Disconnect {
    #[arg(value_parser = clients(&ClientKind::ALL[..ClientKind::ALL.len() - 1]))]
    client: ClientKind,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Args)]
pub struct Consent {
    /// Only show what would change
    #[arg(long, conflicts_with = "yes")]
    pub dry_run: bool,
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
}

impl Consent {
    pub fn ask(&self, question: &str) -> Result<(), Failure> {
        if self.yes { Ok(()) } else { confirm(question, "Nothing was changed.") }
    }
}

impl Connect {
    pub async fn run(self, output: Output) -> Result<(), Failure> {
        let Some(client) = self.client else {
            return output
                .print(&Owner::with(async |owner| owner.get(&["clients"]).await).await?, list);
        };
        let route = ["clients", client.name(), "connect"];
        let consent = self.consent;
        let request = ClientConnection {
            agent: self.agent,
            models: (self.models || self.no_models).then_some(self.models),
            model: self.model,
            small_model: self.small_model,
            context_window: self.context_window,
            approve_tools: self.ask_first.then_some(false),
            dry_run: true,
            ..Default::default()
        };
        let mut plan = Owner::posts(&route, &request).await;
        if plan.as_ref().is_err_and(|failure| failure.field() == Some("upstreams"))
            && local::offer(!consent.yes && !consent.dry_run).await?
        {
            plan = Owner::posts(&route, &request).await;
        }
        let plan: ClientChange = plan?;
        warn_of_other_file(&plan)?;
        if consent.dry_run {
            return output.print(&plan, preview);
        }
        if plan.changes_files() || plan.token != Some(TokenStep::Keep) {
            tell(&preview(&plan));
            consent.ask(if self.no_models {
                "Put its model settings back?"
            } else {
                "Connect?"
            })?;
        }
        // Whoever answered the question has read the note about the token. A script has not.
        let rotate = self.rotate || (!consent.yes && plan.token == Some(TokenStep::Rotate));
        let agent = plan.agent;
        let revision = Some(plan.revision);
        let request = ClientConnection { agent, rotate, dry_run: false, revision, ..request };
        let done: ClientChange = Owner::posts(&route, &request).await?;
        let agent = done.agent.as_deref().unwrap_or_default();
        if let Some(entry) = done.entry.as_ref().filter(|_| !output.json) {
            tell(&format!("\n{}", done.next_step));
            return output.print_json(entry);
        }
        let models = done.models.as_ref().map(|it| format!(", with the model {}", it.model));
        let models = models.unwrap_or_default();
        output.print(&done, |done| match (done.changes_files(), done.token) {
            (false, Some(TokenStep::Keep)) => {
                format!("{} is connected as {agent} already{models}.", done.title)
            }
            _ if self.no_models => outcome(
                done,
                &format!("{} has its own model settings, and is connected as {agent}.", done.title),
            ),
            _ => outcome(done, &format!("Connected {} as the agent {agent}{models}.", done.title)),
        })
    }
}

impl Disconnect {
    pub async fn run(self, output: Output) -> Result<(), Failure> {
        let route = ["clients", self.client.name(), "disconnect"];
        let request = ClientDisconnection { dry_run: true, revision: None };
        let plan: ClientChange = Owner::posts(&route, &request).await?;
        warn_of_other_file(&plan)?;
        if !plan.changes_files() && plan.agent.is_none() {
            return output.print(&plan, |plan| format!("{} is not connected.", plan.title));
        }
        if self.consent.dry_run {
            return output.print(&plan, preview);
        }
        tell(&preview(&plan));
        self.consent.ask("Disconnect?")?;
        let request = ClientDisconnection { dry_run: false, revision: Some(plan.revision) };
        output.print(&Owner::posts(&route, &request).await?, |done: &ClientChange| {
            outcome(done, &format!("Disconnected {}.", done.title))
        })
    }
}

pub fn clients(kinds: &[ClientKind]) -> impl TypedValueParser<Value = ClientKind> + use<> {
    let names: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
    PossibleValuesParser::new(names).try_map(|name| parse_word(&name))
}

/// An app that was started from the desktop has not seen the shell's variables.
fn warn_of_other_file(plan: &ClientChange) -> Result<(), Failure> {
    let here = sigil_runtime::settings_file(plan.client, &options()?.user)
        .map(|file| file.display().to_string());
    if let Some(here) = here.filter(|here| plan.file.as_ref() != Some(here)) {
        tell(&format!(
            "note: from this shell {} reads {here}, which the running app does not know. To change \
             that file, quit the app and run this again.\n",
            plan.title
        ));
    }
    Ok(())
}

fn list(clients: &Items<ClientView>) -> String {
    let rows = clients.items.iter().map(|view| {
        let state = match view.state {
            ClientState::Found => "not connected".into(),
            state => word(&state).replace('_', " "),
        };
        [
            view.client.name().into(),
            state,
            view.agent.clone().unwrap_or_default(),
            view.models.as_ref().map(|models| models.model.clone()).unwrap_or_default(),
            view.file.clone(),
        ]
    });
    let problems = (clients.items.iter())
        .filter_map(|view| Some(format!("\n! {}: {}", view.title, view.problem.as_ref()?)));
    format!(
        "{}\n{}\nConnect one with `sigil connect CLIENT`, or any other with `sigil connect other`.\n\
         With --models, its model calls go through your pools too.",
        table(["CLIENT", "STATE", "AGENT", "MODEL", "SETTINGS"], rows, ""),
        problems.map(|problem| problem + "\n").collect::<String>()
    )
}

fn preview(plan: &ClientChange) -> String {
    let others = plan.other_files.iter().map(|it| (&it.file, &it.diff));
    let files = plan.file.iter().map(|file| (file, &plan.diff)).chain(others);
    let files = files.map(|(file, diff)| match diff.trim_end() {
        "" => format!("{file} stays as it is."),
        diff => format!("--- {file}\n+++ {file}\n{diff}\n"),
    });
    let agent = plan.agent.as_deref().unwrap_or_default();
    let token = plan.token.zip(plan.token_file.as_ref()).map(|(step, file)| match step {
        TokenStep::NewAgent => format!("The agent {agent} is made, and its token goes in {file}."),
        TokenStep::Keep => format!("The agent {agent} keeps its token, in {file}."),
        TokenStep::Renew | TokenStep::Rotate => format!("A new token for {agent} goes in {file}."),
    });
    let notes = plan.notes.iter().map(|note| format!("note: {note}"));
    let models = plan.models.as_ref().map(|models| describe_models(models, &plan.offered_models));
    files.chain(token).chain(models).chain(notes).collect::<Vec<_>>().join("\n")
}

fn describe_models(models: &ClientModels, offered: &[String]) -> String {
    let ClientModels { url, model, small_model, context_window } = models;
    let window =
        context_window.map(|size| format!(", in a window of {} tokens", count(size.into())));
    let mut text =
        format!("Its model calls go to {url}, for {model}{}.", window.unwrap_or_default());
    if small_model != model {
        text += &format!(" Small tasks ask for {small_model}.");
    }
    let others: Vec<_> = offered.iter().filter(|it| *it != model).cloned().collect();
    if !others.is_empty() {
        text += &format!("\n--model chooses another: {}.", some_of(&others));
    }
    text
}

fn outcome(done: &ClientChange, headline: &str) -> String {
    let backup =
        done.backup.as_ref().map(|backup| format!("\nIts settings as they were: {backup}"));
    format!("{headline} {}{}", done.next_step, backup.unwrap_or_default())
}
