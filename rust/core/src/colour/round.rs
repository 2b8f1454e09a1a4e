//! Each vertex's signature: the sum of the colours of its pairs. Nothing is kept for a pair.

use super::edge_rooted::EdgeRooted;
use super::hash::Hash;
use super::kept::KeptPaths;
use super::sweep::Sweep;
use super::{Colouring, Method, heard_from};
use crate::schedule::{Crew, Plan, map_parts, map_slices, part_count};
use crate::search::Searcher;
use crate::{Buffer, Job, Mode, Result};

const STAGE: &str = "colouring";

/// Amounts to add to signatures, and which vertices have one.
struct Pending {
    amounts: Buffer<Hash>,
    listed: Buffer<u32>,
    count: usize,
}

impl Pending {
    fn new(num_nodes: usize, job: &Job) -> Result<Self> {
        Ok(Self { amounts: Buffer::zeroed(num_nodes, job)?, listed: Buffer::empty(job), count: 0 })
    }

    /// A vertex whose amount passes through zero is listed again; `drain` gives it out once.
    #[inline]
    fn add(&mut self, vertex: u32, amount: Hash) -> Result<()> {
        self.listed.make_room(self.count + 1)?;
        self.listed[self.count] = vertex;
        let sum = &mut self.amounts[vertex as usize];
        self.count += usize::from((*sum == Hash::ZERO) & (amount != Hash::ZERO));
        *sum += amount;
        Ok(())
    }

    fn drain(&mut self) -> impl Iterator<Item = (u32, Hash)> {
        let listed = self.listed[..std::mem::take(&mut self.count)].iter();
        let taken = listed.map(|&vertex| (vertex, std::mem::take(&mut self.amounts[vertex as usize])));
        taken.filter(|&(_, amount)| amount != Hash::ZERO)
    }
}

struct Worker<'a> {
    searcher: Searcher<'a>,
    sweeps: [Sweep; 2],
    edge_rooted: EdgeRooted<'a>,
    pending: Pending,
}

impl Worker<'_> {
    /// Adds what the search from `root` gives under `colours`, less what it gave under `earlier`.
    #[inline]
    fn visit(
        &mut self,
        task: &Colouring,
        root: u32,
        colours: &[Hash],
        earlier: Option<(&[Hash], &[Hash])>,
    ) -> Result<usize> {
        let (graph, labels) = (task.graph, task.arc_labels);
        if task.method == Method::Edge {
            let work_before = self.edge_rooted.work;
            self.searcher.ball.grow_around(&[root], task.delta)?;
            let signature = self.edge_rooted.signature(&self.searcher.ball, colours, graph, labels)?;
            match earlier {
                Some((_, signatures)) => self.pending.add(root, signature - signatures[root as usize])?,
                None => self.pending.amounts[root as usize] = signature,
            }
            return Ok(self.searcher.ball.work() + self.edge_rooted.work - work_before);
        }
        self.searcher.search(root)?;
        let (Searcher { ball, blocks, .. }, [now, before]) = (&self.searcher, &mut self.sweeps);
        let sweep = |sweep, colours| match task.method {
            Method::Dfs => Sweep::over_blocks(sweep, ball, blocks, colours),
            _ => Sweep::along_paths(sweep, ball, colours, graph, labels),
        };
        let pairs = ball.vertices().iter().zip(sweep(now, colours)?);
        if let Some((colours, _)) = earlier {
            sweep(before, colours)?
                .iter()
                .zip(pairs)
                .try_for_each(|(&old, (&vertex, &new))| self.pending.add(vertex, new - old))?;
        } else {
            let amounts = &mut *self.pending.amounts;
            pairs.for_each(|(&vertex, &pair)| amounts[vertex as usize] += pair);
        }
        Ok(ball.work() + ball.vertices().len())
    }
}

pub(super) struct Signatures<'a> {
    task: Colouring<'a>,
    job: &'a Job,
    pub values: Buffer<Hash>,
    crew: Crew<'a, Worker<'a>>,
    kept: Option<KeptPaths>,
    /// The colours that `values` were made from.
    earlier: Option<Buffer<Hash>>,
    /// The roots to revisit, and then the vertices whose signature changed.
    list: Buffer<u32>,
    touched_count: usize,
}

impl<'a> Signatures<'a> {
    pub fn new(task: Colouring<'a>, job: &'a Job) -> Result<Self> {
        let (graph, mode) = (task.graph, if task.method == Method::Dfs { Mode::Dfs } else { Mode::Bfs });
        let crew = Crew::new(move || {
            Ok(Worker {
                searcher: Searcher::new(graph, task.delta, mode, job)?,
                sweeps: [Sweep::new(job), Sweep::new(job)],
                edge_rooted: EdgeRooted::new(job),
                pending: Pending::new(graph.num_nodes(), job)?,
            })
        });
        let keep = task.method == Method::Bfs && task.delta > 1 && KeptPaths::suits(graph);
        Ok(Self {
            kept: keep.then(|| KeptPaths::new(graph, task.delta, task.arc_labels, job)).transpose()?,
            earlier: None,
            task,
            job,
            values: Buffer::zeroed(graph.num_nodes(), job)?,
            crew,
            list: Buffer::empty(job),
            touched_count: 0,
        })
    }

