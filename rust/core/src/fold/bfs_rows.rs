//! A vertex's rows of the bfs aggregate. All of them come from its own ball.
//!
//! In the search from v, h(w) reaches u along each shortest path from w, if w lies between v and u. Seen from
//! u, those v are w's descendants. So with w at distance k and r_j(w) descendants j levels further out,
//! u takes `paths(w) · r_j(w) · h(w)` under the weights from max(j, 1) to j + k.
//!
//! The level at distance b thus enters one row only, as Σ paths(w)·h(w). With y(x) the sum of h over x's
//! neighbours, that is Σ paths(x)·y(x) over the level before, less the walks that turn back inside. This
//! *factored* form has no entry for level b. A row takes it if it is shorter and keeps its digits.

use std::marker::PhantomData;
use std::ops::Range;

use super::context::{Context, SEARCH_STAGE, STAGE, log_count};
use super::folding::{Fanout, Real};
use super::matrix::Columns;
use super::outer_level::OuterLevel;
use super::sampling::{Systematic, merge_draws, uniform};
use crate::runtime::{map_slices, part_count};
use crate::{Ball, Buffer, Piece, Ragged, Result, Visitor};

/// Past this many walks a row stays plain, so that a count which `f64` holds exactly is not lost in a larger sum.
const MAX_WALKS: f64 = (1u64 << 44) as f64;

/// How many times the difference that is left of them a factored row's sums may be. A longer row gathers more
/// rounding, and its mean varies less between channels, which is all that a LayerNorm keeps.
fn max_cancellation(len: usize) -> f64 {
    (8192.0 / len as f64).clamp(8.0, 128.0)
}

/// How the level at distance δ is found and written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outermost {
    /// It is part of the ball.
    Searched,
    /// It is scanned, and rows may be factored.
    Factored,
    /// It is scanned, and drawn from.
    Sampled,
}

pub(super) struct RowWriter<'a, T> {
    context: &'a Context<'a>,
    pub outermost: Outermost,
    /// y(x) where all states are 1. Empty unless factored.
    sum_sizes: Buffer<f64>,
    coefficient: PhantomData<T>,
}

impl<'a, T> RowWriter<'a, T> {
    pub fn new(context: &'a Context<'a>, outermost: Outermost) -> Result<Self> {
        let &Context { graph, job, .. } = context;
        let count = if outermost == Outermost::Factored { graph.num_nodes() } else { 0 };
        let mut sum_sizes = Buffer::zeroed(count, job)?;
        map_slices(job, STAGE, &mut sum_sizes, part_count(job, count), |first, sizes| {
            for (size, vertex) in sizes.iter_mut().zip(first as u32..) {
                *size = graph.neighbours(vertex).iter().map(|&neighbour| context.scale(neighbour)).sum();
            }
            Ok(())
        })?;
        Ok(Self { context, outermost, sum_sizes, coefficient: PhantomData })
    }

    pub fn terms(&self) -> usize {
        let depth = self.context.depth();
        if self.context.fold.scaled { 1 + depth * (depth - 1) / 2 } else { depth * (depth + 1) / 2 }
    }
}

impl<'a, T: Real> Visitor for RowWriter<'a, T> {
    const STAGE: &'static str = SEARCH_STAGE;
    type Scratch = PathCounts<'a>;
    type Sink = Ragged<4>;

    fn scratch(&self) -> Result<PathCounts<'a>> {
        PathCounts::new(self.context, self.outermost != Outermost::Searched)
    }

    #[inline]
    fn visit(&self, _: usize, ball: &Ball, counts: &mut PathCounts, piece: &mut Piece<4>) -> Result<usize> {
        let (scaled, work) = (self.context.fold.scaled, counts.count(ball)?);
        for last in 1..=self.context.depth() {
            let roots = counts.level_size(ball, last) as f64;
            if scaled {
                piece.extend(Columns::<T>::EXTRA, &[log_count(roots)])?;
            }
            for first in 1..=if scaled { (last - 1).max(1) } else { last } {
                counts.row.clear();
                if roots > 0.0 && first < last {
                    counts.gather_level(ball, last - first, first);
                } else if roots > 0.0 && !scaled {
                    counts.row.push((ball.vertices()[0], roots));
                }
                self.write_row(ball, (first, last), counts, piece)?;
            }
        }
        counts.finish(ball);
        Ok(work)
    }
}

