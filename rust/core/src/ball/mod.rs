//! The one ball search: breadth-first from a root, to depth δ.
//!
//! A vertex's *position* is its place in the order of discovery, the root being 0. Rows are sorted, so that
//! order depends on the graph alone. A search costs what it visits: nothing is reset between roots.

mod blocks;
mod classes;
mod gather;
mod small;

use std::ops::Range;

pub(crate) use blocks::Blocks;
use gather::Gather;

use crate::graph::ROW_PADDING;
use crate::simd::{prefetch, with_simd};
use crate::{Buffer, Graph, Job, Result};

/// Arcs scanned within one ball between looks at whether the job was stopped.
const POLL_WORK: usize = 1 << 20;

/// Neighbours whose ids are this far apart are unlikely to be in the cache together.
const SCATTERED: u32 = 1 << 14;

/// A row this many times as long as the vertices sought in it is searched rather than scanned.
pub(crate) const HUB_FACTOR: usize = 16;

/// Which arcs a search records, beside the vertices.
mod keep {
    pub const NONE: u8 = 0;
    /// Those that lead one step further from the root.
    pub const FORWARD: u8 = 1;
    /// Each vertex's parent, and once each other edge that a scan meets.
    pub const CYCLES: u8 = 2;
}

/// One thread's search, reused from root to root. It takes 4 bytes a vertex, plus room for its largest ball.
pub(crate) struct Ball<'a> {
    gather: Box<Gather>,
    found: Found<'a>,
    /// Where each distance starts, and then the ball's size. No level is empty.
    level_starts: Vec<usize>,
}

struct Found<'a> {
    graph: &'a Graph,
    job: &'a Job,
    /// `base + position` for the ball's vertices; anything lower for the others.
    stamp: Buffer<u32>,
    base: u32,
    len: usize,
    vertex: Buffer<u32>,
    parent: Buffer<u32>,
    arc_count: usize,
    arc_from: Buffer<u32>,
    arc_to: Buffer<u32>,
    scanned: usize,
}

impl<'a> Ball<'a> {
    pub fn new(graph: &'a Graph, job: &'a Job) -> Result<Self> {
        let found = Found {
            graph,
            job,
            stamp: Buffer::zeroed(graph.num_nodes(), job)?,
            base: 1,
            len: 0,
            vertex: Buffer::zeroed(1, job)?,
            parent: Buffer::zeroed(1, job)?,
            arc_count: 0,
            arc_from: Buffer::empty(job),
            arc_to: Buffer::empty(job),
            scanned: 0,
        };
        Ok(Self { gather: Gather::new(), found, level_starts: Vec::new() })
    }

    /// Finds the vertices within `delta` of any of `roots`, which must be distinct.
    pub fn grow_around(&mut self, roots: &[u32], delta: u8) -> Result<()> {
        self.grow::<{ keep::NONE }>(roots, delta, |_| Ok(())).map(drop)
    }

    /// Finds the ball and its shortest-path [`arcs`](Self::arcs).
    pub fn grow_paths(&mut self, root: u32, delta: u8) -> Result<()> {
        with_simd(
            #[inline(always)]
            || self.grow::<{ keep::FORWARD }>(&[root], delta, |_| Ok(())).map(drop),
        )
    }

