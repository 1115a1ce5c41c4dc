//! The decision layer. Everything here is advice: nothing is executed, and a failure is a `fallback`.

pub mod browser;
mod browser_goal;
mod choose;
pub mod decision;
mod demo;
pub mod execution;
pub mod log;
pub mod model_route;
pub mod replay;
pub mod request;
pub mod route;
pub mod shadow_compaction;
mod source;
mod state;
pub mod supervise;

use crate::config::{FilterMode, Settings, providers::Selection};
use crate::ledger::Ledger;
use crate::recall::Archive;
use anyhow::Result;
pub use source::{Caller, operators_choice};

const DISABLED: &str = "Jev layer disabled by JEV_LAYER_ENABLED=0";

pub struct Layer {
    pub settings: Settings,
    pub ledger: Ledger,
    /// What the operator chose.
    pub selection: Selection,
    archive: std::sync::OnceLock<Archive>,
    sources: source::Cache,
    is_enabled: bool,
    context_filter: Option<FilterMode>,
}

impl Layer {
    pub fn new(settings: Settings, provider_flag: Option<Selection>) -> Result<Self> {
        let env = settings.env;
        let configured_filter = settings
            .layered
            .features
            .context_filter
            .clone()
            .filter(|mode| !mode.is_null());
        let context_filter = configured_filter.or(env.text("JEV_CONTEXT_FILTER").map(Into::into));
        Ok(Self {
            selection: source::operators_choice(&settings, provider_flag)?,
            ledger: Ledger::in_folder(env.state_folder()),
            archive: Default::default(),
            sources: source::Cache::default(),
            is_enabled: env.switch("JEV_LAYER_ENABLED")? != Some(false),
            context_filter: context_filter
                .map(|mode| FilterMode::of(&mode))
                .transpose()?
                .flatten(),
            settings,
        })
    }

    pub fn archive(&self) -> Result<&Archive> {
        self.archive.get().map_or_else(
            || Archive::new(&self.settings).map(|new| self.archive.get_or_init(|| new)),
            Ok,
        )
    }

    /// A call may turn on what is off by default, but not what the operator turned off.
    fn has_feature(
        &self,
        asked: Option<bool>,
        variable: &str,
        setting: fn(&crate::config::File) -> Option<bool>,
    ) -> bool {
        let by_variable = self.settings.env.switch(variable).unwrap_or(Some(false));
        let is_forbidden = by_variable.or(setting(&self.settings.user)) == Some(false);
        !is_forbidden
            && asked
                .or(by_variable)
                .or(setting(&self.settings.layered))
                .unwrap_or(false)
    }
}
