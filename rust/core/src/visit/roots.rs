//! The vertices to search from.

use crate::{Error, Graph, Result};

/// The vertices to search from.
#[derive(Clone, Copy, Debug)]
pub enum Roots<'a> {
    /// This vertex and all later ones. `From(0)` is every vertex.
    From(u32),
    /// These, in this order.
    These(&'a [u32]),
}

impl Roots<'_> {
    pub(crate) fn count(&self, graph: &Graph) -> usize {
        match *self {
            Self::From(first) => graph.num_nodes().saturating_sub(first as usize),
            Self::These(roots) => roots.len(),
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize, graph: &Graph) -> Result<u32> {
        let (root, num_nodes) = match *self {
            Self::From(first) => (first + index as u32, graph.num_nodes()),
            Self::These(roots) => (roots[index], graph.num_nodes()),
        };
        if (root as usize) < num_nodes { Ok(root) } else { Err(Error::RootOutOfRange { root, num_nodes }) }
    }

    pub(super) fn each(self, graph: &Graph) -> impl ExactSizeIterator<Item = Result<u32>> {
        (0..self.count(graph)).map(move |index| self.get(index, graph))
    }

    pub(super) fn degree_sum(&self, graph: &Graph) -> Result<usize> {
        let (offsets, arcs) = graph.csr();
        match *self {
            Self::From(first) => {
                Ok(offsets.get(first as usize).map_or(0, |&start| arcs.len() - start as usize))
            }
            Self::These(_) => self.each(graph).map(|root| Ok(graph.row(root?).len())).sum(),
        }
    }
}