    /// Returns the first position whose row was not scanned.
    #[inline(always)]
    fn grow<const KEEP: u8>(
        &mut self,
        roots: &[u32],
        delta: u8,
        mut after_batch: impl FnMut(&mut Found) -> Result<()>,
    ) -> Result<usize> {
        let (graph, found) = (self.found.graph, &mut self.found);
        found.restart(roots)?;
        self.level_starts.clear();
        self.level_starts.extend([0, found.len]);
        let mut level = 0..found.len;
        let sparse = graph.padded_rows().len() < 3 * graph.num_nodes();
        for _ in 0..delta {
            // Once the ball is the whole graph, its last level has nothing to discover.
            if found.len == graph.num_nodes() {
                break;
            }
            if found.len == 1 {
                found.add_first_level::<KEEP>()?;
                if delta > 1 || KEEP == keep::CYCLES {
                    found.prefetch_for_next_roots();
                }
            } else {
                let (mut positions, mut more) = (level.clone(), true);
                while more {
                    let vertices = &*found.vertex;
                    let rows = || positions.next().map(|at| (at as u32, graph.row(vertices[at])));
                    more = if sparse {
                        self.gather.fill::<4>(graph, rows)
                    } else {
                        self.gather.fill::<ROW_PADDING>(graph, rows)
                    };
                    let (origins, targets) = self.gather.batch();
                    // SAFETY: the targets are entries of the graph's rows.
                    unsafe { found.visit::<KEEP>(origins, targets, level.end as u32)? };
                    after_batch(found)?;
                }
            }
            level = level.end..found.len;
            if level.is_empty() {
                break;
            }
            self.level_starts.push(level.end);
        }
        Ok(level.start)
    }

    /// The vertices, by position.
    #[inline]
    pub fn vertices(&self) -> &[u32] {
        &self.found.vertex[..self.found.len]
    }

    /// The positions at distance 0, 1, and so on up to the farthest reached.
    #[inline]
    pub fn levels(&self) -> impl ExactSizeIterator<Item = Range<usize>> + '_ {
        self.level_starts.windows(2).map(|bounds| bounds[0]..bounds[1])
    }

    /// After [`grow_paths`](Self::grow_paths): the positions `(from, to)` of the arcs, sorted by `from`.
    #[inline]
    pub fn arcs(&self) -> (&[u32], &[u32]) {
        self.found.arcs()
    }

    /// The position of `vertex`, or at least the ball's size if it is outside.
    #[inline]
    pub fn position(&self, vertex: u32) -> usize {
        self.found.stamp[vertex as usize].wrapping_sub(self.found.base) as usize
    }

    /// The work of the last search, for the scheduler.
    #[inline]
    pub fn work(&self) -> usize {
        8 + self.found.len + self.found.scanned
    }
}

