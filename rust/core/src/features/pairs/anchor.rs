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
        let distance = usize::from(self.distance[position]);
        self.log_change(position)?;
        self.paths[position] = 0;
        let mut work = self.take_away_paths()?;
        for change in &self.log[..self.logged] {
            let position = change.position as usize;
            self.distance[position] =
                if self.paths[position] == 0 { UNREACHED } else { change.distance as u16 };
        }
        for distance in distance + 2..=self.spec.delta.into() {
            work += self.find_detours(distance);
        }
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
            let (vertex, lost) = (self.vertex[position as usize], paths - self.paths[position as usize]);
            let row = self.graph.neighbours(vertex);
            if self.spec.is_hub(row.len()) {
                continue;
            }
            work += row.len();
            for &neighbour in row {
                let position = self.searcher.position(neighbour).expect("the search scanned this row");
                if u32::from(self.distance[position] & !LOGGED) == distance + 1 {
                    self.log_change(position)?;
                    self.paths[position] -= lost;
                }
            }
        }
        Ok(work)
    }

    /// Gives `distance` to the vertices that lost all their paths and have a longer one of that length. Only
    /// such vertices can gain paths through them.
    fn find_detours(&mut self, distance: usize) -> usize {
        let mut work = 0;
        let nearer =
            self.log[1..self.logged].iter().take_while(|change| (change.distance as usize) < distance);
        for position in nearer.map(|change| change.position as usize) {
            if self.distance[position] != UNREACHED {
                continue;
            }
            let (row, mut paths) = (self.graph.neighbours(self.vertex[position]), 0);
            work += row.len();
            for &neighbour in row {
                if let Some((_, more)) = self.find(neighbour).filter(|found| found.0 + 1 == distance)
                    && !self.spec.is_hub(self.graph.row(neighbour).len())
                {
                    paths += more;
                }
            }
            if paths > 0 {
                self.distance[position] = distance as u16;
                self.paths[position] = paths.try_into().unwrap_or(u32::MAX);
            }
        }
        work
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
