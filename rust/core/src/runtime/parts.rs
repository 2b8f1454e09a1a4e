//! Work that is cut into a few large parts beforehand.

use std::ops::Range;
use std::sync::Mutex;

use super::scheduler::{PARALLEL_WORK, PIECE_WORK, PerThread, Plan};
use crate::{Job, Result};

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
            .for_each(&PerThread::new(|| Ok(())), step)?,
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