impl<T: Real> RowWriter<'_, T> {
    /// Writes the row of the weights from `first` to `last`, given its entries from an inner level.
    #[inline]
    fn write_row(
        &self,
        ball: &Ball,
        (first, last): (usize, usize),
        counts: &mut PathCounts,
        piece: &mut Piece<4>,
    ) -> Result<()> {
        let context = self.context;
        // Under W₁⋯W_last, the vertices at distance `last` also speak as their own roots. As many paths end
        // there as leave the level before, and those are what the inner entries count.
        let (inner, outer_size) =
            (counts.row.iter().map(|entry| entry.1).sum(), counts.level_size(ball, last));
        let (outer_size, total) = match (first, last) {
            (1, 1) => (outer_size, inner + outer_size as f64),
            (1, _) => (outer_size, 2.0 * inner),
            _ => (0, inner),
        };
        let mut listed = 0..0;
        if let Some(fanout) = context.fold.fanout
            && counts.row.len() + outer_size > fanout.size.get() as usize
        {
            counts.draw(ball, (first, last), total, fanout);
        } else if outer_size > 0
            && !(self.outermost == Outermost::Factored && self.factor(ball, last, counts))
        {
            listed = counts.list_level(ball, last)?;
        }

        let len = counts.row.len() + listed.len();
        let listed =
            ball.vertices()[listed.clone()].iter().copied().zip(counts.paths[listed].iter().copied());
        let entries = counts.row.iter().copied().chain(listed);
        if !context.fold.scaled {
            entries.clone().for_each(|(_, count)| context.note_coefficient(count));
            return Columns::<T>::write(piece, len, entries).map(drop);
        }
        if !total.is_finite() {
            context.note_coefficient(total);
        }
        let share = total.recip();
        Columns::<T>::write(piece, len, entries.map(|(w, count)| (w, count * share * context.scale(w))))?;
        piece.extend(Columns::<T>::EXTRA, &[log_count(total)])
    }

    /// Turns the row into the factored one that includes the level at `distance`, if that is the better.
    fn factor(&self, ball: &Ball, distance: usize, counts: &mut PathCounts) -> bool {
        let (context, vertices, frontier) = (self.context, ball.vertices(), ball.level(distance - 1));
        let sum_of = |vertex: u32| context.graph.num_nodes() as u32 + vertex;
        if distance == 1 {
            counts.row.push((sum_of(vertices[0]), 1.0));
            return true;
        }
        if counts.level_size(ball, distance) <= frontier.len() + ball.level(distance - 2).len() {
            return false;
        }
        // A vertex without children is left out of both sums: all its walks turn back.
        let parents = frontier.clone().filter(|&position| counts.children[position] > 0);
        let Some(outer) = &counts.outer else { return false };
        counts.returning.clear();
        counts.returning.resize(frontier.end, 0.0);
        let mut gross = 0.0;
        for parent in parents.clone() {
            let (row, paths) = (outer.onward(vertices[parent]), counts.paths[parent]);
            gross += paths * self.sum_sizes[vertices[parent] as usize];
            let turn_back = |neighbour: u32| {
                if let Some(walks) = counts.returning.get_mut(outer.position(neighbour)) {
                    *walks += paths;
                }
            };
            if distance == context.depth() {
                outer.inward(parent - frontier.start).iter().map(|&at| row[at as usize]).for_each(turn_back);
            } else {
                row.iter().copied().for_each(turn_back);
            }
        }
        let mut net = gross;
        counts.factored.clear();
        for (position, (&vertex, &returning)) in vertices.iter().zip(&counts.returning).enumerate() {
            let own = if position < frontier.start { 0 } else { counts.children[position] };
            let coefficient = counts.paths[position] * f64::from(own) - returning;
            if coefficient != 0.0 {
                net += coefficient * context.scale(vertex);
                counts.factored.push((vertex, coefficient));
            }
        }
        let keeps_digits = gross <= max_cancellation(frontier.len()) * net && gross < MAX_WALKS;
        if keeps_digits {
            counts.factored.extend(parents.map(|parent| (sum_of(vertices[parent]), counts.paths[parent])));
            std::mem::swap(&mut counts.row, &mut counts.factored);
        }
        keeps_digits
    }
}

