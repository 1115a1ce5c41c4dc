//! The tools over the archive. None takes a session: each sees `JEV_SESSION`, else the worktree's latest.

use super::tools::{Call, Effect, Tool, schema};
use crate::advice::Layer;
use crate::judge::status;
use crate::recall::recover::{DEFAULT_MATCHES, PAGE_CHARS, Target};
use crate::recall::{Archive, Session};
use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const PAGE_ITEMS: usize = 100;

#[derive(Deserialize, JsonSchema)]
struct Grep {
    /// One literal phrase; case does not matter.
    query: String,
    /// 20 by default, 100 at most.
    limit: Option<usize>,
    /// The next_after of the page before.
    after: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
struct Expand {
    /// A row: 12 for [12].
    store_id: Option<i64>,
    /// A summary: 3 for [n3].
    #[schemars(with = "Option<i64>")]
    node_id: Option<Value>,
    /// The next_offset of the page before.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Paged {
    /// The next_offset of the page before.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Calibrate {
    /// Also send one synthetic request to each provider.
    dry_run: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

/// Before anything is archived, the tools see an empty session.
fn opened(layer: &Layer) -> Result<(&Archive, Session)> {
    let archive = layer.archive()?;
    Ok((
        archive,
        archive
            .find_session(layer.settings.env.text("JEV_SESSION").as_deref())?
            .unwrap_or_default(),
    ))
}

fn page<T: Serialize>(
    layer: &Layer,
    call: &Call,
    name: &str,
    list: fn(&Archive, &Session) -> Result<Vec<T>>,
) -> Result<Value> {
    let (archive, session) = opened(layer)?;
    let items = list(archive, &session)?;
    let start = call.read::<Paged>()?.offset.unwrap_or(0).min(items.len());
    let end = items.len().min(start + PAGE_ITEMS);
    Ok(
        json!({ name: items[start..end], "total": items.len(), "next_offset": (end < items.len()).then_some(end) }),
    )
}

fn expand(
    layer: &Layer,
    Expand {
        store_id,
        node_id,
        offset,
    }: Expand,
) -> Result<Value> {
    let (key, id, target) = match (store_id, node_id) {
        (Some(id), None) => ("store_id", id, Target::Row(id)),
        (None, Some(id)) => {
            let as_printed = || id.as_str()?.trim_start_matches('n').parse().ok();
            let id = id
                .as_i64()
                .or_else(as_printed)
                .context("node_id must be a number")?;
            ("node_id", id, Target::Node(id))
        }
        _ => bail!("give either store_id or node_id"),
    };
    let (archive, session) = opened(layer)?;
    let mut result = json!(archive.expand(&session, target, offset.unwrap_or(0), PAGE_CHARS)?);
    result[key] = id.into();
    Ok(result)
}

fn calibrate(layer: &Layer, Calibrate { dry_run }: Calibrate) -> Result<Value> {
    let (archive, session) = opened(layer)?;
    let mut result = archive.calibration(&session)?;
    if dry_run == Some(true) {
        let (selection, settings) = (layer.selection, &layer.settings);
        result["probes"] = status::probe(
            selection,
            &layer.judge(selection),
            &settings.layered,
            settings,
        )
        .into();
    }
    Ok(result)
}

pub static RECALL: [Tool; 8] = [
    Tool {
        name: "lcm_grep",
        description: "Search this session's archived history for a phrase. Use it before redoing work that was compacted away.",
        effect: Effect::Reads,
        schema: schema::<Grep>,
        call: |layer, call| {
            let (
                Grep {
                    query,
                    limit,
                    after,
                },
                (archive, session),
            ) = (call.read()?, opened(layer)?);
            Ok(json!(archive.grep(
                &session,
                &query,
                after.unwrap_or(0),
                limit.unwrap_or(DEFAULT_MATCHES)
            )?))
        },
    },
    Tool {
        name: "lcm_expand",
        description: "Read one archived row exactly, or a summary and what it stands for. raw is null if there is none.",
        effect: Effect::Reads,
        schema: schema::<Expand>,
        call: |layer, call| expand(layer, call.read()?),
    },
    Tool {
        name: "lcm_nodes",
        description: "List this session's summaries, the broadest first.",
        effect: Effect::Reads,
        schema: schema::<Paged>,
        call: |layer, call| page(layer, &call, "nodes", Archive::nodes),
    },
    Tool {
        name: "jev_stats",
        description: "Compaction metrics for this session.",
        effect: Effect::Reads,
        schema: schema::<Nothing>,
        call: |layer, _| Ok(calibrate(layer, Calibrate { dry_run: None })?["metrics"].take()),
    },
    Tool {
        name: "jev_calibrate",
        description: "The keep threshold, and how many scores it rests on.",
        effect: Effect::Reads,
        schema: schema::<Calibrate>,
        call: |layer, call| calibrate(layer, call.read()?),
    },
    Tool {
        name: "jev_providers",
        description: "The providers in order, their cooldowns and errors, and which variables are set.",
        effect: Effect::Reads,
        schema: schema::<Nothing>,
        call: |layer @ Layer {
                   selection,
                   settings,
                   ledger,
                   ..
               },
               _| {
            Ok(status::describe(
                *selection,
                &layer.judge(*selection),
                &settings.layered,
                settings,
                ledger,
            ))
        },
    },
    Tool {
        name: "jev_scores",
        description: "Each compaction candidate, with its scores and what was decided.",
        effect: Effect::Reads,
        schema: schema::<Paged>,
        call: |layer, call| {
            page(layer, &call, "candidates", |archive, session| {
                archive.scores(session, false)
            })
        },
    },
    Tool {
        name: "jev_anchors",
        description: "As jev_scores, for anchors only.",
        effect: Effect::Reads,
        schema: schema::<Paged>,
        call: |layer, call| {
            page(layer, &call, "candidates", |archive, session| {
                archive.scores(session, true)
            })
        },
    },
];
