//! What to fold, and what comes of it.

use std::num::NonZeroU32;

use bytemuck::Pod;

use super::context::Context;
use super::matrix::SparseMatrix;
use super::{bfs, dfs};
use crate::{Buffer, Graph, Job, Mode, Result, SearchView, Spec};

/// The type of a coefficient. Counting is always done in `f64`, which is exact up to 2⁵³.
pub trait Real: Pod + Send + Sync + Into<f64> {
    /// The nearest value of this type.
    fn round_from(value: f64) -> Self;
}

impl Real for f32 {
    #[inline]
    fn round_from(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    #[inline]
    fn round_from(value: f64) -> Self {
        value
    }
}

/// What to fold.
#[derive(Clone, Copy, Debug)]
pub struct Fold {
    /// The balls, and whom a vertex listens to in them.
    pub spec: Spec,
    /// Leaves out each term's diagonal, and the bfs terms that have nothing else; divides each row by its
    /// total and each column by the root of its vertex's degree; and gives [`Folded::log_counts`].
    pub scaled: bool,
    /// Dfs only: adds the δ = 1 aggregate as the first term.
    pub nearby: bool,
    /// Also gives each factor's transpose, which gradients need.
    pub transposes: bool,
    /// Bfs with δ > 1: the first factor appends each vertex's sum over its neighbours, and rows take those sums
    /// in place of their outermost level. `None` does so unless the graph has too few paths for it to pay.
    pub factored: Option<bool>,
    /// Keeps the terms that lie deeper than any ball can go, so that every graph has as many.
    pub all_terms: bool,
    /// Scaled only: gives one factor, of sampled rows. Counts stay exact.
    pub fanout: Option<Fanout>,
}

/// A bound on the entries of a row. A longer row is replaced by a weighted draw whose sum is unbiased.
#[derive(Clone, Copy, Debug)]
pub struct Fanout {
    /// The most entries.
    pub size: NonZeroU32,
    /// All that a draw depends on, beside the graph.
    pub seed: u64,
}

/// One sparse matrix.
#[derive(Debug, PartialEq)]
pub struct Factor<T: Pod> {
    /// The matrix.
    pub rows: SparseMatrix<T>,
    /// Its transpose, if asked for.
    pub transposed: Option<SparseMatrix<T>>,
}

impl<T: Real> Factor<T> {
    pub(super) fn new(rows: SparseMatrix<T>, columns: usize, transposes: bool, job: &Job) -> Result<Self> {
        Ok(Self { transposed: transposes.then(|| rows.transposed(columns, job)).transpose()?, rows })
    }
}

/// A graph's aggregate.
#[derive(Debug, PartialEq)]
pub struct Folded<T: Pod> {
    /// Terms go up to this distance: δ, or less if no two vertices can be so far apart.
    pub depth: u8,
    /// To be applied to the vertex states, first to last.
    pub factors: Vec<Factor<T>>,
    /// ln(1 + count), vertex by vertex. Empty unless scaled.
    pub log_counts: Buffer<T>,
    /// No coefficient is larger. If `T` cannot hold this, some are infinite.
    pub largest: f64,
}

/// A part of the aggregate, from [`Fold::stream`].
///
/// The reader keeps a table of the vertex states, followed by *shared sums* that start at zero: one for each
/// vertex in bfs, and one for each vertex and term in dfs. All chunks of sums come before the first of rows.
#[expect(clippy::large_enum_variant, reason = "there is one at a time")]
pub enum Chunk<T: Pod> {
    /// The product of `factors` and the states is to be added to the shared sums.
    Sums {
        /// The first sum to add to.
        first: usize,
        /// To be applied first to last.
        factors: Vec<SparseMatrix<T>>,
    },
    /// The product of `rows` and the table gives the terms of the next vertices.
    Rows {
        /// As the last of [`Folded::factors`].
        rows: SparseMatrix<T>,
        /// As [`Folded::log_counts`].
        log_counts: Buffer<T>,
    },
}

/// Takes each [`Chunk`] in turn.
pub type Emit<'a, T> = &'a mut (dyn FnMut(Chunk<T>) -> Result<()> + Send);

/// Shows its argument each part of a stored search in turn. Together they are from all vertices, in order.
pub type StoredParts<'a> = &'a mut dyn FnMut(&mut (dyn FnMut(SearchView) -> Result<()> + Send)) -> Result<()>;

impl Fold {
    /// The exact, unscaled aggregate, without transposes.
    pub fn new(spec: Spec) -> Self {
        Self {
            spec,
            scaled: false,
            nearby: false,
            transposes: false,
            factored: None,
            all_terms: false,
            fanout: None,
        }
    }

    /// Folds the balls of a `stored` search, or else searches afresh.
    ///
    /// ```
    /// use sgn_fast::{Fold, Graph, Job, Mode, Spec};
    ///
    /// let job = Job::new();
    /// let square = Graph::from_edges([(0, 1), (1, 2), (2, 3), (3, 0)], None, &job)?;
    /// let folded = Fold::new(Spec::new(2, Mode::Bfs)).run::<f32>(&square, None, &job)?;
    /// // Under W₁W₂, vertex 0 hears its neighbours once and the far corner along both paths.
    /// assert_eq!(folded.factors[0].rows.row(1), (&[1, 3, 2][..], &[1.0, 1.0, 2.0][..]));
    /// # Ok::<(), sgn_fast::Error>(())
    /// ```
    pub fn run<T: Real>(self, graph: &Graph, stored: Option<StoredParts>, job: &Job) -> Result<Folded<T>> {
        let context = &Context::new(self, graph, job)?;
        let (factors, log_counts) = match (self.spec.mode, self.fanout) {
            (Mode::Bfs, _) => bfs::fold(context, stored),
            (Mode::Dfs, None) => dfs::fold(context, stored),
            (Mode::Dfs, Some(fanout)) => dfs::sample(context, stored, fanout),
        }?;
        Ok(Folded { depth: context.fold.spec.delta, factors, log_counts, largest: context.largest() })
    }

    /// Hands `emit` the exact aggregate in chunks of about `chunk_bytes`, and never holds it whole. Returns
    /// [`Folded::largest`].
    pub fn stream<T: Real>(self, graph: &Graph, chunk_bytes: usize, job: &Job, emit: Emit<T>) -> Result<f64> {
        let context = &Context::new(Self { factored: Some(true), fanout: None, ..self }, graph, job)?;
        match self.spec.mode {
            Mode::Bfs => bfs::stream(context, chunk_bytes, emit),
            Mode::Dfs => dfs::stream(context, chunk_bytes, emit),
        }?;
        Ok(context.largest())
    }
}
