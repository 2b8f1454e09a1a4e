//! What the two ways of merging tree edges into blocks have in common.

use fearless_simd::Simd;

use super::visited::Visited;
use crate::Result;

pub(super) const NO_POSITION: u32 = u32::MAX;

/// Keeps the classes of one ball.
pub(super) trait Merger {
    /// Takes in the ball's waiting arcs, none of which is a tree edge.
    fn absorb(&mut self, simd: impl Simd, visited: &mut Visited) -> Result<()>;

    /// A member of about the largest class, or `NO_POSITION` if all are bridges.
    fn giant(&self) -> u32;

    /// Tells whether a position is in `member`'s class: never wrongly, and nearly always if it is.
    fn membership(&mut self, member: u32) -> impl Fn(u32) -> bool;

    /// Replaces the parents in `link` by block numbers where there is a block. Returns the number of `heads`.
    fn number(&mut self, parents: &[u32], link: &mut [i32], heads: &mut [u32]) -> usize;
}
