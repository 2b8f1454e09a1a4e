//! The one size estimate: it predicts a visitor's output from a sample of the roots.

use super::roots::Roots;
use super::sample::Population;
use super::traversal::Traversal;
use crate::runtime::Plan;
use crate::{Ball, Column, Error, Ragged, Result, Sink, Spec};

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
        let population = &self.population(roots)?;
        if count > largest {
            let rough = self.sample(population, small, bytes)?;
            if rough.pairs / count > HUGE_BALL && rough.standard_error <= 0.02 * rough.bytes as f64 {
                return Ok(rough);
            }
            let estimate = self.sample(population, usual, bytes)?;
            if estimate.standard_error <= 0.005 * estimate.bytes as f64 {
                return Ok(estimate);
            }
        }
        self.sample(population, largest, bytes)
    }

    /// Does `work`, which keeps `bytes` for each ball of `roots`, unless that is all but sure not to fit. A
    /// refusal, early or late, gives the predicted size and a cap on hubs under which it would fit.
    pub fn within_memory<R>(
        &self,
        roots: Roots,
        bytes: BallBytes,
        work: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let in_use = self.job.budget().used();
        let (needed, limit) = match self.refuse_if_hopeless(roots, bytes).map(|()| work()) {
            Err(Error::OutOfMemory { needed, limit, .. }) => (needed, limit),
            Ok(Err(Error::OutOfMemory { needed, limit, .. })) => {
                let predicted = self.estimate(roots, bytes).map_or(0, |estimate| estimate.bytes);
                (needed.max(predicted.saturating_add(in_use)), limit)
            }
            other => return other?,
        };
        let fitting_cap = self.fitting_cap(roots, bytes, limit.saturating_sub(in_use));
        self.job.poll()?;
        Err(Error::OutOfMemory { needed, limit, fitting_cap })
    }

    /// The largest power of two that, as `max_degree`, keeps the output safely within `room` bytes.
    pub fn fitting_cap(&self, roots: Roots, bytes: BallBytes, room: usize) -> Option<u32> {
        let room =
            room.checked_sub(self.job.thread_count() * self.graph.num_nodes() * size_of::<u32>())? as f64;
        // The output waits in pieces on each thread before it is joined, and those grow by half at a time.
        let with_pieces = |output: f64| 1.1 * output + 1.5 * output.min(4e6 * self.job.thread_count() as f64);
        let fits = |cap: u32| {
            let capped =
                Traversal::<()>::new(self.graph, Spec { max_degree: Some(cap), ..self.spec }, self.job)?;
            let population = capped.population(roots)?;
            for size in &SAMPLE_SIZES[..3] {
                let Estimate { bytes, standard_error, .. } = capped.sample(&population, *size, bytes)?;
                if with_pieces(bytes as f64 + 3.0 * standard_error) > room * (1.0 + 32.0 / *size as f64) {
                    return Ok(false);
                }
            }
            Ok::<_, Error>(true)
        };
        let unchanged =
            self.graph.largest_degree().min(self.spec.max_degree.map_or(usize::MAX, |cap| cap as usize));
        let caps: Vec<u32> =
            (1..31).map(|power| 1 << power).take_while(|&cap| (cap as usize) < unchanged).collect();
        caps[..caps.partition_point(|&cap| fits(cap).unwrap_or(false))].last().copied()
    }

    fn population<'r>(&'r self, roots: Roots<'r>) -> Result<Population<'r>> {
        if roots.count(self.graph) <= SAMPLE_SIZES[2] {
            return Ok(Population::uniform(self.graph, roots));
        }
        Population::weighted(self.graph, self.spec, roots, self.job)
    }

    /// Samples under 1% of the roots unless the limit is near.
    fn refuse_if_hopeless(&self, roots: Roots, bytes: BallBytes) -> Result<()> {
        let count = roots.count(self.graph);
        let mut limit_is_near = self.graph.num_nodes() > 100_000;
        if count.saturating_mul(self.graph.num_nodes() + self.graph.num_edges()) < 100_000_000 {
            return Ok(());
        }
        // Weights take a few passes over the edges, which is little only beside the pairs of a huge hub.
        let (hub, arcs) = (self.graph.largest_degree(), self.graph.csr().1.len());
        let has_huge_hub =
            self.spec.delta > 1 && !self.spec.is_hub(hub) && hub.saturating_mul(hub) / 256 > arcs;
        let population = if has_huge_hub && count > self.graph.num_nodes() / 2 {
            self.population(roots)?
        } else {
            Population::uniform(self.graph, roots)
        };
        for size in SAMPLE_SIZES {
            if size > count / if limit_is_near { 4 } else { 128 } {
                break;
            }
            let estimate = self.sample(&population, size, bytes)?;
            // A small sample can miss a class of small balls altogether, and then shows no spread.
            let surely = (estimate.bytes as f64 - 4.0 * estimate.standard_error) * (1.0 - 12.0 / size as f64);
            if self.job.ensure_memory(surely as usize).is_err() {
                return self.job.ensure_memory(estimate.bytes);
            }
            limit_is_near = self.job.ensure_memory(estimate.bytes).is_err();
        }
        Ok(())
    }

    /// The roots and their neighbours are counted exactly; only the rest is scaled up.
    fn sample(&self, population: &Population, size: usize, bytes: BallBytes) -> Result<Estimate> {
        const SCALED_UP: Column<[f64; 3]> = Column::new(0);
        let (roots, drawn) = (population.roots, population.draw(size)?);
        let (count, size) = (roots.count(self.graph), drawn.len());
        let per_root = if count == 0 { 0 } else { bytes(&Ball::alone()) };
        // A hub is drawn many times over, but searched once.
        let distinct: Vec<_> = drawn.chunk_by(|a, b| a.0 == b.0).collect();
        let plan = Plan::new(self.job, "sampling", distinct.len());
        let mut table = Ragged::<1>::default().collect(plan, &self.workers, |(balls, _), step, piece| {
            let (index, stands_for) = distinct[step][0];
            let ball = balls.of(index, roots.get(index, self.graph)?)?;
            let sizes =
                [ball.level(1).len(), ball.vertices().len() - 1, bytes(&ball).saturating_sub(per_root)];
            piece.append(SCALED_UP, distinct[step].len())?.fill(sizes.map(|size| size as f64 * stands_for));
            Ok(ball.work())
        })?;
        let samples = table.take(SCALED_UP);
        let [near, pairs, bytes] =
            [0, 1, 2].map(|column| samples.iter().map(|sample| sample[column]).sum::<f64>());
        let (missed, per_pair) = (roots.degree_sum(self.graph)? as f64 - near, bytes / pairs.max(1.0));
        let mean = (bytes - per_pair * near) / size as f64;
        let squares =
            samples.iter().map(|&[near, _, bytes]| (bytes - per_pair * near - mean).powi(2)).sum::<f64>();
        Ok(Estimate {
            pairs: count + (pairs + missed).round() as usize,
            bytes: count * per_root + (bytes + per_pair * missed).round() as usize,
            standard_error: if size == count { 0.0 } else { squares.sqrt() },
        })
    }
}
