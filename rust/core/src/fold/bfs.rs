//! Folds the bfs aggregate. All of u's rows come from u's own ball.
//!
//! In the search from v, h(w) reaches u along each shortest path from w, if w lies between v and u. Seen from
//! u, those v are w's descendants. So with w at distance k and r_j(w) descendants j levels further out,
//! u takes `paths(w) · r_j(w) · h(w)` under the weights from max(j, 1) to j + k.

use std::marker::PhantomData;

use super::folding::{Factor, Folded, Input, Real, log_count};
use super::rows::{Layout, Rows, check_size};
use crate::{Ball, Buffer, Piece, Ragged, Result, Roots, Visitor};

pub(super) fn fold<T: Real>(input: Input) -> Result<Folded<T>> {
    let Input { fold, graph, job, .. } = input;
    let (num_nodes, depth) = (graph.num_nodes(), fold.spec.delta as usize);
    check_size(num_nodes * (depth * (depth + 1) / 2))?;
    let mut traversal = input.traversal()?;
    let bytes = |ball: &Ball| ball.vertices().len() * (8 << usize::from(fold.transposes));
    let (factor, log_counts) = traversal.within_memory(Roots::From(0), &bytes, || {
        let table =
            traversal.run(&RowWriter(input, PhantomData::<T>), Roots::From(0), &Layout::<T>::sink())?;
        let (rows, log_counts) = Rows::from_table(table)?;
        let transposed = fold.transposes.then(|| rows.transposed(num_nodes, job)).transpose()?;
        Ok((Factor { rows, transposed }, log_counts))
    })?;
    let largest = traversal.scratches().fold(0.0, |largest, folder| folder.largest.max(largest));
    Ok(Folded { depth: fold.spec.delta, factors: vec![factor], log_counts, largest })
}

struct RowWriter<'a, T>(Input<'a>, PhantomData<T>);

impl<'a, T: Real> Visitor for RowWriter<'a, T> {
    const STAGE: &'static str = "folding";
    type Scratch = Folder<'a>;
    type Sink = Ragged<4>;

    fn scratch(&self) -> Result<Folder<'a>> {
        Ok(Folder::new(self.0))
    }

    #[inline]
    fn visit(&self, _: usize, ball: &Ball, folder: &mut Folder, piece: &mut Piece<4>) -> Result<usize> {
        folder.count_paths(ball)?;
        let visits = folder.count_descendants(ball)?;
        folder.write::<T>(ball, piece).map(|()| ball.vertices().len() + visits)
    }
}

/// One thread's scratch space, by position.
struct Folder<'a> {
    input: Input<'a>,
    paths: Buffer<f64>,
    /// The arcs from position p are `first_arc[p]..first_arc[p + 1]`. The outermost level has no entry.
    first_arc: Buffer<u32>,
    /// r_j(p) for j ≥ 2, at `p * depth + j`.
    descendants: Buffer<u32>,
    /// The last ancestor to reach each position.
    reached_by: Buffer<u32>,
    queue: Buffer<u32>,
    /// The entries of the row being written that come from an inner level.
    inner: Vec<(u32, f64)>,
    largest: f64,
}

impl<'a> Folder<'a> {
    fn new(input: Input<'a>) -> Self {
        let [first_arc, descendants, reached_by, queue] = std::array::from_fn(|_| Buffer::empty(input.job));
        let paths = Buffer::empty(input.job);
        Self { input, paths, first_arc, descendants, reached_by, queue, inner: Vec::new(), largest: 0.0 }
    }

    #[inline]
    fn count_paths(&mut self, ball: &Ball) -> Result<()> {
        let (len, parents) = (ball.vertices().len(), ball.level(ball.depth()).start);
        self.paths.make_room(len)?;
        self.first_arc.make_room(len + 1)?;
        let (paths, first_arc) = (&mut self.paths[..len], &mut self.first_arc[..=len]);
        paths.fill(0.0);
        paths[0] = 1.0;
        first_arc.fill(0);
        for (arc, (&from, &to)) in ball.arcs().0.iter().zip(ball.arcs().1).enumerate() {
            paths[to as usize] += paths[from as usize];
            first_arc[from as usize + 1] = arc as u32 + 1;
        }
        first_arc[..=parents].iter_mut().fold(0, |end, slot| {
            *slot = end.max(*slot);
            *slot
        });
        Ok(())
    }

