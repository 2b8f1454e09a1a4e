//! All bfs searches of a small graph, kept from round to round and sorted by distance. A round is then a few
//! long loops, where searching again would run a dozen short ones for each root.
//! That is why this twin of `Sweep::along_paths` exists: it hashes the molecules of NCI1 1.8 times as fast.

use super::hash::{Hash, Kind};
use crate::simd::with_simd;
use crate::{Buffer, Graph, Job, Method, Result, Searcher, Spec};

/// Molecules fit, and even full rounds to stability take no time.
const MOST_NODES: usize = 160;

/// The pairs at one distance from their roots, and the arcs that reach them.
struct Level {
    vertices: Buffer<u32>,
    pair_count: usize,
    /// `[speaker, listener]`: the index of a pair in the level before, and of one in this.
    arcs: Buffer<[u32; 2]>,
    arc_count: usize,
}

pub(super) struct AllPaths {
    /// From distance 1 on. At distance 0, a pair's index is its vertex.
    levels: Vec<Level>,
    /// For each level, the label of each arc; or nothing at all.
    labels: Vec<Buffer<Hash>>,
    pairs: [Buffer<Hash>; 2],
}

impl AllPaths {
    pub fn suits(graph: &Graph) -> bool {
        graph.num_nodes() <= MOST_NODES && graph.num_edges() <= 8 * MOST_NODES
    }

    pub fn new(graph: &Graph, spec: Spec<Method>, edge_labels: Option<&[Hash]>, job: &Job) -> Result<Self> {
        let (mut searcher, mut levels) = (Searcher::new(graph, spec, job)?, Vec::new());
        for root in 0..graph.num_nodes() as u32 {
            let ball = searcher.search(root)?;
            let mut arcs = ball.arcs().0.iter().zip(ball.arcs().1).peekable();
            // What turns a position in the level before into an index there.
            let mut speaker_shift = root;
            for (index, positions) in ball.levels().skip(1).enumerate() {
                if index == levels.len() {
                    let (vertices, arcs) = (Buffer::empty(job), Buffer::empty(job));
                    levels.push(Level { vertices, pair_count: 0, arcs, arc_count: 0 });
                }
                let level = &mut levels[index];
                level.vertices.make_room(level.pair_count + positions.len())?;
                level.arcs.make_room(level.arc_count + arcs.len())?;
                let shift = (level.pair_count as u32).wrapping_sub(positions.start as u32);
                let (vertices, kept, mut count) = (&mut *level.vertices, &mut *level.arcs, level.arc_count);
                while let Some((&from, &to)) = arcs.next_if(|&(&from, _)| (from as usize) < positions.start) {
                    kept[count] = [from.wrapping_add(speaker_shift), to.wrapping_add(shift)];
                    vertices[to.wrapping_add(shift) as usize] = ball.vertices()[to as usize];
                    count += 1;
                }
                (level.pair_count, level.arc_count, speaker_shift) =
                    (level.pair_count + positions.len(), count, shift);
            }
        }
        let mut labels = Vec::new();
        if let Some(edge_labels) = edge_labels {
            for (index, level) in levels.iter().enumerate() {
                let label = |&[speaker, listener]: &[u32; 2]| {
                    let from = index
                        .checked_sub(1)
                        .map_or(speaker, |before| levels[before].vertices[speaker as usize]);
                    let arc = graph.find_arc(from, level.vertices[listener as usize], 0);
                    edge_labels[arc.expect("a ball's arcs are the graph's")]
                };
                labels.push(Buffer::collect(level.arcs[..level.arc_count].iter().map(label), job)?);
            }
        }
        let widest = levels.iter().map(|level| level.pair_count).fold(graph.num_nodes(), usize::max);
        Ok(Self { levels, labels, pairs: [Buffer::zeroed(widest, job)?, Buffer::zeroed(widest, job)?] })
    }

    /// Gives the same signatures as `Sweep::along_paths` from each root.
    pub fn round(&mut self, colours: &[Hash], signatures: &mut [Hash]) {
        with_simd(
            #[inline(always)]
            || self.sweep(colours, signatures),
        );
    }

    #[inline(always)]
    fn sweep(&mut self, colours: &[Hash], signatures: &mut [Hash]) {
        let [mut speakers, mut listeners] = self.pairs.each_mut().map(|pairs| &mut **pairs);
        for ((pair, signature), colour) in speakers.iter_mut().zip(&mut *signatures).zip(colours) {
            *pair = colour.mix(Kind::Pair);
            *signature = *pair;
        }
        for (index, level) in self.levels.iter().enumerate() {
            let (vertices, arcs) = (&level.vertices[..level.pair_count], &level.arcs[..level.arc_count]);
            let labels = self.labels.get(index);
            let mut finish = |pair: &mut Hash, vertex: u32, sum: Hash| {
                *pair = sum.mix(Kind::Pair);
                signatures[vertex as usize] += *pair;
            };
            // Where each pair has one arc, as is usual in molecules, both come in the same order.
            if arcs.len() == vertices.len() {
                for (arc, ((pair, &vertex), &[from, _])) in
                    listeners.iter_mut().zip(vertices).zip(arcs).enumerate()
                {
                    let heard = speakers[from as usize];
                    let heard = labels.map_or(heard, |labels| heard.across(labels[arc]));
                    finish(pair, vertex, colours[vertex as usize] + heard);
                }
            } else {
                listeners
                    .iter_mut()
                    .zip(vertices)
                    .for_each(|(pair, &vertex)| *pair = colours[vertex as usize]);
                for (arc, &[from, to]) in arcs.iter().enumerate() {
                    let heard = speakers[from as usize];
                    listeners[to as usize] += labels.map_or(heard, |labels| heard.across(labels[arc]));
                }
                listeners.iter_mut().zip(vertices).for_each(|(pair, &vertex)| finish(pair, vertex, *pair));
            }
            std::mem::swap(&mut speakers, &mut listeners);
        }
    }
}
