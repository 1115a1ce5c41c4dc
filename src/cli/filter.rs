//! The flags that choose receipts.

use crate::ledger::Filter;
use crate::system::{self, Millis};
use crate::text::Clean;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(id = "filters")]
pub struct Arguments {
    /// Only this session, by its name or intent
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Only the worktree around this folder
    #[arg(long, value_name = "DIR")]
    worktree: Option<PathBuf>,
    /// From this long ago, or from this date or time: 8h, 2026-05-01, "2026-05-01 22:00"
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<Millis>,
    /// Up to then, in the same forms
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    until: Option<Millis>,
    /// Only this choice, such as continue, stop or escalate
    #[arg(long)]
    choice: Option<String>,
}

/// A date or time without an offset is local.
pub fn moment(text: &str) -> Result<Millis, &'static str> {
    let local = || {
        text.parse::<jiff::civil::DateTime>()
            .ok()?
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .ok()
    };
    let stated = text
        .parse::<jiff::Timestamp>()
        .ok()
        .or_else(|| Some(local()?.timestamp()));
    let ago = || {
        humantime::parse_duration(text)
            .ok()
            .map(|time| system::now() - time.as_millis().min(1 << 50) as Millis)
    };
    let moment = stated
        .map(|time| time.as_millisecond())
        .or_else(ago)
        .map(|at| at.max(0));
    moment.ok_or(
        "use a time ago, such as 8h or 30d, or a date, such as 2026-05-01 or \"2026-05-01 22:00\"",
    )
}

/// The root of the worktree around that folder, as the ledger has it. The folder may be gone by the morning.
pub fn worktree(folder: &Path) -> anyhow::Result<String> {
    let folder = folder
        .canonicalize()
        .or_else(|_| std::path::absolute(folder))?;
    let root = crate::config::worktree_around(&folder)
        .filter(|_| folder.exists())
        .unwrap_or(&folder);
    Ok(Clean::new(root.components().as_path().to_string_lossy()).to_string())
}

impl Arguments {
    pub fn filter(&self) -> anyhow::Result<Filter> {
        Ok(Filter {
            after: 0,
            since: self.since,
            until: self.until,
            session: self
                .session
                .as_ref()
                .map(|name| Clean::new(name).one_line(200).to_string()),
            worktree: self.worktree.as_deref().map(worktree).transpose()?,
            choice: self.choice.as_ref().map(|choice| choice.to_lowercase()),
        })
    }
}
