//! What the ledger remembers of a provider between our short processes.

use super::hop::Hop;
use crate::ledger::Ledger;
use crate::system::Millis;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    pub cooldown_until: Millis,
    /// The wait that the provider asked for when the cooldown began.
    pub retry_after_ms: Millis,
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
    /// A cooldown with more left than its whole length began before the clock jumped back, and counts as over.
    pub(super) fn is_cooling(&self, now: Millis, cooldown_ms: Millis) -> bool {
        let left = self.cooldown_until.saturating_sub(now);
        left > 0 && left <= cooldown_ms.max(self.retry_after_ms)
    }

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

#[cfg(test)]
mod tests {
    use super::Health;

    #[test]
    fn a_cooldown_lasts_no_longer_than_its_length_whatever_the_clock_does() {
        let (began, length) = (1_000_000, 60_000);
        for (retry_after_ms, now, is_cooling) in [
            (0, began, true),
            (0, began + length, false),
            (0, began - 500_000, false),
            (300_000, began + length, true),
            (300_000, began - 500_000, false),
        ] {
            let health = Health {
                cooldown_until: began + retry_after_ms.max(length),
                retry_after_ms,
                ..Health::default()
            };
            assert_eq!(
                health.is_cooling(now, length),
                is_cooling,
                "{health:?} at {now}"
            );
        }
    }
}
