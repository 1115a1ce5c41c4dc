//! What the ledger remembers of a provider between our short processes.

use super::hop::Hop;
use crate::ledger::Ledger;
use crate::system::Millis;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    pub cooldown_until: Millis,
    pub last_error: Option<String>,
    pub last_answered_at: Option<Millis>,
    /// Local failures in a row that were offered to a hosted provider.
    pub failures: u32,
}

/// By address too: two projects may point one provider at different servers.
fn key(hop: &Hop) -> String {
    format!("provider {} {}", hop.row.name, hop.endpoint.uri)
}

impl Health {
    pub(super) fn of(hop: &Hop, ledger: &Ledger) -> Self {
        ledger
            .read(|tables| tables.note(&key(hop)))
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    /// `None` when the ledger cannot be written.
    pub(super) fn update(
        hop: &Hop,
        ledger: &Ledger,
        change: impl FnOnce(&mut Self),
    ) -> Option<Self> {
        let updated = ledger.write(|tables| {
            let mut health: Self = tables.note(&key(hop))?.unwrap_or_default();
            change(&mut health);
            tables.set_note(&key(hop), &health)?;
            Ok(health)
        });
        updated.ok()
    }
}
