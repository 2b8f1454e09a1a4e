//! One search that serves many pairs, by hiding one vertex at a time.

use bytemuck::{Pod, Zeroable};

use super::sums::Sums;
use crate::features::path_counts::count_paths;
use crate::{Buffer, Graph, Job, Needs, Result, Searcher, Spec};

/// The distance of the root, and of a vertex that is out of reach.
const UNREACHED: u16 = 0;

/// Set in a distance while its vertex is losing paths.
const LOGGED: u16 = 1 << 15;

/// How a position was before a vertex was hidden.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Change {
    position: u32,
    paths: u32,
    distance: u32,
}

pub(super) struct Anchor<'a> {
    graph: &'a Graph,
    spec: Spec<Needs>,
    searcher: Searcher<'a>,
    root: Option<u32>,
    /// By position.
    vertex: Buffer<u32>,
    paths: Buffer<u32>,
    distance: Buffer<u16>,
    /// By distance, with nothing hidden.
    totals: Vec<Sums>,
    log: Buffer<Change>,
    logged: usize,
    /// The positions that hiding moved further out, by their new distance.
    detoured: Buffer<u32>,
}

impl<'a> Anchor<'a> {
    pub fn new(graph: &'a Graph, spec: Spec<Needs>, job: &'a Job) -> Result<Self> {
        Ok(Self {
            graph,
            spec,
            searcher: Searcher::new(graph, spec, job)?,
            root: None,
            vertex: Buffer::empty(job),
            paths: Buffer::empty(job),
            distance: Buffer::empty(job),
            totals: vec![Sums::default(); usize::from(spec.delta) + 1],
            log: Buffer::empty(job),
            logged: 0,
            detoured: Buffer::empty(job),
        })
    }

    /// Becomes the search from `root` with nothing hidden, and returns the work.
    pub fn move_to(&mut self, root: u32) -> Result<usize> {
        let changes = &self.log[..std::mem::take(&mut self.logged)];
        if self.root.replace(root) == Some(root) {
            for change in changes {
                let position = change.position as usize;
                (self.paths[position], self.distance[position]) = (change.paths, change.distance as u16);
            }
            return Ok(changes.len());
        }
        let ball = self.searcher.search(root)?;
        let len = ball.vertices().len();
        count_paths(&ball, ball.depth(), &mut self.paths)?;
        self.vertex.make_room(len)?;
        self.vertex[..len].copy_from_slice(ball.vertices());
        self.distance.make_room(len)?;
        self.distance[0] = UNREACHED;
        for (distance, total) in self.totals.iter_mut().enumerate().skip(1) {
            let (level, mut sums) = (ball.level(distance), Sums::default());
            self.distance[level.clone()].fill(distance as u16);
            for (&vertex, &paths) in ball.vertices()[level.clone()].iter().zip(&self.paths[level]) {
                sums += Sums::of(paths.into(), self.graph.row(vertex).len());
            }
            *total = sums;
        }
        Ok(2 * ball.work())
    }

    /// The sums at each distance, with nothing hidden.
    pub fn totals(&self) -> &[Sums] {
        &self.totals
    }

    /// The distance of `vertex` and its number of shortest paths, unless it is the root or out of reach.
    #[inline]
    pub fn find(&self, vertex: u32) -> Option<(usize, u64)> {
        let position = self.searcher.position(vertex)?;
        let distance = self.distance[position];
        (distance != UNREACHED).then(|| (distance.into(), self.paths[position].into()))
    }

    /// Becomes the search in the graph without `hidden`, amends a copy of the totals, and returns the work.
    pub fn hide(&mut self, hidden: u32, totals: &mut [Sums]) -> Result<usize> {
        let Some(position) = self.searcher.position(hidden) else { return Ok(0) };
        self.log_change(position)?;
        self.paths[position] = 0;
        let mut work = self.take_away_paths()?;
        for change in &self.log[..self.logged] {
            let position = change.position as usize;
            self.distance[position] =
                if self.paths[position] == 0 { UNREACHED } else { change.distance as u16 };
        }
        work += self.find_detours()?;
        for change in &self.log[..self.logged] {
            let position = change.position as usize;
            let degree = self.graph.row(self.vertex[position]).len();
            totals[change.distance as usize] -= Sums::of(change.paths.into(), degree);
            if self.distance[position] != UNREACHED {
                totals[usize::from(self.distance[position])] += Sums::of(self.paths[position].into(), degree);
            }
        }
        Ok(work)
    }

