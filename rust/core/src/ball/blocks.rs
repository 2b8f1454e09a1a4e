//! The blocks of a ball, without a depth-first search.
//!
//! Each position but the root stands for the edge to its parent in the breadth-first tree. Every other edge
//! closes a cycle, whose tree edges are merged into one class. The classes are then the blocks, and a class of
//! one is a bridge.
//!
//! The search meets all other edges but those between two outermost vertices, whose rows take most of the
//! scanning. Most balls have one giant block, and such a vertex stops scanning once it has joined that: its
//! other edges matter only if their far end has not, and then that end's scan finds them.

use fearless_simd::prelude::*;

use super::classes::Classes;
use super::gather::Gather;
use super::small::{SMALL_BALL, SmallClasses};
use super::{Ball, Found, HUB_FACTOR, keep};
use crate::simd::{count, discard, look_up, pack, vectorised};
use crate::{Buffer, Job, Result};

/// Row entries that an outermost vertex scans in the first pass. Each later pass takes twice as many.
const FIRST_WINDOW: usize = 8;

/// From this mean degree on, the first pass takes half as many.
const CROWDED: usize = 16;

/// Rows scanned between looks at who has joined the giant block: each scan also brings in its arcs' far ends.
const ROWS_AT_ONCE: usize = 64;

pub(super) const NO_POSITION: u32 = u32::MAX;

/// Keeps the classes of one ball.
pub(super) trait Merger {
    /// Takes in the ball's waiting arcs, none of which is a tree edge.
    fn absorb(&mut self, simd: impl Simd, found: &mut Found) -> Result<()>;

    /// A member of about the largest class, or `NO_POSITION` if all are bridges.
    fn giant(&self) -> u32;

    /// Tells whether a position is in `member`'s class: never wrongly, and nearly always if it is.
    fn membership(&mut self, member: u32) -> impl Fn(u32) -> bool;

    /// Replaces the parents in `link` by block numbers where there is a block. Returns the number of `heads`.
    fn number(&mut self, parents: &[u32], link: &mut [i32], heads: &mut [u32]) -> usize;
}

pub(crate) struct Blocks {
    large: Classes,
    small: SmallClasses,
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
        Self { large: Classes::new(job), small: SmallClasses::new(job), lists }
    }

    /// Grows `ball` around `root` and splits it into blocks.
    pub fn find(&mut self, ball: &mut Ball, root: u32, delta: u8) -> Result<()> {
        vectorised!(simd => self.grow_and_split(simd, ball, root, delta))
    }

    #[inline(always)]
    pub(super) fn grow_and_split(
        &mut self,
        simd: impl Simd,
        ball: &mut Ball,
        root: u32,
        delta: u8,
    ) -> Result<()> {
        self.large.clear();
        self.small.clear();
        let shell_start = ball.grow::<{ keep::CYCLES }>(
            simd,
            &[root],
            delta,
            #[inline(always)]
            |found| {
                if found.len > SMALL_BALL { self.large.absorb(simd, found) } else { Ok(()) }
            },
        )?;
        if ball.found.len > SMALL_BALL {
            self.lists.finish(simd, &mut self.large, ball, shell_start)
        } else {
            self.lists.finish(simd, &mut self.small, ball, shell_start)
        }
    }

    /// For each position: its parent's position if the edge there is a bridge, else `!block`. The root has 0.
    #[inline]
    pub fn links(&self) -> &[i32] {
        &self.lists.link[..self.lists.len]
    }

    /// The head's position for each block of three or more vertices. Blocks are in order of their first
    /// member, so the heads never fall.
    #[inline]
    pub fn heads(&self) -> &[u32] {
        &self.lists.heads[..self.lists.block_count]
    }
}

