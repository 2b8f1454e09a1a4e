//! Queries on a search's arrays, wherever they live. The arrays may come from a file or be writable by
//! someone else, so nothing here trusts them.

use crate::schedule::{Column, Crew, Plan};
use crate::{Buffer, Error, Job, Mode, Result};

/// A [`Search`](crate::Search)'s arrays, borrowed; see there for their meaning.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "documented on Search")]
pub struct SearchView<'a> {
    pub mode: Mode,
    pub root_ptr: &'a [u64],
    pub vertex: &'a [u32],
    pub distance: &'a [u16],
    pub link: &'a [i32],
    pub target_ptr: &'a [u64],
    pub target: &'a [u32],
}

/// One root's share of the arrays.
#[derive(Clone, Copy)]
pub(crate) struct RootView<'a> {
    pub vertex: &'a [u32],
    pub distance: &'a [u16],
    pub link: &'a [i32],
    pub target: &'a [u32],
}

impl<'a> SearchView<'a> {
    /// The number of roots.
    pub fn num_roots(&self) -> usize {
        self.root_ptr.len().saturating_sub(1)
    }

    fn slices(&self, index: usize) -> Result<RootView<'a>> {
        let range = |ptr: &[u64]| Some(*ptr.get(index)? as usize..*ptr.get(index + 1)? as usize);
        let slices = || {
            let pairs = range(self.root_ptr).filter(|pairs| !pairs.is_empty())?;
            Some(RootView {
                vertex: self.vertex.get(pairs.clone())?,
                distance: self.distance.get(pairs.clone())?,
                link: self.link.get(pairs)?,
                target: self.target.get(range(self.target_ptr)?)?,
            })
        };
        slices().ok_or(Error::Inconsistent("a root's offsets lie outside the arrays"))
    }

    /// The `index`-th root, once every position, count and block number in it is known to be in range.
    pub(crate) fn root(&self, index: usize) -> Result<RootView<'a>> {
        let root = self.slices(index)?;
        let (len, targets) = (root.vertex.len() as i64, root.target.len() as i64);
        let (least, most, sum) = (root.link.iter()).fold((0, 0, 0), |(least, most, sum), &link| {
            (link.min(least), link.max(most), sum + i64::from(link))
        });
        let links_fit = match self.mode {
            Mode::Bfs => least == 0 && sum == targets,
            Mode::Dfs => i64::from(least) >= -targets && i64::from(most) < len && root.link[0] == 0,
        };
        if links_fit && i64::from(root.target.iter().copied().max().unwrap_or(0)) < len {
            Ok(root)
        } else {
            Err(Error::Inconsistent("a link or target lies outside its ball"))
        }
    }

    /// The sorted vertices that `vertex` listens to in the search from the `root_index`-th root, or `None` if
    /// it is outside that ball.
    pub fn eta(&self, root_index: usize, vertex: u32) -> Result<Option<Vec<u32>>> {
        let root = self.root(root_index)?;
        let Some(listener) = root.vertex.iter().position(|&found| found == vertex) else { return Ok(None) };
        let mut eta = Vec::new();
        if self.mode == Mode::Bfs {
            eta.extend(root.arcs().filter(|&(_, to)| to == listener).map(|(from, _)| root.vertex[from]));
        } else if listener > 0 {
            let own = root.link[listener];
            let heads = |link: i32| root.target[!link as usize] as usize == listener;
            let members = root
                .vertex
                .iter()
                .zip(root.link)
                .filter(|&(_, &link)| link < 0 && (link == own || heads(link)));
            eta.extend(members.map(|(&member, _)| member));
            if own >= 0 && !eta.is_empty() {
                eta.push(vertex);
            }
            eta.push(root.vertex[root.above(listener)]);
        }
        eta.sort_unstable();
        Ok(Some(eta))
    }

    /// The roots that are cut vertices of their own balls, sorted. Dfs only.
    pub fn cut_vertices(&self, job: &Job) -> Result<Buffer<u32>> {
        self.at_roots("finding cut vertices", job, |root, emit| {
            let bridges = root.neighbour_links().filter(|&(_, link)| link >= 0).count();
            let blocks = root.target.iter().take_while(|&&head| head == 0).count();
            if bridges + blocks > 1 { emit(root.vertex[0]) } else { Ok(()) }
        })
    }

    /// The edges at the roots that are bridges in the root's ball, sorted, smaller end first. Dfs only.
    pub fn cut_edges(&self, job: &Job) -> Result<Buffer<[u32; 2]>> {
        self.at_roots("finding cut edges", job, |root, emit| {
            let mut bridges = root.neighbour_links().filter(|&(_, link)| link >= 0);
            bridges.try_for_each(|(end, _)| emit([end.min(root.vertex[0]), end.max(root.vertex[0])]))
        })
    }

    /// What `find` emits over all roots, sorted and without repeats.
    fn at_roots<T: bytemuck::Pod + Ord + Sync>(
        &self,
        what: &'static str,
        job: &Job,
        find: impl Fn(RootView, &mut dyn FnMut(T) -> Result<()>) -> Result<()> + Sync,
    ) -> Result<Buffer<T>> {
        if self.mode != Mode::Dfs {
            return Err(Error::WrongMode { what, needed: Mode::Dfs });
        }
        let column = Column::new(0);
        let plan = Plan::new(job, what, self.num_roots());
        let mut table = plan.collect::<_, 1>(&Crew::new(|| Ok(())), usize::MAX, |(), index, piece| {
            find(self.slices(index)?, &mut |found| piece.extend(column, &[found])).map(|()| 16)
        })?;
        let mut found = table.take(column);
        found.sort_unstable();
        let mut kept = 0;
        for index in 0..found.len() {
            found[kept] = found[index];
            kept += usize::from(kept == 0 || found[kept - 1] != found[kept]);
        }
        found.truncate(kept);
        Ok(found)
    }
}

impl<'a> RootView<'a> {
    /// Bfs: the positions `(from, to)` of the shortest-path arcs, sorted by `from`.
    pub fn arcs(&self) -> impl Iterator<Item = (usize, usize)> + 'a {
        let mut rest = self.target;
        self.link.iter().enumerate().flat_map(move |(from, &count)| {
            rest.split_off(..count as usize).unwrap_or_default().iter().map(move |&to| (from, to as usize))
        })
    }

    /// Dfs: the head of the block, or the far end of the bridge, that leads from `position` towards the root.
    pub fn above(&self, position: usize) -> usize {
        match self.link[position] {
            link if link < 0 => self.target[!link as usize] as usize,
            parent => parent as usize,
        }
    }

    fn neighbour_links(&self) -> impl Iterator<Item = (u32, i32)> + 'a {
        let end = self.distance.iter().take_while(|&&distance| distance <= 1).count();
        self.vertex.iter().copied().zip(self.link.iter().copied()).take(end).skip(1)
    }
}
