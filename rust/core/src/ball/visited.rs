//! The vertices and arcs that one search has met. All unchecked indexing of the search is here.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::gather::Gather;
use crate::graph::ROW_PADDING;
use crate::simd::{LANES, Lanes, count, counting, look_up, pack, prefetch};
use crate::{Buffer, Graph, Job, Result};

/// Neighbours whose ids are this far apart are unlikely to be in the cache together.
const SCATTERED: u32 = 1 << 14;

/// A row this many times as long as the vertices sought in it is searched rather than scanned.
pub(super) const HUB_FACTOR: usize = 16;

/// Which arcs a search records, beside the vertices.
pub(super) mod keep {
    pub const NONE: u8 = 0;
    /// Those that lead one step further from the root.
    pub const FORWARD: u8 = 1;
    /// Each vertex's parent, and once each other edge that a scan meets.
    pub const CYCLES: u8 = 2;
}

/// Takes 4 bytes a vertex, plus room for its largest ball.
// Unchecked indexing rests on this: `stamp` has an entry for each vertex of `graph`, and none is as high as
// `base + len`; `batch` holds only vertices of `graph`, beside positions below `len`; and both ends of each of
// the first `arc_count` arcs are below `len`.
pub(super) struct Visited<'a> {
    batch: Box<Gather>,
    graph: &'a Graph,
    job: &'a Job,
    /// `base + position` for the ball's vertices; anything lower for the others.
    stamp: Buffer<u32>,
    base: u32,
    searches: usize,
    len: usize,
    vertex: Buffer<u32>,
    parent: Buffer<u32>,
    arc_count: usize,
    arc_from: Buffer<u32>,
    arc_to: Buffer<u32>,
    scanned: usize,
}

/// Every stamp is below `base`.
struct SpareStamps {
    stamp: Buffer<u32>,
    base: u32,
}

impl Drop for Visited<'_> {
    /// After a few searches of a large graph, making the stamps would be most of the next call's time.
    fn drop(&mut self) {
        if self.stamp.len() > 4096 + 64 * self.searches {
            let stamp = std::mem::replace(&mut self.stamp, Buffer::empty(self.job));
            self.graph.spare_scratch().offer(SpareStamps { stamp, base: self.base + self.len as u32 });
        }
    }
}

impl<'a> Visited<'a> {
    pub fn new(graph: &'a Graph, job: &'a Job) -> Result<Self> {
        let (stamp, base) = match graph.spare_scratch().take() {
            Some(SpareStamps { stamp, base }) => (stamp.charged_to(job)?, base),
            None => (Buffer::zeroed(graph.num_nodes(), job)?, 1),
        };
        Ok(Self {
            batch: Gather::new(),
            graph,
            job,
            stamp,
            base,
            searches: 0,
            len: 0,
            vertex: Buffer::zeroed(1, job)?,
            parent: Buffer::zeroed(1, job)?,
            arc_count: 0,
            arc_from: Buffer::empty(job),
            arc_to: Buffer::empty(job),
            scanned: 0,
        })
    }

    #[inline(always)]
    pub fn graph(&self) -> &'a Graph {
        self.graph
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn vertices(&self) -> &[u32] {
        &self.vertex[..self.len]
    }

    /// Under `keep::CYCLES`, each position's parent.
    #[inline(always)]
    pub fn parents(&self) -> &[u32] {
        &self.parent[..self.len]
    }

    #[inline(always)]
    pub fn position(&self, vertex: u32) -> Option<usize> {
        Some(self.stamp[vertex as usize].wrapping_sub(self.base) as usize)
            .filter(|&position| position < self.len)
    }

    #[inline(always)]
    pub fn work(&self) -> usize {
        8 + self.len + self.scanned
    }

    #[inline(always)]
    pub fn restart(&mut self, roots: &[u32]) -> Result<()> {
        self.base += self.len as u32;
        if self.base.checked_add(self.stamp.len() as u32).is_none() {
            self.stamp.fill(0);
            self.base = 1;
        }
        (self.len, self.arc_count, self.scanned) = (0, 0, 0);
        self.batch.clear();
        self.searches += 1;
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
        self.job.poll_by_work(self.scanned, count)
    }

