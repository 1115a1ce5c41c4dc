//! `jev grep` and `jev expand`.

use crate::config::Settings;
use crate::policy::name_of;
use crate::recall::recover::{DEFAULT_MATCHES, PAGE_CHARS, Target};
use crate::recall::{Archive, Session};
use crate::system;
use anyhow::{Context, Result};
use std::io::{self, IsTerminal, Write};

#[derive(clap::Args)]
struct Scope {
    /// [default: this worktree's latest]
    #[arg(long, env = "JEV_SESSION")]
    session: Option<String>,
    /// Print the page as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct GrepArguments {
    /// Literal text; case does not matter
    #[arg(allow_hyphen_values = true)]
    phrase: String,
    /// Matches to a page, 100 at most
    #[arg(long, default_value_t = DEFAULT_MATCHES)]
    limit: usize,
    /// Start after this row
    #[arg(long, value_name = "ID", default_value_t = 0)]
    after: i64,
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Args)]
pub struct ExpandArguments {
    /// A row, such as 12, or a summary, such as n3
    id: Target,
    /// Start at this character
    #[arg(long, default_value_t = 0)]
    offset: usize,
    /// Characters to a page
    #[arg(long, default_value_t = PAGE_CHARS)]
    limit: usize,
    #[command(flatten)]
    scope: Scope,
}

impl Scope {
    fn open(&self) -> Result<(Session, Archive)> {
        let archive = Archive::new(&Settings::load_for_archive()?)?;
        Ok((
            archive.session(self.session.as_deref().filter(|name| !name.is_empty()))?,
            archive,
        ))
    }
}

pub fn grep(arguments: &GrepArguments) -> Result<()> {
    let (session, archive) = arguments.scope.open()?;
    let found = archive.grep(
        &session,
        &arguments.phrase,
        arguments.after,
        arguments.limit,
    )?;
    if arguments.scope.json {
        return super::print_json(&found);
    }
    for row in &found.rows {
        super::print(format!("[{}] {}: {}", row.id, name_of(row.role), row.body))?;
    }
    match found.next_after {
        Some(after) => system::tell(format!("There are more: add --after {after}.")),
        None if found.rows.is_empty() => system::tell(format!(
            "No row of session {} holds that phrase.",
            session.handle()
        )),
        None => {}
    }
    Ok(())
}

pub fn expand(arguments: &ExpandArguments) -> Result<()> {
    let (session, archive) = arguments.scope.open()?;
    let page = archive.expand(&session, arguments.id, arguments.offset, arguments.limit)?;
    let raw = page
        .raw
        .as_ref()
        .with_context(|| format!("session {} has no such row or summary", session.handle()))?;
    match () {
        () if arguments.scope.json => return super::print_json(&page),
        () if io::stdout().is_terminal() => super::print(raw)?,
        () => io::stdout().write_all(raw.as_bytes())?,
    }
    if let Some(offset) = page.next_offset {
        io::stdout().flush()?;
        system::tell(format!(
            "\nThere are {} more characters: add --offset {offset}.",
            page.total_chars - offset
        ));
    }
    Ok(())
}
