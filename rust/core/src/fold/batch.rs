//! Mini-batches: the rows of a folded graph that some seed vertices need, layer by layer.
//!
//! A batch numbers its vertices from the seeds outwards. So each layer's outputs are the first of its inputs,
//! and those are the outputs of the layer before.

use std::num::NonZeroU32;

use super::context::degree_scale;
use super::folding::{Factor, Real};
use super::matrix::{MatrixView, SparseMatrix};
use super::sampling::{Systematic, uniform};
use crate::{Buffer, Error, Graph, Job, Mode, Result};

const BAD_COLUMN: Error = Error::Inconsistent("a column of the structure lies outside its matrix");

/// Where one layer's rows come from.
pub struct LayerSource<'a, T> {
    /// The factors of the whole graph's aggregate.
    pub factors: Vec<MatrixView<'a, T>>,
    /// The most vertices that a term keeps, or `None` for all. It needs one scaled factor.
    pub fanout: Option<NonZeroU32>,
}

/// One layer of a [`Batch`].
pub struct BatchLayer<T: Real> {
    /// As in a [`Folded`](crate::Folded), over the batch's numbers, with transposes.
    pub factors: Vec<Factor<T>>,
    /// For each output, the neighbours that were drawn for it and how many each stands for.
    pub neighbours: SparseMatrix<T>,
}

/// What a model needs in order to compute the outputs of some seeds.
pub struct Batch<T: Real> {
    /// The seeds, and then the other vertices.
    pub vertices: Buffer<u32>,
    /// From the seeds' layer back to the one that reads the features.
    pub layers: Vec<BatchLayer<T>>,
}

/// Draws batches from a graph.
#[derive(Clone, Copy)]
pub struct BatchSampler<'a> {
    /// The graph that was folded.
    pub graph: &'a Graph,
    /// Its mode. A bfs vertex's first term is its neighbours, so that is drawn afresh from the graph.
    pub mode: Mode,
    /// The rows of each vertex.
    pub terms: usize,
    /// Whether drawn neighbours join a dfs batch. If not, only those that it has anyway are listed.
    pub add_neighbours: bool,
    /// All that the draws depend on. A vertex's draws of one size are the same in every layer.
    pub seed: u64,
}

impl BatchSampler<'_> {
    /// The batch of `seeds`, with `layers` from theirs backwards.
    ///
    /// `scratch` may hold anything. It needs an element for each vertex, and for each row of a factor that is not
    /// the last. Nothing else grows with the graph.
    pub fn sample<T: Real>(
        &self,
        seeds: &[u32],
        layers: &[LayerSource<T>],
        scratch: &mut [u32],
        job: &Job,
    ) -> Result<Batch<T>> {
        let num_nodes = self.graph.num_nodes();
        let (vertex_numbers, sum_numbers) = scratch.split_at_mut_checked(num_nodes).ok_or(BAD_COLUMN)?;
        let mut vertices = Numbering::new(vertex_numbers, job);
        for &root in seeds {
            if root as usize >= num_nodes {
                return Err(Error::RootOutOfRange { root, num_nodes });
            }
            vertices.push(root)?;
        }
        let layers = layers.iter().map(|layer| self.layer(layer, &mut vertices, sum_numbers, job));
        let layers = layers.collect::<Result<_>>()?;
        Ok(Batch { vertices: vertices.ids.finish(), layers })
    }

    fn layer<T: Real>(
        &self,
        source: &LayerSource<T>,
        vertices: &mut Numbering,
        sum_numbers: &mut [u32],
        job: &Job,
    ) -> Result<BatchLayer<T>> {
        let (outputs, most) =
            (vertices.ids.len, source.fanout.map_or(usize::MAX, |size| size.get() as usize));
        let mut matrices = Vec::new();
        match source.factors[..] {
            [matrix] => matrices.push(self.draw_rows(matrix, most, vertices, job)?),
            [first, second] if source.fanout.is_none() => {
                let (mut sums, mut rows) = (Numbering::new(sum_numbers, job), MatrixBuilder::new(job)?);
                for &vertex in &vertices.ids.items[..outputs] {
                    for row in vertex as usize * self.terms..(vertex as usize + 1) * self.terms {
                        rows.copy_row(second.row(row)?, &mut sums)?;
                    }
                }
                let mut sum_rows = MatrixBuilder::new(job)?;
                for &sum in &sums.ids.items[..sums.ids.len] {
                    sum_rows.copy_row(first.row(sum as usize)?, vertices)?;
                }
                matrices.extend([sum_rows.finish()?, rows.finish()?]);
            }
            _ => return Err(Error::Inconsistent("only a structure of one factor can be sampled from")),
        }

        let mut neighbours = MatrixBuilder::new(job)?;
        let adds = self.add_neighbours || self.mode == Mode::Bfs;
        for output in 0..outputs {
            self.draw_neighbours(vertices.ids.items[output], most, |neighbour, weight| {
                let number =
                    if adds { Some(vertices.number(neighbour)?) } else { vertices.find(neighbour)? };
                number.map_or(Ok(()), |number| neighbours.push(number, weight))
            })?;
            neighbours.end_row()?;
        }
        let mut columns = vertices.ids.len;
        let factors = matrices.into_iter().map(|rows| {
            let inputs = std::mem::replace(&mut columns, rows.num_rows());
            Factor::new(rows, inputs, true, job)
        });
        Ok(BatchLayer { factors: factors.collect::<Result<_>>()?, neighbours: neighbours.finish()? })
    }

    /// The rows of all vertices so far, each cut to `most` entries by a draw in proportion to their values.
    fn draw_rows<T: Real>(
        &self,
        matrix: MatrixView<T>,
        most: usize,
        vertices: &mut Numbering,
        job: &Job,
    ) -> Result<SparseMatrix<T>> {
        let mut rows = MatrixBuilder::new(job)?;
        for output in 0..vertices.ids.len {
            let vertex = vertices.ids.items[output];
            for term in 0..self.terms {
                if term == 0 && self.mode == Mode::Bfs && most < usize::MAX {
                    let degree = self.graph.row(vertex).len() as f64;
                    self.draw_neighbours(vertex, most, |neighbour, weight| {
                        rows.push(
                            vertices.number(neighbour)?,
                            weight / degree * degree_scale(self.graph, neighbour),
                        )
                    })?;
                    rows.end_row()?;
                    continue;
                }
                let (columns, values) = matrix.row(vertex as usize * self.terms + term)?;
                if columns.len() <= most {
                    rows.copy_row((columns, values), vertices)?;
                    continue;
                }
                let total = values.iter().map(|&value| value.into()).sum();
                let mut points =
                    Systematic::new(total, most, uniform(self.seed, [vertex.into(), term as u64 + 1]));
                for (&column, &value) in columns.iter().zip(values) {
                    let mut times = 0.0;
                    points.pass(1, value.into(), |_| times += 1.0);
                    if times > 0.0 {
                        rows.push(vertices.number(column)?, times * points.step)?;
                    }
                }
                rows.end_row()?;
            }
            if output % 1024 == 1023 {
                job.poll()?;
            }
        }
        rows.finish()
    }

    /// Tells `take` at most `most` distinct neighbours of `vertex`, and how many each stands for.
    #[inline]
    fn draw_neighbours(
        &self,
        vertex: u32,
        most: usize,
        mut take: impl FnMut(u32, f64) -> Result<()>,
    ) -> Result<()> {
        let row = self.graph.neighbours(vertex);
        let count = row.len().min(most);
        // Systematic sampling in whole numbers, in which no rounding can pick a neighbour twice.
        let start = (uniform(self.seed, [vertex.into(), 0]) * row.len() as f64) as usize;
        (0..count).try_for_each(|draw| {
            take(row[(start + draw * row.len()) / count], row.len() as f64 / count as f64)
        })
    }
}

