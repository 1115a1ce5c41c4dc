//! Who answers: the operator's provider, or one that a request may choose.

use super::Layer;
use crate::config::Settings;
use crate::config::providers::{Provider, Selection};
use crate::judge::{Failure, Judge, Reply, route};
use crate::policy::name_of;
use anyhow::Result;
use std::sync::{Arc, Mutex};

/// Who wrote the request.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    /// The operator's own script, which may name any provider.
    Operator,
    /// A model's tool call, which may name only what the operator allows.
    Tool,
}

#[derive(Clone)]
pub enum Source {
    Demo,
    Model(Arc<Judge>),
}

/// Keeps each provider's connections between calls.
#[derive(Default)]
pub struct Cache(Mutex<Vec<(Selection, Source)>>);

pub fn operators_choice(settings: &Settings, flag: Option<Selection>) -> Result<Selection> {
    let from_env = |name| settings.env.parsed::<Selection>(name);
    // A clone's config must not undo the user's promise that nothing leaves the machine.
    let configured = route::configured(&settings.user)
        .filter(|&own| own.is_local_only())
        .or(route::configured(&settings.layered));
    Ok(flag
        .or(from_env("JEV_LAYER_PROVIDER")?)
        .or(from_env("JEV_PROVIDER")?)
        .or(configured)
        .unwrap_or(Selection::Demo))
}

impl Layer {
    pub(super) fn source(&self, asked: Option<&str>, caller: Caller) -> Result<Source, Failure> {
        let selection = match asked.filter(|name| !name.trim().is_empty()) {
            Some(name) => {
                let selection = name
                    .parse()
                    .map_err(|_| Failure::setup(format!("unsupported provider: {name}")))?;
                self.permit(selection, caller).map(|()| selection)?
            }
            None => self.selection,
        };
        let mut cache = self.sources.0.lock().expect("no panic while locked");
        if let Some((_, source)) = cache.iter().find(|(known, _)| *known == selection) {
            return Ok(source.clone());
        }
        let source = self
            .judge(selection)?
            .map_or(Source::Demo, |judge| Source::Model(Arc::new(judge)));
        cache.push((selection, source.clone()));
        Ok(source)
    }

    /// `None` for `demo`.
    pub fn judge(&self, selection: Selection) -> Result<Option<Judge>, Failure> {
        let mut file = self.settings.layered.clone();
        if selection == Selection::Alone(Provider::Openrouter) {
            file.openrouter_model
                .get_or_insert_with(|| "typesafe/jev-1.13".into());
        }
        match Judge::new(selection, &file, &self.settings)? {
            None if selection != Selection::Demo => Err(Failure::setup(
                "no provider in jev_fallback_order has its key set; see `jev providers`",
            )),
            judge => Ok(judge),
        }
    }

    fn permit(&self, asked: Selection, caller: Caller) -> Result<(), Failure> {
        let order = |selection| {
            route::resolve(selection, &self.settings.layered, self.settings.env)
                .map(|route| route.order)
        };
        if asked == self.selection || caller == Caller::Operator && !self.selection.is_local_only()
        {
            return Ok(());
        }
        let allowed = [
            order(self.selection).unwrap_or_default(),
            self.settings.user.allowed_providers.clone(),
        ]
        .concat();
        let is_allowed = |provider: &Provider| {
            allowed.contains(provider)
                && (*provider == Provider::Laya || !self.selection.is_local_only())
        };
        let refuse = |provider| {
            Failure::setup(format!(
                "the operator has not allowed provider {}; see allowed_providers",
                name_of(provider)
            ))
        };
        order(asked)?
            .into_iter()
            .find(|provider| !is_allowed(provider))
            .map_or(Ok(()), |provider| Err(refuse(provider)))
    }
}

impl Source {
    /// The provider's name in a receipt.
    pub fn name(&self, reply: Option<&Reply>) -> String {
        let Self::Model(judge) = self else {
            return "jev-demo".into();
        };
        let (provider, model) = reply.map_or_else(
            || judge.leader(),
            |reply| (reply.provider, &reply.requested_model),
        );
        if provider == "typesafe" {
            provider.into()
        } else {
            format!("{provider}:{model}")
        }
    }
}
