//! No test waits for ever.

use std::time::{Duration, Instant};

const DEFAULT_SECONDS: u64 = 120;
const FIRST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// How long any one wait may take. It is generous, since it only has to tell slow from stuck.
pub fn limit() -> Duration {
    let seconds = match std::env::var("JEV_TEST_DEADLINE_S") {
        Ok(text) => text
            .parse()
            .expect("JEV_TEST_DEADLINE_S must be a number of seconds"),
        Err(_) => DEFAULT_SECONDS,
    };
    Duration::from_secs(seconds)
}

/// Asks again and again, until there is an answer or the time is up.
pub fn retry<T>(limit: Duration, mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    let mut pause = FIRST_PAUSE;
    loop {
        let answer = ask();
        if answer.is_some() || started.elapsed() >= limit {
            return answer;
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

#[track_caller]
pub fn wait_for(what: &str, mut has_happened: impl FnMut() -> bool) {
    let limit = limit();
    let outcome = retry(limit, || has_happened().then_some(()));
    assert!(outcome.is_some(), "waited {limit:?} for {what}");
}
