//! Counts the cycles of one top onto their edges.
//!
//! Each cycle is walked in both directions, so a walk credits only the edges of its first half. The second
//! half is then only counted, and its last two edges are never walked.

use bytemuck::{Pod, Zeroable};

use super::edge_sums::EdgeSums;
use super::ranked::Ranked;
use crate::simd::prefetch;
use crate::{Buffer, Job, Result};

/// The work of extending a path, beside one for each arc that it scans.
pub(super) const PATH_WORK: usize = 12;

/// How many rows ahead of a scan they are brought into the cache.
const LOOK_AHEAD: usize = 4;

/// What a vertex is to the current top. Zero for those that are far from it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Mark {
    /// Neighbours that it shares with the top, below the top and off the path.
    closings: u32,
    /// From the top, through lower ranks.
    distance: u16,
    on_path: u16,
}

/// The vertices below a top that are near enough to lie on the second half of its cycles.
pub(super) struct Surroundings {
    max_length: usize,
    marks: Buffer<Mark>,
    marked: Buffer<u32>,
    len: usize,
}

impl Surroundings {
    pub fn new(graph: &Ranked, max_length: usize, job: &Job) -> Result<Self> {
        let marks = Buffer::zeroed(graph.num_nodes(), job)?;
        Ok(Self { max_length, marks, marked: Buffer::zeroed(graph.num_nodes(), job)?, len: 0 })
    }

    /// Marks the surroundings of `top` in place of the last, and returns the work.
    pub fn find(&mut self, graph: &Ranked, top: u32) -> usize {
        let (marks, marked) = (&mut *self.marks, &mut *self.marked);
        marked[..self.len].iter().for_each(|&vertex| marks[vertex as usize] = Mark::zeroed());
        let (mut len, mut work) = (0, 0);
        for &vertex in &graph.target[graph.downward(top)] {
            (marks[vertex as usize].distance, marked[len]) = (1, vertex);
            len += 1;
        }
        let mut level = 0..len;
        for distance in 2..=((self.max_length as u16 - 1) / 2).max(2) {
            for at in level.clone() {
                if at + LOOK_AHEAD < level.end {
                    prefetch(&graph.target, graph.arcs(marked[at + LOOK_AHEAD]).start);
                }
                for (_, vertex) in graph.below(graph.arcs(marked[at]), top) {
                    let mark = &mut marks[vertex];
                    let is_new = mark.distance == 0;
                    mark.closings += u32::from(distance == 2);
                    mark.distance = std::hint::select_unpredictable(is_new, distance, mark.distance);
                    // The top is never marked, so there is room for one more.
                    marked[len] = vertex as u32;
                    len += usize::from(is_new);
                    work += 1;
                }
            }
            level = level.end..len;
        }
        self.len = len;
        work + len
    }

    /// Whether a path that reaches `vertex` after `steps` edges might still return to the top in time.
    #[inline]
    pub fn can_return(&self, vertex: usize, steps: usize) -> bool {
        let left = self.max_length - steps;
        steps <= left || (1..=left).contains(&usize::from(self.marks[vertex].distance))
    }
}

/// One thread's counting.
pub(super) struct Counter<'a> {
    graph: &'a Ranked,
    job: &'a Job,
    sums: EdgeSums<'a>,
    max_length: usize,
    top: u32,
    /// For triangles: the place of each of the top's downward arcs, from 1, at its target.
    place: Buffer<u32>,
    /// For triangles: how many each of those arcs has. Entry 0 takes the misses, to spare a branch.
    triangles: Buffer<u64>,
    near: Surroundings,
    /// A row for each edge of the path: by length, the cycles that start with the path up to that edge.
    found: Vec<u64>,
    work: usize,
}

impl<'a> Counter<'a> {
    pub fn new(graph: &'a Ranked, max_length: usize, sums: EdgeSums<'a>, job: &'a Job) -> Result<Self> {
        Ok(Self {
            graph,
            job,
            sums,
            max_length,
            top: 0,
            place: Buffer::zeroed(graph.num_nodes(), job)?,
            triangles: Buffer::empty(job),
            near: Surroundings::new(graph, max_length, job)?,
            found: vec![0; (max_length + 1) * (max_length + 1)],
            work: 0,
        })
    }

    /// Adds the cycles whose top is `top` to the sums, and returns the work.
    pub fn count_from(&mut self, top: u32) -> Result<usize> {
        let first_arcs = self.graph.downward(top);
        if first_arcs.len() < 2 {
            return Ok(1);
        }
        (self.top, self.work) = (top, 0);
        self.count_triangles()?;
        if self.max_length > 3 {
            self.work += self.near.find(self.graph, top);
            for arc in first_arcs.clone() {
                if arc + LOOK_AHEAD < first_arcs.end {
                    let start = self.graph.arcs(self.graph.target[arc + LOOK_AHEAD]).start;
                    prefetch(&self.graph.target, start);
                    prefetch(&self.graph.edge, start);
                }
                if self.extend(self.graph.target[arc] as usize, 1)? {
                    self.credit_found(arc, 1, false);
                }
            }
        }
        Ok(self.work)
    }

