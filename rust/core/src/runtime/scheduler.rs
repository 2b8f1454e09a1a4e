//! The one scheduler. It runs numbered steps (roots, mostly) in pieces of roughly equal work.
//!
//! The calling thread starts alone and calls in helpers once the job proves big enough, so small jobs pay
//! nothing for threads. Each step returns its work, in units of about one arc scanned.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};

use super::{POLL_INTERVAL, StepQueue, pool};
use crate::{Job, Progress, Result};

/// The work in a piece: small enough that its output stays in the L2 cache.
pub(super) const PIECE_WORK: usize = 24 << 10;
/// Below this much work, waking helpers takes longer than doing it alone.
pub(super) const PARALLEL_WORK: usize = 4 * PIECE_WORK;

/// A stage of a job, in numbered steps.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub job: &'a Job,
    pub stage: &'static str,
    pub steps: usize,
    /// A lower bound on the total work. A large one calls in helpers before the first step.
    pub known_work: usize,
}

/// One thread's side of a run.
pub(crate) trait StepRunner {
    fn step(&mut self, index: usize) -> Result<usize>;

    fn piece_done(&mut self, _steps: Range<usize>, _dealer: &StepQueue) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, _dealer: &StepQueue) -> Result<()> {
        Ok(())
    }
}

/// Per-thread state, made when a thread first needs it and kept from one run to the next.
pub struct PerThread<'a, W> {
    /// Boxed, since a state can be kilobytes and some runs are a microsecond.
    idle: Mutex<Vec<Box<W>>>,
    make: Box<dyn Fn() -> Result<W> + Sync + 'a>,
}

impl<'a, W: Send> PerThread<'a, W> {
    pub fn new(make: impl Fn() -> Result<W> + Sync + 'a) -> Self {
        Self { idle: Mutex::default(), make: Box::new(make) }
    }

    /// Every state made so far.
    pub fn members(&mut self) -> &mut [Box<W>] {
        self.idle.get_mut().unwrap()
    }

    /// Lends one state to `body`. After an error the state may be half-way through a step, so it is dropped.
    pub fn lend<R>(&self, body: impl FnOnce(&mut W) -> Result<R>) -> Result<R> {
        let idle = self.idle.lock().unwrap().pop();
        let mut member = idle.map_or_else(|| (self.make)().map(Box::new), Ok)?;
        let result = body(&mut member)?;
        self.idle.lock().unwrap().push(member);
        Ok(result)
    }
}

impl<F: FnMut(usize) -> Result<usize>> StepRunner for F {
    #[inline]
    fn step(&mut self, index: usize) -> Result<usize> {
        self(index)
    }
}

/// What a thread is asked to do with its runner.
pub(crate) struct Turn<'a> {
    plan: Plan<'a>,
    queue: &'a StepQueue,
    /// Stop as soon as helpers would pay off.
    trial: bool,
}

impl Turn<'_> {
    /// Returns whether it stopped for helpers.
    pub fn work(&self, runner: &mut impl StepRunner) -> Result<bool> {
        let Plan { job, stage, steps: total, .. } = self.plan;
        let (mut count, mut work_so_far) = (if self.trial { 32 } else { 1 }, 0);
        let quota = if self.trial { PIECE_WORK / 2 } else { 2 * PIECE_WORK };
        let mut wants_help = false;
        while !wants_help && let Some(steps) = self.queue.take(count) {
            let (mut end, mut work) = (steps.start, 0);
            while end < steps.end && work < quota {
                work += runner.step(end)?.max(1);
                end += 1;
            }
            self.queue.give_back(end..steps.end);
            runner.piece_done(steps.start..end, self.queue)?;
            job.report(Some(Progress { stage, done: end, total }))?;
            let taken = end - steps.start;
            count = (taken * PIECE_WORK / work).clamp(1, 16 * taken);
            work_so_far += work;
            let work_left = (work_so_far / end).max(work / taken).saturating_mul(total - end);
            wants_help = self.trial && work_left >= PARALLEL_WORK;
        }
        runner.finish(self.queue)?;
        Ok(wants_help)
    }
}

/// Closes the queue unless its thread ends well, so that no other thread waits for one that failed.
struct CloseOnFailure<'a>(&'a StepQueue);

impl Drop for CloseOnFailure<'_> {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl<'a> Plan<'a> {
    pub fn new(job: &'a Job, stage: &'static str, steps: usize) -> Self {
        Self { job, stage, steps, known_work: 0 }
    }

    pub fn known_work(self, known_work: usize) -> Self {
        Self { known_work, ..self }
    }

    /// Runs every step once, in no fixed order.
    pub fn for_each<W: Send>(
        self,
        workers: &PerThread<W>,
        step: impl Fn(&mut W, usize) -> Result<usize> + Sync,
    ) -> Result<()> {
        self.run(&|turn| workers.lend(|state| turn.work(&mut |index| step(state, index))))
    }

    pub(crate) fn run(self, thread: &(dyn Fn(&Turn) -> Result<bool> + Sync)) -> Result<()> {
        let queue = &StepQueue::new(self.steps);
        let turn = |trial| {
            let guard = CloseOnFailure(queue);
            thread(&Turn { plan: self, queue, trial }).inspect(|_| std::mem::forget(guard))
        };
        if self.known_work < PARALLEL_WORK && !turn(true)? {
            return Ok(());
        }
        let helpers = self.job.thread_count() - 1;
        if helpers == 0 || self.steps <= 1 {
            return turn(false).map(drop);
        }
        pool::with_pool(helpers, |pool| {
            let Some(pool) = pool else { return turn(false).map(drop) };
            pool.in_place_scope(|scope| {
                let (sender, outcomes) = channel();
                for sender in std::iter::repeat_n(sender, helpers.min(self.steps - 1)) {
                    scope.spawn(move |_| drop(sender.send(turn(false).map(drop))));
                }
                let mut outcome = turn(false).map(drop);
                loop {
                    outcome = match outcomes.recv_timeout(POLL_INTERVAL) {
                        Ok(theirs) => outcome.and(theirs),
                        Err(RecvTimeoutError::Timeout) => outcome.and(self.job.poll()),
                        Err(RecvTimeoutError::Disconnected) => return outcome,
                    };
                }
            })
        })
    }
}
