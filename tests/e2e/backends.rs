//! The four backends, the Cloudflare ones against the double in `tests/cloudflare`.

mod cleanup;
mod connecting;
mod contract;
mod crashes;
mod faults;
mod misses;
mod ordinary_code;
mod placement;
mod pool;
mod publishing;
mod schedules;
mod secrets;
mod signing;
mod site;
mod stores;
mod storm;
mod switching;
