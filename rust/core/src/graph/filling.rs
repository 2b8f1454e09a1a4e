//! A graph whose stored rows are written straight into its own memory, so that it is never there twice.

use super::csr::{Graph, MAX_NODES, ROW_PADDING};
use super::edges::{CsrEdges, Reader};
use super::survey::Survey;
use crate::{Buffer, Error, Job, Result};

/// Room for what [`Graph::csr`] gave.
#[derive(Debug)]
pub struct UncheckedRows {
    offsets: Buffer<u64>,
    neighbours: Buffer<u32>,
}

impl UncheckedRows {
    /// Zeroed rows for this many vertices and arcs.
    pub fn new(num_nodes: usize, num_arcs: usize, job: &Job) -> Result<Self> {
        if num_nodes > MAX_NODES {
            return Err(Error::TooManyNodes(num_nodes));
        }
        let neighbours = Buffer::zeroed(num_arcs.saturating_add(ROW_PADDING), job)?;
        Ok(Self { offsets: Buffer::zeroed(num_nodes + 1, job)?, neighbours })
    }

    /// The row offsets and the neighbours, to be filled.
    pub fn csr_mut(&mut self) -> (&mut [u64], &mut [u32]) {
        let num_arcs = self.neighbours.len() - ROW_PADDING;
        (&mut self.offsets, &mut self.neighbours[..num_arcs])
    }

    /// The graph, if the rows are exactly those of one.
    pub fn check(mut self, job: &Job) -> Result<Graph> {
        let (offsets, neighbours) = self.csr_mut();
        let edges = CsrEdges::new(offsets, neighbours)?;
        let survey = Survey::of(Reader { edges: &edges, num_nodes: Some(offsets.len() - 1), job })?;
        if !(survey.sorted && survey.symmetric) {
            return Err(Error::Inconsistent("each row must rise, have no loop, and agree with the others"));
        }
        // SAFETY: `CsrEdges::new` checked the offsets and the survey the rows, in memory that only we hold.
        // The padding is still zero.
        Ok(unsafe { Graph::from_rows(self.offsets, self.neighbours) })
    }
}