    /// Walks out from each inner position in turn. Returns the arcs followed.
    #[inline]
    fn count_descendants(&mut self, ball: &Ball) -> Result<usize> {
        let (len, depth) = (ball.vertices().len(), ball.depth());
        if depth < 3 {
            return Ok(0);
        }
        self.descendants.make_room(ball.level(depth - 2).end * depth)?;
        self.reached_by.make_room(len)?;
        self.queue.make_room(len + 1)?;
        let (reached_by, queue, first_arc) =
            (&mut self.reached_by[..len], &mut *self.queue, &*self.first_arc);
        reached_by.fill(0);
        let children = |position: u32| {
            let arcs = first_arc[position as usize] as usize..first_arc[position as usize + 1] as usize;
            ball.arcs().1.get(arcs).unwrap_or_default()
        };
        let (mut visits, mut polled) = (0, 0);
        for distance in 1..=depth - 2 {
            for ancestor in ball.level(distance) {
                let (mut start, mut end) = (0, 1);
                queue[0] = ancestor as u32;
                for further in 1..=depth - distance {
                    let parents = std::mem::replace(&mut start, end)..end;
                    for parent in parents {
                        let children = children(queue[parent]);
                        visits += children.len();
                        for &child in children {
                            let seen_by = std::mem::replace(&mut reached_by[child as usize], ancestor as u32);
                            queue[end] = child;
                            end += usize::from(seen_by != ancestor as u32);
                        }
                    }
                    self.descendants[ancestor * depth + further] = (end - start) as u32;
                }
                if visits - polled > 1 << 20 {
                    polled = visits;
                    self.input.job.poll()?;
                }
            }
        }
        Ok(visits)
    }

    #[inline]
    fn write<T: Real>(&mut self, ball: &Ball, piece: &mut Piece<4>) -> Result<()> {
        let scaled = self.input.fold.scaled;
        for last in 1..=self.input.fold.spec.delta as usize {
            let roots = ball.level(last).len() as f64;
            if scaled {
                piece.extend(Layout::<T>::EXTRA, &[log_count(roots)])?;
            }
            for first in 1..=if scaled { (last - 1).max(1) } else { last } {
                self.inner.clear();
                if roots > 0.0 && first < last {
                    self.gather_inner(ball, last - first, first);
                } else if roots > 0.0 && !scaled {
                    self.inner.push((ball.vertices()[0], roots));
                }
                // Under W₁⋯W_last, the vertices at distance `last` also speak as their own roots.
                let outer = if first == 1 { ball.level(last) } else { 0..0 };
                self.write_row::<T>(&ball.vertices()[outer.clone()], outer.start, piece)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn gather_inner(&mut self, ball: &Ball, distance: usize, further: usize) {
        let (depth, level) = (ball.depth(), ball.level(distance));
        self.inner.resize(level.len(), (0, 0.0));
        let mut kept = 0;
        for position in level {
            let roots = match further {
                1 => self.first_arc[position + 1] - self.first_arc[position],
                _ => self.descendants[position * depth + further],
            };
            self.inner[kept] = (ball.vertices()[position], self.paths[position] * f64::from(roots));
            kept += usize::from(roots > 0);
        }
        self.inner.truncate(kept);
    }

    #[inline]
    fn write_row<T: Real>(&mut self, outer: &[u32], outer_start: usize, piece: &mut Piece<4>) -> Result<()> {
        let (inner, len) = (&*self.inner, self.inner.len() + outer.len());
        let outer_paths = &self.paths[outer_start..][..outer.len()];
        piece.extend(Layout::<T>::LENGTH, &[len as u32])?;
        let (inner_columns, outer_columns) =
            piece.append(Layout::<T>::COLUMN, len)?.split_at_mut(inner.len());
        inner_columns.iter_mut().zip(inner).for_each(|(column, entry)| *column = entry.0);
        outer_columns.copy_from_slice(outer);

        let (inner_values, outer_values) = piece.append(Layout::<T>::VALUE, len)?.split_at_mut(inner.len());
        let counts = inner.iter().map(|entry| entry.1).chain(outer_paths.iter().copied());
        if !self.input.fold.scaled {
            inner_values.iter_mut().zip(inner).for_each(|(value, entry)| *value = T::round_from(entry.1));
            outer_values
                .iter_mut()
                .zip(outer_paths)
                .for_each(|(value, &paths)| *value = T::round_from(paths));
            self.largest =
                counts.fold(self.largest, |largest, count| if count > largest { count } else { largest });
            return Ok(());
        }
        let total: f64 = counts.sum();
        let (share, loudness) = (total.recip(), self.input.loudness);
        let scale = |vertex: u32, count: f64| T::round_from(count * share * loudness[vertex as usize]);
        inner_values
            .iter_mut()
            .zip(inner)
            .for_each(|(value, &(vertex, count))| *value = scale(vertex, count));
        for ((value, &vertex), &paths) in outer_values.iter_mut().zip(outer).zip(outer_paths) {
            *value = scale(vertex, paths);
        }
        self.largest = self.largest.max(if total.is_finite() { 1.0 } else { total });
        piece.extend(Layout::<T>::EXTRA, &[log_count(total)])
    }
}
