//! Rayon pools, one for each calling thread, so that callers never queue behind each other and no lock can
//! be inherited through `fork`.

use std::cell::Cell;

use rayon::{ThreadPool, ThreadPoolBuilder};

struct Owned {
    pool: Option<ThreadPool>,
    process: u32,
}

impl Drop for Owned {
    fn drop(&mut self) {
        // A forked child has the pool but none of its threads; waking them could block for ever.
        if self.process != std::process::id() {
            std::mem::forget(self.pool.take());
        }
    }
}

thread_local! {
    static POOL: Cell<Option<Owned>> = const { Cell::new(None) };
    static IS_HELPER: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn is_helper_thread() -> bool {
    IS_HELPER.get()
}

/// Lends a pool of `helpers` threads, or `None` if the system refuses to start them.
pub(super) fn with_pool<R>(helpers: usize, body: impl FnOnce(Option<&ThreadPool>) -> R) -> R {
    let process = std::process::id();
    let fits = |owned: &Owned| {
        owned.process == process && owned.pool.as_ref().is_some_and(|p| p.current_num_threads() == helpers)
    };
    let owned = POOL.take().filter(fits).unwrap_or_else(|| {
        let builder = ThreadPoolBuilder::new()
            .num_threads(helpers)
            .thread_name(|index| format!("sgn-fast-{index}"))
            .start_handler(|_| IS_HELPER.set(true));
        Owned { pool: builder.build().ok(), process }
    });
    let result = body(owned.pool.as_ref());
    POOL.set(Some(owned));
    result
}
