//! Finds the dfs blocks that several searches share, so that each is summed once.

use super::block_families::Families;
use super::block_lists::BlockLists;
use super::context::Context;
use super::matrix::check_size;
use crate::runtime::IdTable;
use crate::{Buffer, Result};

const NONE: u32 = u32::MAX;

/// The blocks of some searches, grouped by their set of vertices.
pub(super) struct BlockGroups {
    pub lists: BlockLists,
    /// Block b's members are `start[b]..start[b + 1]`.
    start: Buffer<u64>,
    /// The first block of each group that is in no family.
    pub distinct: Buffer<u32>,
    /// Another block of the same group, or `NONE`.
    next: Buffer<u32>,
    pub families: Families,
}

impl BlockGroups {
    pub fn new(lists: BlockLists, context: &Context) -> Result<Self> {
        let &Context { graph, job, .. } = context;
        let (blocks, count) = (&*lists.blocks, check_size(lists.blocks.len())?);
        let mut start = Buffer::<u64>::zeroed(count + 1, job)?;
        (0..count).for_each(|block| start[block + 1] = start[block] + u64::from(blocks[block].len));
        let vertices = |block: usize| {
            let members = &lists.members[start[block] as usize..start[block + 1] as usize];
            members.iter().map(|&member| lists.packing.vertex(member) as usize)
        };
        let (mut distinct, mut next) = (Buffer::zeroed(count, job)?, Buffer::zeroed(count, job)?);
        let mut marked_by = Buffer::<u32>::zeroed(if count > 0 { graph.num_nodes() } else { 0 }, job)?;
        let (mut table, mut groups) = (IdTable::new(job), 0);
        table.clear(count)?;
        for (block, found) in blocks.iter().enumerate() {
            let same_as = table.find_or_insert(found.hash.into(), block, |first| {
                (blocks[first].hash, blocks[first].len) == (found.hash, found.len) && {
                    vertices(block).for_each(|vertex| marked_by[vertex] = block as u32);
                    vertices(first).all(|vertex| marked_by[vertex] == block as u32)
                }
            });
            next[block] = same_as.map_or(NONE, |first| std::mem::replace(&mut next[first], block as u32));
            if same_as.is_none() {
                distinct[groups] = block as u32;
                groups += 1;
            }
            if block % 1024 == 0 {
                job.poll()?;
            }
        }
        distinct.truncate(groups);
        let mut groups = Self { lists, start, distinct, next, families: Families::none(job) };
        groups.families = Families::find(&groups, context)?;
        groups.families.remove_from(&mut groups.distinct, job)?;
        Ok(groups)
    }

    /// Whether another search has the same block as `first`, the first of its group.
    pub fn is_repeated(&self, first: u32) -> bool {
        self.next[first as usize] != NONE
    }

    pub fn vertices(&self, block: u32) -> impl ExactSizeIterator<Item = u32> + Clone {
        self.members(block).iter().map(|&member| self.lists.packing.vertex(member))
    }

    /// The rows that listen to `block` in its own search.
    pub fn rows(&self, block: u32) -> impl Iterator<Item = u32> {
        let listeners = self.lists.blocks[block as usize].listeners(self.members(block));
        listeners.iter().map(|&member| self.lists.packing.row(member) as u32)
    }

    pub fn members(&self, block: u32) -> &[u32] {
        &self.lists.members[self.start[block as usize] as usize..self.start[block as usize + 1] as usize]
    }

    /// Makes `rows` those that listen to the group of `first`, and how often. `counts` is by row, and all zero
    /// before and after. Returns the work done.
    pub fn find_listeners(&self, first: u32, counts: &mut [u32], rows: &mut Vec<(u32, f64)>) -> usize {
        if !self.is_repeated(first) {
            rows.extend(self.rows(first).map(|row| (row, 1.0)));
            return 0;
        }
        let next = |&block: &u32| Some(self.next[block as usize]).filter(|&next| next != NONE);
        let work =
            tally(std::iter::successors(Some(first), next).flat_map(|block| self.rows(block)), counts, rows);
        rows.iter_mut().for_each(|(row, count)| *count = std::mem::take(&mut counts[*row as usize]).into());
        work
    }
}

/// Adds `ids` to `counts`, and appends those that were at zero to `distinct`. Returns how many there were.
#[inline]
pub(super) fn tally(
    ids: impl Iterator<Item = u32>,
    counts: &mut [u32],
    distinct: &mut Vec<(u32, f64)>,
) -> usize {
    ids.fold(0, |total, id| {
        if counts[id as usize] == 0 {
            distinct.push((id, 0.0));
        }
        counts[id as usize] += 1;
        total + 1
    })
}