/// One thread's counts for the ball at hand, by position.
pub(super) struct PathCounts<'a> {
    context: &'a Context<'a>,
    /// The scan of the outermost level, unless that is searched.
    outer: Option<OuterLevel<'a>>,
    outer_size: usize,
    paths: Buffer<f64>,
    /// r_1(p), for the levels below δ.
    children: Buffer<u32>,
    /// Where the arcs from a position start.
    first_arc: Buffer<u32>,
    /// r_j(p) for j ≥ 2, at `p * stride + j`.
    descendants: Buffer<u32>,
    stride: usize,
    /// The last ancestor to reach each position.
    reached_by: Buffer<u32>,
    queue: Buffer<u32>,
    /// The row being written, and room to make others of it.
    row: Vec<(u32, f64)>,
    factored: Vec<(u32, f64)>,
    returning: Vec<f64>,
    drawn: Vec<u32>,
}

impl<'a> PathCounts<'a> {
    fn new(context: &'a Context<'a>, scans: bool) -> Result<Self> {
        let [children, first_arc, descendants, reached_by, queue] =
            std::array::from_fn(|_| Buffer::empty(context.job));
        Ok(Self {
            context,
            outer: scans.then(|| OuterLevel::new(context)).transpose()?,
            outer_size: 0,
            paths: Buffer::empty(context.job),
            children,
            first_arc,
            descendants,
            stride: 0,
            reached_by,
            queue,
            row: Vec::new(),
            factored: Vec::new(),
            returning: Vec::new(),
            drawn: Vec::new(),
        })
    }

    /// The last level that is read from the ball. A stored ball may go on past it.
    #[inline]
    fn searched_depth(&self) -> usize {
        self.context.depth() - usize::from(self.outer.is_some())
    }

    #[inline]
    fn level_size(&self, ball: &Ball, distance: usize) -> usize {
        if distance > self.searched_depth() { self.outer_size } else { ball.level(distance).len() }
    }

    /// Counts the paths to each position and its descendants. Returns the work done.
    #[inline]
    fn count(&mut self, ball: &Ball) -> Result<usize> {
        let frontier = ball.level(self.searched_depth());
        let len = frontier.end;
        self.paths.make_room(len)?;
        self.children.make_room(len)?;
        let (paths, children) = (&mut self.paths[..len], &mut self.children[..len]);
        paths.fill(0.0);
        paths[0] = 1.0;
        children.fill(0);
        let arcs = ball.arcs().0.iter().zip(ball.arcs().1);
        for (&from, &to) in arcs.take_while(|&(&from, &to)| (from.max(to) as usize) < len) {
            paths[to as usize] += paths[from as usize];
            children[from as usize] += 1;
        }
        let Some(outer) = &mut self.outer else { return Ok(len + self.count_descendants(ball)?) };
        let (before, parents) = (outer.work, &ball.vertices()[frontier.clone()]);
        outer.enter(&ball.vertices()[..len]);
        self.outer_size = outer.scan(parents)?;
        for (index, (children, &parent)) in children[frontier].iter_mut().zip(parents).enumerate() {
            *children = (outer.onward(parent).len() - outer.inward(index).len()) as u32;
        }
        // Scanned arcs are several times as cheap as searched ones.
        Ok(len + (outer.work - before) / 4 + self.count_descendants(ball)?)
    }

    fn finish(&mut self, ball: &Ball) {
        let inner = &ball.vertices()[..ball.level(self.searched_depth()).end];
        self.outer.iter_mut().for_each(|outer| outer.leave(inner));
    }

