//! What is known of a route's providers, and a probe of each. No key's value is ever in it.

use super::hop::{Hop, key_variable};
use super::{Failure, Health, Judge, Question, Questions, Request, route};
use crate::config::providers::{Provider, Selection};
use crate::config::{File, Settings};
use crate::ledger::Ledger;
use crate::system;
use crate::text::CleanJson;
use serde_json::{Value, json};

pub(super) const ALL: [Provider; 4] = [
    Provider::Typesafe,
    Provider::Openrouter,
    Provider::Clef,
    Provider::Laya,
];

pub fn describe(
    selection: Selection,
    judge: &Result<Option<Judge>, Failure>,
    file: &File,
    settings: &Settings,
    ledger: &Ledger,
) -> Value {
    let variables = ALL
        .map(|provider| key_variable(provider, file))
        .into_iter()
        .chain(["CLOUDFLARE_ACCOUNT_ID"]);
    let present: Vec<&str> = variables
        .filter(|name| settings.env.text(name).is_some())
        .collect();
    let working = judge.as_ref().ok().and_then(Option::as_ref);
    let hops: Vec<(&Hop, Health)> = working
        .into_iter()
        .flat_map(|judge| &judge.hops)
        .map(|hop| (hop, Health::of(hop, ledger)))
        .collect();
    let cooldown_ms = working.map_or(0, |judge| judge.cooldown_ms);
    let cooldowns = hops
        .iter()
        .filter(|(_, health)| health.is_cooling(system::now(), cooldown_ms));
    let errors = hops
        .iter()
        .filter_map(|(hop, health)| Some((hop.row.name, health.last_error.clone()?)));
    let last = hops
        .iter()
        .filter_map(|(hop, health)| Some((health.last_answered_at?, hop.row.name)))
        .max();
    json!({
        "mode": working.map_or_else(|| json!(selection.name()), |judge| json!(judge.mode)),
        "order": working.map(Judge::names).unwrap_or_default(),
        "models": hops.iter().map(|(hop, _)| (hop.row.name, &*hop.model)).collect::<Value>(),
        "variables_present": present,
        "cooldowns": cooldowns.map(|(hop, health)| (hop.row.name, system::iso_time(health.cooldown_until))).collect::<Value>(),
        "errors": errors.collect::<Value>(),
        "local_failures": hops.iter().map(|(_, health)| health.failures).sum::<u32>(),
        "last_provider": last.map(|(_, name)| name),
        "error": judge.as_ref().err().map(|failure| &failure.message),
    })
}

/// One synthetic request, with a question of each kind, to each provider of the route.
pub fn probe(
    selection: Selection,
    judge: &Result<Option<Judge>, Failure>,
    file: &File,
    settings: &Settings,
) -> Vec<Value> {
    let ask = |hop: &Hop| {
        let questions = Questions::from([
            (
                "choice".into(),
                Question::choice(
                    "Did the tests pass?",
                    [("yes", "They passed."), ("no", "They failed.")],
                ),
            ),
            (
                "noul".into(),
                Question::noul("Did the tests pass?", "They passed.", "They failed."),
            ),
            (
                "score".into(),
                Question::score("How well did the tests go?", &["Badly.", "Well."]),
            ),
        ]);
        let reply = hop.send(Request {
            state: CleanJson::new("All tests pass.".into()),
            questions,
        })?;
        reply
            .choice("choice")
            .and(reply.noul("noul"))
            .and(reply.score("score"))
            .map(|_| reply.model)
    };
    let probed = judge.iter().flatten().flat_map(|judge| &judge.hops).map(|hop| {
        let started = std::time::Instant::now();
        let (model, error) = ask(hop).map_or_else(|failure| (None, Some(failure.message)), |model| (Some(model), None));
        let status = if error.is_none() { "ok" } else { "error" };
        json!({ "provider": hop.row.name, "status": status, "latency_ms": system::elapsed_ms(started), "model": model, "error": error })
    });
    let keyless = route::wanted(selection, file).into_iter().filter_map(|provider| {
        let missing = route::missing_variables(provider, file, settings.env).join(" and ");
        (!missing.is_empty())
            .then(|| json!({ "provider": provider, "status": "error", "error": format!("{missing} is not set") }))
    });
    probed.chain(keyless).collect()
}
