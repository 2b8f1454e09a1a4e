//! The graph renumbered by rising degree, with a number for each edge.

use std::ops::Range;

use crate::{Buffer, Graph, Job, Result};

/// Vertices between looks at whether the job was stopped.
const POLL_VERTICES: usize = 1 << 14;

/// Vertices are ranks here, and each row rises.
pub(super) struct Ranked {
    /// The rank of each vertex of the graph.
    pub rank: Buffer<u32>,
    offsets: Buffer<usize>,
    /// The first arc of each row that leads to a higher rank.
    first_upward: Buffer<usize>,
    pub target: Buffer<u32>,
    /// The same number for both arcs of an edge.
    pub edge: Buffer<usize>,
}

impl Ranked {
    pub fn new(graph: &Graph, job: &Job) -> Result<Self> {
        let (num_nodes, num_arcs) = (graph.num_nodes(), graph.csr().1.len());
        let (rank, order) = rank_by_degree(graph, job)?;
        let mut offsets = Buffer::zeroed(num_nodes + 1, job)?;
        for (own, &vertex) in order.iter().enumerate() {
            offsets[own + 1] = offsets[own] + graph.row(vertex).len();
        }
        let poll = |own: usize| if own % POLL_VERTICES == POLL_VERTICES - 1 { job.poll() } else { Ok(()) };

        // Each vertex in turn enters its neighbours' rows, which so come out sorted.
        let (mut target, mut edge) = (Buffer::zeroed(num_arcs, job)?, Buffer::zeroed(num_arcs, job)?);
        let mut next = Buffer::collect(offsets[..num_nodes].iter().copied(), job)?;
        let mut first_upward = Buffer::zeroed(num_nodes, job)?;
        for (own, &vertex) in order.iter().enumerate() {
            first_upward[own] = next[own];
            for &neighbour in graph.neighbours(vertex) {
                let arc = &mut next[rank[neighbour as usize] as usize];
                target[*arc] = own as u32;
                *arc += 1;
            }
            poll(own)?;
        }

        next.copy_from_slice(&offsets[..num_nodes]);
        let mut number = 0;
        for own in 0..num_nodes {
            for arc in first_upward[own]..offsets[own + 1] {
                let back = &mut next[target[arc] as usize];
                (edge[arc], edge[*back]) = (number, number);
                *back += 1;
                number += 1;
            }
            poll(own)?;
        }
        Ok(Self { rank, offsets, first_upward, target, edge })
    }

    pub fn num_nodes(&self) -> usize {
        self.rank.len()
    }

    #[inline]
    pub fn arcs(&self, vertex: u32) -> Range<usize> {
        self.offsets[vertex as usize]..self.offsets[vertex as usize + 1]
    }

    #[inline]
    pub fn downward(&self, vertex: u32) -> Range<usize> {
        self.offsets[vertex as usize]..self.first_upward[vertex as usize]
    }

    #[inline]
    pub fn upward(&self, vertex: u32) -> Range<usize> {
        self.first_upward[vertex as usize]..self.offsets[vertex as usize + 1]
    }

    /// Each of `arcs`, which lie in one row, with its target, while that ranks below `top`.
    #[inline]
    pub fn below(&self, arcs: Range<usize>, top: u32) -> impl Iterator<Item = (usize, usize)> {
        let targets = self.target[arcs.clone()].iter().take_while(move |&&target| target < top);
        arcs.zip(targets.map(|&target| target as usize))
    }

    /// The number of the edge between two vertices of the graph. No vertex has over √(2m) upward arcs.
    #[inline]
    pub fn edge_between(&self, ends: [u32; 2]) -> Option<usize> {
        let [a, b] = ends.map(|end| self.rank[end as usize]);
        let arcs = self.upward(a.min(b));
        let place = self.target[arcs.clone()].binary_search(&a.max(b)).ok()?;
        Some(self.edge[arcs.start] + place)
    }
}

/// Each vertex's rank, and each rank's vertex, by a counting sort.
fn rank_by_degree(graph: &Graph, job: &Job) -> Result<(Buffer<u32>, Buffer<u32>)> {
    let degrees = || (0..graph.num_nodes() as u32).map(|vertex| graph.row(vertex).len());
    let mut next = Buffer::<u32>::zeroed(degrees().max().unwrap_or(0) + 2, job)?;
    degrees().for_each(|degree| next[degree + 1] += 1);
    (1..next.len()).for_each(|degree| next[degree] += next[degree - 1]);
    let mut rank = Buffer::zeroed(graph.num_nodes(), job)?;
    let mut order = Buffer::zeroed(graph.num_nodes(), job)?;
    for (vertex, degree) in degrees().enumerate() {
        (rank[vertex], order[next[degree] as usize]) = (next[degree], vertex as u32);
        next[degree] += 1;
    }
    Ok((rank, order))
}
