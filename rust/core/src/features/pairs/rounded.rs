//! A pair's tables in floats, from two searches of its own, for balls with billions of shortest paths.

use std::mem::take;

use super::tables::Tables;
use crate::features::path_counts::count_paths;
use crate::{Buffer, Error, Graph, Job, Needs, Result, Searcher, Spec};

pub(super) struct Rounded<'a> {
    graph: &'a Graph,
    spec: Spec<Needs>,
    searchers: [Searcher<'a>; 2],
    paths: Buffer<f64>,
    /// Each vertex of the anchor's ball with its distance, and the paths to it.
    first_ball: Buffer<[u32; 2]>,
    first_paths: Buffer<f64>,
}

impl<'a> Rounded<'a> {
    pub fn new(graph: &'a Graph, spec: Spec<Needs>, job: &'a Job) -> Result<Self> {
        let (paths, first_ball, first_paths) = (Buffer::empty(job), Buffer::empty(job), Buffer::empty(job));
        let searchers = [Searcher::new(graph, spec, job)?, Searcher::new(graph, spec, job)?];
        Ok(Self { graph, spec, searchers, paths, first_ball, first_paths })
    }

    /// Fills the tables and returns the work.
    pub fn fill(&mut self, [anchor, partner]: [u32; 2], tables: &mut Tables) -> Result<usize> {
        let Self { graph, spec, searchers: [first, second], paths, first_ball, first_paths } = self;
        let beyond = usize::from(spec.delta) + 1;
        let mut add = |vertex: u32, i: usize, j: usize, paths: f64| {
            if vertex == anchor || vertex == partner {
                return Ok(());
            }
            let (degree, cell) = (graph.row(vertex).len(), tables.cell(i, j));
            *cell = [cell[0] + 1.0, cell[1] + paths, cell[2] + paths / degree as f64];
            if cell[1].is_infinite() {
                return Err(Error::TooManyPaths);
            }
            if i.max(j) < beyond && !spec.is_hub(degree) {
                tables.distance = tables.distance.min(i + j);
            }
            Ok(())
        };
        first.avoid(Some(partner));
        let ball = first.search(anchor)?;
        let (first_len, work) = (ball.vertices().len(), ball.work());
        count_paths(&ball, ball.depth(), first_paths)?;
        first_ball.make_room(first_len)?;
        for (distance, level) in (0..).zip(ball.levels()) {
            level.for_each(|position| first_ball[position] = [ball.vertices()[position], distance]);
        }

        second.avoid(Some(anchor));
        let ball = second.search(partner)?;
        count_paths(&ball, ball.depth(), paths)?;
        for (j, level) in ball.levels().enumerate() {
            for (&vertex, &paths) in ball.vertices()[level.clone()].iter().zip(&paths[level]) {
                match first.position(vertex) {
                    Some(at) => {
                        add(vertex, first_ball[at][1] as usize, j, take(&mut first_paths[at]) * paths)?
                    }
                    None => add(vertex, beyond, j, paths)?,
                }
            }
        }
        for (&[vertex, i], &paths) in first_ball[..first_len].iter().zip(&first_paths[..]) {
            if paths > 0.0 {
                add(vertex, i as usize, beyond, paths)?;
            }
        }
        Ok(2 * (work + ball.work()))
    }
}
