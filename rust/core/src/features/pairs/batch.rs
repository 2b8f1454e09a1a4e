//! Groups pairs by anchor, and writes each one's row in its own place.

use bytemuck::{Pod, Zeroable};

use super::exact::Exact;
use super::rounded::Rounded;
use super::tables::Tables;
use crate::graph::Reader;
use crate::runtime::{PerThread, Plan};
use crate::{Buffer, Edges, Error, Graph, Job, Needs, Result, Spec};

/// Pairs grouped at a time, which bounds the memory and the wait for one sort.
const BATCH: usize = 1 << 22;

/// The most pairs in a step, so that threads can share those of one anchor.
const GROUP: usize = 256;

/// A row of 3(δ+1)² + 1 numbers for each pair (u, v). One search runs from u without v, and one from v without u.
/// Each other vertex that they reach falls in the cell of its two distances, δ + 1 standing for "not reached".
/// Three tables, row by row, add up 1, the product of its numbers of shortest paths, and that over its degree.
/// Last is the distance from u to v without their edge, or 2δ + 1 if that is less.
///
/// If `symmetric`, a cell above the diagonal holds the lesser of itself and its mirror image, and that the
/// greater. The mode of `spec` is not read.
///
/// ```
/// use sgn_fast::{Graph, Job, Mode, Spec, pair_features};
///
/// let job = Job::new();
/// let triangle_with_tail = Graph::from_edges([(0, 1), (1, 2), (2, 0), (0, 3)], None, &job)?;
/// let row = pair_features(&triangle_with_tail, &[(0, 1)], Spec::new(1, Mode::Bfs), false, &job)?;
/// assert_eq!(row[..], [1., 1., 0., 0., 1., 1., 0., 0., 0.5, 1., 0., 0., 2.]);
/// # Ok::<(), sgn_fast::Error>(())
/// ```
pub fn pair_features(
    graph: &Graph,
    pairs: &dyn Edges,
    spec: Spec,
    symmetric: bool,
    job: &Job,
) -> Result<Buffer<f64>> {
    let spec = spec.with_mode(Needs::Paths).checked()?;
    let side = usize::from(spec.delta) + 1;
    let width = 3 * side * side + 1;
    let mut values = Buffer::<u64>::zeroed(pairs.count().saturating_mul(width), job)?;
    let rows = values.as_atomic();
    let mut ball_sizes = BallSizes { graph, spec, known: Buffer::zeroed(graph.num_nodes(), job)? };
    let workers = PerThread::new(|| Ok((Exact::new(graph, spec, job)?, None, Tables::new(side, job)?)));
    for first in (0..pairs.count()).step_by(BATCH) {
        let mut batch = Buffer::<Pair>::zeroed(BATCH.min(pairs.count() - first), job)?;
        let reader = Reader { edges: pairs, num_nodes: Some(graph.num_nodes()), job };
        reader.blocks(first..first + batch.len(), |start, sources, targets| {
            for ((index, &u), &v) in (start - first..).zip(sources).zip(targets) {
                if u == v {
                    return Err(Error::PairOfOneVertex(first + index));
                }
                let flipped = (ball_sizes.of(u), u) < (ball_sizes.of(v), v);
                let ends = if flipped { [v, u] } else { [u, v] };
                batch[index] = Pair { ends, index: index as u32, flipped: flipped.into() };
            }
            Ok(())
        })?;
        batch.sort_unstable_by_key(|pair| pair.ends[0]);
        let (mut starts, mut count) = (Buffer::<u32>::zeroed(batch.len() + 1, job)?, 0);
        for group in batch.chunk_by(|a, b| a.ends[0] == b.ends[0]).flat_map(|run| run.chunks(GROUP)) {
            starts[count + 1] = starts[count] + group.len() as u32;
            count += 1;
        }
        Plan::new(job, "describing pairs", count).for_each(&workers, |(exact, rounded, tables), step| {
            let mut work = 0;
            for pair in &batch[starts[step] as usize..starts[step + 1] as usize] {
                tables.clear();
                let own_work = match (exact.fill(pair.ends, tables)?, &mut *rounded) {
                    (Some(work), _) => work,
                    (None, Some(rounded)) => Rounded::fill(rounded, pair.ends, tables)?,
                    (None, rounded) => {
                        rounded.insert(Rounded::new(graph, spec, job)?).fill(pair.ends, tables)?
                    }
                };
                let row = &rows[(first + pair.index as usize) * width..][..width];
                tables.write(row, pair.flipped != 0, symmetric);
                work += width + own_work;
                job.poll_by_work(work, width + own_work)?;
            }
            Ok(work)
        })?;
    }
    Ok(values.cast())
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pair {
    /// The anchor, and the partner.
    ends: [u32; 2],
    index: u32,
    /// 1 if the anchor was given second.
    flipped: u32,
}

/// Stands in for the size of each ball, by the arcs that two steps from its root scan.
struct BallSizes<'a> {
    graph: &'a Graph,
    spec: Spec<Needs>,
    known: Buffer<u32>,
}

impl BallSizes<'_> {
    fn of(&mut self, root: u32) -> u32 {
        let (row, size) = (self.graph.neighbours(root), &mut self.known[root as usize]);
        if *size == 0 {
            let degrees = row.iter().map(|&neighbour| self.graph.row(neighbour).len());
            let scanned = degrees.filter(|&degree| !self.spec.is_hub(degree));
            let arcs = row.len() + if self.spec.delta > 1 { scanned.sum() } else { 0 };
            *size = arcs.try_into().unwrap_or(u32::MAX);
        }
        *size
    }
}
