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

pub struct Runtime {
    /// Set while the interrupter is released, also if the pages could not be packed.
    #[cfg(target_os = "linux")]
    packed: Option<Option<super::heap::Packed>>,
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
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
        let governor = shared.governor.clone();
        // SAFETY: the context keeps the runtime alive, and `drop` releases both before it goes. Only
        // the runtime's own heap holds the handle.
        unsafe {
            runtime_handle.attach(context.get_runtime_ptr());
            governor.interrupter.attach(context.get_runtime_ptr());
        }
        Ok(Self {
            #[cfg(target_os = "linux")]
            packed: None,
            mappings,
            context,
            runtime_handle,
            governor,
        })
    }

    /// # Safety
    /// Until [`Runtime::unpack`], the runtime must not be entered, and none of its values cloned or dropped.
    pub unsafe fn pack(&mut self) {
        #[cfg(target_os = "linux")]
        {
            self.governor.interrupter.release();
            // SAFETY: the interrupter was all that reached the heap from another thread.
            self.packed = Some(unsafe { super::heap::Packed::new(self.mappings.clone()) });
        }
    }

    pub fn unpack(&mut self) {
        #[cfg(target_os = "linux")]
        if self.packed.take().is_some() {
            // SAFETY: as in `new`.
            unsafe { self.governor.interrupter.attach(self.context.get_runtime_ptr()) };
        }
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
