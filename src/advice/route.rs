//! Routing: filter by policy, choose, and say whether the host must confirm.

use super::choose::{Chooser, Chosen};
use super::decision::{Candidate, Decision, Fallback, NOT_EXECUTED, Receipt, Status};
use super::request::{Capability, Request, Risk};
use super::source::Source;
use super::state::{MAX_STATE_BYTES, State};
use super::{Caller, DISABLED, Layer, demo};
use crate::config::FilterMode;
use crate::policy::{meets, name_of};
use crate::system;
use crate::text::Clean;
use std::time::Instant;

const DEFAULT_MIN_CONFIDENCE: f64 = 0.62;

/// Why nothing was picked.
enum Miss {
    NoDecision(String),
    Fallback(Fallback),
}

fn filter_reason(capability: &Capability, request: &Request) -> Option<String> {
    let max_risk = request.policy.max_risk.unwrap_or(Risk::High);
    let lacks = |held: &Vec<String>| {
        !capability
            .permissions
            .iter()
            .all(|permission| held.contains(permission))
    };
    if !capability.available {
        Some(
            capability
                .availability
                .as_ref()
                .and_then(|stated| stated.reason.clone())
                .unwrap_or_else(|| "capability unavailable".into()),
        )
    } else if capability.risk > max_risk {
        Some(format!(
            "risk {} exceeds policy maximum {}",
            name_of(capability.risk),
            name_of(max_risk)
        ))
    } else {
        request
            .actor_permissions
            .as_ref()
            .is_some_and(lacks)
            .then(|| "actor lacks required capability permissions".into())
    }
}

impl<'a> Decision<'a> {
    /// Every candidate listed, and nothing decided yet.
    pub(super) fn open(request: &'a Request) -> Self {
        let candidate = |capability: &'a Capability| {
            let filter_reason = filter_reason(capability, request);
            Candidate {
                id: &capability.id,
                kind: capability.kind,
                name: &capability.name,
                risk: capability.risk,
                available: capability.available,
                filtered: filter_reason.is_some(),
                filter_reason,
                probability: None,
                confidence: None,
                requires_confirmation: capability.policy.requires_confirmation
                    || capability.risk > Risk::Low,
                source: capability.source.as_deref(),
                verified: capability.verified,
                metadata: &capability.metadata,
            }
        };
        let (candidates, id): (Vec<_>, _) = (
            request.capabilities.iter().map(candidate).collect(),
            system::new_id(),
        );
        let receipt = Receipt {
            correlation_id: id.clone(),
            request_id: id.clone(),
            provider: "disabled".into(),
            latency_ms: 0.0,
            cost_usd: None,
            candidate_count: candidates
                .iter()
                .filter(|candidate| !candidate.filtered)
                .count(),
            context_bytes: 0,
        };
        Self {
            schema_version: 1,
            correlation_id: id,
            status: Status::NoDecision,
            reason: Clean::default(),
            selected: None,
            confidence: None,
            probabilities: Default::default(),
            fallback: None,
            raw_jev: None,
            execution: NOT_EXECUTED,
            candidates,
            receipt,
        }
    }

    pub(super) fn falling_back(self, fallback: Fallback) -> Self {
        Self {
            status: Status::Fallback,
            reason: fallback.reason.clone(),
            fallback: Some(fallback),
            ..self
        }
    }

    fn note(&mut self, chosen: Chosen<'a>) {
        for candidate in &mut self.candidates {
            candidate.probability = chosen.probabilities.get(candidate.id).copied();
            candidate.confidence = Some(chosen.confidence);
        }
        (self.confidence, self.probabilities, self.raw_jev) =
            (Some(chosen.confidence), chosen.probabilities, chosen.raw);
        (self.receipt.provider, self.receipt.cost_usd) = (chosen.provider, chosen.cost_usd);
    }
}

