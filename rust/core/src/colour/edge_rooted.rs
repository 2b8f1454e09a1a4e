//! Edge mode: 1-WL inside a root's ball, once for each of its edges, with both ends of that edge marked.

use super::distinct::Distinct;
use super::hash::{Hash, Kind, heard_from};
use crate::{Ball, Buffer, Job, Result, Subgraph};

pub(super) struct EdgeRooted<'a> {
    job: &'a Job,
    /// By entry of the ball's subgraph.
    labels: Buffer<Hash>,
    colours: Buffer<Hash>,
    next: Buffer<Hash>,
    distinct: Distinct,
    /// Arcs read so far.
    pub work: usize,
}

impl<'a> EdgeRooted<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self {
            job,
            labels: Buffer::empty(job),
            colours: Buffer::empty(job),
            next: Buffer::empty(job),
            distinct: Distinct::new(job),
            work: 0,
        }
    }

    /// The sum of the signatures of the searches from the edges at the ball's root.
    pub fn signature(&mut self, ball: &Ball, colours: &[Hash], labels: Option<&[Hash]>) -> Result<Hash> {
        let (vertices, subgraph) = (ball.vertices(), ball.subgraph());
        if let Some(labels) = labels {
            self.labels.make_room(subgraph.arc_ids.len())?;
            self.labels.iter_mut().zip(subgraph.arc_ids).for_each(|(own, &arc)| *own = labels[arc]);
        }
        self.colours.make_room(vertices.len())?;
        self.next.make_room(vertices.len())?;
        let mut sum = Hash::ZERO;
        for neighbour in ball.level(1) {
            self.colours.iter_mut().zip(vertices).for_each(|(own, &vertex)| *own = colours[vertex as usize]);
            self.colours[0] = self.colours[0].mix(Kind::Root);
            self.colours[neighbour] = self.colours[neighbour].mix(Kind::Marked);
            sum += self.refine(subgraph, labels.is_some())?.mix(Kind::Search);
        }
        Ok(sum)
    }

    /// Runs 1-WL until a step splits no class, and sums that step's colours. They describe the stable classes
    /// and the edges between them, so the sum is comparable between searches.
    fn refine(&mut self, subgraph: Subgraph, labelled: bool) -> Result<Hash> {
        let (len, mut classes) = (subgraph.offsets.len() - 1, 0);
        loop {
            if classes < len {
                self.distinct.clear(len)?;
                self.colours[..len].iter().for_each(|&colour| _ = self.distinct.number(colour));
            }
            if std::mem::replace(&mut classes, self.distinct.keys().len()) == classes {
                return Ok(self.colours[..len].iter().copied().sum());
            }
            let (colours, work) = (&self.colours[..len], len + subgraph.neighbours.len());
            for ((next, colour), row) in self.next.iter_mut().zip(colours).zip(subgraph.rows()) {
                let labels = labelled.then(|| &self.labels[row.clone()]);
                *next = colour.refined(heard_from(&subgraph.neighbours[row], labels, colours));
            }
            std::mem::swap(&mut self.colours, &mut self.next);
            self.work += work;
            self.job.poll_by_work(self.work, work)?;
        }
    }
}
