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
use fearless_simd::prelude::*;
use fearless_simd::u32x8;
use gather::Gather;

use crate::graph::ROW_PADDING;
use crate::simd::{LANES, count, counting, pack, prefetch, vectorised};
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
        vectorised!(simd => self.grow::<{ keep::NONE }>(simd, roots, delta, |_| Ok(())).map(drop))
    }

    /// Finds the ball and its shortest-path [`arcs`](Self::arcs).
    pub fn grow_paths(&mut self, root: u32, delta: u8) -> Result<()> {
        vectorised!(simd => self.grow::<{ keep::FORWARD }>(simd, &[root], delta, |_| Ok(())).map(drop))
    }

    /// Returns the first position whose row was not scanned.
    #[inline(always)]
    fn grow<const KEEP: u8>(
        &mut self,
        simd: impl Simd,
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
                    found.visit::<KEEP>(simd, &self.gather, level.end as u32)?;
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
        if self.base.checked_add(self.stamp.len() as u32).is_none() {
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

    /// Makes room for `count` more vertices and arcs, and for filler after them.
    #[inline(always)]
    fn prepare<const KEEP: u8>(&mut self, count: usize) -> Result<()> {
        self.vertex.make_room(self.len + count + LANES)?;
        if KEEP == keep::CYCLES {
            self.parent.make_room(self.len + count + LANES)?;
        }
        self.prepare_arcs(count)
    }

    #[inline(always)]
    fn prepare_arcs(&mut self, count: usize) -> Result<()> {
        self.arc_from.make_room(self.arc_count + count + LANES)?;
        self.arc_to.make_room(self.arc_count + count + LANES)?;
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

    /// Whether a vertex was seen before is too irregular to branch on. So one pass stamps the targets and notes
    /// their old stamps, and a second packs the vertices and arcs to keep, several at a time.
    #[inline(always)]
    fn visit<const KEEP: u8>(&mut self, simd: impl Simd, batch: &Gather, level_end: u32) -> Result<()> {
        self.prepare::<KEEP>(batch.targets().len())?;
        let (stamp, vertex, parent) = (&mut *self.stamp, &mut *self.vertex, &mut *self.parent);
        let (arc_from, arc_to) = (&mut *self.arc_from, &mut *self.arc_to);
        let (base, mut len, mut arcs) = (self.base, self.len, self.arc_count);
        // For a few targets, one plain loop is done before the vectors' results would arrive.
        if batch.targets().len() <= 2 * LANES {
            for (from, target) in batch.arcs() {
                // SAFETY: `stamp` has an entry for each target. `len` and `arcs` grow by at most one a target,
                // and `prepare` made room for that in each buffer that this `KEEP` uses.
                unsafe {
                    let stamp = stamp.get_unchecked_mut(target as usize);
                    let is_new = *stamp < base;
                    let to = std::hint::select_unpredictable(is_new, len as u32, stamp.wrapping_sub(base));
                    (*stamp, *vertex.get_unchecked_mut(len)) = (base + to, target);
                    if KEEP == keep::CYCLES {
                        *parent.get_unchecked_mut(len) = from;
                    }
                    (*arc_from.get_unchecked_mut(arcs), *arc_to.get_unchecked_mut(arcs)) = (from, to);
                    arcs += usize::from(match KEEP {
                        keep::FORWARD => to >= level_end,
                        keep::CYCLES => !is_new & (to > from),
                        _ => false,
                    });
                    len += usize::from(is_new);
                }
            }
            (self.len, self.arc_count) = (len, arcs);
            return Ok(());
        }
        let (mut next, mut unread) = (base + len as u32, arcs);
        for (note, &target) in arc_to[unread..].iter_mut().zip(batch.targets()) {
            // SAFETY: the targets are vertices, and `stamp` has an entry for each.
            let stamp = unsafe { stamp.get_unchecked_mut(target as usize) };
            let old = *stamp;
            (*note, *stamp) = (old, std::hint::select_unpredictable(old < base, next, old));
            next += u32::from(old < base);
        }
        for (from, targets, real) in batch.lanes(simd) {
            // SAFETY: `unread`, `len` and `arcs` grow by at most one a target. `prepare` made room for that
            // and for `LANES` more, in each buffer that this `KEEP` uses.
            unsafe {
                let old = u32x8::from_slice(simd, arc_to.get_unchecked(unread..unread + LANES));
                let (seen, mut to) = (old.simd_ge(base), old - base);
                let (new, mut kept) =
                    (real & !seen, real & seen & to.cast_signed().simd_gt(from.cast_signed()));
                pack(u32x8::load_array_ref(simd, targets), new, vertex, len);
                if KEEP == keep::CYCLES {
                    pack(from, new, parent, len);
                } else if KEEP == keep::FORWARD {
                    to = (counting(simd) + len as u32).expand_merge(new, to);
                    kept = real & to.simd_ge(level_end);
                }
                if KEEP != keep::NONE {
                    pack(from, kept, arc_from, arcs);
                    pack(to, kept, arc_to, arcs);
                    arcs += count(kept);
                }
                (len, unread) = (len + count(new), unread + LANES);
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

#[cfg(target_arch = "x86_64")]
#[test]
fn processors_without_avx2_find_the_same() {
    let level = fearless_simd::Level::new();
    finds_as_usual(level.as_sse2().unwrap());
    level.as_sse4_2().into_iter().for_each(finds_as_usual);
}

#[cfg(all(test, target_arch = "x86_64"))]
fn finds_as_usual(simd: impl Simd) {
    let job = Job::new();
    let edges: Vec<_> = (0..900u32).map(|edge| (edge * edge % 293, edge * 7 % 300)).collect();
    let graph = Graph::from_edges(edges, None, &job).unwrap();
    let [mut usual, mut narrow] = [(); 2].map(|()| Ball::new(&graph, &job).unwrap());
    let [mut usual_blocks, mut narrow_blocks] = [(); 2].map(|()| Blocks::new(&job));
    for (root, delta) in (0..300).zip([1, 2, 3].into_iter().cycle()) {
        usual.grow_paths(root, delta).unwrap();
        narrow.grow::<{ keep::FORWARD }>(simd, &[root], delta, |_| Ok(())).unwrap();
        assert_eq!((usual.vertices(), usual.arcs()), (narrow.vertices(), narrow.arcs()));
        usual_blocks.find(&mut usual, root, delta).unwrap();
        narrow_blocks.grow_and_split(simd, &mut narrow, root, delta).unwrap();
        assert_eq!(
            (usual_blocks.links(), usual_blocks.heads()),
            (narrow_blocks.links(), narrow_blocks.heads())
        );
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
