//! The guard, the dispatcher and the gateway on workerd, with the test in the console's place.

mod calls;
mod direct;
mod double;
mod passes;
pub mod rig;
