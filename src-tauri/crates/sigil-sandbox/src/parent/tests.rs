//! The parent against a child that lies. An honest one is tested through a real process.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::Violation;
use super::outgoing::Source;
use super::resident::Resident;
use super::tables::Answer;
use crate::wire::{CHUNK, Command, Flow, Id, Op, Outcome, Report, ResponseHead, WINDOW};
use crate::*;

const LIMITS: Limits = Limits {
    memory_bytes: 1 << 20,
    cpu_time: Duration::from_secs(2),
    timeout: Duration::from_secs(30),
};

/// The one call in flight, and the stream that carries its request.
const CALL: Id = 4;
const REQUEST_BODY: Id = 2;

/// Notes what it is told, and never answers.
#[derive(Default)]
struct Diary(Mutex<Vec<String>>);

impl Diary {
    async fn hang<T>(&self, entry: &str) -> T {
        self.0.lock().push(entry.to_owned());
        std::future::pending().await
    }
}

#[async_trait]
impl Host for Diary {
    fn log(&self, _: LogLevel, message: String) {
        self.0.lock().push(message);
    }

    fn finished(&self, cpu_time: Duration) {
        self.0.lock().push(format!("finished in {cpu_time:?}"));
    }

    async fn fetch(&self, _: Request<Body>) -> Result<Response<Body>, String> {
        self.hang("fetch").await
    }

    async fn kv(&self, _: String, _: KvRequest) -> Result<KvReply, String> {
        self.hang("kv").await
    }

    async fn call_dependency(&self, _: String, _: Bytes) -> Result<Returned, String> {
        self.hang("dependency").await
    }
}

impl Observer for Diary {
    fn resized(&self, _: u64) {}

    fn stopped(&self, _: &Failure) {}
}

struct Scene {
    resident: Arc<Resident>,
    diary: Arc<Diary>,
    answer: oneshot::Receiver<Answer>,
}

impl Scene {
    async fn new() -> Self {
        let diary = Arc::new(Diary::default());
        let resident =
            Resident::new(1, super::outbox::Outbox::new(tokio::io::duplex(1).0), diary.clone());
        let (call, answer) = resident.reserve(diary.clone(), LIMITS).await.unwrap();
        let begun = resident.begin(call, |tables| {
            Source::Stream(Ok(Body::default())).announce(tables, None);
            let call = tables.next_id();
            (call, Command::Cancel { call })
        });
        assert_eq!(begun, Ok(CALL));
        Self { resident, diary, answer }
    }

    /// Gives the first violation, if there is one.
    fn hear(&self, reports: impl IntoIterator<Item = Report>) -> Option<&'static str> {
        reports
            .into_iter()
            .find_map(|report| self.resident.receive(report).err())
            .map(|Violation(what)| what)
    }
}

fn head(status: u16) -> ResponseHead {
    ResponseHead { status, headers: String::new() }
}

fn streaming(length: Option<u64>) -> Report {
    Report::Head { call: CALL, head: head(200), length }
}

fn data(length: usize) -> Report {
    Report::Flow { stream: CALL, flow: Flow::Data(vec![0; length].into()) }
}

fn answered(outcome: Outcome) -> Report {
    Report::Answered { call: CALL, outcome, finished: None }
}

fn op(call: Id, op: Id, size: usize) -> Report {
    Report::Op {
        call,
        op,
        request: Op::Dependency { name: String::new(), input: vec![0; size].into() },
    }
}

#[tokio::test]
async fn what_no_honest_child_could_send_is_a_violation() {
    let cases = [
        (vec![streaming(None), data(WINDOW), data(1)], "overran"),
        (vec![streaming(None), streaming(None)], "not due"),
        (vec![Report::Flow { stream: REQUEST_BODY, flow: Flow::Credit(1) }], "granted more"),
        (vec![answered(Outcome::Started)], "does not fit"),
        (vec![answered(Outcome::StreamEnded)], "does not fit"),
        (vec![answered(Outcome::Whole(head(200), vec![0; CHUNK + 1].into()))], "does not fit"),
        (vec![op(CALL, 1, 0), op(CALL, 1, 0)], "id twice"),
    ];
    for (reports, expected) in cases {
        let violation = Scene::new().await.hear(reports);
        assert!(violation.is_some_and(|what| what.contains(expected)), "{expected}: {violation:?}");
    }
}

#[tokio::test]
async fn ids_that_name_nothing_reach_no_host_and_no_caller() {
    let mut scene = Scene::new().await;
    let reports = [
        op(99, 1, 0),
        Report::Log { call: 99, level: LogLevel::Info, message: "stray".into() },
        Report::Answered { call: 99, outcome: Outcome::Started, finished: Some(Duration::ZERO) },
        Report::Flow { stream: 99, flow: Flow::End },
        Report::CancelOp { op: 99 },
    ];
    assert_eq!(scene.hear(reports), None);
    tokio::task::yield_now().await;
    assert_eq!(*scene.diary.0.lock(), [""; 0]);
    assert!(matches!(scene.answer.try_recv(), Err(oneshot::error::TryRecvError::Empty)));
}

#[tokio::test(start_paused = true)]
async fn operations_are_bounded_in_number_and_in_size() {
    for (size, admitted) in [(0, 256), (LIMITS.memory_bytes as usize / 4, 4)] {
        let scene = Scene::new().await;
        assert_eq!(scene.hear((0..300).map(|id| op(CALL, id, size))), None);
        // A paused clock moves only once every task has run as far as it can.
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(scene.diary.0.lock().len(), admitted);
    }
}

#[tokio::test]
async fn logs_are_bounded() {
    let scene = Scene::new().await;
    scene.hear((0..5000).map(|_| Report::Log {
        call: CALL,
        level: LogLevel::Info,
        message: String::new(),
    }));
    assert_eq!(scene.diary.0.lock().len(), 1001);
}

#[tokio::test]
async fn figures_are_held_to_the_limits() {
    let scene = Scene::new().await;
    scene.hear([
        Report::Resized(u64::MAX),
        Report::Finished { call: CALL, cpu_time: Duration::MAX },
    ]);
    assert_eq!(scene.resident.memory_bytes(), LIMITS.memory_bytes);
    assert_eq!(*scene.diary.0.lock(), ["finished in 2s"]);
}

#[tokio::test]
async fn a_status_that_would_switch_protocols_fails_the_call() {
    let scene = Scene::new().await;
    scene.hear([answered(Outcome::Whole(head(101), Bytes::new()))]);
    assert!(matches!(scene.answer.await, Ok(Err(Failure::Script(_)))));
}

#[tokio::test]
async fn a_body_must_have_the_length_that_was_promised() {
    for (sent, whole) in [(9, false), (10, true), (11, false)] {
        let scene = Scene::new().await;
        scene.hear([streaming(Some(10)), data(sent), answered(Outcome::StreamEnded)]);
        let body = scene.answer.await.unwrap().unwrap().into_body();
        assert_eq!(body.collect().await.is_ok(), whole, "{sent}");
    }
}

#[tokio::test]
async fn a_call_that_the_child_never_finishes_does_not_keep_its_host() {
    let scene = Scene::new().await;
    scene.resident.cancel(CALL);
    scene.resident.forget_overdue_calls(Instant::now() + LIMITS.timeout);
    assert_eq!(*scene.diary.0.lock(), [""; 0]);
    scene.resident.forget_overdue_calls(Instant::now() + 2 * LIMITS.timeout);
    assert_eq!(*scene.diary.0.lock(), ["finished in 0ns"]);
}
