//! Writes the dfs blocks around one hub as differences from what most of them share.
//!
//! A *family* is some blocks of about one size whose searches all pass through one hub. Let C be the vertices,
//! and R the listening rows, that most of them have. Block B has the sum b = S + r, with S the sum over C, and
//! the listeners R + e. Then the family hands out
//!
//! ```text
//! Σ (R + e)·b  =  Σ e·r  +  (Σ e)·S  +  R·(Σ b)
//! ```
//!
//! which is a source for each block, with only the entries in which it differs, and two for the family.

use std::ops::Range;

use super::block_groups::{BlockGroups, tally};
use super::context::{Context, STAGE};
use crate::runtime::{PerThread, Plan};
use crate::{Buffer, Column, Job, Ragged, Result, Sink};

/// Smaller blocks and families have too little to save.
const MIN_BLOCK: usize = 32;
const MIN_FAMILY: usize = 4;

pub(super) struct Families {
    /// Each family's blocks in turn, among others.
    blocks: Buffer<u32>,
    ranges: Buffer<[u32; 2]>,
}

impl Families {
    pub fn none(job: &Job) -> Self {
        Self { blocks: Buffer::empty(job), ranges: Buffer::empty(job) }
    }

    /// The families among the distinct blocks of `groups` that take fewer entries than their blocks would.
    pub fn find(groups: &BlockGroups, &Context { graph, job, .. }: &Context) -> Result<Self> {
        const KEYED: Column<[u32; 3]> = Column::new(0);
        const RANGE: Column<[u32; 2]> = Column::new(0);
        let (packing, sink) = (groups.lists.packing, Ragged::<1>::default());
        if groups.lists.blocks.iter().all(|block| (block.len as usize) < MIN_BLOCK) {
            return Ok(Self::none(job));
        }
        let plan = Plan::new(job, STAGE, groups.distinct.len());
        let mut table = sink.collect(plan, &PerThread::new(|| Ok(())), |(), index, piece| {
            let (block, members) = (groups.distinct[index], groups.members(groups.distinct[index]));
            if members.len() < MIN_BLOCK || groups.is_repeated(block) {
                return Ok(1);
            }
            // A ball holds all neighbours only of the vertices short of its last level.
            let last = packing.term(members[members.len() - 1]);
            let inner = 1 + members[1..].partition_point(|&member| packing.term(member) < last);
            let hub =
                groups.vertices(block).take(inner).max_by_key(|&vertex| (graph.row(vertex).len(), vertex));
            // Within one size, no block's sum is a small difference of large ones.
            let kind = members.len().ilog2() << 8 | last as u32;
            piece.extend(KEYED, &[[hub.unwrap_or(0), kind, block]]).map(|()| inner)
        })?;
        let mut keyed = table.take(KEYED);
        keyed.sort_unstable();
        let blocks = Buffer::collect(keyed.iter().map(|entry| entry[2]), job)?;
        let runs = keyed.chunk_by(|a, b| a[..2] == b[..2]);
        let runs = runs.scan(0, |end, run| Some(std::mem::replace(end, *end + run.len())..*end));
        let candidates: Vec<Range<usize>> = runs.filter(|run| run.len() >= MIN_FAMILY).collect();

        let scratch = PerThread::new(|| Ok((Buffer::<u32>::zeroed(graph.num_nodes(), job)?, Vec::new())));
        let plan = Plan::new(job, STAGE, candidates.len());
        let mut table = sink.collect(plan, &scratch, |(counts, union), index, piece| {
            let (Range { start, end }, mut plain) = (candidates[index].clone(), 0);
            union.clear();
            for &block in &blocks[start..end] {
                plain += tally(groups.vertices(block), counts, union);
                job.poll()?;
            }
            let counts = union.iter().map(|entry| std::mem::take(&mut counts[entry.0 as usize]) as usize);
            let shared: usize = counts.map(|count| 1 + count.min(1 + end - start - count)).sum();
            if 10 * shared < 9 * plain {
                piece.extend(RANGE, &[[start as u32, end as u32]])?;
            }
            Ok(plain)
        })?;
        Ok(Self { blocks, ranges: table.take(RANGE) })
    }

    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    pub fn get(&self, family: usize) -> &[u32] {
        let [start, end] = self.ranges[family];
        &self.blocks[start as usize..end as usize]
    }

    /// Takes the families' blocks out of `distinct`, which rises.
    pub fn remove_from(&self, distinct: &mut Buffer<u32>, job: &Job) -> Result<()> {
        let Some(&last) = distinct.last().filter(|_| self.len() > 0) else { return Ok(()) };
        let (mut taken, mut kept) = (Buffer::<u8>::zeroed(last as usize + 1, job)?, 0);
        (0..self.len()).flat_map(|family| self.get(family)).for_each(|&block| taken[block as usize] = 1);
        for index in 0..distinct.len() {
            distinct[kept] = distinct[index];
            kept += usize::from(taken[distinct[index] as usize] == 0);
        }
        distinct.truncate(kept);
        Ok(())
    }
}

/// Which factor a family's rows are for.
pub(super) enum Side {
    Sums,
    Listeners,
}

/// One thread's room to write families in.
pub(super) struct Differences<'a> {
    job: &'a Job,
    /// By id: the last block that had it, plus one.
    seen_by: Buffer<u32>,
    union: Vec<(u32, f64)>,
    core: Vec<(u32, f64)>,
    row: Vec<(u32, f64)>,
}

impl<'a> Differences<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, seen_by: Buffer::empty(job), union: Vec::new(), core: Vec::new(), row: Vec::new() }
    }

    /// Hands `write` the row of each block, and then those of S and of Σ b. `ids` gives a block's vertices or
    /// listeners. `counts` is by id, and all zero before and after. Returns the work done.
    pub fn write<I: Iterator<Item = u32>>(
        &mut self,
        family: &[u32],
        ids: impl Fn(u32) -> I,
        side: Side,
        counts: &mut [u32],
        mut write: impl FnMut(&mut [(u32, f64)]) -> Result<usize>,
    ) -> Result<usize> {
        let (Self { job, seen_by, union, core, row }, mut work) = (self, 0);
        seen_by.make_room(counts.len())?;
        union.clear();
        for &block in family {
            work += tally(ids(block), counts, union);
            job.poll()?;
        }
        let is_core = |count: u32| 2 * count as usize > family.len();
        core.clear();
        core.extend(
            union.iter().filter(|entry| is_core(counts[entry.0 as usize])).map(|entry| (entry.0, 1.0)),
        );
        core.iter().for_each(|entry| seen_by[entry.0 as usize] = 0);
        for &block in family {
            row.clear();
            for id in ids(block) {
                if is_core(counts[id as usize]) {
                    seen_by[id as usize] = block + 1;
                } else {
                    row.push((id, 1.0));
                }
            }
            row.extend(
                core.iter()
                    .filter(|entry| seen_by[entry.0 as usize] != block + 1)
                    .map(|entry| (entry.0, -1.0)),
            );
            work += write(row)?;
            job.poll()?;
        }
        for (id, total) in union.iter_mut() {
            let count = std::mem::take(&mut counts[*id as usize]);
            let less_core = matches!(side, Side::Listeners) && is_core(count);
            *total = f64::from(count) - if less_core { family.len() as f64 } else { 0.0 };
        }
        union.retain(|entry| entry.1 != 0.0);
        let [first, second] = match side {
            Side::Sums => [core, union],
            Side::Listeners => [union, core],
        };
        Ok(work + write(first)? + write(second)?)
    }
}
