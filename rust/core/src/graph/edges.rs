//! Edge lists of any integer type and layout, read in small checked blocks.

use std::ops::Range;

use crate::simd::with_simd;
use crate::{Error, Job, MAX_NODES, Result};

const BLOCK: usize = 1024;

/// A list of edges. Direction, order, loops and repeats do not matter.
pub trait Edges: Sync {
    /// How many edges are listed.
    fn count(&self) -> usize;

    /// The two ids of the edge at `index`, as given.
    fn ends(&self, index: usize) -> [i128; 2];

    /// Copies the ends of the edges from `start` on, with `u32::MAX` for an id that does not fit.
    fn read(&self, start: usize, sources: &mut [u32], targets: &mut [u32]) {
        for (index, (source, target)) in (start..).zip(sources.iter_mut().zip(targets)) {
            [*source, *target] = self.ends(index).map(|id| id.try_into().unwrap_or(u32::MAX));
        }
    }
}

impl<L: AsRef<[(u32, u32)]> + Sync> Edges for L {
    fn count(&self) -> usize {
        self.as_ref().len()
    }

    fn ends(&self, index: usize) -> [i128; 2] {
        <[u32; 2]>::from(self.as_ref()[index]).map(i128::from)
    }
}

/// Compressed sparse rows as a list of edges.
pub(super) struct CsrEdges<'a> {
    offsets: &'a [u64],
    neighbours: &'a [u32],
}

impl<'a> CsrEdges<'a> {
    pub fn new(offsets: &'a [u64], neighbours: &'a [u32]) -> Result<Self> {
        let spans = offsets.first() == Some(&0) && offsets.last() == Some(&(neighbours.len() as u64));
        if !(spans && offsets.is_sorted()) {
            return Err(Error::Inconsistent("row offsets must rise from 0 to the number of neighbours"));
        }
        Ok(Self { offsets, neighbours })
    }

    fn row_of(&self, index: usize) -> usize {
        self.offsets.partition_point(|&offset| offset <= index as u64) - 1
    }
}

impl Edges for CsrEdges<'_> {
    fn count(&self) -> usize {
        self.neighbours.len()
    }

    fn ends(&self, index: usize) -> [i128; 2] {
        [self.row_of(index) as i128, self.neighbours[index].into()]
    }

    fn read(&self, start: usize, sources: &mut [u32], targets: &mut [u32]) {
        targets.copy_from_slice(&self.neighbours[start..start + targets.len()]);
        let mut row = self.row_of(start);
        for (index, source) in (start as u64..).zip(sources) {
            while self.offsets[row + 1] <= index {
                row += 1;
            }
            *source = row as u32;
        }
    }
}

/// Reads edges into its own memory before checking them: another thread may be changing the original.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub edges: &'a dyn Edges,
    pub num_nodes: Option<usize>,
    pub job: &'a Job,
}

impl Reader<'_> {
    /// Calls `visit(first index, sources, targets)` on successive blocks. Returns the largest id plus one.
    pub fn blocks(
        &self,
        range: Range<usize>,
        mut visit: impl FnMut(usize, &[u32], &[u32]) -> Result<()>,
    ) -> Result<usize> {
        let (mut sources, mut targets, mut id_bound) = ([0; BLOCK], [0; BLOCK], 0);
        for (block, start) in range.clone().step_by(BLOCK).enumerate() {
            let len = BLOCK.min(range.end - start);
            let (sources, targets) = (&mut sources[..len], &mut targets[..len]);
            self.edges.read(start, sources, targets);
            let largest = with_simd(|| {
                sources.iter().zip(&*targets).fold(0, |largest, (&a, &b)| a.max(b).max(largest))
            });
            if largest as usize >= self.num_nodes.unwrap_or(MAX_NODES) {
                return Err(self.first_bad_id(start..start + len));
            }
            id_bound = id_bound.max(largest as usize + 1);
            visit(start, sources, targets)?;
            if block % 256 == 255 {
                self.job.poll()?;
            }
        }
        Ok(id_bound)
    }

    fn first_bad_id(&self, range: Range<usize>) -> Error {
        let mut ids = range.flat_map(|edge| self.edges.ends(edge).map(|id| (edge, id)));
        let error = ids.find_map(|(edge, id)| match self.num_nodes {
            Some(num_nodes) if id >= num_nodes as i128 => Some(Error::IdPastNumNodes { edge, id, num_nodes }),
            _ if !(0..MAX_NODES as i128).contains(&id) => Some(Error::IdOutOfRange { edge, id }),
            _ => None,
        });
        error.unwrap_or(Error::EdgesChanged)
    }
}