impl Found<'_> {
    #[inline(always)]
    fn restart(&mut self, roots: &[u32]) -> Result<()> {
        self.base += self.len as u32;
        if self.base as usize + self.stamp.len() > u32::MAX as usize {
            self.stamp.fill(0);
            self.base = 1;
        }
        (self.len, self.arc_count, self.scanned) = (0, 0, 0);
        assert!(roots.len() <= self.stamp.len());
        self.vertex.make_room(roots.len())?;
        self.append(roots);
        Ok(())
    }

    #[inline(always)]
    fn append(&mut self, unseen: &[u32]) {
        let (stamp, first) = (&mut *self.stamp, self.base + self.len as u32);
        for (index, (slot, &vertex)) in self.vertex[self.len..].iter_mut().zip(unseen).enumerate() {
            (*slot, stamp[vertex as usize]) = (vertex, first + index as u32);
        }
        self.len += unseen.len();
    }

    /// Makes room for `count` more vertices and arcs.
    #[inline(always)]
    fn prepare<const KEEP: u8>(&mut self, count: usize) -> Result<()> {
        self.vertex.make_room(self.len + count)?;
        if KEEP == keep::CYCLES {
            self.parent.make_room(self.len + count)?;
        }
        if KEEP == keep::NONE { self.count_scanned(count) } else { self.prepare_arcs(count) }
    }

    #[inline(always)]
    fn prepare_arcs(&mut self, count: usize) -> Result<()> {
        self.arc_from.make_room(self.arc_count + count)?;
        self.arc_to.make_room(self.arc_count + count)?;
        self.count_scanned(count)
    }

    #[inline(always)]
    fn count_scanned(&mut self, count: usize) -> Result<()> {
        self.scanned += count;
        if self.scanned % POLL_WORK < count { self.job.poll() } else { Ok(()) }
    }

    /// The root's neighbours are all new, so they need no look-up.
    #[inline(always)]
    fn add_first_level<const KEEP: u8>(&mut self) -> Result<()> {
        let row = self.graph.neighbours(self.vertex[0]);
        self.prepare::<KEEP>(row.len())?;
        self.append(row);
        if KEEP == keep::CYCLES {
            self.parent[..self.len].fill(0);
        } else if KEEP == keep::FORWARD {
            self.arc_count = row.len();
            self.arc_from[..row.len()].fill(0);
            self.arc_to[..row.len()].iter_mut().enumerate().for_each(|(arc, to)| *to = arc as u32 + 1);
        }
        Ok(())
    }

    /// Roots mostly come in order, so the arcs after this root's row lead to the rows that are needed next.
    /// Where ids are scattered over a large graph, each of those is two cache misses.
    #[inline(always)]
    fn prefetch_for_next_roots(&self) {
        const AHEAD: usize = 16;
        let (root, (offsets, arcs)) = (self.vertex[0], self.graph.csr());
        if self.vertex[self.len / 2].abs_diff(root) > SCATTERED {
            let upcoming =
                |lead: usize| arcs.iter().skip(offsets[root as usize] as usize + lead).take(self.len - 1);
            for (&soon, &later) in upcoming(AHEAD).zip(upcoming(2 * AHEAD)) {
                prefetch(offsets, later as usize);
                prefetch(&self.stamp, later as usize);
                let start = offsets[soon as usize] as usize;
                prefetch(arcs, start);
                prefetch(arcs, start + ROW_PADDING - 1);
            }
        }
    }

    /// Every candidate is written, and the lengths advance by a comparison: whether a vertex was seen before
    /// is too irregular to branch on.
    ///
    /// # Safety
    /// Each of `targets` is a vertex of the graph.
    #[inline(always)]
    unsafe fn visit<const KEEP: u8>(
        &mut self,
        origins: &[u32],
        targets: &[u32],
        level_end: u32,
    ) -> Result<()> {
        self.prepare::<KEEP>(targets.len())?;
        let (stamp, vertex, parent) = (&mut *self.stamp, &mut *self.vertex, &mut *self.parent);
        let (arc_from, arc_to) = (&mut *self.arc_from, &mut *self.arc_to);
        let (base, mut len, mut arcs) = (self.base, self.len, self.arc_count);
        for (&from, &target) in origins.iter().zip(targets) {
            // SAFETY: `stamp` has an entry for each vertex. `len` and `arcs` grow by at most one a target,
            // and `prepare` made room for that in each buffer that this `KEEP` writes.
            unsafe {
                let stamp = stamp.get_unchecked_mut(target as usize);
                let is_new = *stamp < base;
                let to = std::hint::select_unpredictable(is_new, len as u32, stamp.wrapping_sub(base));
                *stamp = base + to;
                *vertex.get_unchecked_mut(len) = target;
                if KEEP == keep::CYCLES {
                    *parent.get_unchecked_mut(len) = from;
                }
                if KEEP != keep::NONE {
                    *arc_from.get_unchecked_mut(arcs) = from;
                    *arc_to.get_unchecked_mut(arcs) = to;
                    arcs += usize::from(if KEEP == keep::FORWARD {
                        to >= level_end
                    } else {
                        !is_new & (to > from)
                    });
                }
                len += usize::from(is_new);
            }
        }
        (self.len, self.arc_count) = (len, arcs);
        Ok(())
    }

    #[inline(always)]
    fn arcs(&self) -> (&[u32], &[u32]) {
        (&self.arc_from[..self.arc_count], &self.arc_to[..self.arc_count])
    }
}

#[test]
fn stamps_start_again_before_they_overflow() {
    let job = Job::new();
    let graph = Graph::from_edges([(0, 1), (1, 2), (2, 3), (3, 4)], None, &job).unwrap();
    let mut ball = Ball::new(&graph, &job).unwrap();
    ball.found.base = u32::MAX - 20;
    for _ in 0..10 {
        ball.grow_paths(0, 3).unwrap();
        assert_eq!(ball.vertices(), [0, 1, 2, 3]);
        ball.grow_paths(3, 2).unwrap();
        assert_eq!(ball.vertices(), [3, 2, 4, 1]);
    }
    assert!(ball.found.base < 100);
}