impl Layer {
    pub fn route<'a>(&self, request: &'a Request, caller: Caller) -> Decision<'a> {
        let (started, mut decision) = (Instant::now(), Decision::open(request));
        let picked = self.pick(request, caller, &mut decision);
        decision.receipt.latency_ms = system::elapsed_ms(started);
        let (id, reason) = match picked {
            Ok(picked) => picked,
            Err(Miss::NoDecision(reason)) => {
                return Decision {
                    reason: Clean::new(reason),
                    ..decision
                };
            }
            Err(Miss::Fallback(fallback)) => return decision.falling_back(fallback),
        };
        let is_listed = |risk| {
            request
                .policy
                .confirmation_risk_levels
                .iter()
                .flatten()
                .any(|level| *level == risk)
        };
        let must_confirm = decision.candidates.iter().any(|candidate| {
            candidate.id == id && (candidate.requires_confirmation || is_listed(candidate.risk))
        });
        let (status, usual_reason) = match must_confirm {
            true => (
                Status::NeedsConfirmation,
                "selected capability requires host confirmation",
            ),
            false => (Status::Selected, "selected by bounded Jev decision"),
        };
        Decision {
            status,
            selected: Some(id),
            reason: Clean::new(reason.unwrap_or(usual_reason)),
            ..decision
        }
    }

    /// The pick, and its reason if policy made it.
    fn pick<'a>(
        &self,
        request: &'a Request,
        caller: Caller,
        decision: &mut Decision<'a>,
    ) -> Result<(&'a str, Option<&'static str>), Miss> {
        let fallback = |kind, reason: &str| Miss::Fallback(Fallback::new(kind, reason));
        if !self.is_enabled {
            return Err(fallback("disabled", DISABLED));
        }
        if let Some(engine) = request
            .engine
            .as_deref()
            .filter(|&engine| engine != "native")
        {
            return Err(fallback(
                "dependency_error",
                &format!("engine {engine} is not available; use native"),
            ));
        }
        let source = self.source(request.provider.as_deref(), caller);
        let named = || {
            request.provider.as_deref().map_or_else(
                || self.selection.name(),
                |name| Clean::new(name).one_line(40).to_string(),
            )
        };
        decision.receipt.provider = source
            .as_ref()
            .map_or_else(|_| named(), |source| source.name(None));
        // A missing key matters only if a model has to be asked; a name that is wrong always does.
        let source = match source {
            Err(failure) if failure.cause != crate::judge::Cause::MissingKey => {
                return Err(Miss::Fallback(failure.into()));
            }
            source => source,
        };
        let eligible: Vec<&Capability> = request
            .capabilities
            .iter()
            .zip(&decision.candidates)
            .filter(|(_, listed)| !listed.filtered)
            .map(|(own, _)| own)
            .collect();
        if eligible.is_empty() {
            return Err(Miss::NoDecision(
                "no capability passed availability, risk, and permission policy".into(),
            ));
        }
        let filter = request
            .policy
            .context_filter_mode
            .as_ref()
            .map_or(self.context_filter, |mode| {
                FilterMode::of(mode).ok().flatten()
            });
        let state = State::new(&request.intent, &request.context, &eligible, filter);
        decision.receipt.context_bytes = Some(crate::text::budget::json_bytes(&state))
            .filter(|&bytes| bytes <= MAX_STATE_BYTES)
            .unwrap_or_else(|| state.clone().fit(MAX_STATE_BYTES));
        if let Some((id, reason)) = by_policy(request, &eligible)? {
            let probabilities = eligible
                .iter()
                .map(|option| (&*option.id, f64::from(option.id == id)))
                .collect();
            let provider = format!("{}:deterministic", decision.receipt.provider);
            decision.note(Chosen {
                id: Ok(id),
                confidence: 1.0,
                probabilities,
                raw: None,
                provider,
                cost_usd: None,
            });
            return Ok((id, Some(reason)));
        }
        let chosen = source.and_then(|source| match &source {
            Source::Demo => Ok(demo::choose(
                &state.intent,
                &state.context,
                &eligible,
                decision.receipt.context_bytes,
            )),
            Source::Model(judge) => Chooser {
                source: &source,
                judge,
                ledger: &self.ledger,
                state: &state,
            }
            .among(&eligible),
        });
        let chosen = chosen.map_err(|failure| Miss::Fallback(failure.into()))?;
        let (id, confidence, least) = (
            chosen.id.clone(),
            chosen.confidence,
            request
                .policy
                .min_confidence
                .unwrap_or(DEFAULT_MIN_CONFIDENCE),
        );
        decision.note(chosen);
        let id = id.map_err(|label| {
            fallback(
                "invalid_selection",
                &format!("provider selected unknown or filtered capability: {label}"),
            )
        })?;
        if !meets(confidence, least) {
            return Err(fallback(
                "low_confidence",
                &format!("confidence {confidence:.3} is below policy minimum {least:.3}"),
            ));
        }
        Ok((id, None))
    }
}

fn by_policy<'a>(
    request: &Request,
    eligible: &[&'a Capability],
) -> Result<Option<(&'a str, &'static str)>, Miss> {
    let policy = &request.policy;
    if !policy.deterministic {
        return Ok(None);
    }
    let pinned = policy.deterministic_capability_id.as_deref().map(str::trim);
    let mut left = eligible.iter().filter(|option| {
        pinned.is_none_or(|id| option.id == id)
            && policy.prefer_kind.is_none_or(|kind| option.kind == kind)
            && policy
                .prefer_source
                .as_ref()
                .is_none_or(|source| option.source.as_ref() == Some(source))
            && (policy.prefer_verified != Some(true) || option.verified)
    });
    match (left.next(), left.next(), pinned) {
        (Some(only), None, Some(_)) => Ok(Some((&only.id, "explicit capability policy"))),
        (Some(only), None, None) => Ok(Some((
            &only.id,
            "one capability remains after deterministic policy",
        ))),
        (None, _, Some(id)) => Err(Miss::NoDecision(format!(
            "the pinned capability {id} is absent or filtered"
        ))),
        _ => Ok(None),
    }
}
