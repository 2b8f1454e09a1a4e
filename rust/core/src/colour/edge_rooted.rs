//! Edge mode: 1-WL inside a root's ball, once for each of its edges, with both ends of that edge marked.

use super::distinct::Distinct;
use super::hash::{Hash, Kind};
use super::heard_from;
use crate::ball::{Ball, HUB_FACTOR};
use crate::{Buffer, Graph, Job, Result};

/// Arcs read between looks at whether the job was stopped.
const POLL_WORK: usize = 1 << 20;

pub(super) struct EdgeRooted<'a> {
    job: &'a Job,
    /// The subgraph that the ball induces, over positions.
    row_ends: Buffer<usize>,
    rows: Buffer<u32>,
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
            row_ends: Buffer::empty(job),
            rows: Buffer::empty(job),
            labels: Buffer::empty(job),
            colours: Buffer::empty(job),
            next: Buffer::empty(job),
            distinct: Distinct::new(job),
            work: 0,
        }
    }

    /// The sum of the signatures of the searches from the edges at the ball's root.
    pub fn signature(
        &mut self,
        ball: &Ball,
        colours: &[Hash],
        graph: &Graph,
        labels: Option<&[Hash]>,
    ) -> Result<Hash> {
        let vertices = ball.vertices();
        self.induce(ball, graph, labels)?;
        self.colours.make_room(vertices.len())?;
        self.next.make_room(vertices.len())?;
        let mut sum = Hash::ZERO;
        for neighbour in ball.levels().nth(1).unwrap_or_default() {
            self.colours.iter_mut().zip(vertices).for_each(|(own, &vertex)| *own = colours[vertex as usize]);
            self.colours[0] = self.colours[0].mix(Kind::Root);
            self.colours[neighbour] = self.colours[neighbour].mix(Kind::Marked);
            sum += self.refine(vertices.len(), labels.is_some())?.mix(Kind::Search);
        }
        Ok(sum)
    }

    fn induce(&mut self, ball: &Ball, graph: &Graph, labels: Option<&[Hash]>) -> Result<()> {
        let (vertices, mut count) = (ball.vertices(), 0);
        self.row_ends.make_room(vertices.len())?;
        for (position, &vertex) in vertices.iter().enumerate() {
            let (row, first_arc) = (graph.neighbours(vertex), graph.row(vertex).start);
            let room = count + row.len().min(vertices.len());
            self.rows.make_room(room)?;
            self.labels.make_room(labels.map_or(0, |_| room))?;
            let mut keep = |place: usize, other: usize| {
                self.rows[count] = other as u32;
                if let Some(labels) = labels {
                    self.labels[count] = labels[first_arc + place];
                }
                count += 1;
            };
            if row.len() > HUB_FACTOR * vertices.len() {
                let places = vertices.iter().map(|other| row.binary_search(other)).enumerate();
                places.for_each(|(other, place)| place.into_iter().for_each(|place| keep(place, other)));
            } else {
                let others = row.iter().map(|&other| ball.position(other)).enumerate();
                others
                    .filter(|&(_, other)| other < vertices.len())
                    .for_each(|(place, other)| keep(place, other));
            }
            self.row_ends[position] = count;
        }
        Ok(())
    }

    /// Runs 1-WL until a step splits no class, and sums that step's colours. They describe the stable classes
    /// and the edges between them, so the sum is comparable between searches.
    fn refine(&mut self, len: usize, labelled: bool) -> Result<Hash> {
        let mut classes = 0;
        loop {
            if classes < len {
                self.distinct.clear(len)?;
                self.colours[..len].iter().for_each(|&colour| _ = self.distinct.number(colour));
            }
            if std::mem::replace(&mut classes, self.distinct.keys().len()) == classes {
                return Ok(self.colours[..len].iter().copied().sum());
            }
            let (colours, mut start) = (&self.colours[..len], 0);
            for ((next, colour), &end) in self.next.iter_mut().zip(colours).zip(&*self.row_ends) {
                let labels = labelled.then(|| &self.labels[start..end]);
                *next = colour.refined(heard_from(&self.rows[start..end], labels, colours));
                start = end;
            }
            std::mem::swap(&mut self.colours, &mut self.next);
            self.work += start + len;
            if self.work % POLL_WORK < start + len {
                self.job.poll()?;
            }
        }
    }
}
