//! The one line of JSON that `jev-router` prints.

use super::facts::Facts;
use crate::ledger::{Asked, DecisionRecord};
use crate::policy::loop_stop::{self, Opinion};
use crate::policy::{Choice, Decision, Evidence, Mode, Pick, Reason, workflow};
use serde_json::{Value, json};

pub(super) fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

fn person_in_the_loop(choice: Choice) -> Value {
    json!({ "hitl": choice == Choice::Escalate, "autoRetry": false, "autoPromote": false })
}

fn numbers(pick: &Pick) -> Value {
    json!({ "confidence": pick.confidence, "selectedProb": pick.selected_prob, "margin": pick.margin })
}

fn common(
    mode: Mode,
    asked: &Asked,
    decision: Decision,
    evidence: &Evidence,
    id: Option<&str>,
) -> Value {
    let fields = json!({
        "mode": mode,
        "intent": asked.intent,
        "stepDigest": asked.step_digest,
        "choice": decision.choice,
        "gate": if decision.choice.holds() { "hold" } else { "auto" },
        "blocked": decision.blocked,
        "exec": !decision.blocked,
        "evidence": evidence,
        "correlationId": id,
    });
    merged(fields, person_in_the_loop(decision.choice))
}

fn policies(facts: &Facts) -> Value {
    json!({ "routingPolicy": workflow::ID, "loopStopPolicy": loop_stop::ID, "facts": facts.to_json() })
}

/// A bypass leaves no receipt, so it has no correlation id.
pub fn bypass(mode: Mode, asked: &Asked) -> Value {
    let decision = Decision {
        choice: Choice::Bypass,
        reason: Reason::Bypass,
        blocked: false,
    };
    let evidence = Evidence::clear(Reason::Bypass, "JEV_BYPASS is set, so nothing was examined");
    let reading = json!({ "outcome": "continue", "reason": "bypass", "choice": "bypass" });
    let fields = json!({ "ok": true, "bypass": true, "loop": merged(reading, person_in_the_loop(Choice::Bypass)) });
    merged(
        merged(common(mode, asked, decision, &evidence, None), fields),
        policies(&Facts::of_worktree(None)),
    )
}

pub fn of(verdict: &DecisionRecord, id: &str, facts: &Facts) -> Value {
    let DecisionRecord {
        mode,
        model,
        decision,
        thresholds,
        ..
    } = verdict;
    let is_active = *mode == Mode::Active;
    let unclassified = |key: &str| json!({ key: "unclassified", "shadow": true, "blocked": false });
    let (fields, loop_fields) = match &model.opinion {
        Opinion::Answered(pick) => {
            let [route, gate] = model.route_and_gate.clone().unwrap_or_default();
            let confidence = json!({ "route": route.confidence, "gate": gate.confidence, "loop": pick.confidence });
            let lane = json!({ "choice": route.label, "gate": gate.label });
            let fields =
                json!({ "ok": true, "bypass": false, "confidence": confidence, "lane": lane });
            (
                fields,
                merged(json!({ "selected": pick.label }), numbers(pick)),
            )
        }
        Opinion::NotAsked => (json!({ "ok": true, "bypass": false }), json!({})),
        Opinion::NoModel if is_active => (
            json!({ "ok": false, "missingKey": true }),
            merged(
                json!({ "selected": "cannot_tell" }),
                numbers(&Pick::default()),
            ),
        ),
        Opinion::NoModel => (
            json!({ "ok": true, "bypass": false, "missingKey": true }),
            unclassified("selected"),
        ),
        Opinion::Failed if is_active => (
            json!({ "ok": false, "error": model.error }),
            json!({ "choice": "escalate" }),
        ),
        Opinion::Failed => (
            json!({ "ok": false, "error": model.error }),
            unclassified("choice"),
        ),
    };
    let reading = loop_stop::read(&model.opinion, *mode, thresholds);
    let outcome = reading
        .outcome
        .filter(|_| model.opinion != Opinion::NotAsked);
    let outcome = outcome.map_or(json!("cannot_tell"), |choice| json!(choice));
    let loop_object =
        json!({ "policy": loop_stop::ID, "outcome": outcome, "reason": reading.reason });

    let mut json = merged(
        common(
            *mode,
            &verdict.asked,
            *decision,
            &verdict.evidence,
            Some(id),
        ),
        fields,
    );
    json["loop"] = merged(
        merged(loop_object, loop_fields),
        person_in_the_loop(decision.choice),
    );
    if !is_active || json["ok"] == true {
        json = merged(json, policies(facts));
    }
    if !is_active {
        let unanswered = |reason| json!({ "choice": "unclassified", "outcome": "cannot_tell", "reason": reason });
        let answer = match &model.workflow {
            Some(Ok(pick)) => {
                let (outcome, reason) = workflow::route(pick, facts.diff_present, thresholds);
                merged(
                    json!({ "choice": pick.label, "outcome": outcome, "reason": reason }),
                    numbers(pick),
                )
            }
            Some(Err(error)) => merged(unanswered(Reason::JudgeFailed), json!({ "error": error })),
            None => unanswered(reading.reason),
        };
        json["workflow"] = merged(answer, json!({ "shadow": true, "blocked": false }));
    }
    json
}