/// A buffer that is filled an element at a time.
struct Growing<T> {
    items: Buffer<T>,
    len: usize,
}

impl<T: bytemuck::Pod> Growing<T> {
    fn new(job: &Job) -> Self {
        Self { items: Buffer::empty(job), len: 0 }
    }

    #[inline]
    fn push(&mut self, item: T) -> Result<()> {
        self.items.make_room(self.len + 1)?;
        self.items[self.len] = item;
        self.len += 1;
        Ok(())
    }

    fn finish(mut self) -> Buffer<T> {
        self.items.truncate(self.len);
        self.items
    }
}

/// Numbers ids in order of first sight. A number counts only if `ids` agrees, so `numbers` is never cleared.
struct Numbering<'a> {
    numbers: &'a mut [u32],
    ids: Growing<u32>,
}

impl<'a> Numbering<'a> {
    fn new(numbers: &'a mut [u32], job: &Job) -> Self {
        Self { numbers, ids: Growing::new(job) }
    }

    #[inline]
    fn find(&self, id: u32) -> Result<Option<u32>> {
        let number = *self.numbers.get(id as usize).ok_or(BAD_COLUMN)?;
        Ok((self.ids.items[..self.ids.len].get(number as usize) == Some(&id)).then_some(number))
    }

    #[inline]
    fn push(&mut self, id: u32) -> Result<u32> {
        self.numbers[id as usize] = self.ids.len as u32;
        self.ids.push(id).map(|()| self.numbers[id as usize])
    }

    #[inline]
    fn number(&mut self, id: u32) -> Result<u32> {
        self.find(id)?.map_or_else(|| self.push(id), Ok)
    }
}

struct MatrixBuilder<T> {
    lengths: Growing<u32>,
    column: Growing<u32>,
    value: Growing<T>,
    row_start: usize,
}

impl<T: Real> MatrixBuilder<T> {
    fn new(job: &Job) -> Result<Self> {
        let mut lengths = Growing::new(job);
        lengths.push(0)?;
        Ok(Self { lengths, column: Growing::new(job), value: Growing::new(job), row_start: 0 })
    }

    #[inline]
    fn push(&mut self, column: u32, value: f64) -> Result<()> {
        self.column.push(column)?;
        self.value.push(T::round_from(value))
    }

    fn end_row(&mut self) -> Result<()> {
        self.lengths.push((self.column.len - std::mem::replace(&mut self.row_start, self.column.len)) as u32)
    }

    fn copy_row(&mut self, (columns, values): (&[u32], &[T]), numbering: &mut Numbering) -> Result<()> {
        for (&column, &value) in columns.iter().zip(values) {
            self.push(numbering.number(column)?, value.into())?;
        }
        self.end_row()
    }

    fn finish(self) -> Result<SparseMatrix<T>> {
        SparseMatrix::from_lengths(self.lengths.finish(), self.column.finish(), self.value.finish())
    }
}
