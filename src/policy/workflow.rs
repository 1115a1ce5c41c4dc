//! `omapi-route-workflow-policy@1`: which workflow fits. It is reported and never blocks.

use super::{Pick, Reason, Thresholds};

pub const ID: &str = "omapi-route-workflow-policy@1";

pub fn available(diff_present: bool) -> &'static [&'static str] {
    if diff_present {
        &["check", "review"]
    } else {
        &[]
    }
}

/// The outcome and its reason.
pub fn route<'a>(pick: &'a Pick, diff_present: bool, thresholds: &Thresholds) -> (&'a str, Reason) {
    let reason = match pick.label.as_str() {
        "cannot_tell" => Reason::CannotTell,
        label if !available(diff_present).contains(&label) => Reason::Unavailable,
        _ if !thresholds.met_by(pick) => Reason::ModelUncertain,
        label => return (label, Reason::Selected),
    };
    ("cannot_tell", reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_matching_reason_wins() {
        for (label, confidence, diff_present, expected) in [
            (
                "cannot_tell",
                0.9,
                false,
                ("cannot_tell", Reason::CannotTell),
            ),
            ("check", 0.1, false, ("cannot_tell", Reason::Unavailable)),
            ("deploy", 0.9, true, ("cannot_tell", Reason::Unavailable)),
            ("check", 0.59, true, ("cannot_tell", Reason::ModelUncertain)),
            ("review", 0.6, true, ("review", Reason::Selected)),
        ] {
            let pick = Pick {
                label: label.into(),
                confidence,
                selected_prob: 0.8,
                margin: 0.6,
            };
            assert_eq!(route(&pick, diff_present, &Thresholds::default()), expected);
        }
    }
}
