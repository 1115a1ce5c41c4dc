//! Which providers a selection means, and in what order.

use super::{Cause, Failure, hop::required_variables, table};
use crate::config::providers::{ChainMode, ChainName, Provider, Selection};
use crate::config::{Env, File};

pub struct Route {
    pub mode: ChainMode,
    pub order: Vec<Provider>,
}

/// What the config file names, if anything.
pub fn configured(file: &File) -> Option<Selection> {
    let implied =
        (file.api_provider.is_some() || file.jev_fallback_order.is_some()).then_some(ChainName {
            mode: Some(ChainMode::ApiOnly),
            pins_clef: false,
        });
    file.provider
        .or(file.jev_provider.or(implied).map(Selection::Chain))
}

pub fn missing_variables(provider: Provider, file: &File, env: Env) -> Vec<&str> {
    required_variables(provider, file)
        .into_iter()
        .filter(|name| env.text(name).is_none())
        .collect()
}

fn pin(name: ChainName, file: &File) -> Option<Provider> {
    file.api_provider
        .map(|hosted| hosted.0)
        .or(name.pins_clef.then_some(Provider::Clef))
}

/// The hosted providers that a selection would use if each had its key.
pub fn wanted(selection: Selection, file: &File) -> Vec<Provider> {
    match selection {
        Selection::Alone(provider) if provider != Provider::Laya => vec![provider],
        Selection::Chain(name) if name.mode != Some(ChainMode::LocalOnly) => {
            let listed = file
                .jev_fallback_order
                .as_ref()
                .map(|order| order.iter().map(|hosted| hosted.0).collect());
            let all = pin(name, file)
                .into_iter()
                .chain(listed.unwrap_or(vec![Provider::Typesafe, Provider::Openrouter]));
            all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// An empty order means that no model is available.
pub fn resolve(selection: Selection, file: &File, env: Env) -> Result<Route, Failure> {
    let require = |provider| match missing_variables(provider, file, env).join(" and ") {
        missing if missing.is_empty() => Ok(provider),
        missing => Err(Failure::new(
            Cause::MissingKey,
            format!("{} needs {missing} to be set", table::row(provider).name),
        )),
    };
    let name = match selection {
        Selection::Demo => {
            return Ok(Route {
                mode: ChainMode::ApiOnly,
                order: vec![],
            });
        }
        Selection::Alone(Provider::Laya) => ChainName {
            mode: Some(ChainMode::LocalOnly),
            pins_clef: false,
        },
        Selection::Alone(provider) => {
            return Ok(Route {
                mode: ChainMode::ApiOnly,
                order: vec![require(provider)?],
            });
        }
        Selection::Chain(name) => name,
    };
    let mode = name.mode.unwrap_or(match has_local_engine(file, env) {
        true => ChainMode::ApiWithLocalFallback,
        false => ChainMode::ApiOnly,
    });
    if mode == ChainMode::LocalOnly {
        return Ok(Route {
            mode,
            order: vec![Provider::Laya],
        });
    }
    let listed = wanted(selection, file);
    let mut order: Vec<Provider> = pin(name, file)
        .map(require)
        .transpose()?
        .into_iter()
        .collect();
    for &provider in &listed {
        if !order.contains(&provider) && require(provider).is_ok() {
            order.push(provider);
        }
    }
    match mode {
        ChainMode::ApiWithLocalFallback => order.push(Provider::Laya),
        ChainMode::LocalWithApiFallback if order.is_empty() => {
            let missing: Vec<_> = listed
                .iter()
                .flat_map(|&provider| missing_variables(provider, file, env))
                .collect();
            return Err(Failure::new(
                Cause::MissingKey,
                format!(
                    "local_with_api_fallback needs a hosted key; set {}",
                    missing.join(" or ")
                ),
            ));
        }
        ChainMode::LocalWithApiFallback => order.insert(0, Provider::Laya),
        ChainMode::ApiOnly | ChainMode::LocalOnly => {}
    }
    if file.jev_fallback_enabled == Some(false) {
        order.truncate(1);
    }
    Ok(Route { mode, order })
}

/// The default address is a placeholder, not a sign that a server is there.
fn has_local_engine(file: &File, env: Env) -> bool {
    let row = table::row(Provider::Laya);
    let [base_url, _, model] = (row.configured)(file);
    base_url.is_some_and(|url| url.trim_end_matches('/') != row.base_url)
        || model.is_some_and(|model| model != row.model)
        || row
            .base_variable
            .into_iter()
            .chain([row.endpoint_variable])
            .any(|name| env.text(name).is_some())
}
