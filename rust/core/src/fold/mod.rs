//! The stand-alone SGN aggregate as sparse matrices, so that a layer keeps no vector for each pair.
//!
//! The aggregate is linear in the vertex states h. It splits into *terms*, one for each product of weight
//! matrices, and [`Folded::factors`] applied to h in turn give row `u * terms + t` for vertex u's term t.
//!
//! | Mode | Terms, in order | Counts of a vertex, in order |
//! |---|---|---|
//! | bfs | for b = 1, 2, … and a = 1..=b: W<sub>a</sub>⋯W<sub>b</sub> | for each b: its roots at distance b, then each term's total |
//! | dfs | the δ = 1 aggregate if `nearby`, then W<sub>c</sub> for each distance c | for each term: its total, its diagonal, its bridges, its blocks beyond the first |
//!
//! Trained weights are laid out in these orders, so they must never change.

mod bfs;
mod dfs;
mod listeners;
mod records;
mod rows;
mod source;

use std::sync::LazyLock;

use bytemuck::Pod;
pub use rows::Rows;

use crate::ball::Ball;
use crate::{Buffer, Error, Estimate, Graph, Job, Mode, Result, Roots, SearchView};

const STAGE: &str = "folding";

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
    /// The radius of the balls.
    pub delta: u8,
    /// Whom a vertex listens to.
    pub mode: Mode,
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
    /// use sgn_fast::{Fold, Graph, Job, Mode};
    ///
    /// let job = Job::new();
    /// let square = Graph::from_edges([(0, 1), (1, 2), (2, 3), (3, 0)], None, &job)?;
    /// let fold = Fold { delta: 2, mode: Mode::Bfs, scaled: false, nearby: false, transposes: false };
    /// let folded = fold.run::<f32>(&square, None, &job)?;
    /// // Under W₁W₂, vertex 0 hears its neighbours once and the far corner along both paths.
    /// assert_eq!(folded.factors[0].rows.row(1), (&[1, 3, 2][..], &[1.0, 1.0, 2.0][..]));
    /// # Ok::<(), sgn_fast::Error>(())
    /// ```
    pub fn run<T: Real>(self, graph: &Graph, search: Option<SearchView>, job: &Job) -> Result<Folded<T>> {
        if self.delta == 0 {
            return Err(Error::ZeroDelta);
        }
        if self.nearby && self.mode != Mode::Dfs {
            return Err(Error::WrongMode { what: "a separate δ = 1 term", needed: Mode::Dfs });
        }
        match search {
            Some(search) if search.mode != self.mode => {
                return Err(Error::WrongMode { what: "this folding", needed: self.mode });
            }
            Some(search) => search.check_against(graph)?,
            None => self.refuse_if_hopeless(graph, job)?,
        }
        let fold = Self { delta: self.reachable_depth(graph, job)?, ..self };
        let degrees = (0..graph.num_nodes() as u32).map(|vertex| graph.row(vertex).len().max(1) as f64);
        let loudness =
            degrees.take(if self.scaled { usize::MAX } else { 0 }).map(|degree| degree.sqrt().recip());
        let input = Input { fold, graph, search, loudness: &Buffer::collect(loudness, job)?, job };
        match self.mode {
            Mode::Bfs => bfs::fold(input),
            Mode::Dfs => dfs::fold(input),
        }
    }

    /// A generous δ must not cost its δ²/2 terms on small graphs. A ball that ends short of δ is a whole
    /// component, whose diameter is at most twice its depth.
    fn reachable_depth(self, graph: &Graph, job: &Job) -> Result<u8> {
        if self.delta <= 4 {
            return Ok(self.delta);
        }
        let (mut ball, mut seen) = (Ball::new(graph, job)?, Buffer::<u8>::zeroed(graph.num_nodes(), job)?);
        let mut depth = 1;
        for root in 0..graph.num_nodes() {
            if seen[root] == 0 && depth < self.delta as usize {
                ball.grow_around(&[root as u32], self.delta)?;
                ball.vertices().iter().for_each(|&vertex| seen[vertex as usize] = 1);
                depth = depth.max((2 * (ball.levels().len() - 1)).min(ball.vertices().len() - 1));
            }
        }
        Ok(depth.min(self.delta as usize) as u8)
    }

    /// Takes the least of three small samples, so that one hub among the roots cannot cause a refusal.
    fn refuse_if_hopeless(self, graph: &Graph, job: &Job) -> Result<()> {
        let (count, size) = (graph.num_nodes(), (graph.num_nodes() / 1024).min(256));
        if size < 16 {
            return Ok(());
        }
        let mut pairs = usize::MAX;
        for offset in 1..=3 {
            let roots: Vec<_> =
                (0..size).map(|index| (count * (4 * index + offset) / (4 * size)) as u32).collect();
            let sample = Estimate::of(graph, self.delta, self.mode, Roots::These(&roots), job)?;
            pairs = pairs.min(sample.pairs.saturating_mul(count / size));
        }
        // A dfs pair behind a bridge takes no room of its own, so only the time tells against those.
        let bytes_per_pair = if self.mode == Mode::Bfs { 8 << usize::from(self.transposes) } else { 2 };
        job.ensure_memory(pairs.saturating_mul(bytes_per_pair))
    }
}

#[derive(Clone, Copy)]
struct Input<'a> {
    fold: Fold,
    graph: &'a Graph,
    search: Option<SearchView<'a>>,
    /// 1/√degree, if scaled.
    loudness: &'a [f64],
    job: &'a Job,
}

/// Most counts are small, and a logarithm takes longer than a small ball's search.
#[inline]
fn log_count<T: Real>(count: f64) -> T {
    static SMALL: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|count| (count as f64).ln_1p()));
    T::round_from(SMALL.get(count as usize).copied().unwrap_or_else(|| count.ln_1p()))
}
