//! Sets QuickJS up for one instance, and holds the few raw calls that rquickjs does not wrap.

#![allow(unsafe_code)]

use std::rc::Rc;
use std::sync::Arc;

use rquickjs::{Context, Ctx, Error, Result, qjs};

use super::heap::{Heap, Mappings};
use super::modules::Modules;
use super::runtime_handle::RuntimeHandle;
use super::{Shared, globals, promises};
use crate::child::governor::Governor;

/// Deeper recursion throws a `RangeError`.
pub const MAX_STACK: usize = 4 << 20;

/// It fits in a core's own cache.
const MOST_READ_AHEAD: usize = 512 << 10;

pub struct Runtime {
    /// The interrupter is released while this is set.
    #[cfg(target_os = "linux")]
    packed: Option<super::heap::Packed>,
    mappings: Mappings,
    context: Context,
    runtime_handle: Rc<RuntimeHandle>,
    governor: Arc<Governor>,
}

impl Runtime {
    pub fn new(shared: &Rc<Shared>) -> Result<Self> {
        let runtime_handle = Rc::new(RuntimeHandle::default());
        let mappings = Mappings::default();
        let heap = Heap::new(shared.governor.clone(), runtime_handle.clone(), mappings.clone());
        let runtime = rquickjs::Runtime::new_with_alloc(heap)?;
        runtime.set_max_stack_size(MAX_STACK);
        runtime.set_loader(Modules(shared.clone()), Modules(shared.clone()));

        let governor = shared.governor.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || {
            governor.make_way();
            let halted = governor.is_halted();
            if halted {
                governor.interrupter.pull();
            }
            halted
        })));

        let held = shared.clone();
        runtime.set_host_promise_rejection_tracker(Some(Box::new(
            move |ctx, promise, reason, handled| {
                held.rejections.track(&ctx, promise, reason, handled)
            },
        )));

        let context = Context::full(&runtime)?;
        // SAFETY: the runtime's rejection tracker keeps `shared` alive.
        context.with(|ctx| unsafe {
            globals::install(&ctx, shared)?;
            promises::install(&ctx, shared)
        })?;
        // SAFETY: the context keeps the runtime alive, and `drop` releases the handle before it goes. Only
        // the runtime's own heap holds the handle.
        unsafe { runtime_handle.attach(context.get_runtime_ptr()) };
        let runtime = Self {
            #[cfg(target_os = "linux")]
            packed: None,
            mappings,
            context,
            runtime_handle,
            governor: shared.governor.clone(),
        };
        runtime.attach_interrupter();
        Ok(runtime)
    }

    /// # Safety
    /// Until [`Runtime::unpack`], the runtime must not be entered, and none of its values cloned or dropped.
    pub unsafe fn pack(&mut self) {
        #[cfg(target_os = "linux")]
        {
            self.governor.interrupter.release();
            // SAFETY: the interrupter was all that reached the heap from another thread.
            self.packed = unsafe { super::heap::Packed::new(self.mappings.clone()) };
            if self.packed.is_none() {
                self.attach_interrupter();
            }
        }
    }

    /// A short call mostly waits for memory, one pointer at a time, if other work has had the cache since
    /// the last. Reading a small heap in order takes less than half as long as those waits.
    pub fn read_ahead(&self) {
        let used = self.governor.memory_used();
        if used <= MOST_READ_AHEAD {
            self.mappings.read_ahead(used);
        }
    }

    pub fn unpack(&mut self) {
        #[cfg(target_os = "linux")]
        if self.packed.take().is_some() {
            self.attach_interrupter();
        }
    }

    fn attach_interrupter(&self) {
        // SAFETY: the context keeps the runtime alive, and `drop` releases the interrupter before it goes.
        unsafe { self.governor.interrupter.attach(self.context.get_runtime_ptr()) };
    }

    pub fn enter<T>(&self, work: impl FnOnce(Ctx<'_>) -> T) -> T {
        // SAFETY: the runtime is alive, and no other thread is using it.
        unsafe { qjs::JS_UpdateStackTop(self.context.get_runtime_ptr()) };
        self.context.with(work)
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.runtime_handle.release();
        self.governor.interrupter.release();
    }
}

/// Runs one promise job, if there is one. rquickjs can only drain the queue, which a script that
/// keeps refilling it would never let end.
pub fn run_job(ctx: &Ctx<'_>) -> Option<Result<()>> {
    let mut job_context = std::ptr::null_mut();
    // SAFETY: `ctx` proves that the runtime is alive and entered. It has only this one context, so
    // that is where a failed job leaves its exception.
    let status = unsafe {
        qjs::JS_ExecutePendingJob(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), &mut job_context)
    };
    (status != 0).then_some(if status > 0 { Ok(()) } else { Err(Error::Exception) })
}
