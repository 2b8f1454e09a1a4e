//! The counts of each edge, to which all threads add.
//!
//! Atomic additions would take most of the time on a dense graph, and a table for each thread most of the memory
//! on a sparse one. So threads get tables of their own only where these are small beside the work.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::ranked::Ranked;
use crate::runtime::{map_slices, part_count};
use crate::simd::prefetch;
use crate::{Buffer, Job, Result};

/// Paths of two edges, for each edge and thread, from which tables of their own pay.
const WORTH_A_TABLE: usize = 2;

/// Below this many, asking for the number of cores would take longer than the atomic additions.
const FEW_PATHS: usize = 1 << 12;

/// One thread's table: a row for each length from 3, so that the busiest row fits a cache, and a column an edge.
#[derive(Clone, Copy)]
pub(super) struct EdgeSums<'a> {
    cells: &'a [AtomicU64],
    num_edges: usize,
    is_shared: bool,
}

impl EdgeSums<'_> {
    #[inline(always)]
    pub fn prefetch(self, edge: usize) {
        prefetch(self.cells, edge);
    }

    #[inline(always)]
    pub fn add(self, edge: usize, length: usize, count: u64) {
        let cell = &self.cells[(length - 3) * self.num_edges + edge];
        if !self.is_shared {
            cell.store(cell.load(Relaxed) + count, Relaxed);
        } else if count != 0 {
            cell.fetch_add(count, Relaxed);
        }
    }
}

/// Runs `count` with a function that gives each of the job's threads its table, and returns their total.
pub(super) fn add_up(
    graph: &Ranked,
    width: usize,
    job: &Job,
    count: impl for<'a> FnOnce(&'a (dyn Fn() -> EdgeSums<'a> + Sync)) -> Result<()>,
) -> Result<Buffer<u64>> {
    let len = graph.num_edges() * width;
    let paths: usize =
        (0..graph.num_nodes() as u32).map(|v| graph.upward(v).0.len() * graph.arcs(v).len()).sum();
    let own_tables_pay = |threads: usize| {
        let fit = || job.ensure_memory(2 * threads * len * size_of::<u64>()).is_ok();
        threads == 1 || paths >= WORTH_A_TABLE * threads * graph.num_edges() && fit()
    };
    let is_shared = paths < FEW_PATHS || !own_tables_pay(job.thread_count());
    let tables = if is_shared { 1 } else { job.thread_count() };
    let mut sums = Buffer::<u64>::zeroed(tables * len, job)?;
    let (cells, taken) = (sums.as_atomic(), AtomicU64::new(0));
    count(&|| {
        let table = taken.fetch_add(1, Relaxed) as usize;
        let start = if is_shared { 0 } else { table * len };
        EdgeSums { cells: &cells[start..start + len], num_edges: graph.num_edges(), is_shared }
    })?;
    let used = tables.min(taken.into_inner() as usize);
    if used > 1 && len > 0 {
        let (total, others) = sums[..used * len].split_at_mut(len);
        map_slices(job, "adding up", total, part_count(job, others.len()), |start, total| {
            for other in others.chunks_exact(len) {
                total.iter_mut().zip(&other[start..]).for_each(|(sum, count)| *sum += count);
            }
            Ok(())
        })?;
    }
    sums.truncate(len);
    Ok(sums)
}
