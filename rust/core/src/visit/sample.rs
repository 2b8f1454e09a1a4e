//! Which roots to sample. A few hubs can hold most of the pairs, so a root is drawn the more often, the larger
//! the degrees around it say that its ball is.

use xxhash_rust::xxh3::xxh3_64;

use super::roots::Roots;
use crate::runtime::{map_slices, part_count};
use crate::{Buffer, Graph, Job, Needs, Result, Spec};

/// Counts of longer walks say less and less about a ball.
const LONGEST_WALK: u8 = 4;

/// The roots, with a weight for each vertex or else all alike.
pub(super) struct Population<'a> {
    pub roots: Roots<'a>,
    graph: &'a Graph,
    walks: Option<Buffer<f32>>,
}

impl<'a> Population<'a> {
    pub fn uniform(graph: &'a Graph, roots: Roots<'a>) -> Self {
        Self { roots, graph, walks: None }
    }

    /// Weighs each vertex by the walks of up to δ steps from it, which bound its ball.
    pub fn weighted(graph: &'a Graph, spec: Spec<Needs>, roots: Roots<'a>, job: &Job) -> Result<Self> {
        let num_nodes = graph.num_nodes();
        let degree = |vertex: usize| graph.row(vertex as u32).len();
        let mut walks = Buffer::collect((0..num_nodes).map(|vertex| 1.0 + degree(vertex) as f32), job)?;
        for _ in 1..spec.delta.min(LONGEST_WALK) {
            let onward = |vertex: usize| if spec.is_hub(degree(vertex)) { 1.0 } else { walks[vertex] };
            let onward = Buffer::collect((0..num_nodes).map(onward), job)?;
            map_slices(job, "sampling", &mut walks, part_count(job, graph.num_edges()), |first, walks| {
                for (vertex, walks) in (first as u32..).zip(walks) {
                    let longer: f32 =
                        graph.neighbours(vertex).iter().map(|&next| onward[next as usize]).sum();
                    *walks = (1.0 + longer).min(num_nodes as f32);
                }
                job.poll()
            })?;
        }
        Ok(Self { roots, graph, walks: Some(walks) })
    }

    /// One root from each of `size` stretches of equal weight: its index, and how many roots it stands for.
    pub fn draw(&self, size: usize) -> Result<Vec<(usize, f64)>> {
        let count = self.roots.count(self.graph);
        let random = |stretch: usize| xxh3_64(&(stretch as u64).to_le_bytes());
        let Some(walks) = self.walks.as_ref().filter(|_| size < count) else {
            let size = size.min(count);
            let draw = |stretch: usize| {
                let (start, end) = (count * stretch / size, count * (stretch + 1) / size);
                (start + random(stretch) as usize % (end - start), (end - start) as f64)
            };
            return Ok((0..size).map(draw).collect());
        };
        let walks =
            || self.roots.each(self.graph).map(|root| root.map(|root| f64::from(walks[root as usize])));
        // Half the weight is spread evenly, since walks overstate the balls in a dense cluster.
        let mean = walks().sum::<Result<f64>>()? / count as f64;
        let stretch = 2.0 * mean * count as f64 / size as f64;
        let point = |number: usize| stretch * (number as f64 + random(number) as f64 / u64::MAX as f64);
        let (mut drawn, mut passed, mut next) = (Vec::with_capacity(size), 0.0, point(0));
        for (index, walks) in walks().enumerate() {
            let weight = mean + walks?;
            passed += weight;
            while next < passed && drawn.len() < size {
                drawn.push((index, stretch / weight));
                next = point(drawn.len());
            }
        }
        Ok(drawn)
    }
}
