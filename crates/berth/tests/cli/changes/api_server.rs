//! A stand-in for the API server that keeps objects, and lets a script answer any request in its place.
//!
//! It has one controller: an evicted pod is replaced on the node `new` by one that is not ready yet.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread;
use std::time::{Duration, Instant};

use berth_lab::{Api, text};
use serde_json::{Value, json};

use crate::support::objects::{merged, readiness};

const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub body: Value,
    pub at: Instant,
}

impl Request {
    pub fn is_eviction(&self) -> bool {
        self.path.ends_with("/eviction")
    }

    pub fn is_watch(&self) -> bool {
        self.query.contains("watch=true")
    }

    /// Whether it really changes an object with this in its path.
    pub fn patches(&self, part: &str) -> bool {
        self.method == "PATCH" && self.path.contains(part) && !self.query.contains("dryRun")
    }
}

pub enum Reply {
    /// As the API server would.
    Usual,
    Body(Value),
    /// A status and its message.
    Refuse(u16, &'static str),
    /// A status, and the seconds of its `Retry-After`.
    RetryAfter(u16, u64),
    /// Nothing, with the connection open.
    Hang,
    /// It is carried out, and the connection is closed without an answer.
    LoseAnswer,
    /// The connection is closed, and it is not carried out.
    LoseRequest,
}

type Script = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

pub struct ApiServer {
    pub address: SocketAddr,
    pub store: Arc<Mutex<Store>>,
}

#[derive(Default)]
pub struct Store {
    /// By path.
    objects: BTreeMap<String, Value>,
    version: usize,
    /// What a watch of pods tells, each with its version.
    events: Vec<(usize, Value)>,
    requests: Vec<Request>,
    script: Option<Script>,
}

impl ApiServer {
    pub fn start(objects: impl IntoIterator<Item = Value>) -> Self {
        let mut store = Store::default();
        objects.into_iter().for_each(|object| _ = store.put(object));
        let (listener, store) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(store)));
        let (address, shared) = (listener.local_addr().unwrap(), Arc::downgrade(&store));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let store = shared.clone();
                thread::spawn(move || serve(&stream, &store));
            }
        });
        Self { address, store }
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap()
    }

    /// From now on, `script` says what becomes of each request. It may take its time.
    pub fn script(&self, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.store().script = Some(Arc::new(script));
    }

    /// Gives `reply` to the first few requests that pass a test.
    pub fn script_first(&self, count: usize, test: fn(&Request) -> bool, reply: fn() -> Reply) {
        let replies = Mutex::new(0..count);
        self.script(
            move |request| {
                if test(request) && replies.lock().unwrap().next().is_some() { reply() } else { Reply::Usual }
            },
        );
    }

    pub fn requests(&self, test: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.store().requests.iter().filter(|request| test(request)).cloned().collect()
    }
}

impl Store {
    pub fn get(&self, path: &str) -> Value {
        self.objects.get(path).cloned().unwrap_or_default()
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.objects.values()
    }

    pub fn put(&mut self, mut object: Value) -> Value {
        let path = Api::path_of(&object);
        self.version += 1;
        object["metadata"]["resourceVersion"] = self.version.to_string().into();
        if object["metadata"]["uid"].is_null() {
            object["metadata"]["uid"] = format!("uid-{}", self.version).into();
        }
        self.tell("MODIFIED", &object);
        self.objects.insert(path, object.clone());
        object
    }

    pub fn edit(&mut self, path: &str, patch: Value) {
        self.put(merged(self.get(path), patch));
    }

    pub fn delete(&mut self, path: &str) -> Option<Value> {
        let object = self.objects.remove(path)?;
        self.version += 1;
        self.tell("DELETED", &object);
        Some(object)
    }

    fn tell(&mut self, change: &str, object: &Value) {
        if object["kind"] == "Pod" {
            self.events.push((self.version, json!({"type": change, "object": object})));
        }
    }

    pub fn answer(&mut self, request: &Request) -> (u16, Value) {
        match request.method.as_str() {
            "GET" => self.read(request),
            "PATCH" => self.patch(request),
            _ if request.is_eviction() => self.evict(request),
            // A review of rights, or an Event.
            _ => (201, json!({"status": {"allowed": true}})),
        }
    }

