//! The two factors of the dfs aggregate, for some of its *sources*: the vertices, and the distinct blocks.
//!
//! The first factor has a row for each source: a vertex's state, or a block's sum. The second hands those to
//! their listeners, less what a union of blocks counts twice.

use std::ops::Range;

use super::block_lists::BlockLists;
use super::context::{Context, STAGE};
use super::folding::Real;
use super::matrix::{Columns, SparseMatrix, check_size};
use super::tallies::Tallies;
use crate::runtime::{IdTable, PerThread, Plan};
use crate::{Buffer, Result, Sink};

const NONE: u32 = u32::MAX;

/// The blocks of some searches, grouped by their set of vertices.
pub(super) struct BlockGroups {
    lists: BlockLists,
    /// Block b's members are `start[b]..start[b + 1]`.
    start: Buffer<u64>,
    /// The first block of each group.
    distinct: Buffer<u32>,
    /// Another block of the same group, or `NONE`.
    next: Buffer<u32>,
}

impl BlockGroups {
    pub fn new(lists: BlockLists, &Context { graph, job, .. }: &Context) -> Result<Self> {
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
        Ok(Self { lists, start, distinct, next })
    }

    fn members(&self, block: u32) -> &[u32] {
        &self.lists.members[self.start[block as usize] as usize..self.start[block as usize + 1] as usize]
    }

    /// Makes `rows` those that listen to the blocks of `group`, and how often. `counts` is by row, and all zero
    /// before and after. Returns the work done.
    fn find_listeners(&self, group: usize, counts: &mut [u32], rows: &mut Vec<(u32, f64)>) -> usize {
        let (first, lists) = (self.distinct[group], &self.lists);
        let next = |&block: &u32| Some(self.next[block as usize]).filter(|&next| next != NONE);
        let listening = |block: u32| {
            let listeners = lists.blocks[block as usize].listeners(self.members(block));
            listeners.iter().map(|&member| lists.packing.row(member))
        };
        if next(&first).is_none() {
            rows.extend(listening(first).map(|row| (row as u32, 1.0)));
            return 0;
        }
        let mut work = 0;
        for row in std::iter::successors(Some(first), next).flat_map(listening) {
            if counts[row] == 0 {
                rows.push((row as u32, 0.0));
            }
            counts[row] += 1;
            work += 1;
        }
        rows.iter_mut().for_each(|(row, count)| *count = std::mem::take(&mut counts[*row as usize]).into());
        work
    }
}

/// The sources of one pair of factors: some vertices, and then some blocks.
pub(super) struct Sources<'a> {
    /// The vertices, whose rows need all searches to have been tallied.
    pub vertices: Option<(Range<usize>, &'a Tallies)>,
    pub blocks: Option<&'a BlockGroups>,
    /// What each row is divided by.
    pub totals: Option<&'a Tallies>,
}

enum Source<'a> {
    Vertex(u32, &'a Tallies),
    Group(usize, &'a BlockGroups),
}

impl<'a> Sources<'a> {
    fn num_vertices(&self) -> usize {
        self.vertices.as_ref().map_or(0, |(vertices, _)| vertices.len())
    }

    #[inline]
    fn get(&self, index: usize) -> Source<'a> {
        match (&self.vertices, self.blocks) {
            (Some((range, tallies)), _) if index < range.len() => {
                Source::Vertex((range.start + index) as u32, tallies)
            }
            (_, Some(groups)) => Source::Group(index - self.num_vertices(), groups),
            _ => unreachable!("there are only so many sources"),
        }
    }

    /// The first factor, and the transpose of the second, which has `num_rows` rows.
    pub fn matrices<T: Real>(&self, context: &Context, num_rows: usize) -> Result<[SparseMatrix<T>; 2]> {
        let count = self.num_vertices() + self.blocks.map_or(0, |groups| groups.distinct.len());
        let (plan, sink) = (Plan::new(context.job, STAGE, count), Columns::<T>::sink());
        let scaled = |vertex: u32| (vertex, context.scale(vertex));
        let sums =
            sink.collect(plan, &PerThread::new(|| Ok(())), |(), index, piece| match self.get(index) {
                Source::Vertex(vertex, _) => Columns::<T>::write(piece, 1, [scaled(vertex)].into_iter()),
                Source::Group(group, groups) => {
                    let (members, packing) = (groups.members(groups.distinct[group]), groups.lists.packing);
                    Columns::<T>::write(
                        piece,
                        members.len(),
                        members.iter().map(|&at| scaled(packing.vertex(at))),
                    )
                }
            })?;
        let scratch = PerThread::new(|| Ok((Buffer::<u32>::zeroed(num_rows, context.job)?, Vec::new())));
        let listeners = sink.collect(plan, &scratch, |(counts, rows), index, piece| {
            rows.clear();
            let work = match self.get(index) {
                Source::Vertex(vertex, tallies) => find_vertex_listeners(context, tallies, vertex, rows),
                Source::Group(group, groups) => groups.find_listeners(group, counts, rows),
            };
            match self.totals {
                Some(tallies) => {
                    rows.iter_mut().for_each(|(row, count)| *count /= tallies.rows[*row as usize].total())
                }
                None => rows.iter().for_each(|entry| context.note_coefficient(entry.1)),
            }
            Ok(work + Columns::<T>::write(piece, rows.len(), rows.iter().copied())?)
        })?;
        Ok([SparseMatrix::from_table(sums)?.0, SparseMatrix::from_table(listeners)?.0])
    }
}

/// Makes `rows` those that take the state of `vertex` by itself, and how often. Returns the work done.
#[inline]
fn find_vertex_listeners(
    context: &Context,
    tallies: &Tallies,
    vertex: u32,
    rows: &mut Vec<(u32, f64)>,
) -> usize {
    let terms = tallies.packing.terms;
    let (room, mut len) = ((context.graph.row(vertex).len() + 1) * terms, 0);
    rows.resize(room, (0, 0.0));
    let mut add = |row: usize, count: f64| {
        rows[len] = (row as u32, count);
        len += usize::from(count != 0.0);
    };
    tallies.across_bridges(context, vertex).for_each(|(row, count)| add(row, count.into()));
    for row in vertex as usize * terms..(vertex as usize + 1) * terms {
        add(row, tallies.rows[row].own_coefficient(context.fold.scaled));
    }
    rows.truncate(len);
    room
}
