//! The `demo` provider: word overlap, with no model and no network.

use super::choose::Chosen;
use super::decision::RawAnswer;
use super::request::Capability;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Debug, Serialize)]
pub struct Body<'a> {
    model: &'static str,
    answers: Answers<'a>,
    usage: Usage,
}

#[derive(Clone, Debug, Serialize)]
struct Answers<'a> {
    tool: Answer<'a>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename = "choice")]
struct Answer<'a> {
    choice: &'a str,
    probabilities: IndexMap<&'a str, f64>,
    confidence: f64,
}

#[derive(Clone, Debug, Serialize)]
struct Usage {
    input_bytes: usize,
    output_bytes: usize,
}

/// Words that any request holds. The last two are in every browser step's intent.
const STOP_WORDS: &str = "a an the and or of to in on at by for with from into as is are be was it its this that \
    these i me my we our you your do does can please - browser goal";

fn words(lower_case: &str) -> impl Iterator<Item = &str> {
    lower_case
        .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
        .filter(|word| !word.is_empty())
}

fn add_strings(value: &Value, text: &mut String) {
    match value {
        Value::String(string) => text.extend([" ", string]),
        Value::Array(items) => items.iter().for_each(|item| add_strings(item, text)),
        // What we add to a context describes the candidates, and would match each of them.
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| !matches!(&***key, "_jev_relevance" | "model_route" | "observation"))
            .for_each(|(_, field)| add_strings(field, text)),
        _ => {}
    }
}

pub fn choose<'a>(
    intent: &str,
    context: &Value,
    options: &[&'a Capability],
    input_bytes: usize,
) -> Chosen<'a> {
    let mut asked = intent.to_owned();
    add_strings(context, &mut asked);
    let asked = asked.to_lowercase();
    let mut wanted: FxHashSet<&str> = words(&asked).collect();
    for word in STOP_WORDS.split(' ') {
        wanted.remove(word);
    }
    let score = |option: &&Capability| {
        let text = [&*option.id, &option.name, &option.description]
            .join(" ")
            .to_lowercase();
        let mut shared: Vec<&str> = words(&text).filter(|word| wanted.contains(word)).collect();
        shared.sort_unstable();
        shared.dedup();
        shared.len() as f64 + 0.01
    };
    let scores: Vec<f64> = options.iter().map(score).collect();
    let (total, even) = (scores.iter().sum::<f64>(), 1.0 / options.len() as f64);
    let probabilities: IndexMap<&str, f64> = options
        .iter()
        .zip(scores)
        .map(|(option, score)| (&*option.id, score / total))
        .collect();
    let best = probabilities
        .iter()
        .max_by(|a, b| a.1.total_cmp(b.1).then_with(|| b.0.cmp(a.0)));
    let (choice, top) = best.map_or(("", 0.0), |(id, probability)| (*id, *probability));
    let confidence = if options.len() == 1 {
        1.0
    } else {
        ((top - even) / (1.0 - even)).clamp(0.0, 1.0)
    };
    let answers = Answers {
        tool: Answer {
            choice,
            probabilities: probabilities.clone(),
            confidence,
        },
    };
    let raw = RawAnswer::Demo(Body {
        model: "jev-demo",
        answers,
        usage: Usage {
            input_bytes,
            output_bytes: 0,
        },
    });
    Chosen {
        id: Ok(choice),
        confidence,
        probabilities,
        raw: Some(raw),
        provider: "jev-demo".into(),
        cost_usd: None,
    }
}

/// A yes-or-no question gets the host's own judgment, else an even chance.
pub fn probability(evidence: &Value, question: &str) -> f64 {
    let judgment = &evidence["judgments"][question];
    judgment
        .as_f64()
        .or(judgment.as_bool().map(f64::from))
        .map_or(0.5, |probability| probability.clamp(0.0, 1.0))
}