    /// Walks out from each inner position in turn. Returns the arcs followed.
    #[inline]
    fn count_descendants(&mut self, ball: &Ball) -> Result<usize> {
        let searched = self.searched_depth().min(ball.depth());
        let (depth, len) = (searched + usize::from(self.outer_size > 0), ball.level(searched).end);
        if depth < 3 {
            return Ok(0);
        }
        self.stride = depth;
        self.descendants.make_room(ball.level(depth - 2).end * depth)?;
        self.first_arc.make_room(len)?;
        self.reached_by.make_room(len)?;
        self.queue.make_room(len + 2)?;
        self.first_arc.iter_mut().zip(&self.children[..ball.level(searched).start]).fold(
            0,
            |start, (first, count)| {
                *first = start;
                start + count
            },
        );
        let (reached_by, queue) = (&mut self.reached_by[..len], &mut *self.queue);
        reached_by.fill(0);
        let (first_arc, counts) = (&*self.first_arc, &*self.children);
        // A damaged stored ball may lead anywhere.
        let arcs = &ball.arcs().1[..counts[..ball.level(searched).start].iter().sum::<u32>() as usize];
        let children = |at: usize| {
            arcs.get(first_arc[at] as usize..first_arc[at] as usize + counts[at] as usize).unwrap_or_default()
        };
        let (mut visits, mut polled) = (0, 0);
        for distance in 1..=depth - 2 {
            for ancestor in ball.level(distance) {
                let (mut start, mut end) = (0, 1);
                queue[0] = ancestor as u32;
                let descendants = &mut self.descendants[ancestor * depth..][..depth];
                for count in &mut descendants[1..=searched - distance] {
                    let parents = std::mem::replace(&mut start, end)..end;
                    for parent in parents {
                        let children = children(queue[parent] as usize);
                        visits += children.len();
                        for &child in children {
                            let seen_by = std::mem::replace(&mut reached_by[child as usize], ancestor as u32);
                            queue[end] = child;
                            end += usize::from(seen_by != ancestor as u32);
                        }
                    }
                    *count = (end - start) as u32;
                }
                if let Some(outer) = self.outer.as_mut().filter(|_| depth > searched) {
                    let parents = queue[start..end].iter().filter(|&&at| counts[at as usize] > 0);
                    let found = outer.count(parents.map(|&at| ball.vertices()[at as usize]))?;
                    descendants[depth - distance] = found as u32;
                }
                if visits - polled > 1 << 20 {
                    polled = visits;
                    self.context.job.poll()?;
                }
            }
        }
        Ok(visits)
    }

    /// Starts the row with the level at `distance`, as heard from the roots that lie `further` out.
    #[inline]
    fn gather_level(&mut self, ball: &Ball, distance: usize, further: usize) {
        let level = ball.level(distance);
        self.row.resize(level.len(), (0, 0.0));
        let mut kept = 0;
        for position in level {
            let roots = match further {
                1 => self.children[position],
                _ => self.descendants[position * self.stride + further],
            };
            self.row[kept] = (ball.vertices()[position], self.paths[position] * f64::from(roots));
            kept += usize::from(roots > 0);
        }
        self.row.truncate(kept);
    }

    /// The positions of the level at `distance`. A scanned level has none, and joins the row instead.
    #[inline]
    fn list_level(&mut self, ball: &Ball, distance: usize) -> Result<Range<usize>> {
        let Some(outer) = self.outer.as_mut().filter(|_| distance == self.context.depth()) else {
            return Ok(ball.level(distance));
        };
        let frontier = ball.level(distance - 1);
        outer.list(&ball.vertices()[frontier.clone()], &self.paths[frontier], &mut self.row).map(|()| 0..0)
    }

    /// Replaces the row by a draw from it and, if `first` is 1, from the level at distance `last`.
    fn draw(&mut self, ball: &Ball, (first, last): (usize, usize), total: f64, fanout: Fanout) {
        let (vertices, drawn) = (ball.vertices(), &mut self.drawn);
        let start = uniform(fanout.seed, [vertices[0].into(), (first << 8 | last) as u64]);
        let mut points = Systematic::new(total, fanout.size.get() as usize, start);
        drawn.clear();
        self.row.iter().for_each(|&(vertex, count)| points.pass(1, count, |_| drawn.push(vertex)));
        match &self.outer {
            _ if first > 1 => {}
            Some(outer) if last == self.context.depth() => {
                for (index, parent) in ball.level(last - 1).enumerate() {
                    let pick = |rank| drawn.push(outer.child(index, vertices[parent], rank));
                    points.pass(self.children[parent] as usize, self.paths[parent], pick);
                }
            }
            _ => ball.level(last).for_each(|at| points.pass(1, self.paths[at], |_| drawn.push(vertices[at]))),
        }
        merge_draws(drawn, points.step, &mut self.row);
    }
}
