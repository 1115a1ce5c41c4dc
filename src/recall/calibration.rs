//! The keep threshold, from the scores that a session has seen. Models score on no common scale.

#[derive(Clone, Copy)]
pub struct Calibration {
    pub is_enabled: bool,
    pub is_conservative: bool,
    pub window: usize,
    pub min_samples: usize,
    pub threshold: f64,
    pub max_threshold: f64,
    pub min_keep_rate: f64,
}

impl Calibration {
    pub fn observe(&self, samples: &mut Vec<f64>, scores: impl Iterator<Item = f64>) {
        samples.extend(scores);
        samples.drain(..samples.len().saturating_sub(self.window));
    }

    pub fn is_calibrated(&self, samples: &[f64]) -> bool {
        self.is_enabled && samples.len() >= self.min_samples.max(1)
    }

    pub fn threshold(&self, samples: &[f64]) -> f64 {
        if !self.is_calibrated(samples) {
            return self.threshold;
        }
        let count = samples.len() as f64;
        let margin = if self.is_conservative {
            (libm::log(20.0) / (2.0 * count)).sqrt()
        } else {
            0.0
        };
        if self.min_keep_rate < margin {
            return 0.0;
        }
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let position = (count - 1.0) * (self.min_keep_rate - margin);
        let (below, above) = (
            sorted[position.floor() as usize],
            sorted[position.ceil() as usize],
        );
        (below + (above - below) * position.fract()).min(self.max_threshold)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thresholds_match_the_reference_values() {
        let usual = super::super::Options::of(&Default::default()).calibration;
        let small = Calibration {
            window: 10,
            min_samples: 10,
            ..usual
        };
        for (calibration, scores, expected) in [
            (
                usual,
                (0..100).map(|step| f64::from(step) / 1000.0).collect(),
                0.0099,
            ),
            (usual, vec![], 0.15),
            (small, vec![0.2; 10], 0.2),
            (
                Calibration {
                    is_conservative: true,
                    ..small
                },
                vec![0.2; 10],
                0.0,
            ),
            (small, [[0.0; 10], [0.9; 10]].concat(), 0.4),
        ] {
            let mut samples = Vec::new();
            calibration.observe(&mut samples, scores.into_iter());
            assert!(
                (calibration.threshold(&samples) - expected).abs() < 1e-12,
                "{expected}"
            );
        }
    }
}
