//! The blocks of a ball, without a depth-first search.
//!
//! Each position but the root stands for the edge to its parent in the breadth-first tree. Every other edge
//! closes a cycle, whose tree edges are merged into one class. The classes are then the blocks, and a class of
//! one is a bridge.
//!
//! The search meets all other edges but those between two outermost vertices, whose rows take most of the
//! scanning. Most balls have one giant block, and such a vertex stops scanning once it has joined that: its
//! other edges matter only if their far end has not, and then that end's scan finds them.
//!
//! Under a cap the search also leaves the rows of hubs unscanned, so everything from the first hub on is
//! treated as outermost.

use std::cell::Cell;

use fearless_simd::Simd;

use super::bfs::Bfs;
use super::bit_sets::{BitSets, SMALL_BALL};
use super::merger::{Merger, NO_POSITION};
use super::union_find::UnionFind;
use super::visited::{HUB_FACTOR, Visited, keep};
use crate::simd::discard;
use crate::{Buffer, Job, Result};

/// Row entries that an outermost vertex scans in the first pass. Each later pass takes twice as many.
const FIRST_WINDOW: usize = 8;

/// From this mean degree on, the first pass takes half as many.
const CROWDED: usize = 16;

/// Rows scanned between looks at who has joined the giant block: each scan also brings in its arcs' far ends.
const ROWS_AT_ONCE: usize = 64;

pub(super) struct Blocks {
    large: UnionFind,
    small: BitSets,
    lists: Lists,
}

struct Lists {
    /// Outermost positions with more of their row to scan.
    pending: Buffer<u32>,
    link: Buffer<i32>,
    len: usize,
    heads: Buffer<u32>,
    block_count: usize,
}

impl Blocks {
    pub fn new(job: &Job) -> Self {
        let (pending, link, heads) = (Buffer::empty(job), Buffer::empty(job), Buffer::empty(job));
        let lists = Lists { pending, link, len: 0, heads, block_count: 0 };
        Self { large: UnionFind::new(job), small: BitSets::new(job), lists }
    }

    /// Grows the ball around `root` and splits it into blocks.
    #[inline(always)]
    pub fn find(&mut self, simd: impl Simd, bfs: &mut Bfs, root: u32) -> Result<()> {
        self.large.clear();
        self.small.clear();
        let shell_start = bfs.grow::<{ keep::CYCLES }>(
            simd,
            &[root],
            #[inline(always)]
            |visited| {
                if visited.len() > SMALL_BALL { self.large.absorb(simd, visited) } else { Ok(()) }
            },
        )?;
        if bfs.visited.len() > SMALL_BALL {
            self.lists.finish(simd, &mut self.large, bfs, shell_start)
        } else {
            self.lists.finish(simd, &mut self.small, bfs, shell_start)
        }
    }

    /// The ball's links and heads.
    #[inline]
    pub fn lists(&self) -> (&[i32], &[u32]) {
        (&self.lists.link[..self.lists.len], &self.lists.heads[..self.lists.block_count])
    }
}

impl Lists {
    #[inline(always)]
    fn finish(
        &mut self,
        simd: impl Simd,
        classes: &mut impl Merger,
        Bfs { visited, level_starts, .. }: &mut Bfs,
        shell_start: usize,
    ) -> Result<()> {
        let (len, has_hubs) = (visited.len(), shell_start < level_starts[level_starts.len() - 2]);
        // Two vertices at one distance are on the same side of a bipartite graph, so no edge joins them.
        if len - shell_start > 1 && (has_hubs || !visited.graph().is_known_bipartite()) {
            self.scan_shell(simd, classes, visited, shell_start, has_hubs)?;
        }
        classes.absorb(simd, visited)?;
        self.link.make_room(len)?;
        self.heads.make_room(len)?;
        let (parents, link) = (visited.parents(), &mut self.link[..len]);
        link.copy_from_slice(bytemuck::cast_slice(parents));
        (self.len, self.block_count) = (len, classes.number(parents, link, &mut self.heads));
        Ok(())
    }

    #[inline(always)]
    fn scan_shell(
        &mut self,
        simd: impl Simd,
        classes: &mut impl Merger,
        visited: &mut Visited,
        shell_start: usize,
        has_hubs: bool,
    ) -> Result<()> {
        let (graph, shell) = (visited.graph(), shell_start as u32..visited.len() as u32);
        self.pending.make_room(shell.len())?;
        let pending = &mut self.pending[..shell.len()];
        pending.iter_mut().enumerate().for_each(|(index, position)| *position = shell.start + index as u32);
        // The class whose members may stop scanning. It must stay the same one even if another outgrows it.
        let mut excused = NO_POSITION;
        let crowded = graph.padded_rows().len() > CROWDED * graph.num_nodes();
        let (mut count, mut skip, mut window) = (shell.len(), 0, FIRST_WINDOW >> u32::from(crowded));
        while count > 0 {
            let mut longer = 0;
            for mut next in (0..count).step_by(ROWS_AT_ONCE) {
                let mut end = count.min(next + ROWS_AT_ONCE);
                // For a few short rows, scanning is cheaper than finding out which need it.
                if visited.len() > SMALL_BALL || 2 * visited.arcs().0.len() > visited.len() || skip + next > 0
                {
                    classes.absorb(simd, visited)?;
                    let candidate = if excused == NO_POSITION { classes.giant() } else { excused };
                    if candidate != NO_POSITION {
                        let left = discard(simd, &mut pending[next..end], classes.membership(candidate));
                        if next + left < end {
                            (excused, end) = (candidate, next + left);
                        }
                    }
                }
                if skip > HUB_FACTOR {
                    let longest = skip + HUB_FACTOR * shell.len();
                    let mut failure = Ok(());
                    end = next
                        + discard(simd, &mut pending[next..end], |position| {
                            let is_long = graph.row(visited.vertices()[position as usize]).len() > longest;
                            if is_long && failure.is_ok() {
                                failure = visited
                                    .search_shell_arcs(position, shell_start)
                                    .and_then(|()| classes.absorb(simd, visited));
                            }
                            is_long
                        });
                    failure?;
                }
                let mut more = true;
                while more {
                    let pending = Cell::from_mut(&mut pending[..end]).as_slice_of_cells();
                    more = visited.gather::<FIRST_WINDOW>(
                        #[inline(always)]
                        || pending.get(next).map(Cell::get).inspect(|_| next += 1),
                        #[inline(always)]
                        |position, row| {
                            pending[longer].set(position);
                            longer += usize::from(row.len() > skip + window);
                            row.start + skip..row.end.min(row.start + skip + window)
                        },
                    );
                    let known = visited.arcs().0.len();
                    visited.keep_shell_arcs(simd, shell_start)?;
                    if has_hubs {
                        visited.drop_tree_arcs(known);
                    }
                    if more {
                        classes.absorb(simd, visited)?;
                    }
                }
            }
            (count, skip, window) = (longer, skip + window, 2 * window);
        }
        Ok(())
    }
}
