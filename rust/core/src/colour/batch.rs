//! Hashes each graph of a disjoint union alone.

use super::{Colouring, Hash};
use crate::runtime::{PerThread, Plan};
use crate::{Buffer, Column, Error, Job, Ragged, Result, Sink};

/// The vertices of each graph, and each vertex's number within its own.
struct Grouping {
    batch: Buffer<u32>,
    starts: Buffer<u32>,
    vertices: Buffer<u32>,
    local: Buffer<u32>,
}

impl Grouping {
    fn new(batch: &[u32], num_graphs: usize, job: &Job) -> Result<Self> {
        let batch = Buffer::collect(batch.iter().copied(), job)?;
        let mut starts = Buffer::<u32>::zeroed(num_graphs + 1, job)?;
        let mut local = Buffer::<u32>::zeroed(batch.len(), job)?;
        let mut rest = &mut *local;
        for run in batch.chunk_by(u32::eq) {
            let graph = run[0];
            let size = starts[..num_graphs]
                .get_mut(graph as usize)
                .ok_or(Error::GraphOutOfRange { graph, num_graphs })?;
            let locals = rest.split_off_mut(..run.len()).expect("the runs cover the batch");
            locals.iter_mut().zip(*size..).for_each(|(local, number)| *local = number);
            *size += run.len() as u32;
        }
        starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
        let mut vertices = Buffer::zeroed(batch.len(), job)?;
        for (vertex, (&graph, &local)) in (0..).zip(batch.iter().zip(&*local)) {
            vertices[(starts[graph as usize] + local) as usize] = vertex;
        }
        Ok(Self { batch, starts, vertices, local })
    }

    fn vertices(&self, graph: usize) -> &[u32] {
        &self.vertices[self.starts[graph] as usize..self.starts[graph + 1] as usize]
    }
}

impl Colouring<'_> {
    /// [`graph_hash`](Self::graph_hash) for each of `num_graphs` graphs, where `batch[v]` is the one that
    /// vertex v belongs to. No edge may join two of them.
    pub fn graph_hashes(
        &self,
        batch: &[u32],
        num_graphs: usize,
        rounds: Option<usize>,
        job: &Job,
    ) -> Result<Buffer<Hash>> {
        const HASH: Column<Hash> = Column::new(0);
        self.check()?;
        if batch.len() != self.graph.num_nodes() {
            return Err(Error::WrongCount {
                what: "batch entries",
                given: batch.len(),
                needed: self.graph.num_nodes(),
            });
        }
        let grouping = Grouping::new(batch, num_graphs, job)?;
        // Graphs go one to a thread, but for those that would leave the other threads idle.
        let is_large = |graph: usize| {
            let size = grouping.vertices(graph).len();
            size > 1000 && size * 2 * job.thread_count() > batch.len()
        };
        let workers = PerThread::new(|| Ok(job.nested()));
        let plan = Plan::new(job, "colouring graphs", num_graphs).known_work(64 * batch.len());
        let mut table = Ragged::<1>::default().collect(plan, &workers, |job, graph, piece| {
            let hash =
                if is_large(graph) { Hash::ZERO } else { self.hash_alone(&grouping, graph, rounds, job)? };
            piece.extend(HASH, &[hash])?;
            Ok(96 * (1 + grouping.vertices(graph).len()))
        })?;
        let mut hashes = table.take(HASH);
        for graph in (0..num_graphs).filter(|&graph| is_large(graph)) {
            hashes[graph] = self.hash_alone(&grouping, graph, rounds, job)?;
        }
        Ok(hashes)
    }

    fn hash_alone(
        &self,
        grouping: &Grouping,
        index: usize,
        rounds: Option<usize>,
        job: &Job,
    ) -> Result<Hash> {
        let vertices = grouping.vertices(index);
        let renumber = |vertex: u32, neighbour: u32| match grouping.batch[neighbour as usize] as usize {
            other if other == index => Ok(grouping.local[neighbour as usize]),
            other => Err(Error::EdgeCrossesBatch { edge: (vertex, neighbour), graphs: (index, other) }),
        };
        let graph = self.graph.part(vertices, renumber, job)?;
        let own_labels =
            |labels: &[Hash]| Buffer::collect(vertices.iter().map(|&vertex| labels[vertex as usize]), job);
        let own_arc_labels = |labels: &[Hash]| {
            let mut own = Buffer::zeroed(graph.csr().1.len(), job)?;
            for (local, &vertex) in (0..).zip(vertices) {
                own[graph.row(local)].copy_from_slice(&labels[self.graph.row(vertex)]);
            }
            Ok(own)
        };
        let labels = self.labels.map(own_labels).transpose()?;
        let arc_labels = self.arc_labels.map(own_arc_labels).transpose()?;
        Colouring { graph: &graph, labels: labels.as_deref(), arc_labels: arc_labels.as_deref(), ..*self }
            .graph_hash(rounds, job)
    }
}