    fn count_triangles(&mut self) -> Result<()> {
        let (graph, arcs) = (self.graph, self.graph.downward(self.top));
        let lower = &graph.target[arcs.clone()];
        self.triangles.make_room(lower.len() + 1)?;
        (1..).zip(lower).for_each(|(place, &vertex)| self.place[vertex as usize] = place);
        for (own_place, arc) in (1..).zip(arcs.clone()) {
            if let Some(&soon) = lower.get(own_place + LOOK_AHEAD) {
                let (higher, first_edge) = graph.upward(soon);
                prefetch(higher, 0);
                self.sums.prefetch(first_edge);
            }
            // The third vertex ranks between the other two, so its arc comes before the one to the top.
            let (higher, first_edge) = graph.upward(graph.target[arc]);
            let edges = first_edge..graph.edge[arc] as usize;
            self.add_work(edges.len() + 1)?;
            let (places, triangles, sums, mut own) = (&*self.place, &mut *self.triangles, self.sums, 0);
            for (edge, &third) in edges.zip(higher) {
                let place = places[third as usize] as usize;
                triangles[place] += 1;
                own += u64::from(place != 0);
                sums.add(edge, 3, u64::from(place != 0));
            }
            triangles[own_place] += own;
        }
        for (place, arc) in (1..).zip(arcs) {
            let count = std::mem::take(&mut self.triangles[place]);
            self.credit(arc, 3, count);
            self.place[graph.target[arc] as usize] = 0;
        }
        Ok(())
    }

    /// Finds the cycles that start with the current path, which reaches `end` after `steps` edges, and have
    /// at least three edges more. Returns whether there are any.
    #[inline(always)]
    fn extend(&mut self, end: usize, steps: usize) -> Result<bool> {
        let arcs = self.graph.arcs(end as u32);
        if arcs.len() == 1 {
            return Ok(false);
        }
        self.add_work(PATH_WORK + arcs.len())?;
        // A neighbour of the top closes no cycle while it is on the path.
        let closes = u32::from(self.near.marks[end].distance == 1);
        let (length, row) = (steps + 3, self.found_row(steps));
        if length == self.max_length {
            let count = self.close(end, steps, closes);
            self.found[row + length] += count;
            return Ok(count != 0);
        }
        self.branch(end, steps, closes)
    }

    /// Tries each next edge. Apart from `extend`, so that dead ends and last steps cost no call.
    fn branch(&mut self, end: usize, steps: usize, closes: u32) -> Result<bool> {
        let (graph, top, arcs) = (self.graph, self.top, self.graph.arcs(end as u32));
        let (length, row) = (steps + 3, self.found_row(steps));
        self.near.marks[end].on_path = 1;
        if closes == 1 {
            graph.below(arcs.clone(), top).for_each(|(_, next)| self.near.marks[next].closings -= 1);
        }
        let (next_row, mut any) = (self.found_row(steps + 1), false);
        for (arc, next) in graph.below(arcs.clone(), top) {
            let mark = self.near.marks[next];
            if mark.on_path == 0 && self.near.can_return(next, steps + 1) {
                self.found[next_row + length] += u64::from(mark.closings);
                let found = self.extend(next, steps + 1)? | (mark.closings != 0);
                any |= found;
                if found && next_row != row {
                    self.credit_found(arc, steps + 1, end < next);
                }
            }
        }
        if closes == 1 {
            graph.below(arcs, top).for_each(|(_, next)| self.near.marks[next].closings += 1);
        }
        self.near.marks[end].on_path = 0;
        Ok(any)
    }

    /// The last step, which takes most of the time: how many of the longest cycles start with the path.
    #[inline]
    fn close(&self, end: usize, steps: usize, closes: u32) -> u64 {
        let marks = &*self.near.marks;
        let counts = self.graph.below(self.graph.arcs(end as u32), self.top).map(|(arc, next)| {
            let mark = marks[next];
            let count = std::hint::select_unpredictable(mark.on_path == 0, mark.closings - closes, 0);
            (arc, next, u64::from(count))
        });
        if self.max_length > 5 {
            return counts.map(|(.., count)| count).sum();
        }
        let (mut total, sums, edges, length) = (0, self.sums, &*self.graph.edge, self.max_length);
        for (arc, next, count) in counts {
            total += count;
            if in_first_half(steps + 1, length, end < next) {
                sums.add(edges[arc] as usize, length, count);
            }
        }
        total
    }

    /// Edges past the middle of the longest cycle get no credit, so they need no row of their own.
    #[inline]
    fn found_row(&self, steps: usize) -> usize {
        steps.min(self.max_length.div_ceil(2)) * (self.max_length + 1)
    }

    /// Credits `arc`, the path's edge number `steps`, and hands its cycles on to the edge before it.
    #[inline]
    fn credit_found(&mut self, arc: usize, steps: usize, rises: bool) {
        let (row, row_before) = (self.found_row(steps), self.found_row(steps - 1));
        for length in steps + 2..=self.max_length {
            let count = std::mem::take(&mut self.found[row + length]);
            self.found[row_before + length] = self.found[row_before + length].wrapping_add(count);
            if count != 0 && in_first_half(steps, length, rises) {
                self.credit(arc, length, count);
            }
        }
    }

    #[inline]
    fn credit(&self, arc: usize, length: usize, count: u64) {
        self.sums.add(self.graph.edge[arc] as usize, length, count);
    }

    #[inline]
    fn add_work(&mut self, work: usize) -> Result<()> {
        self.work += work;
        self.job.poll_by_work(self.work, work)
    }
}

/// The middle edge of an odd cycle is in the first half of the walk along which its rank `rises`.
#[inline]
fn in_first_half(steps: usize, length: usize, rises: bool) -> bool {
    2 * steps <= length + usize::from(rises)
}
