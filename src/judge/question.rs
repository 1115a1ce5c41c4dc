//! The three kinds of question, in the subset that every provider accepts.

use crate::text::Clean;
use indexmap::IndexMap;
use serde::Serialize;

/// In a fixed order, since models favour options by position.
pub type Questions = IndexMap<String, Question>;

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Question {
    Choice {
        instructions: Clean,
        criteria: IndexMap<String, Clean>,
    },
    Noul {
        instructions: Clean,
        criteria: IndexMap<&'static str, Clean>,
    },
    Score {
        instructions: Clean,
        criteria: Vec<Clean>,
    },
}

impl Question {
    pub fn choice<'a>(
        instructions: &str,
        options: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let criteria = options
            .into_iter()
            .map(|(label, meaning)| (label.to_owned(), Clean::new(meaning)))
            .collect();
        Self::Choice {
            instructions: Clean::new(instructions),
            criteria,
        }
    }

    pub fn noul(instructions: &str, yes: &str, no: &str) -> Self {
        let criteria = IndexMap::from([("true", Clean::new(yes)), ("false", Clean::new(no))]);
        Self::Noul {
            instructions: Clean::new(instructions),
            criteria,
        }
    }

    /// Levels from the lowest to the highest.
    pub fn score(instructions: &str, levels: &[&str]) -> Self {
        Self::Score {
            instructions: Clean::new(instructions),
            criteria: levels.iter().map(Clean::new).collect(),
        }
    }

    pub(super) fn option_count(&self) -> usize {
        match self {
            Self::Choice { criteria, .. } => criteria.len(),
            Self::Noul { .. } => 2,
            Self::Score { criteria, .. } => criteria.len(),
        }
    }
}
