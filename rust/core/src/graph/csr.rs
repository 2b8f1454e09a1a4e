//! The graph as compressed sparse rows. An *arc* is an edge in one direction, numbered by its place in the rows.

use std::ops::Range;
use std::sync::OnceLock;

use super::survey::ListFacts;
use crate::runtime::Spares;
use crate::simd::with_simd;
use crate::{Buffer, Job, Result};

/// The most vertices that a graph can have, so that every id fits a signed 32-bit integer.
pub const MAX_NODES: usize = i32::MAX as usize;

/// Spare entries after the last row, so that any row can be copied in windows of this fixed size.
pub(crate) const ROW_PADDING: usize = 16;

/// A simple undirected graph on the vertices `0..num_nodes`. It takes 8 bytes a vertex and 8 an edge.
///
/// ```
/// use sgn_fast::{Graph, Job};
///
/// let graph = Graph::from_edges(&[(2, 0), (0, 1), (1, 0), (1, 1)], Some(4), &Job::new())?;
/// assert_eq!((graph.num_nodes(), graph.num_edges()), (4, 2));
/// assert_eq!(graph.neighbours(0), [1, 2]);
/// # Ok::<(), sgn_fast::Error>(())
/// ```
// Unchecked indexing elsewhere rests on this: offsets never fall, and the last is at most
// `neighbours.len() - ROW_PADDING`; each row rises strictly, stays below `num_nodes` and has no loop. The
// padding holds vertices too. Nothing unchecked rests on symmetry.
#[derive(Debug)]
pub struct Graph {
    offsets: Buffer<u64>,
    neighbours: Buffer<u32>,
    pub(super) bipartite: OnceLock<bool>,
    list_facts: ListFacts,
    largest_degree: OnceLock<usize>,
    spare_scratch: Spares,
}

impl Graph {
    /// # Safety
    /// The rows and their padding are as the comment on [`Graph`] says.
    pub(super) unsafe fn from_rows(offsets: Buffer<u64>, neighbours: Buffer<u32>) -> Self {
        Self {
            offsets,
            neighbours,
            bipartite: OnceLock::new(),
            list_facts: ListFacts::default(),
            largest_degree: OnceLock::new(),
            spare_scratch: Spares::default(),
        }
        .noting_sides()
    }

    pub(super) fn with_list_facts(self, list_facts: ListFacts) -> Self {
        Self { list_facts, ..self }
    }

    /// What is known of the list of edges that the graph was built from.
    pub fn list_facts(&self) -> ListFacts {
        self.list_facts
    }

    /// Scratch that earlier searches left for later ones.
    pub(crate) fn spare_scratch(&self) -> &Spares {
        &self.spare_scratch
    }

    /// The graph on `vertices`, with each neighbour as `renumber(vertex, neighbour)`. Panics unless that
    /// keeps the neighbours in order and among the new vertices.
    pub(crate) fn part(
        &self,
        vertices: &[u32],
        renumber: impl Fn(u32, u32) -> Result<u32>,
        job: &Job,
    ) -> Result<Self> {
        let arcs: usize = vertices.iter().map(|&vertex| self.row(vertex).len()).sum();
        let mut offsets = Buffer::zeroed(vertices.len() + 1, job)?;
        let mut neighbours = Buffer::zeroed(arcs + ROW_PADDING, job)?;
        let mut count = 0;
        for (own, &vertex) in vertices.iter().enumerate() {
            let mut least = 0;
            for &neighbour in self.neighbours(vertex) {
                let neighbour = renumber(vertex, neighbour)?;
                assert!((least..vertices.len()).contains(&(neighbour as usize)) && neighbour as usize != own);
                (neighbours[count], least) = (neighbour, neighbour as usize + 1);
                count += 1;
            }
            offsets[own + 1] = count as u64;
        }
        // SAFETY: the loop above asserted it.
        Ok(unsafe { Self::from_rows(offsets, neighbours) })
    }

    /// The number of vertices.
    #[inline]
    pub fn num_nodes(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of undirected edges.
    pub fn num_edges(&self) -> usize {
        self.csr().1.len() / 2
    }

    /// The most neighbours that a vertex has.
    pub fn largest_degree(&self) -> usize {
        *self.largest_degree.get_or_init(|| {
            with_simd(|| {
                self.offsets[1..]
                    .iter()
                    .zip(&*self.offsets)
                    .map(|(end, start)| (end - start) as u32)
                    .max()
                    .unwrap_or(0)
            }) as usize
        })
    }

    /// The neighbours of `vertex`, in rising order. Panics if there is no such vertex.
    #[inline]
    pub fn neighbours(&self, vertex: u32) -> &[u32] {
        &self.neighbours[self.row(vertex)]
    }

    /// The row offsets, and all rows end to end.
    pub fn csr(&self) -> (&[u64], &[u32]) {
        (&self.offsets, &self.neighbours[..self.neighbours.len() - ROW_PADDING])
    }

    /// The arcs that leave `vertex`.
    #[inline]
    pub fn row(&self, vertex: u32) -> Range<usize> {
        let vertex = vertex as usize;
        self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize
    }

    /// The arc from `from` to `to`, if there is one. A right `guess` saves the search.
    #[inline]
    pub fn find_arc(&self, from: u32, to: u32, guess: usize) -> Option<usize> {
        let row = self.row(from);
        if row.contains(&guess) && self.neighbours[guess] == to {
            return Some(guess);
        }
        self.neighbours[row.clone()].binary_search(&to).ok().map(|place| row.start + place)
    }

    #[inline]
    pub(crate) fn padded_rows(&self) -> &[u32] {
        &self.neighbours
    }
}

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        self.csr() == other.csr()
    }
}
