//! Each vertex's signature: the sum of the colours of its pairs. Nothing is kept for a pair.

use super::classes::{tabulate, update_each};
use super::edge_rooted::EdgeRooted;
use super::hash::{Hash, heard_from};
use super::method::Method;
use super::small_graph::AllPaths;
use super::sweep::Sweep;
use crate::runtime::{map_slices, part_count};
use crate::{Ball, Buffer, Graph, Job, PartialSums, Result, Roots, Spec, Sums, Traversal, Visitor};

/// What stays the same from round to round.
#[derive(Clone, Copy)]
struct Setting<'a> {
    graph: &'a Graph,
    spec: Spec<Method>,
    arc_labels: Option<&'a [Hash]>,
    job: &'a Job,
}

/// Adds what each search gives under `colours`, less what it gave under the `earlier` colours and signatures.
struct Round<'a, 'r> {
    setting: Setting<'a>,
    colours: &'r [Hash],
    earlier: Option<(&'r [Hash], &'r [Hash])>,
}

type Scratch<'a> = ([Sweep; 2], EdgeRooted<'a>);

impl<'a> Visitor for Round<'a, '_> {
    const STAGE: &'static str = "colouring";
    type Scratch = Scratch<'a>;
    type Sink = Sums<'a, Hash>;

    fn scratch(&self) -> Result<Scratch<'a>> {
        let job = self.setting.job;
        Ok(([Sweep::new(job), Sweep::new(job)], EdgeRooted::new(job)))
    }

    #[inline(always)]
    fn visit(
        &self,
        _: usize,
        ball: &Ball,
        ([now, before], edge_rooted): &mut Scratch,
        sums: &mut PartialSums<Hash>,
    ) -> Result<usize> {
        let (Setting { graph, spec, arc_labels, .. }, vertices) = (self.setting, ball.vertices());
        if spec.mode == Method::Edge {
            let (root, work_before) = (vertices[0], edge_rooted.work);
            let signature = edge_rooted.signature(ball, self.colours, arc_labels)?;
            match self.earlier {
                Some((_, signatures)) => sums.add(root, signature - signatures[root as usize])?,
                None => sums.all()[root as usize] = signature,
            }
            return Ok(edge_rooted.work - work_before);
        }
        let sweep = |sweep, colours| match spec.mode {
            Method::Dfs => Sweep::over_blocks(sweep, ball, colours),
            _ => Sweep::along_paths(sweep, ball, colours, graph, arc_labels),
        };
        let pairs = vertices.iter().zip(sweep(now, self.colours)?);
        if let Some((colours, _)) = self.earlier {
            let mut changes = sweep(before, colours)?.iter().zip(pairs);
            changes.try_for_each(|(&old, (&vertex, &new))| sums.add(vertex, new - old))?;
        } else {
            let sums = sums.all();
            pairs.for_each(|(&vertex, &pair)| sums[vertex as usize] += pair);
        }
        Ok(vertices.len())
    }
}

pub(super) struct Signatures<'a> {
    setting: Setting<'a>,
    pub values: Buffer<Hash>,
    traversal: Traversal<'a, Scratch<'a>>,
    sums: Sums<'a, Hash>,
    all_paths: Option<AllPaths>,
    /// The colours that `values` were made from.
    earlier: Option<Buffer<Hash>>,
    /// The roots to revisit, and then the vertices whose signature changed.
    list: Buffer<u32>,
    touched_count: usize,
}

impl<'a> Signatures<'a> {
    pub fn new(
        graph: &'a Graph,
        spec: Spec<Method>,
        arc_labels: Option<&'a [Hash]>,
        job: &'a Job,
    ) -> Result<Self> {
        let is_small = spec.mode == Method::Bfs && spec.delta > 1 && AllPaths::suits(graph);
        Ok(Self {
            setting: Setting { graph, spec, arc_labels, job },
            values: Buffer::zeroed(graph.num_nodes(), job)?,
            traversal: Traversal::new(graph, spec, job)?,
            sums: Sums::new(graph.num_nodes(), job),
            all_paths: is_small.then(|| AllPaths::new(graph, spec, arc_labels, job)).transpose()?,
            earlier: None,
            list: Buffer::empty(job),
            touched_count: 0,
        })
    }