    /// The root's neighbours are all new, so they need no look-up.
    #[inline(always)]
    pub fn add_first_level<const KEEP: u8>(&mut self) -> Result<()> {
        let row = self.graph.neighbours(self.vertex[0]);
        assert_eq!(self.len, 1);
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
    pub fn prefetch_for_next_roots(&self) {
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

    /// Takes the next batch of arcs from the rows of `positions`, each cut down by `clip`. Returns false once
    /// the last has been taken.
    #[inline(always)]
    pub fn gather<const WINDOW: usize>(
        &mut self,
        mut positions: impl FnMut() -> Option<u32>,
        mut clip: impl FnMut(u32, Range<usize>) -> Range<usize>,
    ) -> bool {
        let (vertices, offsets) = (&self.vertex[..self.len], self.graph.csr().0);
        self.batch.fill::<WINDOW>(
            self.graph,
            #[inline(always)]
            || {
                let position = positions()?;
                let vertex = vertices[position as usize] as usize;
                // SAFETY: the ball's vertices are the graph's.
                let row = unsafe {
                    *offsets.get_unchecked(vertex) as usize..*offsets.get_unchecked(vertex + 1) as usize
                };
                Some((position, clip(position, row)))
            },
        )
    }

    /// Adds the batch's new vertices, and the arcs to keep.
    ///
    /// Whether a vertex was seen before is too irregular to branch on. So one pass stamps the targets and notes
    /// their old stamps, and a second packs the vertices and arcs to keep, several at a time.
    #[inline(always)]
    pub fn visit<const KEEP: u8>(&mut self, simd: impl Simd, level_end: u32) -> Result<()> {
        self.prepare::<KEEP>(self.batch.targets().len())?;
        let batch = &*self.batch;
        let (stamp, vertex, parent) = (&mut *self.stamp, &mut *self.vertex, &mut *self.parent);
        let (arc_from, arc_to) = (&mut *self.arc_from, &mut *self.arc_to);
        let (base, mut len, mut arcs) = (self.base, self.len, self.arc_count);
        // For a few targets, one plain loop is done before the vectors' results would arrive: without it,
        // tiny balls take 10 to 15% longer.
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
    pub fn arcs(&self) -> (&[u32], &[u32]) {
        (&self.arc_from[..self.arc_count], &self.arc_to[..self.arc_count])
    }

    #[inline(always)]
    pub fn clear_arcs(&mut self) {
        self.arc_count = 0;
    }

    /// Takes the arcs away, to be sifted.
    #[inline(always)]
    pub fn take_arcs(&mut self) -> (impl Iterator<Item = ArcGroup<'_>>, &[u32]) {
        // The arcs are filled up to whole lanes with loops at the root, which the sifting drops.
        let (len, arcs) = (self.len.max(1), std::mem::take(&mut self.arc_count));
        let [from, to] = [&mut self.arc_from, &mut self.arc_to].map(|ends| {
            ends[arcs..][..LANES].fill(0);
            ends[..arcs + LANES - 1].as_chunks().0.chunks(SIFT / LANES)
        });
        (from.zip(to).map(move |(from, to)| ArcGroup { from, to, len }), &self.parent[..len])
    }

    /// Keeps the batch's arcs that end at `shell_start` or later.
    #[inline(always)]
    pub fn keep_shell_arcs(&mut self, simd: impl Simd, shell_start: usize) -> Result<()> {
        self.prepare_arcs(self.batch.targets().len())?;
        let (stamp, arc_from, arc_to) = (&*self.stamp, &mut *self.arc_from, &mut *self.arc_to);
        let (base, first_stamp, mut arcs) =
            (self.base, self.base + shell_start.min(self.len) as u32, self.arc_count);
        for (from, targets, real) in self.batch.lanes(simd) {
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

    /// Drops the arcs from the `first` on that join a parent and its child.
    #[inline(always)]
    pub fn drop_tree_arcs(&mut self, first: usize) {
        let (from, to) = (&mut self.arc_from[..self.arc_count], &mut self.arc_to[..self.arc_count]);
        let (parent, mut kept) = (&*self.parent, first.min(from.len()));
        for arc in first..from.len() {
            let (a, b) = (from[arc], to[arc]);
            (from[kept], to[kept]) = (a, b);
            kept += usize::from(parent[a.max(b) as usize] != a.min(b));
        }
        self.arc_count = kept;
    }

    /// For a hub: looks each outermost vertex up in its row. Scanning would make a star's leaves quadratic.
    #[cold]
    pub fn search_shell_arcs(&mut self, hub: u32, shell_start: usize) -> Result<()> {
        self.prepare_arcs(self.len - shell_start)?;
        let row = self.graph.neighbours(self.vertices()[hub as usize]);
        let known = self.arc_count;
        for other in shell_start..self.len {
            (self.arc_from[self.arc_count], self.arc_to[self.arc_count]) = (hub, other as u32);
            self.arc_count += usize::from(row.binary_search(&self.vertex[other]).is_ok());
        }
        self.drop_tree_arcs(known);
        Ok(())
    }
}

/// Arcs that are sifted at a time. Fewer would waste loops, and more would be sifted by stale classes.
pub(super) const SIFT: usize = 64;

/// At most `SIFT` arcs, whose ends are below `len`.
pub(super) struct ArcGroup<'a> {
    from: &'a [Lanes],
    to: &'a [Lanes],
    len: usize,
}

impl ArcGroup<'_> {
    /// Copies the arcs whose ends differ in `class` to `open`, and counts them.
    #[inline(always)]
    pub fn sift(&self, simd: impl Simd, class: &[u32], [open_from, open_to]: &mut [[u32; SIFT]; 2]) -> usize {
        let (class, mut open) = (&class[..self.len], 0);
        for (from, to) in self.from.iter().zip(self.to) {
            // SAFETY: each end has an entry in `class`. `open` is at most the arcs before these, and with these
            // there are at most `SIFT`.
            unsafe {
                let apart = look_up(simd, class, from).simd_ne(look_up(simd, class, to));
                pack(u32x8::load_array_ref(simd, from), apart, open_from, open);
                pack(u32x8::load_array_ref(simd, to), apart, open_to, open);
                open += count(apart);
            }
        }
        open
    }
}

#[test]
fn stamps_start_again_before_they_overflow() {
    let job = Job::new();
    let graph = Graph::from_edges([(0, 1), (1, 2), (2, 3), (3, 4)], None, &job).unwrap();
    let mut visited = Visited::new(&graph, &job).unwrap();
    visited.base = u32::MAX - 20;
    for root in [1, 3].into_iter().cycle().take(20) {
        visited.restart(&[root]).unwrap();
        visited.add_first_level::<{ keep::NONE }>().unwrap();
        let positions = [root, root - 1, root + 1, 4 - root].map(|vertex| visited.position(vertex));
        assert_eq!(positions, [Some(0), Some(1), Some(2), None]);
    }
    assert!(visited.base < 100);
}