impl Lists {
    #[inline(always)]
    fn finish(
        &mut self,
        simd: impl Simd,
        classes: &mut impl Merger,
        ball: &mut Ball,
        shell_start: usize,
    ) -> Result<()> {
        let len = ball.found.len;
        // Two vertices at one distance are on the same side of a two-sided graph, so no edge joins them.
        if len - shell_start > 1 && !ball.found.graph.is_two_sided() {
            self.scan_shell(simd, classes, ball, shell_start)?;
        }
        classes.absorb(simd, &mut ball.found)?;
        self.link.make_room(len)?;
        self.heads.make_room(len)?;
        let (parents, link) = (&ball.found.parent[..len], &mut self.link[..len]);
        link.copy_from_slice(bytemuck::cast_slice(parents));
        (self.len, self.block_count) = (len, classes.number(parents, link, &mut self.heads));
        Ok(())
    }

    #[inline(always)]
    fn scan_shell(
        &mut self,
        simd: impl Simd,
        classes: &mut impl Merger,
        Ball { gather, found, .. }: &mut Ball,
        shell_start: usize,
    ) -> Result<()> {
        let (graph, shell) = (found.graph, shell_start as u32..found.len as u32);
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
                if found.len > SMALL_BALL || 2 * found.arc_count > found.len || skip + next > 0 {
                    classes.absorb(simd, found)?;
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
                            let is_hub = graph.row(found.vertex[position as usize]).len() > longest;
                            if is_hub && failure.is_ok() {
                                failure = found
                                    .search_shell_arcs(position, shell_start)
                                    .and_then(|()| classes.absorb(simd, found));
                            }
                            is_hub
                        });
                    failure?;
                }
                let mut more = true;
                while more {
                    let (vertices, offsets, pending) = (&*found.vertex, graph.csr().0, &mut pending[..end]);
                    more = gather.fill::<FIRST_WINDOW>(
                        graph,
                        #[inline(always)]
                        || {
                            let position = *pending.get(next)?;
                            // SAFETY: `pending` holds positions of this ball, whose vertices are the graph's.
                            let row = unsafe {
                                let vertex = *vertices.get_unchecked(position as usize) as usize;
                                *offsets.get_unchecked(vertex) as usize
                                    ..*offsets.get_unchecked(vertex + 1) as usize
                            };
                            pending[longer] = position;
                            (next, longer) = (next + 1, longer + usize::from(row.len() > skip + window));
                            Some((position, row.start + skip..row.end.min(row.start + skip + window)))
                        },
                    );
                    found.keep_shell_arcs(simd, gather, shell_start)?;
                    if more {
                        classes.absorb(simd, found)?;
                    }
                }
            }
            (count, skip, window) = (longer, skip + window, 2 * window);
        }
        Ok(())
    }
}

impl Found<'_> {
    #[inline(always)]
    fn keep_shell_arcs(&mut self, simd: impl Simd, batch: &Gather, shell_start: usize) -> Result<()> {
        self.prepare_arcs(batch.targets().len())?;
        let (stamp, arc_from, arc_to) = (&*self.stamp, &mut *self.arc_from, &mut *self.arc_to);
        let (base, first_stamp, mut arcs) = (self.base, self.base + shell_start as u32, self.arc_count);
        for (from, targets, real) in batch.lanes(simd) {
            // SAFETY: the targets are vertices, and `stamp` has an entry for each.
            let stamps = unsafe { look_up(simd, stamp, targets) };
            let kept = real & stamps.simd_ge(first_stamp);
            // SAFETY: `arcs` grows by at most one a target. `prepare_arcs` made room for that and `LANES` more.
            unsafe {
                pack(from, kept, arc_from, arcs);
                pack(stamps - base, kept, arc_to, arcs);
            }
            arcs += count(kept);
        }
        self.arc_count = arcs;
        Ok(())
    }

    /// For a hub: looks each outermost vertex up in its row. Scanning would make a star's leaves quadratic.
    #[cold]
    fn search_shell_arcs(&mut self, hub: u32, shell_start: usize) -> Result<()> {
        self.prepare_arcs(self.len - shell_start)?;
        let row = self.graph.neighbours(self.vertex[hub as usize]);
        for other in shell_start..self.len {
            (self.arc_from[self.arc_count], self.arc_to[self.arc_count]) = (hub, other as u32);
            self.arc_count += usize::from(row.binary_search(&self.vertex[other]).is_ok());
        }
        Ok(())
    }
}
