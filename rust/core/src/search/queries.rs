//! Queries on a search's arrays, wherever they live.

use crate::ball::StoredBall;
use crate::runtime::{PerThread, Plan};
use crate::{Buffer, Column, Error, Job, Mode, Piece, Ragged, Result, SearchView, Sink, Table};

impl SearchView<'_> {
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

    /// Dfs only: the balls' block trees, numbered over all roots. For each pair, the pair across its bridge or at
    /// the head of its block, which at a root is the pair itself; and that block, or else -1.
    pub fn block_tree(&self, job: &Job) -> Result<(Buffer<i64>, Buffer<i64>)> {
        const ABOVE: Column<i64> = Column::new(0);
        const BLOCK: Column<i64> = Column::new(1);
        let mut table = self.each_dfs_root::<2>("listing blocks", job, |index, piece| {
            let (root, first_pair, first_block) =
                (self.root(index)?, self.root_ptr[index], self.target_ptr[index]);
            for (position, above) in piece.append(ABOVE, root.link.len())?.iter_mut().enumerate() {
                *above = first_pair as i64 + root.above(position) as i64;
            }
            for (block, &link) in piece.append(BLOCK, root.link.len())?.iter_mut().zip(root.link) {
                *block = if link < 0 { first_block as i64 + i64::from(!link) } else { -1 };
            }
            Ok(root.link.len())
        })?;
        Ok((table.take(ABOVE), table.take(BLOCK)))
    }

    fn each_dfs_root<const N: usize>(
        &self,
        what: &'static str,
        job: &Job,
        step: impl Fn(usize, &mut Piece<N>) -> Result<usize> + Sync,
    ) -> Result<Table<N>> {
        if self.mode != Mode::Dfs {
            return Err(Error::WrongMode { what, needed: Mode::Dfs });
        }
        let plan = Plan::new(job, what, self.num_roots());
        Ragged::default().collect(plan, &PerThread::new(|| Ok(())), |(), index, piece| step(index, piece))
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
        find: impl Fn(StoredBall, &mut dyn FnMut(T) -> Result<()>) -> Result<()> + Sync,
    ) -> Result<Buffer<T>> {
        let column = Column::new(0);
        let mut table = self.each_dfs_root::<1>(what, job, |index, piece| {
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

impl<'a> StoredBall<'a> {
    fn neighbour_links(&self) -> impl Iterator<Item = (u32, i32)> + 'a {
        let end = self.distance.iter().take_while(|&&distance| distance <= 1).count();
        self.vertex.iter().copied().zip(self.link.iter().copied()).take(end).skip(1)
    }
}
