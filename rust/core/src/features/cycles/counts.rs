//! Counts onto edges, and from those the rows of the vertices and of the edges as listed.

use super::edge_sums::add_up;
use super::paths::Counter;
use super::predict::longest_within;
use super::ranked::Ranked;
use crate::graph::Reader;
use crate::runtime::{PerThread, Plan, map_parts, part_count};
use crate::{Buffer, Edges, Error, Graph, Job, Result};

const STAGE: &str = "counting cycles";

/// How many simple cycles of each length, induced or not, pass through each vertex and edge. Both tables are
/// row by row, with a column for each length from 3.
///
/// ```
/// use sgn_fast::{CycleCounts, Graph, Job};
///
/// let (edges, job) = ([(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)], Job::new());
/// let counts = CycleCounts::of(&Graph::from_edges(edges, None, &job)?, &edges, 4, 1e9, &job)?;
/// assert_eq!(counts.vertex[..], [2, 1, 1, 1, 2, 1, 1, 1]);
/// assert_eq!(counts.edge[8..], [2, 0]);
/// # Ok::<(), sgn_fast::Error>(())
/// ```
#[derive(Debug)]
pub struct CycleCounts {
    /// A row for each vertex.
    pub vertex: Buffer<u64>,
    /// A row for each listed edge: zeros if it is a loop, or not in the graph.
    pub edge: Buffer<u64>,
}

impl CycleCounts {
    /// Counts the cycles of up to `max_length` vertices. Fails with [`Error::TooManyCycles`] if lengths above 4
    /// are predicted to take more than `max_work`, in units of about one arc scanned.
    pub fn of(graph: &Graph, listed: &dyn Edges, max_length: u8, max_work: f64, job: &Job) -> Result<Self> {
        if max_length < 3 {
            return Err(Error::Inconsistent("a cycle has at least 3 vertices"));
        }
        let (max_length, num_nodes) = (usize::from(max_length), graph.num_nodes());
        let width = max_length - 2;
        let ranked = Ranked::new(graph, job)?;
        let longest = longest_within(&ranked, max_length, max_work, job)?;
        if longest < max_length {
            return Err(Error::TooManyCycles { max_length, longest });
        }
        job.ensure_memory((graph.num_edges() + num_nodes + listed.count()) * width * size_of::<u64>())?;
        let mut vertex = Buffer::zeroed(num_nodes * width, job)?;
        let mut edge = Buffer::zeroed(listed.count() * width, job)?;

        let sums = add_up(&ranked, width, job, |own_sums| {
            let counters = PerThread::new(|| Counter::new(&ranked, max_length, own_sums(), job));
            // The highest ranks take longest, so they go first.
            Plan::new(job, STAGE, num_nodes)
                .for_each(&counters, |counter, step| counter.count_from((num_nodes - 1 - step) as u32))
        })?;

        let (sums, edge_of, num_edges) = (&*sums, &*ranked.original_edge, graph.num_edges());
        fill_rows(&mut vertex, width, job, |first, rows| {
            for (row, own) in rows.chunks_exact_mut(width).zip(first as u32..) {
                for (column, count) in row.iter_mut().enumerate() {
                    let counts =
                        edge_of[graph.row(own)].iter().map(|&edge| sums[column * num_edges + edge as usize]);
                    // A cycle enters and leaves.
                    *count = counts.sum::<u64>() / 2;
                }
            }
            Ok(())
        })?;
        let reader = Reader { edges: listed, num_nodes: Some(num_nodes), job };
        fill_rows(&mut edge, width, job, |first, rows| {
            let range = first..first + rows.len() / width;
            let (mut rows, mut likely) = (rows.chunks_exact_mut(width), 0);
            let copy = |_, sources: &[u32], targets: &[u32]| {
                for ((&source, &target), row) in sources.iter().zip(targets).zip(&mut rows) {
                    if let Some(arc) = graph.find_arc(source, target, likely) {
                        for (column, count) in row.iter_mut().enumerate() {
                            *count = sums[column * num_edges + edge_of[arc] as usize];
                        }
                        likely = arc + 1;
                    }
                }
                Ok(())
            };
            reader.blocks(range, copy).map(drop)
        })?;
        Ok(Self { vertex, edge })
    }
}

/// Runs `fill(first row, rows)` on a few parts of a table.
fn fill_rows(
    table: &mut [u64],
    width: usize,
    job: &Job,
    fill: impl Fn(usize, &mut [u64]) -> Result<()> + Sync,
) -> Result<()> {
    let rows = (table.len() / width).div_ceil(part_count(job, table.len())).max(1);
    let parts = table.chunks_mut(rows * width).enumerate();
    map_parts(job, STAGE, parts, |(part, slice)| fill(part * rows, slice)).map(drop)
}
