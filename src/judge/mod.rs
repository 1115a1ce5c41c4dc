//! System One: questions, answers, providers, and the chain that tries them in order.

mod answer;
mod chain;
pub mod endpoint;
mod failure;
mod health;
mod hop;
mod question;
pub mod route;
pub mod status;
mod table;

pub use answer::{ChoiceAnswer, Reply};
pub use chain::{Judge, Request};
pub use failure::{Cause, Failure};
pub use health::Health;
pub use hop::{all_variables, required_variables};
pub use question::{Question, Questions};
pub use table::Capacity;
