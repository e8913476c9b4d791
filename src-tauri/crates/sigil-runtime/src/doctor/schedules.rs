//! Schedules that will not run as the owner expects.

use sigil_base::config::Config;
use sigil_store::registry::Registry;

use super::Finding;
use crate::{LoginItem, Options};

/// Nothing, where there are none. A database that has yet to be upgraded has none.
pub(super) async fn schedules(
    options: &Options,
    config: &Config,
    is_running: bool,
) -> Vec<Finding> {
    let file = options.home.database_file();
    let Ok(registry) = Registry::inspect(&file).await else { return Vec::new() };
    let (capabilities, records) = (registry.capabilities().await, registry.schedules().await);
    registry.close().await;
    let mut capabilities = capabilities.unwrap_or_default();
    capabilities
        .retain(|it| !it.is_paused && it.serving.iter().any(|it| it.manifest.schedule.is_some()));
    if capabilities.is_empty() {
        return Vec::new();
    }
    let zone = options.clock.time_zone();
    let zone = zone.iana_name().unwrap_or("this machine's own");
    let count = format!(
        "Schedules: {}. Their time zone is {zone}, unless they name one.",
        capabilities.len()
    );
    let mut findings = vec![match is_running
        || LoginItem::new(&options.home, &options.sigil_program).is_enabled()
    {
        true => Finding::ok("schedules", count),
        false => Finding::warning(
            "schedules",
            format!(
                "{count} They run only while Sigil Console does, and it does not start at login."
            ),
            "Open the app, and turn on starting at login under Settings.",
        ),
    }];
    for record in records.unwrap_or_default() {
        let (id, failures) = (&record.id, record.failures);
        if u64::from(failures) >= config.schedules.alert_after.0
            && capabilities.iter().any(|it| it.id == *id)
        {
            let message = format!("The last {failures} runs of {id} have failed.");
            findings.push(Finding::warning(
                "schedules",
                message,
                format!("`sigil schedule runs {id}` says why."),
            ));
        }
    }
    findings
}
