//! Predicts the work of listing paths, by Knuth's method: follow a random path, and multiply the numbers of
//! choices along it. The draws are the same on every call.

use xxhash_rust::xxh3::xxh3_64;

use super::paths::{PATH_WORK, Surroundings};
use super::ranked::Ranked;
use crate::{Job, Result};

/// Triangles and squares take polynomial time, and are never refused.
const ALWAYS_ALLOWED: usize = 4;

/// A step chooses among at most this many neighbours, so that hubs cost no more than others.
const WINDOW: usize = 16;

/// About how many tops have their surroundings searched, to learn how much the pruning saves.
const SAMPLED_TOPS: f64 = 32.0;

/// Paths drawn from such a top, at least.
const SAMPLED_PATHS: usize = 256;

/// The greatest length up to `max_length` whose cycles take about `max_work` or less.
pub(super) fn longest_within(graph: &Ranked, max_length: usize, max_work: f64, job: &Job) -> Result<usize> {
    if max_length <= ALWAYS_ALLOWED || fits(graph, max_length, max_work, job)? {
        return Ok(max_length);
    }
    let (mut fitting, mut too_long) = (ALWAYS_ALLOWED, max_length);
    while fitting + 1 < too_long {
        let middle = fitting.midpoint(too_long);
        *(if fits(graph, middle, max_work, job)? { &mut fitting } else { &mut too_long }) = middle;
    }
    Ok(fitting)
}

/// Draws a path for each first edge, so that no dense corner is missed. Those paths ignore the pruning, which
/// needs a search. So whenever their work has added up to a stride, the top at hand stands for all of it.
fn fits(graph: &Ranked, max_length: usize, max_work: f64, job: &Job) -> Result<bool> {
    let mut sampler = Sampler { graph, max_length, path: Vec::new(), draws: 0 };
    let mut near = None;
    let (mut work, mut unpruned, mut pending) = (0.0, 0.0, 0.0);
    for top in (0..graph.num_nodes() as u32).rev() {
        let (arcs, first_edges) = (graph.arcs(top), graph.downward(top).len());
        // No vertex from here on has a higher degree.
        let paths = arcs.end as f64 * (arcs.len() as f64 - 1.0).max(1.0).powi(max_length as i32 - 4);
        if work + pending + 2.0 * paths * (PATH_WORK + arcs.len()) as f64 <= max_work {
            return Ok(true);
        }
        if first_edges < 2 {
            continue;
        }
        job.poll()?;
        let rough = sampler.work_from(top, 1, None);
        (unpruned, pending) = (unpruned + rough, pending + rough);
        if pending >= max_work.max(unpruned) / SAMPLED_TOPS {
            let near = match &mut near {
                Some(near) => near,
                None => near.insert(Surroundings::new(graph, max_length, job)?),
            };
            near.find(graph, top);
            let rounds = SAMPLED_PATHS.div_ceil(first_edges);
            let pruned = sampler.work_from(top, rounds, Some(near));
            work += std::mem::take(&mut pending) / rough * pruned;
            if work > max_work || work.is_nan() {
                return Ok(false);
            }
        }
    }
    Ok(work + pending <= max_work)
}

struct Sampler<'a> {
    graph: &'a Ranked,
    max_length: usize,
    path: Vec<u32>,
    draws: u64,
}

impl Sampler<'_> {
    /// The work of one top, from `rounds` paths for each first edge.
    fn work_from(&mut self, top: u32, rounds: usize, near: Option<&Surroundings>) -> f64 {
        let firsts = &self.graph.target[self.graph.downward(top)];
        let paths = firsts.iter().cycle().take(rounds * firsts.len());
        paths.map(|&first| self.follow(top, first, near)).sum::<f64>() / rounds as f64
    }

    fn follow(&mut self, top: u32, mut end: u32, near: Option<&Surroundings>) -> f64 {
        let (mut paths, mut work) = (1.0, 0.0);
        self.path.clear();
        loop {
            self.path.push(end);
            let row = &self.graph.target[self.graph.arcs(end)];
            let row = &row[..row.partition_point(|&next| next < top)];
            work += paths * (PATH_WORK + row.len()) as f64;
            if self.path.len() + 3 == self.max_length || row.is_empty() {
                return work;
            }
            let (start, width) = (self.draw(row.len()), row.len().min(WINDOW));
            let (mut choices, mut count) = ([0; WINDOW], 0);
            for &next in row[start..].iter().chain(row).take(width) {
                let in_time = near.is_none_or(|near| near.can_return(next as usize, self.path.len() + 1));
                choices[count] = next;
                count += usize::from(in_time && !self.path.contains(&next));
            }
            if count == 0 {
                return work;
            }
            paths *= (count * row.len()) as f64 / width as f64;
            end = choices[self.draw(count)];
        }
    }

    fn draw(&mut self, bound: usize) -> usize {
        self.draws += 1;
        (((xxh3_64(&self.draws.to_le_bytes()) >> 32) * bound as u64) >> 32) as usize
    }
}
