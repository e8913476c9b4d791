//! One instance's JavaScript runtime, and its event loop.
//!
//! The loop runs in turns. A turn is one callback and the promise jobs that follow from it, and is
//! charged to one call. [`State`] decides what is to happen and never runs a script; this module
//! runs scripts and never holds the state while it does, so a script cannot re-enter it.

mod berth;
pub mod bytecode;
mod decompress;
mod exception;
mod globals;
mod groups;
mod heap;
mod modules;
mod native;
mod program;
mod promises;
mod rejections;
mod runtime;
mod runtime_handle;
mod state;
mod values;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use rquickjs::{Ctx, Function, IntoJs, Persistent, TypedArray, Value};

pub use self::berth::Berth;
use self::exception::SourceMap;
use self::groups::Groups;
pub use self::groups::read_groups_from;
use self::promises::PromiseTags;
use self::rejections::Rejections;
pub use self::runtime::MAX_STACK;
use self::runtime::Runtime;
pub use self::state::Hold;
use self::state::{Callback, Signal, State, Wakeup};
use super::governor::Governor;
use crate::wire::{Bytecode, Command, Id, Payload, Reply, START, WireRequest};
use crate::{Limits, LogLevel, Program};

pub struct Engine {
    shared: Rc<Shared>,
    runtime: Runtime,
}

/// What the engine and the native functions have in common.
struct Shared {
    governor: Arc<Governor>,
    state: RefCell<State>,
    groups: Groups,
    promises: PromiseTags,
    rejections: Rejections,
    source_map: OnceCell<SourceMap>,
    dispatch: RefCell<Option<Callback>>,
    /// Only a program that has Node.js's APIs has these.
    node: OnceCell<native::node::Settings>,
    bundle: OnceCell<Arc<str>>,
    bundle_bytecode: Cell<Option<Bytes>>,
    /// Runs what has been given to `process.nextTick`, if anything has.
    ticks: RefCell<Option<Callback>>,
}

// SAFETY: every `Rc` and every JavaScript value in an engine is reachable only through that engine,
// so they all change threads together. QuickJS keeps nothing per thread but the top of the stack,
// which `Runtime::enter` sets anew.
#[allow(unsafe_code)]
unsafe impl Send for Engine {}

impl Engine {
    /// Fails only for want of memory, which the governor then reports.
    pub fn new(governor: &Arc<Governor>) -> Option<Self> {
        let shared = Rc::new(Shared {
            governor: governor.clone(),
            state: RefCell::new(State::new(governor.clone())),
            groups: Groups::default(),
            promises: PromiseTags::default(),
            rejections: Rejections::default(),
            source_map: OnceCell::new(),
            dispatch: RefCell::default(),
            node: OnceCell::new(),
            bundle: OnceCell::new(),
            bundle_bytecode: Cell::default(),
            ticks: RefCell::default(),
        });
        let runtime = Runtime::new(&shared).inspect_err(|_| governor.run_out_of_memory()).ok()?;
        Some(Self { shared, runtime })
    }

    /// With all that a start does before it comes to the program.
    pub fn prepared(governor: &Arc<Governor>) -> Option<Self> {
        let engine = Self::new(governor)?;
        let is_ready =
            engine.runtime.enter(|ctx| groups::load(&ctx, &engine.shared, "core").is_ok());
        (is_ready && !governor.is_halted()).then_some(engine)
    }

    pub fn obey(&self, command: Command) {
        match command {
            Command::Start { program, bytecode, limits } => self.start(&program, bytecode, limits),
            Command::Call { call, limits, request } => self.call(call, limits, request),
            Command::Cancel { call } => self.state().cancel(call),
            Command::Reply { op, result: result @ (Ok(Reply::Kv(_)) | Err(_)) } => {
                self.state().begin_kv_reply(op, result);
                self.settle();
                self.state().end_kv_reply();
            }
            Command::Reply { op, result } => self.state().complete_op(op, result),
            Command::Flow { stream, flow } => self.state().flow(stream, flow),
            // The governor is told directly, since the engine is waiting for it.
            Command::Grown | Command::File(_) => {}
        }
        self.settle();
    }

    /// Fires the timers that are due, and gives up on calls that have nothing left to wait for.
    pub fn keep_time(&self) {
        let now = Instant::now();
        while !self.shared.governor.is_halted() && self.state().expire_next(now) {
            self.settle();
        }
        self.state().fail_hopeless_calls();
        self.settle();
    }

    /// What has to wait until calls have given some memory back.
    pub fn hold(&self) -> Hold {
        self.state().hold()
    }

    fn next_deadline(&self) -> Option<Instant> {
        self.state().next_deadline()
    }

    fn start(&self, program: &Program, bytecode: Bytecode, limits: Limits) {
        self.state().begin_call(START, limits);
        self.turn(START, |ctx| {
            if let Err(error) = program::start(ctx, &self.shared, program, bytecode) {
                self.state().fail(START, error);
            }
            Ok(())
        });
    }

