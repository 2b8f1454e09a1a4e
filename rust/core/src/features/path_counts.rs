//! How many shortest paths lead to each vertex of a ball.

use bytemuck::Pod;

use crate::{Ball, Buffer, Result};

/// A number of paths: `u32` stops at its greatest value, and `f64` is rounded beyond 2⁵³.
pub(super) trait PathCount: Pod + From<u8> {
    fn plus(self, other: Self) -> Self;
}

impl PathCount for u32 {
    #[inline]
    fn plus(self, other: Self) -> Self {
        self.saturating_add(other)
    }
}

impl PathCount for f64 {
    #[inline]
    fn plus(self, other: Self) -> Self {
        self + other
    }
}

/// Fills `paths` by position, up to `distance`. Returns how many of the ball's arcs that took.
#[inline]
pub(super) fn count_paths<T: PathCount>(
    ball: &Ball,
    distance: usize,
    paths: &mut Buffer<T>,
) -> Result<usize> {
    let (level, (from, to)) = (ball.level(distance), ball.arcs());
    paths.make_room(level.end)?;
    let paths = &mut paths[..level.end];
    paths.fill(T::zeroed());
    paths[0] = 1.into();
    let arcs = from.partition_point(|&from| (from as usize) < level.start);
    for (&from, &to) in from[..arcs].iter().zip(to) {
        paths[to as usize] = paths[to as usize].plus(paths[from as usize]);
    }
    Ok(arcs)
}
