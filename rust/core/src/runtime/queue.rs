//! Hands out ranges of steps, lowest first, and takes back what a thread did not get to.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) struct StepQueue {
    /// Disjoint, highest first.
    waiting: Mutex<Vec<Range<usize>>>,
    closed: AtomicBool,
}

impl StepQueue {
    pub(super) fn new(steps: usize) -> Self {
        let queue = Self { waiting: Mutex::default(), closed: AtomicBool::new(false) };
        queue.give_back(0..steps);
        queue
    }

    pub(super) fn take(&self, count: usize) -> Option<Range<usize>> {
        let mut waiting = self.waiting.lock().unwrap();
        let lowest = waiting.last_mut().filter(|_| !self.is_closed())?;
        let taken = lowest.start..lowest.end.min(lowest.start + count);
        lowest.start = taken.end;
        waiting.pop_if(|lowest| lowest.start == lowest.end);
        Some(taken)
    }

    pub(super) fn give_back(&self, steps: Range<usize>) {
        if !steps.is_empty() {
            let mut waiting = self.waiting.lock().unwrap();
            let at = waiting.partition_point(|other| other.start > steps.start);
            waiting.insert(at, steps);
        }
    }

    /// Ends the run early: no more steps are handed out.
    pub fn close(&self) {
        self.closed.store(true, Relaxed);
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Relaxed)
    }
}