    fn call(&self, call: Id, limits: Limits, request: WireRequest) {
        self.state().begin_call(call, limits);
        self.turn(call, |ctx| {
            let (body, length) = match request.body {
                Payload::Empty => (Value::new_undefined(ctx.clone()), None),
                Payload::Whole(bytes) => {
                    (TypedArray::<u8>::new_copy(ctx.clone(), bytes)?.into_value(), None)
                }
                Payload::Stream { stream, length } => {
                    self.state().open_inflow(call, stream);
                    (stream.into_js(ctx)?, length)
                }
            };
            let dispatch = self.shared.dispatch.borrow().clone().ok_or(rquickjs::Error::Unknown)?;
            let arguments = (call, request.method, request.url, request.headers, body, length);
            let on_cancel: Function = dispatch.restore(ctx)?.call(arguments)?;
            self.state().on_cancel(call, Persistent::save(ctx, on_cancel));
            Ok(())
        });
    }

    /// Runs whatever has been woken, and then tells the parent where the calls stand.
    fn settle(&self) {
        while !self.shared.governor.is_halted() {
            let wakeup = self.state().next_wakeup();
            match wakeup {
                Some(wakeup) => self.wake(wakeup),
                // Ending a call can wake its script, or let the operations of another begin.
                None if self.state().conclude() => {}
                None => break,
            }
        }
        self.shared.governor.outbox().flush_if_due();
    }

    fn wake(&self, Wakeup { call, callback, signal }: Wakeup) {
        self.turn(call, |ctx| {
            let callback = callback.restore(ctx)?;
            match signal {
                Signal::Ready => callback.call(()),
                Signal::Closed => callback.call((true,)),
                Signal::Reply(Err(message)) => callback.call((message,)),
                Signal::Reply(Ok(reply)) => {
                    callback.call((rquickjs::Undefined, native::reply_to_js(ctx, reply)?))
                }
            }
        });
    }

    fn turn(&self, call: Id, work: impl FnOnce(&Ctx<'_>) -> rquickjs::Result<()>) {
        let governor = &self.shared.governor;
        let Some((spent, limit)) = self.state().begin_turn(call) else { return };
        if !governor.begin_turn(call, spent, limit) {
            return;
        }
        self.shared.promises.cohort.set(self.state().cohort());
        self.runtime.enter(|ctx| {
            let mut result = work(&ctx).and_then(|()| self.run_ticks(&ctx).unwrap_or(Ok(())));
            while !governor.is_halted() {
                if let Err(error) = result {
                    self.uncaught(&ctx, call, error);
                }
                let Some(next) = runtime::run_job(&ctx)
                    .or_else(|| self.run_ticks(&ctx))
                    .or_else(|| self.report_rejection(&ctx))
                else {
                    break;
                };
                result = next;
            }
        });
        self.state().end_turn(call, governor.end_turn());
        governor.report_memory_if_changed();
    }

    /// As in Node.js, they come straight after a callback, and again whenever no promise job is left.
    fn run_ticks(&self, ctx: &Ctx<'_>) -> Option<rquickjs::Result<()>> {
        let run = self.shared.ticks.take()?;
        Some(run.restore(ctx).and_then(|run| run.call(())))
    }

    /// Called once no job is left, since until then a handler may still be attached.
    fn report_rejection(&self, ctx: &Ctx<'_>) -> Option<rquickjs::Result<()>> {
        let (promise, reason) = self.shared.rejections.take_unhandled(ctx)?;
        // Only a script that has used that group can be listening for `unhandledrejection`.
        let wanted = self.shared.groups.loaded(ctx, "scope").map_or(Ok(true), |scope| {
            scope.get::<_, Function>("announceRejection")?.call((promise, reason.clone()))
        });
        if matches!(wanted, Ok(true)) {
            self.shared.log_exception(ctx, "Uncaught (in promise)", reason);
        }
        Some(wanted.map(drop))
    }

    fn uncaught(&self, ctx: &Ctx<'_>, call: Id, error: rquickjs::Error) {
        let thrown = exception::caught(ctx, error);
        if thrown.is_uncatchable_error() {
            // It skipped every `catch` on its way, ours too, so the call would never hear of it.
            let error = self.shared.describe(ctx, thrown);
            self.state().fail(call, error);
        } else {
            self.shared.log_exception(ctx, "Uncaught", thrown);
        }
    }

    fn state(&self) -> std::cell::RefMut<'_, State> {
        self.shared.state.borrow_mut()
    }
}

impl Drop for Engine {
    /// The runtime holds `shared` through the native functions, so the values in it must go first.
    fn drop(&mut self) {
        let shared = &self.shared;
        shared.state.replace(State::new(shared.governor.clone()));
        shared.dispatch.take();
        shared.ticks.take();
        shared.groups.clear();
        shared.rejections.clear();
    }
}

impl Shared {
    fn describe<'js>(&self, ctx: &Ctx<'js>, thrown: Value<'js>) -> crate::ScriptError {
        exception::describe(ctx, thrown, self.source_map.get())
    }

    fn log_exception<'js>(&self, ctx: &Ctx<'js>, prefix: &str, thrown: Value<'js>) {
        let message = exception::log_line(prefix, &self.describe(ctx, thrown));
        self.state.borrow_mut().log(LogLevel::Error, message);
    }
}