    fn read(&self, request: &Request) -> (u16, Value) {
        if let Some(object) = self.objects.get(&request.path) {
            return (200, object.clone());
        }
        // The path of a list in all namespaces ends after the version and the resource.
        let depth = if request.path.starts_with("/apis/") { 4 } else { 3 };
        if request.path.matches('/').count() > depth {
            return failure(404, "not found");
        }
        let resource = format!("/{}", request.path.rsplit('/').next().unwrap());
        let node = request.query.strip_prefix("fieldSelector=spec.nodeName%3D");
        let of_kind = self.all().filter(|object| Api::collection_of(object).ends_with(&resource));
        let items: Vec<_> =
            of_kind.filter(|object| node.is_none_or(|node| object["spec"]["nodeName"] == node)).collect();
        (200, json!({"metadata": {"resourceVersion": self.version.to_string()}, "items": items}))
    }

    fn patch(&mut self, request: &Request) -> (u16, Value) {
        let Some(mut object) = self.objects.get(&request.path).cloned() else { return failure(404, "not found") };
        let before = object.clone();
        if request.body.is_array() {
            let patch: json_patch::Patch = serde_json::from_value(request.body.clone()).unwrap();
            if json_patch::patch(&mut object, &patch).is_err() {
                return failure(422, "the server rejected our request");
            }
        } else {
            json_patch::merge(&mut object, &request.body);
        }
        if object["metadata"]["resourceVersion"] != before["metadata"]["resourceVersion"] {
            return failure(409, "the object has been modified");
        }
        (200, if request.query.contains("dryRun=All") { object } else { self.put(object) })
    }

    fn evict(&mut self, request: &Request) -> (u16, Value) {
        if request.query.contains("dryRun=All") {
            return (201, json!({}));
        }
        let Some(pod) = self.delete(request.path.trim_end_matches("/eviction")) else {
            return failure(404, "not found");
        };
        if pod["status"]["phase"] == "Running" {
            let metadata = json!({"name": format!("{}-next", text(&pod, "/metadata/name")), "uid": null});
            self.put(merged(
                pod,
                json!({"metadata": metadata, "spec": {"nodeName": "new"}, "status": readiness(false)}),
            ));
        }
        (201, json!({}))
    }
}

fn failure(code: u16, message: &str) -> (u16, Value) {
    (code, json!({"kind": "Status", "status": "Failure", "code": code, "message": message}))
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect::<Vec<_>>();
    let mut words = head.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ');
    let (method, target) = (words.next().unwrap(), words.next().unwrap());
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    Ok(Request { method: method.into(), path: path.into(), query: query.into(), body, at: Instant::now() })
}

/// One request on each connection.
fn serve(mut stream: &TcpStream, shared: &Weak<Mutex<Store>>) -> io::Result<()> {
    let request = read_request(stream)?;
    let Some(store) = shared.upgrade() else { return Ok(()) };
    store.lock().unwrap().requests.push(request.clone());
    let script = store.lock().unwrap().script.clone();
    let mut headers = "content-type: application/json\r\nconnection: close\r\n".to_owned();
    let (status, body) = match script.map_or(Reply::Usual, |script| script(&request)) {
        Reply::Usual if request.is_watch() => {
            drop(store);
            write!(stream, "HTTP/1.1 200 OK\r\n{headers}\r\n")?;
            return watch(stream, &request, shared);
        }
        Reply::Usual => store.lock().unwrap().answer(&request),
        Reply::Body(body) => (200, body),
        Reply::Refuse(code, message) => failure(code, message),
        Reply::RetryAfter(code, seconds) => {
            headers = format!("{headers}retry-after: {seconds}\r\n");
            failure(code, "try again later")
        }
        Reply::Hang => return io::copy(&mut stream, &mut io::sink()).map(drop),
        Reply::LoseAnswer => {
            store.lock().unwrap().answer(&request);
            return Ok(());
        }
        Reply::LoseRequest => return Ok(()),
    };
    let body = body.to_string();
    stream.write_all(format!("HTTP/1.1 {status} -\r\n{headers}content-length: {}\r\n\r\n{body}", body.len()).as_bytes())
}

fn watch(mut stream: &TcpStream, request: &Request, shared: &Weak<Mutex<Store>>) -> io::Result<()> {
    let version = request.query.split('&').find_map(|pair| pair.strip_prefix("resourceVersion="));
    let mut told: usize = version.unwrap().parse().unwrap();
    while let Some(store) = shared.upgrade() {
        let events: Vec<_> =
            store.lock().unwrap().events.iter().filter(|(version, _)| *version > told).cloned().collect();
        drop(store);
        for (version, event) in events {
            stream.write_all(format!("{event}\n").as_bytes())?;
            told = version;
        }
        thread::sleep(POLL);
    }
    Ok(())
}
