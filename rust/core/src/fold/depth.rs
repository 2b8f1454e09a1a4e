//! How deep balls can be. A generous δ must not cost its δ²/2 terms on small graphs.

use crate::{Buffer, Graph, Job, Result, Spec};

/// For each vertex, a bound from 1 to δ on the depth of every ball in its component.
///
/// A component's diameter is at most twice the distance from any of its vertices to the farthest. Under a cap
/// on hubs paths may take long ways round, so only its size tells.
pub fn depth_bounds(graph: &Graph, spec: Spec, job: &Job) -> Result<Buffer<u8>> {
    let mut bounds = Buffer::<u8>::zeroed(graph.num_nodes(), job)?;
    let mut queue = Buffer::<u32>::zeroed(graph.num_nodes(), job)?;
    for start in 0..graph.num_nodes() {
        if bounds[start] > 0 {
            continue;
        }
        (queue[0], bounds[start]) = (start as u32, 1);
        let (mut next, mut len, mut level_end, mut farthest) = (0, 1, 1, 0);
        while next < len {
            if next == level_end {
                (level_end, farthest) = (len, farthest + 1);
            }
            for &neighbour in graph.neighbours(queue[next]) {
                if std::mem::replace(&mut bounds[neighbour as usize], 1) == 0 {
                    queue[len] = neighbour;
                    len += 1;
                }
            }
            next += 1;
            if next % 4096 == 0 {
                job.poll()?;
            }
        }
        let longest = if spec.max_degree.is_some() { len - 1 } else { (len - 1).min(2 * farthest) };
        let bound = longest.min(spec.delta.into()).max(1) as u8;
        queue[..len].iter().for_each(|&vertex| bounds[vertex as usize] = bound);
    }
    Ok(bounds)
}
