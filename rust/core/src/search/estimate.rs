//! Predicts a search's size from a sample of its roots.

use xxhash_rust::xxh3::xxh3_64;

use super::{Roots, Searcher, result_bytes};
use crate::schedule::{Column, Crew, Plan};
use crate::{Graph, Job, Mode, Result};

/// Samples grow through these sizes until one settles the question.
const SAMPLE_SIZES: [usize; 4] = [16, 128, 1024, 4096];

/// With balls this large, a full sample takes seconds, so a rougher figure will do.
const HUGE_BALL: usize = 100_000;

/// The predicted size of a [`Search`](crate::Search).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The number of pairs.
    pub pairs: usize,
    /// The bytes of the result.
    pub bytes: usize,
    /// The standard error of `bytes`, as the sample shows it; 0 if every root was searched.
    pub standard_error: f64,
}

impl Estimate {
    /// Searches from a few thousand of the roots at most, spread evenly and the same on every call. It is
    /// exact for up to 4,096 roots.
    ///
    /// ```
    /// use sgn_fast::{Estimate, Graph, Job, Mode, Roots};
    ///
    /// let job = Job::new();
    /// let ring: Vec<(u32, u32)> = (0..100_000).map(|v| (v, (v + 1) % 100_000)).collect();
    /// let graph = Graph::from_edges(&ring, None, &job)?;
    /// assert_eq!(Estimate::of(&graph, 3, Mode::Dfs, Roots::From(0), &job)?.pairs, 700_000);
    /// # Ok::<(), sgn_fast::Error>(())
    /// ```
    pub fn of(graph: &Graph, delta: u8, mode: Mode, roots: Roots, job: &Job) -> Result<Self> {
        Sampler { graph, roots, crew: &Searcher::crew(graph, delta, mode, job)?, job }.estimate()
    }
}

pub(super) struct Sampler<'a, 'g> {
    pub graph: &'g Graph,
    pub roots: Roots<'a>,
    pub crew: &'a Crew<'g, Searcher<'g>>,
    pub job: &'a Job,
}

impl Sampler<'_, '_> {
    pub fn estimate(&self) -> Result<Estimate> {
        let ([_, small, usual, largest], count) = (SAMPLE_SIZES, self.roots.count(self.graph));
        if count > largest {
            let rough = self.sample(small)?;
            if rough.pairs / count > HUGE_BALL && rough.standard_error <= 0.02 * rough.bytes as f64 {
                return Ok(rough);
            }
            let estimate = self.sample(usual)?;
            if estimate.standard_error <= 0.005 * estimate.bytes as f64 {
                return Ok(estimate);
            }
        }
        self.sample(largest)
    }

    /// Fails if the result is all but sure not to fit. Samples under 1% of the roots unless the limit is near.
    pub fn refuse_if_hopeless(&self) -> Result<()> {
        let count = self.roots.count(self.graph);
        let (nodes, edges) = (self.graph.num_nodes() as f64, self.graph.num_edges() as f64);
        let upper_bound = count as f64 * result_bytes(1.0, nodes, edges);
        let mut limit_is_near = nodes > 1e5;
        if upper_bound < 1e9 {
            return Ok(());
        }
        for size in SAMPLE_SIZES {
            if size > count / if limit_is_near { 4 } else { 128 } {
                break;
            }
            let estimate = self.sample(size)?;
            // A small sample can miss a class of small balls altogether, and then shows no spread.
            let surely = (estimate.bytes as f64 - 4.0 * estimate.standard_error) * (1.0 - 12.0 / size as f64);
            if self.job.ensure_memory(surely as usize).is_err() {
                return self.job.ensure_memory(estimate.bytes);
            }
            limit_is_near = self.job.ensure_memory(estimate.bytes).is_err();
        }
        Ok(())
    }

    /// One root from each of `size` equal stretches. The first level of all balls is counted exactly, since
    /// a sample misses hubs; only the rest is scaled up.
    fn sample(&self, size: usize) -> Result<Estimate> {
        const BEYOND_NEIGHBOURS: Column<[f64; 2]> = Column::new(0);
        let Self { graph, roots, crew, job } = *self;
        let count = roots.count(graph);
        let size = size.min(count);
        let mut table =
            Plan::new(job, "sampling", size).collect::<_, 1>(crew, usize::MAX, |searcher, step, piece| {
                let (start, end) = (count * step / size, count * (step + 1) / size);
                let offset = xxh3_64(&(step as u64).to_le_bytes()) as usize % (end - start);
                let root = roots.get(start + offset, graph)?;
                searcher.search(root)?;
                let degree = graph.neighbours(root).len();
                let first_targets = if searcher.mode == Mode::Bfs { degree } else { 0 };
                let beyond =
                    [searcher.ball.vertices().len() - 1 - degree, searcher.targets().len() - first_targets];
                piece.extend(BEYOND_NEIGHBOURS, &[beyond.map(|n| n as f64 * (end - start) as f64)])?;
                Ok(searcher.ball.work())
            })?;
        let samples = table.take(BEYOND_NEIGHBOURS);
        let degrees = self.degree_sum()? as f64;
        let first_targets =
            crew.lend(|searcher| Ok(if searcher.mode == Mode::Bfs { degrees } else { 0.0 }))?;
        let pairs = count as f64 + degrees + samples.iter().map(|sample| sample[0]).sum::<f64>();
        let targets = first_targets + samples.iter().map(|sample| sample[1]).sum::<f64>();
        let shares = samples.iter().map(|&[pairs, targets]| result_bytes(0.0, pairs, targets));
        let mean = shares.clone().sum::<f64>() / size as f64;
        let squares = shares.map(|share| (share - mean).powi(2)).sum::<f64>();
        Ok(Estimate {
            pairs: pairs as usize,
            bytes: result_bytes(count as f64, pairs, targets) as usize,
            standard_error: if size == count { 0.0 } else { squares.sqrt() },
        })
    }

    fn degree_sum(&self) -> Result<usize> {
        let (offsets, neighbours) = self.graph.csr();
        match self.roots {
            Roots::From(first) => {
                Ok(offsets.get(first as usize).map_or(0, |&start| neighbours.len() - start as usize))
            }
            Roots::These(roots) => (0..roots.len())
                .map(|index| Ok(self.graph.row(self.roots.get(index, self.graph)?).len()))
                .sum(),
        }
    }
}
