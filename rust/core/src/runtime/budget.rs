//! The running total of a job's allocations.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::available::available_bytes;
use crate::{Error, Result};

/// Asking the system for the default limit takes longer than a small job, so small jobs never ask.
const ALWAYS_AVAILABLE: usize = 32 << 20;

const LEASE_STEP: usize = 64 << 10;

/// Aligned so that no two budgets share a cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(crate) struct Budget {
    limit: OnceLock<usize>,
    used: AtomicUsize,
    /// For a thread's own budget: what it has taken from the job's, and how much that is.
    lease: Option<(Mutex<Charge>, AtomicUsize)>,
}

impl Budget {
    pub fn with_limit(bytes: usize) -> Self {
        Self { limit: bytes.into(), ..Self::default() }
    }

    /// A budget that draws on `shared` in large steps, so that threads which allocate often do not contend.
    pub fn drawing_on(shared: &Arc<Self>) -> Self {
        Self { lease: Some((Mutex::new(Charge::new(shared)), AtomicUsize::new(0))), ..Self::default() }
    }

    fn limit(&self) -> usize {
        *self.limit.get_or_init(|| available_bytes() / 8 * 7)
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub fn count_as_used(&self, bytes: usize) -> Result<()> {
        self.ensure(bytes)?;
        self.used.fetch_add(bytes, Relaxed);
        Ok(())
    }

    /// Fails unless `bytes` more would fit.
    pub fn ensure(&self, bytes: usize) -> Result<()> {
        self.admit(self.used().saturating_add(bytes))
    }

    fn admit(&self, needed: usize) -> Result<()> {
        if let Some((charge, leased)) = &self.lease {
            if needed > leased.load(Relaxed) {
                let bytes = needed.saturating_add(LEASE_STEP);
                charge.lock().unwrap().set(bytes)?;
                leased.store(bytes, Relaxed);
            }
            return Ok(());
        }
        let small = needed <= ALWAYS_AVAILABLE && self.limit.get().is_none();
        if small || needed <= self.limit() {
            Ok(())
        } else {
            Err(Error::OutOfMemory { needed, limit: self.limit(), fitting_cap: None })
        }
    }
}

/// A share of a budget, given back on drop.
#[derive(Debug)]
pub(crate) struct Charge {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Charge {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self { budget: Arc::clone(budget), bytes: 0 }
    }

    pub fn set(&mut self, bytes: usize) -> Result<()> {
        let mut used = self.budget.used();
        loop {
            let needed = (used - self.bytes).saturating_add(bytes);
            if bytes > self.bytes {
                self.budget.admit(needed)?;
            }
            match self.budget.used.compare_exchange_weak(used, needed, Relaxed, Relaxed) {
                Ok(_) => break,
                Err(now) => used = now,
            }
        }
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.budget.used.fetch_sub(self.bytes, Relaxed);
        }
    }
}
