//! The graph renumbered by rising degree, with a number for each edge.
//!
//! Counting waits mostly for memory, so arcs and edges have 32-bit numbers here.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::{Buffer, Error, Graph, Job, Result};

/// Vertices between looks at whether the job was stopped.
const POLL_VERTICES: usize = 1 << 14;

/// A vertex's arcs: those to lower ranks, and then those to higher ones, whose edges have successive numbers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    start: u32,
    first_upward: u32,
    end: u32,
    first_upward_edge: u32,
}

/// Vertices are ranks here, and each row rises.
pub(super) struct Ranked {
    rows: Buffer<Row>,
    pub target: Buffer<u32>,
    /// The edge of each arc.
    pub edge: Buffer<u32>,
    /// The edge of each arc of the original graph.
    pub original_edge: Buffer<u32>,
}

impl Ranked {
    pub fn new(graph: &Graph, job: &Job) -> Result<Self> {
        let num_arcs = graph.csr().1.len();
        if u32::try_from(num_arcs).is_err() {
            return Err(Error::Inconsistent("cycle counts take at most 2,147,483,647 edges"));
        }
        let poll = |own: usize| if own % POLL_VERTICES == POLL_VERTICES - 1 { job.poll() } else { Ok(()) };
        let (rank, order) = rank_by_degree(graph, job)?;
        let (mut rows, mut end) = (Buffer::<Row>::zeroed(order.len(), job)?, 0);
        for (row, &vertex) in rows.iter_mut().zip(&order[..]) {
            row.start = end;
            end += graph.row(vertex).len() as u32;
            row.end = end;
        }

        // Each vertex in turn enters its neighbours' rows, which so come out sorted.
        let (mut target, mut reversed) = (Buffer::zeroed(num_arcs, job)?, Buffer::zeroed(num_arcs, job)?);
        let mut next = Buffer::collect(rows.iter().map(|row| row.start), job)?;
        for (own, &vertex) in order.iter().enumerate() {
            rows[own].first_upward = next[own];
            for (&neighbour, reversed) in
                graph.neighbours(vertex).iter().zip(&mut reversed[graph.row(vertex)])
            {
                let arc = &mut next[rank[neighbour as usize] as usize];
                (target[*arc as usize], *reversed) = (own as u32, *arc);
                *arc += 1;
            }
            poll(own)?;
        }

        next.iter_mut().zip(&rows[..]).for_each(|(arc, row)| *arc = row.start);
        let (mut edge, mut number) = (Buffer::zeroed(num_arcs, job)?, 0);
        for (own, row) in rows.iter_mut().enumerate() {
            row.first_upward_edge = number;
            for arc in row.first_upward as usize..row.end as usize {
                let back = &mut next[target[arc] as usize];
                (edge[arc], edge[*back as usize]) = (number, number);
                *back += 1;
                number += 1;
            }
            poll(own)?;
        }
        reversed.iter_mut().for_each(|arc: &mut u32| *arc = edge[*arc as usize]);
        Ok(Self { rows, target, edge, original_edge: reversed })
    }

    pub fn num_nodes(&self) -> usize {
        self.rows.len()
    }

    pub fn num_edges(&self) -> usize {
        self.target.len() / 2
    }

    #[inline]
    pub fn arcs(&self, vertex: u32) -> Range<usize> {
        let row = &self.rows[vertex as usize];
        row.start as usize..row.end as usize
    }

    #[inline]
    pub fn downward(&self, vertex: u32) -> Range<usize> {
        let row = &self.rows[vertex as usize];
        row.start as usize..row.first_upward as usize
    }

    /// The higher neighbours of `vertex`, and the edge to the first of them.
    #[inline]
    pub fn upward(&self, vertex: u32) -> (&[u32], usize) {
        let row = &self.rows[vertex as usize];
        (&self.target[row.first_upward as usize..row.end as usize], row.first_upward_edge as usize)
    }

    /// Each of `arcs`, which lie in one row, with its target, while that ranks below `top`.
    #[inline]
    pub fn below(&self, arcs: Range<usize>, top: u32) -> impl Iterator<Item = (usize, usize)> {
        let targets = self.target[arcs.clone()].iter().take_while(move |&&target| target < top);
        arcs.zip(targets.map(|&target| target as usize))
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
