//! The one view of a ball, whether it was just searched or is read from stored arrays.

use std::ops::Range;

use super::subgraph::Subgraph;
use crate::Graph;

/// One root's ball. All but [`vertices`](Self::vertices) hold *positions*: places in that list. What the
/// search's [`Needs`](crate::Needs) did not ask for is empty.
#[derive(Clone, Copy, Default)]
pub struct Ball<'a> {
    pub(super) vertices: &'a [u32],
    /// Where each distance starts, and then the ball's size. No level is empty.
    pub(super) level_starts: &'a [usize],
    pub(super) arcs: (&'a [u32], &'a [u32]),
    pub(super) links: &'a [i32],
    pub(super) heads: &'a [u32],
    pub(super) subgraph: Subgraph<'a>,
    pub(super) work: usize,
}

impl<'a> Ball<'a> {
    /// The ball of vertex 0, were it isolated.
    pub(crate) fn alone() -> Self {
        Self { vertices: &[0], level_starts: &[0, 1], links: &[0], ..Self::default() }
    }

    /// The root, and then the others in order of distance.
    #[inline]
    pub fn vertices(&self) -> &'a [u32] {
        self.vertices
    }

    /// The distance of the farthest vertex.
    #[inline]
    pub fn depth(&self) -> usize {
        self.level_starts.len() - 2
    }

    /// The positions at `distance`, which may be beyond the ball.
    #[inline]
    pub fn level(&self, distance: usize) -> Range<usize> {
        let start = |distance| self.level_starts.get(distance).copied().unwrap_or(self.vertices.len());
        start(distance)..start(distance + 1)
    }

    /// The positions at distance 0, 1, and so on up to the farthest reached.
    #[inline]
    pub fn levels(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<'a> {
        self.level_starts.windows(2).map(|bounds| bounds[0]..bounds[1])
    }

    /// The arcs `(from, to)` of the shortest paths from the root, sorted by `from`.
    #[inline]
    pub fn arcs(&self) -> (&'a [u32], &'a [u32]) {
        self.arcs
    }

    /// The graph's number for each of the [`arcs`](Self::arcs). Panics if the ball is not of this graph.
    #[inline]
    pub fn arc_ids(&self, graph: &'a Graph) -> impl Iterator<Item = usize> + use<'a> {
        let (vertices, mut last) = (self.vertices, 0);
        self.arcs.0.iter().zip(self.arcs.1).map(move |(&from, &to)| {
            let arc = graph.find_arc(vertices[from as usize], vertices[to as usize], last + 1);
            last = arc.expect("a ball's arcs are the graph's");
            last
        })
    }

    /// For each position: its parent if the edge there is a bridge, else `!block`. The root has 0.
    #[inline]
    pub fn links(&self) -> &'a [i32] {
        self.links
    }

    /// The head of each block of three or more vertices, which is its vertex nearest the root. Blocks are in
    /// order of their first member, so the heads never fall.
    #[inline]
    pub fn heads(&self) -> &'a [u32] {
        self.heads
    }

    /// The subgraph that the ball induces.
    #[inline]
    pub fn subgraph(&self) -> Subgraph<'a> {
        self.subgraph
    }

    /// What the ball cost, in about one unit for each arc scanned.
    #[inline]
    pub fn work(&self) -> usize {
        self.work
    }
}
