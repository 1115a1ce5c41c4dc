//! Receipts, as people read them.

pub mod account;
pub mod check;
pub mod models;
pub mod otlp;
pub mod overview;
mod overview_text;
pub mod page;
pub mod place;
pub mod status;
pub mod story;

use crate::ledger::{OpenHold, Receipt, short_id};
use crate::policy::{Decision, name_of};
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
    let choice = match (&*receipt.choice, &*receipt.reason) {
        ("unclassified", "missing_key") => Decision::ALLOWED.into(),
        (choice, _) if receipt.held => format!("{choice}, held"),
        (choice, _) => choice.into(),
    };
    let subject = receipt
        .title
        .clone()
        .or_else(|| Some(receipt.details()["asked"]["intent"].as_str()?.to_owned()))
        .filter(|text| !text.is_empty());
    format!(
        "{}  {}  {:<9} {choice:<14}  {}{}",
        short_id(&receipt.id),
        local_time(receipt.at),
        name_of(receipt.kind),
        subject
            .map(|subject| one_line(&subject, 30) + ": ")
            .unwrap_or_default(),
        one_line(&receipt.summary, 110),
    )
}

pub fn hold_json(
    OpenHold {
        hold,
        session,
        worktree,
        ..
    }: &OpenHold,
) -> Value {
    json!({
        "id": hold.id,
        "time": system::iso_time(hold.opened_at),
        "choice": hold.cause.choice(),
        "reason": hold.cause.reason(),
        "detail": hold.detail,
        "count": hold.count,
        "session": session,
        "worktree": worktree,
    })
}
