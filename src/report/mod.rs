//! Receipts, as people read them.

pub mod check;
pub mod models;
pub mod otlp;
pub mod overview;
mod overview_text;
pub mod page;
pub mod story;

use crate::gate::verdict::short_id;
use crate::ledger::{Hold, Receipt};
use crate::policy::name_of;
use crate::system::{self, Millis};
use crate::text::terminal::one_line;
use serde_json::{Value, json};

pub fn local_time(at: Millis) -> String {
    let time = jiff::Timestamp::from_millisecond(at).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%Y-%m-%d %H:%M:%S")
        .to_string()
}

pub fn log_line(receipt: &Receipt) -> String {
    let choice = format!(
        "{}{}",
        receipt.choice,
        if receipt.held { ", held" } else { "" }
    );
    let subject = receipt
        .session
        .as_deref()
        .or(receipt.body["asked"]["intent"].as_str())
        .filter(|text| !text.is_empty());
    format!(
        "{}  {}  {:<9} {choice:<14}  {}{}",
        short_id(&receipt.id),
        local_time(receipt.at / 1000),
        name_of(receipt.kind),
        subject
            .map(|subject| one_line(subject, 30) + ": ")
            .unwrap_or_default(),
        one_line(&receipt.summary, 110),
    )
}

pub fn hold_json((hold, session, worktree): &(Hold, String, String)) -> Value {
    json!({
        "id": hold.id, "time": system::iso_time(hold.opened_at), "choice": hold.choice, "reason": hold.reason,
        "detail": hold.detail, "count": hold.count, "session": session, "worktree": worktree,
    })
}