    /// BFC-1 is 1-WL, which needs no search: a signature is the sum of the neighbours' colours.
    fn is_plain_wl(&self) -> bool {
        self.task.method == Method::Bfs && self.task.delta == 1
    }

    /// A full round.
    pub fn compute(&mut self, colours: &[Hash]) -> Result<()> {
        let (task, job, graph) = (&self.task, self.job, self.task.graph);
        if let Some(kept) = &mut self.kept {
            kept.round(colours, &mut self.values);
            return Ok(());
        }
        let known_work = graph.num_nodes() + graph.csr().1.len();
        if self.is_plain_wl() {
            return map_slices(job, STAGE, &mut self.values, part_count(job, known_work), |first, values| {
                for (vertex, value) in (first as u32..).zip(values) {
                    let labels = task.arc_labels.map(|labels| &labels[graph.row(vertex)]);
                    *value = heard_from(graph.neighbours(vertex), labels, colours);
                }
                job.poll()
            });
        }
        let plan = Plan::new(job, STAGE, graph.num_nodes()).known_work(known_work);
        plan.for_each(&self.crew, |worker, root| worker.visit(task, root as u32, colours, None))?;

        let (first, others) = self.crew.members().split_first_mut().expect("a run has a worker");
        std::mem::swap(&mut self.values, &mut first.pending.amounts);
        first.pending.amounts.fill(Hash::ZERO);
        let part_len = self.values.len().div_ceil(part_count(job, self.values.len() * others.len())).max(1);
        let mut shares: Vec<_> =
            others.iter_mut().map(|worker| worker.pending.amounts.chunks_mut(part_len)).collect();
        let parts = self.values.chunks_mut(part_len);
        let parts =
            parts.map(|values| (values, shares.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()));
        map_parts(job, STAGE, parts, |(values, shares)| {
            for share in shares {
                values.iter_mut().zip(share).for_each(|(value, amount)| *value += std::mem::take(amount));
            }
            Ok(())
        })
        .map(drop)
    }

    /// A round, given that only the vertices `changed` have another colour than in the last one. It revisits
    /// just the roots whose ball holds one, and lists the [`touched`](Self::touched) vertices. The first time,
    /// and where that is cheaper, it runs a full round and returns false.
    pub fn update(&mut self, changed: &[u32], colours: &[Hash]) -> Result<bool> {
        let Some(mut earlier) = self.earlier.take() else {
            if self.kept.is_none() {
                self.earlier = Some(Buffer::collect(colours.iter().copied(), self.job)?);
            }
            return self.compute(colours).map(|()| false);
        };
        let partial = changed.len() <= colours.len() / 8
            && if self.is_plain_wl() {
                self.tell_neighbours(changed, &earlier, colours).map(|()| true)?
            } else {
                self.revisit(changed, &earlier, colours)?
            };
        changed.iter().for_each(|&vertex| earlier[vertex as usize] = colours[vertex as usize]);
        self.earlier = Some(earlier);
        if !partial {
            return self.compute(colours).map(|()| false);
        }
        let (first, others) = self.crew.members().split_first_mut().expect("a run has a worker");
        for worker in others {
            worker.pending.drain().try_for_each(|(vertex, amount)| first.pending.add(vertex, amount))?;
        }
        self.list.make_room(first.pending.count)?;
        let mut count = 0;
        for (vertex, amount) in first.pending.drain() {
            self.values[vertex as usize] += amount;
            self.list[count] = vertex;
            count += 1;
        }
        self.touched_count = count;
        Ok(true)
    }

    /// The vertices whose signature the last partial round changed.
    pub fn touched(&self) -> &[u32] {
        &self.list[..self.touched_count]
    }

    fn tell_neighbours(&self, changed: &[u32], earlier: &[Hash], colours: &[Hash]) -> Result<()> {
        let graph = self.task.graph;
        self.crew.lend(|worker| {
            for &vertex in changed {
                let (old, new) = (earlier[vertex as usize], colours[vertex as usize]);
                for (arc, &neighbour) in graph.row(vertex).zip(graph.neighbours(vertex)) {
                    let label = self.task.arc_labels.map_or(Hash::ZERO, |labels| labels[arc]);
                    worker.pending.add(neighbour, new.across(label) - old.across(label))?;
                }
            }
            self.job.poll()
        })
    }

    /// Returns false, having done nothing, if over half the roots would need it: a revisit sweeps twice.
    fn revisit(&mut self, changed: &[u32], earlier: &[Hash], colours: &[Hash]) -> Result<bool> {
        let count = self.crew.lend(|worker| {
            worker.searcher.ball.grow_around(changed, self.task.delta)?;
            let roots = worker.searcher.ball.vertices();
            self.list.make_room(roots.len())?;
            self.list[..roots.len()].copy_from_slice(roots);
            Ok(roots.len())
        })?;
        if count > self.values.len() / 2 {
            return Ok(false);
        }
        let (task, roots, earlier) = (&self.task, &*self.list, Some((earlier, &*self.values)));
        Plan::new(self.job, STAGE, count)
            .for_each(&self.crew, |worker, step| worker.visit(task, roots[step], colours, earlier))?;
        Ok(true)
    }
}
