//! The one scheduler. It runs numbered steps (roots, mostly) in pieces of roughly equal work.
//!
//! The calling thread starts alone and calls in helpers once the job proves big enough, so small jobs pay
//! nothing for threads. Each step returns its work, in units of about one arc scanned.

mod dealer;
mod pool;
mod table;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};

use dealer::Dealer;
pub(crate) use pool::is_helper_thread;
pub(crate) use table::{Column, Piece};

use crate::job::POLL_INTERVAL;
use crate::{Job, Progress, Result};

/// The work in a piece: small enough that its output stays in the L2 cache.
const PIECE_WORK: usize = 24 << 10;
/// Below this much work, waking helpers takes longer than doing it alone.
const PARALLEL_WORK: usize = 4 * PIECE_WORK;

/// A stage of a job, in numbered steps.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub job: &'a Job,
    pub stage: &'static str,
    pub steps: usize,
    /// A lower bound on the total work. A large one calls in helpers before the first step.
    pub known_work: usize,
}

/// One thread's side of a run.
trait Lane {
    fn step(&mut self, index: usize) -> Result<usize>;

    fn piece_done(&mut self, _steps: Range<usize>, _dealer: &Dealer) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, _dealer: &Dealer) -> Result<()> {
        Ok(())
    }
}

/// Per-thread state, made when a thread first needs it and kept from one run to the next.
pub(crate) struct Crew<'a, W> {
    idle: Mutex<Vec<W>>,
    make: Box<dyn Fn() -> Result<W> + Sync + 'a>,
}

impl<'a, W: Send> Crew<'a, W> {
    pub fn new(make: impl Fn() -> Result<W> + Sync + 'a) -> Self {
        Self { idle: Mutex::default(), make: Box::new(make) }
    }

    /// Every state made so far.
    pub fn members(&mut self) -> &mut [W] {
        self.idle.get_mut().unwrap()
    }

    /// Lends one state to `body`. After an error the state may be half-way through a step, so it is dropped.
    pub fn lend<R>(&self, body: impl FnOnce(&mut W) -> Result<R>) -> Result<R> {
        let idle = self.idle.lock().unwrap().pop();
        let mut member = idle.map_or_else(&self.make, Ok)?;
        let result = body(&mut member)?;
        self.idle.lock().unwrap().push(member);
        Ok(result)
    }
}

struct Unordered<F>(F);

impl<F: FnMut(usize) -> Result<usize>> Lane for Unordered<F> {
    #[inline]
    fn step(&mut self, index: usize) -> Result<usize> {
        self.0(index)
    }
}

/// What a thread is asked to do with its lane.
struct Shift<'a> {
    plan: Plan<'a>,
    dealer: &'a Dealer,
    /// Stop as soon as helpers would pay off.
    trial: bool,
}

impl Shift<'_> {
    /// Returns whether it stopped for helpers.
    fn work(&self, lane: &mut impl Lane) -> Result<bool> {
        let Plan { job, stage, steps: total, .. } = self.plan;
        let (mut count, mut work_so_far) = (if self.trial { 32 } else { 1 }, 0);
        let quota = if self.trial { PIECE_WORK / 2 } else { 2 * PIECE_WORK };
        let mut wants_help = false;
        while !wants_help && let Some(steps) = self.dealer.take(count) {
            let (mut end, mut work) = (steps.start, 0);
            while end < steps.end && work < quota {
                work += lane.step(end)?.max(1);
                end += 1;
            }
            self.dealer.give_back(end..steps.end);
            lane.piece_done(steps.start..end, self.dealer)?;
            job.report(Some(Progress { stage, done: end, total }))?;
            let taken = end - steps.start;
            count = (taken * PIECE_WORK / work).clamp(1, 16 * taken);
            work_so_far += work;
            let work_left = (work_so_far / end).max(work / taken).saturating_mul(total - end);
            wants_help = self.trial && work_left >= PARALLEL_WORK;
        }
        lane.finish(self.dealer)?;
        Ok(wants_help)
    }
}

/// Closes the dealer unless its thread ends well, so that no other thread waits for one that failed.
struct CloseOnFailure<'a>(&'a Dealer);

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
        crew: &Crew<W>,
        step: impl Fn(&mut W, usize) -> Result<usize> + Sync,
    ) -> Result<()> {
        self.run(&|shift| crew.lend(|state| shift.work(&mut Unordered(|index| step(state, index)))))
    }

    fn run(self, thread: &(dyn Fn(&Shift) -> Result<bool> + Sync)) -> Result<()> {
        let dealer = &Dealer::new(self.steps);
        let shift = |trial| {
            let guard = CloseOnFailure(dealer);
            thread(&Shift { plan: self, dealer, trial }).inspect(|_| std::mem::forget(guard))
        };
        if self.known_work < PARALLEL_WORK && !shift(true)? {
            return Ok(());
        }
        let helpers = self.job.thread_count() - 1;
        if helpers == 0 || self.steps <= 1 {
            return shift(false).map(drop);
        }
        pool::with_pool(helpers, |pool| {
            let Some(pool) = pool else { return shift(false).map(drop) };
            pool.in_place_scope(|scope| {
                let (sender, outcomes) = channel();
                for sender in std::iter::repeat_n(sender, helpers.min(self.steps - 1)) {
                    scope.spawn(move |_| drop(sender.send(shift(false).map(drop))));
                }
                let mut outcome = shift(false).map(drop);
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

/// How many parts to cut `work` into for [`map_parts`]: a few for each thread, or one if it is small.
pub(crate) fn part_count(job: &Job, work: usize) -> usize {
    if work < PARALLEL_WORK { 1 } else { (work / PIECE_WORK).min(4 * job.thread_count()) }
}

/// Runs `task` on each of a few large parts, which may hold disjoint `&mut` slices. Keeps their order.
pub(crate) fn map_parts<P: Send, R: Send>(
    job: &Job,
    stage: &'static str,
    parts: impl IntoIterator<Item = P>,
    task: impl Fn(P) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let slots: Vec<_> = parts.into_iter().map(|part| Mutex::new((Some(part), None))).collect();
    let step = |(): &mut (), index: usize| {
        let mut slot = slots[index].lock().unwrap();
        slot.1 = slot.0.take().map(&task).transpose()?;
        Ok(PARALLEL_WORK)
    };
    match slots.len() {
        1 => drop(step(&mut (), 0)?),
        steps => Plan::new(job, stage, steps)
            .known_work(steps * PARALLEL_WORK)
            .for_each(&Crew::new(|| Ok(())), step)?,
    }
    Ok(slots.into_iter().filter_map(|slot| slot.into_inner().unwrap().1).collect())
}

/// Runs `task(first index, slice)` on `parts` nearly equal slices of `items`.
pub(crate) fn map_slices<T: Send>(
    job: &Job,
    stage: &'static str,
    items: &mut [T],
    parts: usize,
    task: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    let len = items.len().div_ceil(parts).max(1);
    map_parts(job, stage, items.chunks_mut(len).enumerate(), |(part, slice)| task(part * len, slice))
        .map(drop)
}

/// `0..len` in `parts` nearly equal ranges.
pub(crate) fn even_ranges(len: usize, parts: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..parts).map(move |part| len * part / parts..len * (part + 1) / parts)
}

/// Cuts successive slices of the given lengths off `whole`.
pub(crate) fn split_by_lengths<T>(
    mut whole: &mut [T],
    lengths: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.into_iter().map(move |len| whole.split_off_mut(..len).expect("the lengths fit the slice"))
}
