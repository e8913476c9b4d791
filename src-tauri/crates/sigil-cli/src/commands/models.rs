use sigil_runtime::wire::{Destination, ModelView, Models};

use crate::client::Client;
use crate::failure::Failure;
use crate::output::{Output, one_line, table};

pub async fn run(client: &Client, output: Output) -> Result<(), Failure> {
    output.print(&client.get(&["models"]).await?, describe)
}

fn describe(models: &Models) -> String {
    let named = models.items.iter().map(|it| row(one_line(&it.model, 80), it));
    let rows = named.chain([row("any other name".into(), &models.others)]);
    let problems = models.problems.iter().map(|it| {
        format!("\n! {} did not list its models: {}", it.upstream, one_line(&it.problem, 300))
    });
    format!("{}\n{}", table(["MODEL", "PROMPTS", "GO TO"], rows, ""), problems.collect::<String>())
}

fn row(name: String, model: &ModelView) -> [String; 3] {
    let verdict = match model.can_leave {
        true => "can leave",
        false if model.destinations.is_empty() => "are refused",
        false => "stay with you",
    };
    let destinations: Vec<_> = model.destinations.iter().map(destination).collect();
    [name, verdict.to_owned(), destinations.join(", ")]
}

fn destination(it: &Destination) -> String {
    let notes = [
        it.hosted.then(|| "hosted".to_owned()),
        it.stand_in.as_ref().map(|model| format!("as {}", one_line(model, 80))),
        it.through.as_ref().map(|road| format!("through {road}")),
    ];
    match notes.into_iter().flatten().collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => it.upstream.clone(),
        notes => format!("{} ({notes})", it.upstream),
    }
}
