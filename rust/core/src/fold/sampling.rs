//! Seeded draws. Each row has its own stream of random numbers, so no draw depends on threads.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A number in (0, 1) that depends on nothing but the arguments.
#[inline]
pub(super) fn uniform(seed: u64, key: [u64; 2]) -> f64 {
    let bits = xxh3_64_with_seed(bytemuck::bytes_of(&key.map(u64::to_le)), seed);
    ((bits >> 12) as f64 + 0.5) / (1u64 << 52) as f64
}

/// Systematic sampling: items lie end to end, each as long as its weight, and evenly spaced points from a random
/// start pick among them. Each point stands for `step` of the weight.
pub(super) struct Systematic {
    pub step: f64,
    /// From the start of the next item to the next point.
    next: f64,
    /// Rounding must not add a point.
    left: usize,
}

impl Systematic {
    /// `start` is uniform in (0, 1).
    pub fn new(total: f64, points: usize, start: f64) -> Self {
        let step = total / points as f64;
        Self { step, next: start * step, left: points }
    }

    /// Passes over `count` items of one `weight`, and tells `pick` the index under each point.
    #[inline]
    pub fn pass(&mut self, count: usize, weight: f64, mut pick: impl FnMut(usize)) {
        let length = count as f64 * weight;
        while self.next < length && self.left > 0 {
            pick(((self.next / weight) as usize).min(count - 1));
            self.next += self.step;
            self.left -= 1;
        }
        self.next -= length;
    }
}

/// Makes `row` the distinct `drawn` vertices, each with `weight` for every time that it was drawn.
pub(super) fn merge_draws(drawn: &mut [u32], weight: f64, row: &mut Vec<(u32, f64)>) {
    drawn.sort_unstable();
    row.clear();
    row.extend(drawn.chunk_by(u32::eq).map(|run| (run[0], run.len() as f64 * weight)));
}
