//! One table of rules per language.

mod go;
mod java;
mod javascript;
mod python;
pub mod rules;
mod rust;

pub use go::is_failure_call as is_go_failure;

use crate::review::paths::Language;
use rules::Rules;

pub fn rules_of(language: Language) -> &'static Rules {
    match language {
        Language::Python => &python::RULES,
        Language::JavaScript => &javascript::RULES,
        Language::Rust => &rust::RULES,
        Language::Go => &go::RULES,
        Language::Java => &java::RULES,
    }
}
