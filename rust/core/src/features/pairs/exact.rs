//! A pair's tables in integers, from its anchor's shared search.

use super::anchor::Anchor;
use super::sums::{PATH_LIMIT, Sums};
use super::tables::Tables;
use crate::features::path_counts::count_paths;
use crate::{Buffer, Graph, Job, Needs, Result, Searcher, Spec};

pub(super) struct Exact<'a> {
    graph: &'a Graph,
    spec: Spec<Needs>,
    anchor: Anchor<'a>,
    searcher: Searcher<'a>,
    paths: Buffer<u32>,
    /// By distance from the anchor: the vertices that the partner has not reached so far.
    anchor_only: Vec<Sums>,
    /// By distance from the anchor: the vertices at one distance from the partner.
    shared: Vec<Sums>,
}

impl<'a> Exact<'a> {
    pub fn new(graph: &'a Graph, spec: Spec<Needs>, job: &'a Job) -> Result<Self> {
        let by_distance = vec![Sums::default(); usize::from(spec.delta) + 1];
        Ok(Self {
            graph,
            spec,
            anchor: Anchor::new(graph, spec, job)?,
            searcher: Searcher::new(graph, spec, job)?,
            paths: Buffer::empty(job),
            anchor_only: by_distance.clone(),
            shared: by_distance,
        })
    }

    /// Fills the tables and returns the work, unless there are too many paths for integers.
    pub fn fill(&mut self, [root, partner]: [u32; 2], tables: &mut Tables) -> Result<Option<usize>> {
        let Self { graph, spec, anchor, searcher, paths, anchor_only, shared } = self;
        let too_many = |totals: &[Sums]| totals.iter().map(|sums| sums.paths).sum::<u64>() >= PATH_LIMIT;
        let (mut work, beyond) = (anchor.move_to(root)?, shared.len());
        if too_many(anchor.totals()) {
            return Ok(None);
        }
        anchor_only.copy_from_slice(anchor.totals());
        work += anchor.hide(partner, anchor_only)?;
        searcher.avoid(Some(root));
        let ball = searcher.search(partner)?;
        count_paths(&ball, ball.depth(), paths)?;
        let paths = &paths[..ball.vertices().len()];
        if too_many(anchor_only) || paths.iter().map(|&count| u64::from(count)).sum::<u64>() >= PATH_LIMIT {
            return Ok(None);
        }
        for distance in 1..beyond {
            let (level, mut partner_only) = (ball.level(distance), Sums::default());
            for (&vertex, &own_paths) in ball.vertices()[level.clone()].iter().zip(&paths[level]) {
                let degree = graph.row(vertex).len();
                if let Some((from_anchor, anchor_paths)) = anchor.find(vertex) {
                    shared[from_anchor] += Sums::of(anchor_paths * u64::from(own_paths), degree);
                    anchor_only[from_anchor] -= Sums::of(anchor_paths, degree);
                    if !spec.is_hub(degree) {
                        tables.distance = tables.distance.min(from_anchor + distance);
                    }
                } else if vertex != root {
                    partner_only += Sums::of(own_paths.into(), degree);
                }
            }
            for (from_anchor, sums) in shared.iter_mut().enumerate().skip(1) {
                *tables.cell(from_anchor, distance) = std::mem::take(sums).values();
            }
            *tables.cell(beyond, distance) = partner_only.values();
        }
        for (from_anchor, sums) in anchor_only.iter().enumerate().skip(1) {
            *tables.cell(from_anchor, beyond) = sums.values();
        }
        Ok(Some(work + 2 * ball.work()))
    }
}
