//! Every logged decision goes to the ledger, and to the JSON Lines replay file.

use super::decision::Decision;
use super::request::Request;
use super::{Layer, state};
use crate::config::Settings;
use crate::ledger::{Kind, NewReceipt};
use crate::policy::name_of;
use crate::system::{self, files};
use crate::text::input::{self, MB};
use crate::text::{Clean, CleanJson};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::{fs, io::Write, path::Path, path::PathBuf};

const MAX_RECORD_BYTES: u64 = 64 * MB;

/// The fields that every record has, and the rest, with all keys sorted.
pub fn record(
    record_type: &str,
    correlation_id: &str,
    harness: &str,
    mut fields: Value,
) -> CleanJson {
    let common = [
        ("record_type", record_type),
        ("correlation_id", correlation_id),
        ("harness", harness),
        ("recorded_at", &system::iso_time(system::now())),
    ];
    common
        .into_iter()
        .for_each(|(key, value)| fields[key] = value.into());
    fields["schema_version"] = 1.into();
    CleanJson::new(fields).canonical()
}

pub fn append(settings: &Settings, record: &CleanJson) -> Result<PathBuf> {
    let (path, project) = settings.replay_file()?;
    let write = || {
        let folder = path.parent().context("it has no folder")?;
        // A clone may hold a link where the log should go.
        let nearest = folder
            .ancestors()
            .find_map(|folder| folder.canonicalize().ok());
        ensure!(
            project.is_none_or(|project| nearest.is_some_and(|real| real.starts_with(project))),
            "it leads out of the project"
        );
        if !folder.exists()
            || folder.ends_with(".jev/replay") && !folder.join(".gitignore").exists()
        {
            files::create_private_folder(folder)?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            files::replace(
                &folder.join(".gitignore"),
                format!(".gitignore\n{name}\n").as_bytes(),
                0o644,
            )?;
        }
        let no_link = if project.is_some() {
            nix::libc::O_NOFOLLOW
        } else {
            0
        };
        let mut file = fs::OpenOptions::new()
            .create(true)
            .read(true)
            .append(true)
            .mode(0o600)
            .custom_flags(no_link | nix::libc::O_NONBLOCK)
            .open(&path)?;
        file.lock()?;
        // A writer that was killed may have left half a line.
        let mut last = *b"\n";
        file.metadata()?
            .len()
            .checked_sub(1)
            .map(|at| file.read_at(&mut last, at))
            .transpose()?;
        Ok(file.write_all(
            format!("{}{}\n", if last == *b"\n" { "" } else { "\n" }, **record).as_bytes(),
        )?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Each record in turn, and the number of lines that are none. A missing file is empty.
pub fn read(path: &Path, mut each: impl FnMut(Value)) -> Result<usize> {
    if path != Path::new("-") && !path.exists() {
        return Ok(0);
    }
    let (mut source, mut line, mut skipped) = (
        std::io::BufReader::new(input::decoded(input::open(path)?)),
        Vec::new(),
        0,
    );
    while input::read_line(&mut source, &mut line, MAX_RECORD_BYTES)
        .with_context(|| format!("cannot read {}", path.display()))?
    {
        match serde_json::from_str::<Value>(&String::from_utf8_lossy(&line)) {
            Ok(record) if record["record_type"].is_string() => each(record),
            _ => skipped += usize::from(!line.trim_ascii().is_empty()),
        }
    }
    Ok(skipped)
}

pub fn logged_request(request: &Request) -> Value {
    let mut logged = json!(request);
    logged["context"] = state::sanitised(&request.context);
    logged["intent"] = state::cut(&request.intent, 2000).into();
    logged
}

impl Layer {
    /// The ledger's receipt, then the file's line. Returns the file, or what went wrong with either.
    pub(super) fn store(&self, receipt: &NewReceipt) -> Result<PathBuf> {
        let in_ledger = self.ledger.write(|tables| tables.add_receipt(receipt));
        let path = append(&self.settings, &receipt.body)?;
        in_ledger.map(|()| path)
    }

    /// The decision as JSON, with a receipt that says whether it was logged.
    pub fn logged(&self, request: &Request, decision: &Decision) -> Value {
        let (id, mut json) = (&decision.correlation_id, json!(decision));
        let kept = [
            "status",
            "selected",
            "confidence",
            "probabilities",
            "fallback",
            "candidates",
            "receipt",
        ];
        let kept: Value = kept
            .into_iter()
            .map(|key| (key, json[key].clone()))
            .collect();
        let stored = self.store(&NewReceipt {
            id: id.clone(),
            kind: Kind::Route,
            choice: name_of(decision.status),
            reason: decision
                .fallback
                .as_ref()
                .map_or("selected", |fallback| fallback.kind)
                .into(),
            summary: Clean::new(format!(
                "{}: {}",
                Clean::new(&request.intent).one_line(60),
                decision.selected.unwrap_or(&decision.reason)
            )),
            provider: Some(decision.receipt.provider.clone()),
            model_ms: Some(decision.receipt.latency_ms),
            model_failed: decision
                .fallback
                .as_ref()
                .is_some_and(|fallback| fallback.kind == "provider_error"),
            cost_usd: decision.receipt.cost_usd,
            body: record(
                "routing_case",
                id,
                &request.harness,
                json!({ "case_id": id, "request": logged_request(request), "decision": kept }),
            ),
            ..NewReceipt::default()
        });
        json["receipt"]["replay_persisted"] = stored.is_ok().into();
        match stored {
            Ok(_) => json["receipt"]["replay_case_id"] = id.clone().into(),
            Err(error) => json["receipt"]["replay_error"] = json!(Clean::new(format!("{error:#}"))),
        }
        json
    }
}