    /// Passes the loss of paths outwards. The log is the queue, so it rises by distance.
    fn take_away_paths(&mut self) -> Result<usize> {
        let (mut next, mut work) = (0, 0);
        while next < self.logged && self.log[next].distance < self.spec.delta.into() {
            let Change { position, paths, distance } = self.log[next];
            next += 1;
            let (row, lost) = (self.onward(position as usize), paths - self.paths[position as usize]);
            work += row.len();
            for &neighbour in row {
                let position = self.position(neighbour);
                if u32::from(self.distance[position] & !LOGGED) == distance + 1 {
                    self.log_change(position)?;
                    self.paths[position] -= lost;
                }
            }
        }
        Ok(work)
    }

    /// Searches again among the vertices that lost all their paths, since no other can gain one through them.
    fn find_detours(&mut self) -> Result<usize> {
        let Change { position: hidden, distance: hidden_distance, .. } = self.log[0];
        self.detoured.make_room(self.logged)?;
        let (mut work, mut last_level) = (0, 0..0);
        for distance in hidden_distance + 2..=self.spec.delta.into() {
            let mut count = last_level.end;
            // A neighbour that kept its paths is as far out as the vertex was, or one step further.
            let [first, end] = [distance - 2, distance]
                .map(|bound| self.log[..self.logged].partition_point(|change| change.distance < bound));
            for entry in first.max(1)..end {
                work += self.try_detour(self.log[entry].position as usize, distance, &mut count);
            }
            // But a hub's neighbours can be at any distance.
            for entry in 1..if self.spec.max_degree.is_some() { first } else { 1 } {
                let position = self.log[entry].position as usize;
                if self.onward(position).is_empty() {
                    work += self.try_detour(position, distance, &mut count);
                }
            }
            for entry in last_level.clone() {
                for &neighbour in self.onward(self.detoured[entry] as usize) {
                    let position = self.position(neighbour);
                    if position != hidden as usize {
                        work += 1 + self.try_detour(position, distance, &mut count);
                    }
                }
            }
            last_level = last_level.end..count;
        }
        Ok(work)
    }

    /// Puts an unreached `position` at `distance` if a path of that length leads there, and returns the work.
    fn try_detour(&mut self, position: usize, distance: u32, count: &mut usize) -> usize {
        if self.distance[position] != UNREACHED {
            return 0;
        }
        let row = self.graph.neighbours(self.vertex[position]);
        let arriving = row.iter().filter_map(|&neighbour| {
            let (nearer, paths) = self.find(neighbour)?;
            (nearer + 1 == distance as usize && !self.spec.is_hub(self.graph.row(neighbour).len()))
                .then_some(paths)
        });
        let paths: u64 = arriving.sum();
        if paths > 0 {
            (self.distance[position], self.paths[position]) =
                (distance as u16, paths.try_into().unwrap_or(u32::MAX));
            self.detoured[*count] = position as u32;
            *count += 1;
        }
        row.len()
    }

    /// The neighbours to which paths go on from a position that is neither the root nor outermost.
    #[inline]
    fn onward(&self, position: usize) -> &'a [u32] {
        let row = self.graph.neighbours(self.vertex[position]);
        if self.spec.is_hub(row.len()) { &[] } else { row }
    }

    #[inline]
    fn position(&self, onward: u32) -> usize {
        self.searcher.position(onward).expect("the search scanned the row that holds it")
    }

    #[inline]
    fn log_change(&mut self, position: usize) -> Result<()> {
        let (paths, distance) = (self.paths[position], self.distance[position]);
        if distance & LOGGED == 0 {
            self.log.make_room(self.logged + 1)?;
            self.log[self.logged] = Change { position: position as u32, paths, distance: distance.into() };
            self.logged += 1;
            self.distance[position] |= LOGGED;
        }
        Ok(())
    }
}
