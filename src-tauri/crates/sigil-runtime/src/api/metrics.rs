use axum::extract::State;
use axum::response::IntoResponse;
use http::header::CONTENT_TYPE;

use super::Shared;

/// Totals in Prometheus's text format. They name no capability and no agent.
#[utoipa::path(get, path = "/metrics", responses((status = 200, body = String, content_type = "text/plain")))]
pub(super) async fn metrics(State(console): Shared) -> impl IntoResponse {
    let status = console.status();
    let (slots, occupancy) =
        console.slots.look(|scheduler| (scheduler.policy().slots, scheduler.occupancy()));
    let series = [
        ("calls_total", status.totals.calls, "Calls to capabilities, refused ones included."),
        ("call_hits_total", status.totals.hits, "Calls that found their capability running."),
        ("cold_starts_total", status.totals.cold_starts, "Calls that paged their capability in."),
        ("call_failures_total", status.totals.failures, "Calls answered with a 5xx."),
        ("evictions_total", status.health.eviction_count, "Evictions, across restarts."),
        ("slots", slots as u64, "Slots."),
        ("slots_used", occupancy.used as u64, "Slots in use."),
        ("calls_in_flight", occupancy.leases as u64, "Calls that hold a slot."),
        ("calls_queued", occupancy.queued as u64, "Calls that wait for a slot."),
        ("resident_memory_bytes", occupancy.memory_bytes, "Memory of the resident capabilities."),
        ("capabilities", status.capabilities as u64, "Capabilities, resident or not."),
        ("agents", status.health.agents as u64, "Agents."),
        ("breakers_open", status.open_breakers as u64, "Breakers that are open or half open."),
    ];
    let text = series.map(|(name, value, help)| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        format!("# HELP sigil_{name} {help}\n# TYPE sigil_{name} {kind}\nsigil_{name} {value}\n")
    });
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text.concat())
}