    /// BFC-1 is 1-WL, which needs no search: a signature is the sum of the neighbours' colours.
    fn is_plain_wl(&self) -> bool {
        self.setting.spec.mode == Method::Bfs && self.setting.spec.delta == 1
    }

    /// A full round.
    pub fn compute(&mut self, colours: &[Hash]) -> Result<()> {
        let setting @ Setting { graph, arc_labels, job, .. } = self.setting;
        if let Some(all_paths) = &mut self.all_paths {
            all_paths.round(colours, &mut self.values);
            return Ok(());
        }
        if self.is_plain_wl() {
            let parts = part_count(job, graph.num_nodes() + graph.csr().1.len());
            return map_slices(job, Round::STAGE, &mut self.values, parts, |first, values| {
                for (vertex, value) in (first as u32..).zip(values) {
                    let labels = arc_labels.map(|labels| &labels[graph.row(vertex)]);
                    *value = heard_from(graph.neighbours(vertex), labels, colours);
                }
                job.poll()
            });
        }
        self.traversal.run(&Round { setting, colours, earlier: None }, Roots::From(0), &self.sums)?;
        self.sums.totals(&mut self.values)
    }

    /// A round, given that only the vertices `changed` have another colour than in the last one. It revisits
    /// just the roots whose ball holds one, and lists the [`touched`](Self::touched) vertices. The first time,
    /// and where that is cheaper, it runs a full round and returns false.
    pub fn update(&mut self, changed: &[u32], colours: &[Hash]) -> Result<bool> {
        let Some(mut earlier) = self.earlier.take() else {
            if self.all_paths.is_none() {
                self.earlier = Some(tabulate(colours.len(), |vertex| colours[vertex], self.setting.job)?);
            }
            return self.compute(colours).map(|()| false);
        };
        let partial = changed.len() <= colours.len() / 8
            && if self.is_plain_wl() {
                self.tell_neighbours(changed, &earlier, colours).map(|()| true)?
            } else {
                self.revisit(changed, &earlier, colours)?
            };
        if partial {
            changed.iter().for_each(|&vertex| earlier[vertex as usize] = colours[vertex as usize]);
        } else {
            update_each(&mut earlier, |vertex, colour| *colour = colours[vertex], self.setting.job)?;
        }
        self.earlier = Some(earlier);
        if !partial {
            return self.compute(colours).map(|()| false);
        }
        self.touched_count = 0;
        self.sums.drain(|vertex, amount| {
            self.values[vertex as usize] += amount;
            self.list.make_room(self.touched_count + 1)?;
            self.list[self.touched_count] = vertex;
            self.touched_count += 1;
            Ok(())
        })?;
        Ok(true)
    }

    /// The vertices whose signature the last partial round changed.
    pub fn touched(&self) -> &[u32] {
        &self.list[..self.touched_count]
    }

    fn tell_neighbours(&self, changed: &[u32], earlier: &[Hash], colours: &[Hash]) -> Result<()> {
        let Setting { graph, arc_labels, job, .. } = self.setting;
        self.sums.lend(|sums| {
            for &vertex in changed {
                let (old, new) = (earlier[vertex as usize], colours[vertex as usize]);
                for &neighbour in graph.neighbours(vertex) {
                    // A full round reads each label in the listener's row, and under direction the two differ.
                    let label = arc_labels
                        .and_then(|labels| Some(labels[graph.find_arc(neighbour, vertex, 0)?]))
                        .unwrap_or(Hash::ZERO);
                    sums.add(neighbour, new.across(label) - old.across(label))?;
                }
            }
            job.poll()
        })
    }

    /// Returns false, having done nothing, if over half the roots would need it: a revisit sweeps twice.
    fn revisit(&mut self, changed: &[u32], earlier: &[Hash], colours: &[Hash]) -> Result<bool> {
        let count = self.traversal.reach(changed, |roots| {
            self.list.make_room(roots.len())?;
            self.list[..roots.len()].copy_from_slice(roots);
            Ok(roots.len())
        })?;
        if count > self.values.len() / 2 {
            return Ok(false);
        }
        let round = Round { setting: self.setting, colours, earlier: Some((earlier, &self.values)) };
        self.traversal.run(&round, Roots::These(&self.list[..count]), &self.sums).map(|()| true)
    }
}
