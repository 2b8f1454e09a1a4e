//! The outermost level of a bfs ball, counted without being stored.
//!
//! A factored row needs only how many vertices lie there, and which arcs of the level before lead back inside.
//! The ball search would give each of those vertices a position and record each arc to it. This scan touches
//! one byte for each, which stays in the cache on graphs four times as large.

use super::context::Context;
use crate::simd::prefetch;
use crate::{Buffer, Result};

const INSIDE: u8 = u8::MAX;

/// One thread's scan. It takes 5 bytes a vertex.
pub(super) struct OuterLevel<'a> {
    context: &'a Context<'a>,
    /// `INSIDE` for the inner levels, `epoch` for what this walk has seen, and anything lower for the rest.
    marks: Buffer<u8>,
    epoch: u8,
    /// An inner vertex's position in the ball, or an outer one's place in the row that lists it.
    places: Buffer<u32>,
    /// For each vertex of the frontier, the places in its row of neighbours that are inside.
    inward: Buffer<u32>,
    inward_starts: Vec<usize>,
    /// All arcs scanned so far.
    pub work: usize,
}

impl<'a> OuterLevel<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        let (count, job) = (context.graph.num_nodes(), context.job);
        let (marks, places) = (Buffer::zeroed(count, job)?, Buffer::zeroed(count, job)?);
        Ok(Self {
            context,
            marks,
            epoch: 1,
            places,
            inward: Buffer::empty(job),
            inward_starts: vec![],
            work: 0,
        })
    }

    /// Starts on a ball, given its inner levels.
    pub fn enter(&mut self, inner: &[u32]) {
        for (position, &vertex) in inner.iter().enumerate() {
            (self.marks[vertex as usize], self.places[vertex as usize]) = (INSIDE, position as u32);
        }
    }

    pub fn leave(&mut self, inner: &[u32]) {
        inner.iter().for_each(|&vertex| self.marks[vertex as usize] = 0);
    }

    /// The position of a vertex of the inner levels.
    #[inline]
    pub fn position(&self, vertex: u32) -> usize {
        self.places[vertex as usize] as usize
    }

    /// Where a path that has reached `vertex`, which is not the root, can go on to.
    #[inline]
    pub fn onward(&self, vertex: u32) -> &'a [u32] {
        let row = self.context.graph.neighbours(vertex);
        if self.context.fold.spec.is_hub(row.len()) { &[] } else { row }
    }

    /// Counts the outer vertices next to `frontier`, the last inner level, and notes its arcs that lead inside.
    pub fn scan(&mut self, frontier: &[u32]) -> Result<usize> {
        let rows = frontier.iter().map(|&vertex| self.onward(vertex));
        let (longest, arcs) = rows.fold((0, 0), |(longest, arcs), row| {
            prefetch(row, 0);
            (row.len().max(longest), arcs + row.len())
        });
        self.inward_starts.clear();
        self.inward_starts.push(0);
        let (mut found, mut kept, epoch) = (0, 0, self.epoch);
        for &vertex in frontier {
            let row = self.onward(vertex);
            self.inward.make_room(kept + longest)?;
            let (marks, inward) = (&mut *self.marks, &mut *self.inward);
            for (place, &neighbour) in row.iter().enumerate() {
                let mark = &mut marks[neighbour as usize];
                let old = std::mem::replace(mark, epoch.max(*mark));
                found += usize::from(old < epoch);
                inward[kept] = place as u32;
                kept += usize::from(old == INSIDE);
            }
            self.inward_starts.push(kept);
            self.count_work(row.len())?;
        }
        self.forget(frontier.iter().copied(), arcs);
        Ok(found)
    }

    /// After [`scan`](Self::scan): the rising places of the inner vertices in the `index`-th row.
    #[inline]
    pub fn inward(&self, index: usize) -> &[u32] {
        &self.inward[self.inward_starts[index]..self.inward_starts[index + 1]]
    }

    /// After [`scan`](Self::scan): the `rank`-th outer neighbour of `vertex`, the `index`-th of the frontier.
    pub fn child(&self, index: usize, vertex: u32, rank: usize) -> u32 {
        let skipped = self.inward(index).iter().enumerate();
        self.onward(vertex)[rank + skipped.take_while(|&(before, &at)| at as usize <= rank + before).count()]
    }

    /// Counts the outer vertices next to `parents`, a part of the frontier.
    pub fn count(&mut self, parents: impl Iterator<Item = u32> + Clone) -> Result<usize> {
        let (mut found, mut arcs, epoch) = (0, 0, self.epoch);
        for parent in parents.clone() {
            let (row, marks) = (self.onward(parent), &mut *self.marks);
            for &neighbour in row {
                let mark = &mut marks[neighbour as usize];
                found += usize::from(std::mem::replace(mark, epoch.max(*mark)) < epoch);
            }
            arcs += row.len();
            self.count_work(row.len())?;
        }
        self.forget(parents, arcs);
        Ok(found)
    }

    /// Appends each outer vertex to `row` with its number of shortest paths, given those of the `frontier`.
    pub fn list(&mut self, frontier: &[u32], paths: &[f64], row: &mut Vec<(u32, f64)>) -> Result<()> {
        let mut arcs = 0;
        for (&vertex, &paths) in frontier.iter().zip(paths) {
            let neighbours = self.onward(vertex);
            for &neighbour in neighbours {
                let (mark, place) =
                    (&mut self.marks[neighbour as usize], &mut self.places[neighbour as usize]);
                if *mark < self.epoch {
                    (*mark, *place) = (self.epoch, row.len() as u32);
                    row.push((neighbour, paths));
                } else if *mark != INSIDE {
                    row[*place as usize].1 += paths;
                }
            }
            arcs += neighbours.len();
            self.count_work(neighbours.len())?;
        }
        self.forget(frontier.iter().copied(), arcs);
        Ok(())
    }

    #[inline]
    fn count_work(&mut self, arcs: usize) -> Result<()> {
        self.work += arcs;
        self.context.job.poll_by_work(self.work, arcs)
    }

    /// Ends a walk over the `arcs` from `parents`. Epochs run out after 254 walks, and then every mark is
    /// cleared; so a walk that is short beside the graph takes back its own marks instead.
    fn forget(&mut self, parents: impl Iterator<Item = u32>, arcs: usize) {
        let clear = |mark: &mut u8| *mark = if *mark == INSIDE { INSIDE } else { 0 };
        if arcs < self.marks.len() / 2048 {
            for parent in parents {
                let (row, marks) = (self.onward(parent), &mut *self.marks);
                row.iter().for_each(|&neighbour| clear(&mut marks[neighbour as usize]));
            }
        } else if self.epoch + 1 < INSIDE {
            self.epoch += 1;
        } else {
            self.marks.iter_mut().for_each(clear);
            self.epoch = 1;
        }
    }
}
