//! Asking the providers of a route in order, with cooldowns and the breaker on remote egress.

use super::{Capacity, Failure, Health, Questions, Reply, hop::Hop, route};
use crate::config::providers::{ChainMode, Provider, Selection, Trigger};
use crate::config::{File, Settings};
use crate::ledger::Ledger;
use crate::system::{self, Millis};
use crate::text::CleanJson;

const BREAKER_LIMIT: u32 = 3;
const MAX_COOLDOWN_MS: Millis = 60 * 60 * 1000;
const DEFAULT_TRIGGERS: &[Trigger] = &[
    Trigger::Transport,
    Trigger::Timeout,
    Trigger::Status(401),
    Trigger::Status(402),
    Trigger::Status(403),
    Trigger::Status(429),
    Trigger::ServerError,
];

pub struct Request {
    pub state: CleanJson,
    pub questions: Questions,
}

pub struct Judge {
    pub mode: ChainMode,
    pub(super) hops: Vec<Hop>,
    triggers: Vec<Trigger>,
    pub(super) cooldown_ms: Millis,
}

impl Judge {
    /// `None` when the selection leaves no provider to ask.
    pub fn new(
        selection: Selection,
        file: &File,
        settings: &Settings,
    ) -> Result<Option<Self>, Failure> {
        if selection != Selection::Demo
            && let Some(doubt) = &file.routing_doubt
        {
            return Err(Failure::setup(doubt));
        }
        let route = route::resolve(selection, file, settings.env)?;
        let hops = route
            .order
            .iter()
            .map(|&provider| Hop::new(provider, file, settings));
        let judge = Self {
            mode: route.mode,
            hops: hops.collect::<Result<_, _>>()?,
            triggers: file
                .jev_fallback_on
                .clone()
                .unwrap_or_else(|| DEFAULT_TRIGGERS.to_vec()),
            cooldown_ms: Millis::from(file.jev_fallback_cooldown_s.unwrap_or(60)) * 1000,
        };
        Ok(Some(judge).filter(|judge| !judge.hops.is_empty()))
    }

    /// What the user named for every feature. A project's config has no say in it.
    pub fn named_selection(settings: &Settings) -> Result<Option<Selection>, Failure> {
        let from_env = settings
            .env
            .parsed("JEV_PROVIDER")
            .map_err(|error| Failure::setup(error.to_string()))?;
        Ok(from_env.or_else(|| route::configured(&settings.user)))
    }

    /// The gate's and the check's model: the named one, else TypeSafe if its key is set.
    pub fn gate_selection(settings: &Settings) -> Result<Selection, Failure> {
        Ok(Self::named_selection(settings)?.unwrap_or_else(|| {
            let has_key =
                route::missing_variables(Provider::Typesafe, &settings.user, settings.env)
                    .is_empty();
            if has_key {
                Selection::Alone(Provider::Typesafe)
            } else {
                Selection::Demo
            }
        }))
    }

    /// Compaction's model. A key alone does not choose one, since whole histories would go to it.
    pub fn named(flag: Option<Selection>, settings: &Settings) -> Result<Option<Self>, Failure> {
        // Compaction works without a model, and the config's problem has been reported.
        if settings.user.routing_doubt.is_some() {
            return Ok(None);
        }
        let selection = flag.or(Self::named_selection(settings)?);
        selection.map_or(Ok(None), |selection| {
            Self::new(selection, &settings.user, settings)
        })
    }

    pub fn for_gate(settings: &Settings) -> Result<Option<Self>, Failure> {
        Self::new(Self::gate_selection(settings)?, &settings.user, settings)
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.hops.iter().map(|hop| hop.row.name).collect()
    }

    /// The first provider and its model.
    pub fn leader(&self) -> (&'static str, &crate::text::Clean) {
        (self.hops[0].row.name, &self.hops[0].model)
    }

    /// For work that is divided up before it is known who will answer.
    pub fn least_capacity(&self) -> Capacity {
        self.hops
            .iter()
            .map(|hop| hop.row.capacity)
            .min_by_key(|capacity| capacity.state_bytes)
            .expect("a judge has a provider")
    }

    /// `build` fits the request to whichever provider is about to be asked.
    pub fn ask(
        &self,
        ledger: &Ledger,
        build: impl Fn(&Capacity) -> Request,
    ) -> Result<Reply, Failure> {
        let mut last_failure: Option<Failure> = None;
        let mut at = 0;
        loop {
            let (hop, next) = (&self.hops[at], self.hops.get(at + 1));
            let health = Health::of(hop, ledger);
            let guards_egress = hop.provider == Provider::Laya && next.is_some();
            let now = system::now();
            let cooling = health.is_cooling(now, self.cooldown_ms);
            at += 1;
            let successor_is_ready = || {
                self.hops[at..]
                    .iter()
                    .any(|hop| !Health::of(hop, ledger).is_cooling(now, self.cooldown_ms))
            };
            // The last provider that could answer is tried even while it cools down, unless one has just failed.
            if cooling && !guards_egress {
                if successor_is_ready() {
                    continue;
                }
                if let Some(failure) = last_failure {
                    return Err(failure);
                }
            }
            let failure = match hop.send(build(&hop.row.capacity)) {
                Ok(reply) => {
                    note_answer(hop, ledger, &health);
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let triggers = self
                .triggers
                .iter()
                .any(|&trigger| failure.cause.matches(trigger));
            let health = Health::update(hop, ledger, |health| {
                health.last_error = Some(failure.message.to_string());
                health.failures += u32::from(triggers && guards_egress);
                if triggers {
                    let asked = failure.retry_after.map_or(0, |wait| {
                        wait.as_millis().min(MAX_COOLDOWN_MS as u128) as Millis
                    });
                    health.retry_after_ms = asked;
                    health.cooldown_until = system::now() + self.cooldown_ms.max(asked);
                }
            });
            if !triggers || next.is_none() {
                return Err(failure);
            }
            // Without a ledger the failures cannot be counted, so nothing leaves the machine.
            let count = health.map_or(u32::MAX, |health| health.failures);
            if guards_egress && count > BREAKER_LIMIT {
                let reason = failure.cause.category();
                let message = format!(
                    "{failure}; laya_fallback_suppressed count={count} limit={BREAKER_LIMIT} reason={reason}"
                );
                return Err(Failure {
                    message: crate::text::Clean::new(message),
                    ..failure
                });
            }
            last_failure = Some(failure);
        }
    }
}

fn note_answer(hop: &Hop, ledger: &Ledger, before: &Health) {
    let now = system::now();
    // Kept to the minute, which spares most requests a write.
    if before.last_error.is_some()
        || before
            .last_answered_at
            .is_none_or(|at| now.abs_diff(at) > 60_000)
    {
        Health::update(hop, ledger, |health| {
            *health = Health {
                last_answered_at: Some(now),
                ..Health::default()
            }
        });
    }
}
