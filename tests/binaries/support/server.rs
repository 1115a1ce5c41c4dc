//! A loopback System One server that rejects what the real API rejects.

use super::deadline;
use serde_json::{Map, Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{collections::BTreeMap, time::Duration};

pub const KEY: &str = "fixture-key-4f9a7c21";

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

#[derive(Clone)]
pub enum Response {
    Json(u16, Value),
    /// A status line's code, extra header lines, and a body.
    Raw(u16, String, String),
    Hang,
    /// A body without end, in pieces of this size with this pause between them.
    Endless(usize, Duration),
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

pub fn choice(label: &str, confidence: f64, probabilities: Value) -> Value {
    json!({ "type": "choice", "choice": label, "confidence": confidence, "probabilities": probabilities })
}

pub fn sure(label: &str) -> Value {
    choice(label, 0.9, json!({ label: 1.0 }))
}

/// A reply that takes the first option of every question, except for the answers given.
pub fn answers(request: &Request, given: &Value) -> Value {
    let answer = |(id, question): (&String, &Value)| {
        let default = match question["type"].as_str() {
            Some("choice") => sure(
                question["criteria"]
                    .as_object()
                    .unwrap()
                    .keys()
                    .next()
                    .unwrap(),
            ),
            Some("noul") => json!({ "type": "noul", "noul": 0.1 }),
            _ => json!({ "type": "score", "score": 0.5 }),
        };
        (id.clone(), given.get(id).cloned().unwrap_or(default))
    };
    let answers: Map<_, _> = request.body["questions"]
        .as_object()
        .unwrap()
        .iter()
        .map(answer)
        .collect();
    json!({ "model": "jev-1.14.0", "usage": { "input_tokens": 1000, "output_tokens": 60 }, "answers": answers })
}

fn is_well_formed(body: &Value) -> Option<()> {
    let filled = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    let questions = body["questions"]
        .as_object()
        .filter(|questions| (1..=64).contains(&questions.len()))?;
    for (id, question) in questions {
        let criteria = &question["criteria"];
        let labelled = |least| {
            criteria
                .as_object()
                .is_some_and(|all| (least..=255).contains(&all.len()) && all.values().all(filled))
        };
        let criteria_fit = match question["type"].as_str()? {
            "choice" => labelled(2),
            "noul" => {
                question.get("criteria").is_none()
                    || filled(&criteria["true"]) && filled(&criteria["false"])
            }
            "score" => criteria
                .as_array()
                .is_some_and(|levels| (2..=10).contains(&levels.len())),
            _ => false,
        };
        let id_fits = id.len() <= 100
            && id
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
        (criteria_fit && id_fits && filled(&question["instructions"])).then_some(())?;
    }
    (body.as_object()?.len() == 3 && filled(&body["model"]) && !body["state"].is_null())
        .then_some(())
}

impl Server {
    pub fn answering(given: Value) -> Self {
        Self::with(move |request| Response::Json(200, answers(request, &given)))
    }

    pub fn always(response: Response) -> Self {
        Self::with(move |_| response.clone())
    }

    pub fn with(respond: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::of_any_protocol(move |request| match request.headers.get("authorization") {
            Some(value) if *value != format!("Bearer {KEY}") => {
                Response::Json(401, json!({ "detail": "Invalid key" }))
            }
            _ if request
                .headers
                .get("content-type")
                .is_none_or(|kind| kind != "application/json") =>
            {
                Response::Json(415, json!({}))
            }
            _ if is_well_formed(&request.body).is_none() => {
                Response::Json(422, json!({ "detail": [{ "msg": "schema" }] }))
            }
            _ => respond(request),
        })
    }

    pub fn of_any_protocol(respond: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let (requests, respond) = (server.requests.clone(), Arc::new(respond));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (requests, respond) = (requests.clone(), respond.clone());
                std::thread::spawn(move || {
                    stream.set_read_timeout(Some(deadline::limit())).ok()?;
                    stream.set_write_timeout(Some(deadline::limit())).ok()?;
                    let request = read_request(&stream)?;
                    requests.lock().unwrap().push(request.clone());
                    send(&mut stream, respond(&request)).ok()
                });
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The variables that make it TypeSafe.
    pub fn as_typesafe(&self) -> [(&str, &str); 2] {
        [("TYPESAFE_API_KEY", KEY), ("TYPESAFE_BASE_URL", &self.url)]
    }
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let headers: BTreeMap<_, _> = lines
        .filter_map(|line| {
            line.split_once(": ")
                .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        })
        .collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .and_then(|length| length.parse().ok())
            .unwrap_or(0)
    ];
    reader.read_exact(&mut body).ok()?;
    Some(Request {
        path,
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
    })
}

fn send(stream: &mut TcpStream, response: Response) -> std::io::Result<()> {
    match response {
        Response::Json(status, body) => {
            send(stream, Response::Raw(status, "Content-Type: application/json\r\n".into(), body.to_string()))
        }
        Response::Raw(status, headers, body) => stream.write_all(
            format!(
                "HTTP/1.1 {status} X\r\nConnection: close\r\n{headers}Content-Length: {}\r\n\r\n{body}",
                body.len()
            )
            .as_bytes(),
        ),
        Response::Hang => stream.read(&mut [0]).map(drop),
        Response::Endless(size, pause) => {
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 9000000000\r\n\r\n")?;
            loop {
                stream.write_all(&vec![b' '; size])?;
                std::thread::sleep(pause);
            }
        }
    }
}
