//! The one size estimate: it predicts a visitor's output from a sample of the roots.

use xxhash_rust::xxh3::xxh3_64;

use super::roots::Roots;
use super::traversal::Traversal;
use crate::runtime::Plan;
use crate::{Ball, Column, Error, Ragged, Result, Sink};

/// Samples grow through these sizes until one settles the question.
const SAMPLE_SIZES: [usize; 4] = [16, 128, 1024, 4096];

/// With balls this large, a full sample takes seconds, so a rougher figure will do.
const HUGE_BALL: usize = 100_000;

/// The predicted size of a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The number of pairs.
    pub pairs: usize,
    /// The bytes of the result.
    pub bytes: usize,
    /// The standard error of `bytes`, as the sample shows it; 0 if every root was searched.
    pub standard_error: f64,
}

/// The bytes of output that one ball leads to.
type BallBytes<'a> = &'a (dyn Fn(&Ball) -> usize + Sync);

impl<S: Send> Traversal<'_, S> {
    /// Predicts the output of `roots` from a few thousand of them at most, the same on every call.
    pub fn estimate(&self, roots: Roots, bytes: BallBytes) -> Result<Estimate> {
        let ([_, small, usual, largest], count) = (SAMPLE_SIZES, roots.count(self.graph));
        if count > largest {
            let rough = self.sample(roots, small, bytes)?;
            if rough.pairs / count > HUGE_BALL && rough.standard_error <= 0.02 * rough.bytes as f64 {
                return Ok(rough);
            }
            let estimate = self.sample(roots, usual, bytes)?;
            if estimate.standard_error <= 0.005 * estimate.bytes as f64 {
                return Ok(estimate);
            }
        }
        self.sample(roots, largest, bytes)
    }

    /// Does `work`, which keeps `bytes` for each ball of `roots`, unless that is all but sure not to fit. A
    /// refusal, early or late, gives the predicted size.
    pub fn within_memory<R>(
        &self,
        roots: Roots,
        bytes: BallBytes,
        work: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let in_use = self.job.budget().used();
        self.refuse_if_hopeless(roots, bytes)?;
        work().map_err(|error| match error {
            Error::OutOfMemory { needed, limit } => {
                let predicted =
                    self.estimate(roots, bytes).map_or(0, |estimate| estimate.bytes.saturating_add(in_use));
                Error::OutOfMemory { needed: needed.max(predicted), limit }
            }
            other => other,
        })
    }

    /// Samples under 1% of the roots unless the limit is near.
    fn refuse_if_hopeless(&self, roots: Roots, bytes: BallBytes) -> Result<()> {
        let count = roots.count(self.graph);
        let mut limit_is_near = self.graph.num_nodes() > 100_000;
        if count.saturating_mul(self.graph.num_nodes() + self.graph.num_edges()) < 100_000_000 {
            return Ok(());
        }
        for size in SAMPLE_SIZES {
            if size > count / if limit_is_near { 4 } else { 128 } {
                break;
            }
            let estimate = self.sample(roots, size, bytes)?;
            // A small sample can miss a class of small balls altogether, and then shows no spread.
            let surely = (estimate.bytes as f64 - 4.0 * estimate.standard_error) * (1.0 - 12.0 / size as f64);
            if self.job.ensure_memory(surely as usize).is_err() {
                return self.job.ensure_memory(estimate.bytes);
            }
            limit_is_near = self.job.ensure_memory(estimate.bytes).is_err();
        }
        Ok(())
    }

    /// One root from each of `size` equal stretches. The pairs within distance 1 are counted exactly, since a
    /// sample misses hubs; only the rest is scaled up.
    fn sample(&self, roots: Roots, size: usize, bytes: BallBytes) -> Result<Estimate> {
        const SCALED_UP: Column<[f64; 3]> = Column::new(0);
        let count = roots.count(self.graph);
        let size = size.min(count);
        let plan = Plan::new(self.job, "sampling", size);
        let mut table = Ragged::<1>::default().collect(plan, &self.workers, |(balls, _), step, piece| {
            let (start, end) = (count * step / size, count * (step + 1) / size);
            let offset = xxh3_64(&(step as u64).to_le_bytes()) as usize % (end - start);
            let ball = balls.of(start + offset, roots.get(start + offset, self.graph)?)?;
            let sizes = [ball.level(1).end, ball.vertices().len(), bytes(&ball)];
            piece.extend(SCALED_UP, &[sizes.map(|size| size as f64 * (end - start) as f64)])?;
            Ok(ball.work())
        })?;
        let samples = table.take(SCALED_UP);
        let [near, pairs, bytes] =
            [0, 1, 2].map(|column| samples.iter().map(|sample| sample[column]).sum::<f64>());
        let (missed, per_pair) =
            ((count + roots.degree_sum(self.graph)?) as f64 - near, bytes / pairs.max(1.0));
        let mean = (bytes - per_pair * near) / size as f64;
        let squares =
            samples.iter().map(|&[near, _, bytes]| (bytes - per_pair * near - mean).powi(2)).sum::<f64>();
        Ok(Estimate {
            pairs: (pairs + missed).round() as usize,
            bytes: (bytes + per_pair * missed).round() as usize,
            standard_error: if size == count { 0.0 } else { squares.sqrt() },
        })
    }
}
