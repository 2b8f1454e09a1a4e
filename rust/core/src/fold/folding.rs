//! What to fold, and what comes of it.

use std::sync::LazyLock;

use bytemuck::Pod;

use super::rows::Rows;
use super::{bfs, dfs};
use crate::{Buffer, Error, Graph, Job, Mode, Needs, Result, Roots, SearchView, Searcher, Spec, Traversal};

/// The type of a coefficient. Counting is always done in `f64`, which is exact up to 2⁵³.
pub trait Real: Pod + Send + Sync {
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
}

/// One sparse matrix.
#[derive(Debug, PartialEq)]
pub struct Factor<T: Pod> {
    /// The matrix.
    pub rows: Rows<T>,
    /// Its transpose, if asked for.
    pub transposed: Option<Rows<T>>,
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

impl Fold {
    /// Folds the balls of `search`, which must be from all vertices in order, or else searches afresh.
    ///
    /// ```
    /// use sgn_fast::{Fold, Graph, Job, Mode, Spec};
    ///
    /// let job = Job::new();
    /// let square = Graph::from_edges([(0, 1), (1, 2), (2, 3), (3, 0)], None, &job)?;
    /// let fold = Fold { spec: Spec::new(2, Mode::Bfs), scaled: false, nearby: false, transposes: false };
    /// let folded = fold.run::<f32>(&square, None, &job)?;
    /// // Under W₁W₂, vertex 0 hears its neighbours once and the far corner along both paths.
    /// assert_eq!(folded.factors[0].rows.row(1), (&[1, 3, 2][..], &[1.0, 1.0, 2.0][..]));
    /// # Ok::<(), sgn_fast::Error>(())
    /// ```
    pub fn run<T: Real>(self, graph: &Graph, search: Option<SearchView>, job: &Job) -> Result<Folded<T>> {
        if self.nearby && self.spec.mode != Mode::Dfs {
            return Err(Error::WrongMode { what: "a separate δ = 1 term", needed: Mode::Dfs });
        }
        if search.is_some_and(|search| search.mode != self.spec.mode) {
            return Err(Error::WrongMode { what: "this folding", needed: self.spec.mode });
        }
        let fold = Self { spec: Spec { delta: self.reachable_depth(graph, job)?, ..self.spec }, ..self };
        let degrees = (0..graph.num_nodes() as u32).map(|vertex| graph.row(vertex).len().max(1) as f64);
        let loudness =
            degrees.take(if self.scaled { usize::MAX } else { 0 }).map(|degree| degree.sqrt().recip());
        let input = Input { fold, graph, search, loudness: &Buffer::collect(loudness, job)?, job };
        match self.spec.mode {
            Mode::Bfs => bfs::fold(input),
            Mode::Dfs => dfs::fold(input),
        }
    }

    /// A generous δ must not cost its δ²/2 terms on small graphs. A ball that ends short of δ is a whole
    /// component, whose diameter is at most twice its depth.
    fn reachable_depth(self, graph: &Graph, job: &Job) -> Result<u8> {
        if self.spec.delta <= 4 {
            return Ok(self.spec.delta);
        }
        let mut searcher = Searcher::new(graph, Spec::new(self.spec.delta, Needs::Vertices), job)?;
        let mut seen = Buffer::<u8>::zeroed(graph.num_nodes(), job)?;
        let mut depth = 1;
        for root in 0..graph.num_nodes() {
            if seen[root] == 0 && depth < self.spec.delta as usize {
                let ball = searcher.search(root as u32)?;
                ball.vertices().iter().for_each(|&vertex| seen[vertex as usize] = 1);
                // A way round the hubs can be much longer.
                let is_capped = self.spec.max_degree.is_some();
                let diameter = if is_capped { usize::MAX } else { 2 * ball.depth() };
                depth = depth.max(diameter.min(ball.vertices().len() - 1));
            }
        }
        Ok(depth.min(self.spec.delta as usize) as u8)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub fold: Fold,
    pub graph: &'a Graph,
    search: Option<SearchView<'a>>,
    /// 1/√degree, if scaled.
    pub loudness: &'a [f64],
    pub job: &'a Job,
}

impl<'a> Input<'a> {
    pub fn traversal<S: Send>(self) -> Result<Traversal<'a, S>> {
        let traversal = Traversal::new(self.graph, self.fold.spec, self.job)?;
        match self.search {
            Some(search) => traversal.replaying(search, Roots::From(0)),
            None => Ok(traversal),
        }
    }
}

/// Most counts are small, and a logarithm takes longer than a small ball's search.
#[inline]
pub(super) fn log_count<T: Real>(count: f64) -> T {
    static SMALL: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|count| (count as f64).ln_1p()));
    T::round_from(SMALL.get(count as usize).copied().unwrap_or_else(|| count.ln_1p()))
}
