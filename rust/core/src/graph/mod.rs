//! The canonical form of a graph: sorted rows of neighbours, the same whatever the input looked like.

mod build;
mod edges;
mod survey;

use std::ops::Range;

pub use edges::Edges;
pub(crate) use edges::Reader;
use survey::Survey;

use crate::{Buffer, Error, Job, Result};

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
    two_sided: bool,
}

impl Graph {
    /// Builds the graph. Each edge counts in both directions; loops and repeats are dropped. Without
    /// `num_nodes`, the largest id is the last vertex.
    pub fn from_edges(edges: impl Edges, num_nodes: Option<usize>, job: &Job) -> Result<Self> {
        Self::from_edges_leaving_room(&edges, num_nodes, 0, job)
    }

    /// Like [`Graph::from_edges`], but fails at once unless `bytes_per_node` more would fit for each vertex.
    /// That catches a stray huge id before gigabytes are spent on the empty rows below it.
    pub fn from_edges_leaving_room(
        edges: &dyn Edges,
        num_nodes: Option<usize>,
        bytes_per_node: usize,
        job: &Job,
    ) -> Result<Self> {
        if let Some(num_nodes) = num_nodes.filter(|&count| count > MAX_NODES) {
            return Err(Error::TooManyNodes(num_nodes));
        }
        let survey = Survey::of(Reader { edges, num_nodes, job })?;
        let num_nodes = num_nodes.unwrap_or(survey.id_bound);
        let node_bytes = num_nodes.saturating_mul(bytes_per_node.saturating_add(size_of::<u64>()));
        job.ensure_memory(node_bytes).map_err(|error| match error {
            Error::OutOfMemory { needed, limit } if num_nodes > 2 * edges.count() => {
                Error::NodesDoNotFit { num_nodes, needed, limit }
            }
            other => other,
        })?;
        let reader = Reader { edges, num_nodes: Some(num_nodes), job };
        if survey.sorted && survey.symmetric {
            build::copy_rows(reader, num_nodes)
        } else {
            build::sort_rows(reader, num_nodes, !survey.symmetric)
        }
    }

    /// Builds the graph from compressed sparse rows, such as [`Graph::csr`] gives.
    pub fn from_csr(offsets: &[u64], neighbours: &[u32], job: &Job) -> Result<Self> {
        if offsets.first() != Some(&0)
            || offsets.last() != Some(&(neighbours.len() as u64))
            || !offsets.is_sorted()
        {
            return Err(Error::Inconsistent("row offsets must rise from 0 to the number of neighbours"));
        }
        Self::from_edges(edges::Rows { offsets, neighbours }, Some(offsets.len() - 1), job)
    }

    fn from_rows(offsets: Buffer<u64>, neighbours: Buffer<u32>) -> Self {
        let mut graph = Self { offsets, neighbours, two_sided: false };
        let rows = (0..graph.num_nodes() as u32).map(|vertex| (vertex, graph.neighbours(vertex)));
        let mut ends =
            rows.filter_map(|(vertex, row)| Some((vertex, *row.first()?, *row.last()?))).peekable();
        while ends.next_if(|&(vertex, first, _)| first > vertex).is_some() {}
        let boundary = ends.peek().map_or(0, |&(vertex, ..)| vertex);
        // No vertex below the boundary has a lower neighbour, so no edge lies within that side.
        let two_sided = ends.all(|(.., last)| last < boundary);
        graph.two_sided = two_sided;
        graph
    }

    /// Whether every edge crosses one id, as when a bipartite graph is numbered a side at a time.
    #[inline]
    pub(crate) fn is_two_sided(&self) -> bool {
        self.two_sided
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
        Ok(Self::from_rows(offsets, neighbours))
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

    /// The neighbours of `vertex`, in rising order. Panics if there is no such vertex.
    #[inline]
    pub fn neighbours(&self, vertex: u32) -> &[u32] {
        &self.neighbours[self.row(vertex)]
    }

    /// The row offsets, and all rows end to end.
    pub fn csr(&self) -> (&[u64], &[u32]) {
        (&self.offsets, &self.neighbours[..self.neighbours.len() - ROW_PADDING])
    }

    #[inline]
    pub(crate) fn row(&self, vertex: u32) -> Range<usize> {
        let vertex = vertex as usize;
        self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize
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
