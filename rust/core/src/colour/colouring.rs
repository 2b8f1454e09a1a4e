//! A graph with a way to colour it, and the rounds that do so.

use std::ops::RangeInclusive;

use super::arcs::{EdgeLabels, check_count};
use super::classes::{tabulate, update_each};
use super::hash::{Hash, Kind};
use super::labels;
use super::method::Method;
use super::partition::Partition;
use super::round::Signatures;
use crate::runtime::{even_ranges, map_parts, part_count, split_by_lengths};
use crate::{Buffer, Error, Graph, Job, Result, Spec};

/// A graph, its labels and a way to colour it. Memory is O(n + m), plus 20 bytes a vertex for each thread.
///
/// ```
/// use sgn_fast::{Colouring, Graph, Job, Method};
///
/// let job = Job::new();
/// let hexagon = Graph::from_edges([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0)], None, &job)?;
/// let triangles = Graph::from_edges([(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)], None, &job)?;
/// let hash = |graph, delta| Colouring::new(graph, delta, Method::Bfs).graph_hash(None, &job);
/// assert_eq!(hash(&hexagon, 1)?, hash(&triangles, 1)?);
/// assert_ne!(hash(&hexagon, 2)?, hash(&triangles, 2)?);
/// # Ok::<(), sgn_fast::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Colouring<'a> {
    pub(super) graph: &'a Graph,
    pub(super) spec: Spec<Method>,
    pub(super) labels: Option<&'a [Hash]>,
    pub(super) arc_labels: Option<&'a [Hash]>,
}

impl<'a> Colouring<'a> {
    /// A colouring in which every label is 0.
    pub fn new(graph: &'a Graph, delta: u8, method: Method) -> Self {
        Self { graph, spec: Spec::new(delta, method), labels: None, arc_labels: None }
    }

    /// Lets no path pass through a vertex with more neighbours than this. It is one of a hash's settings.
    #[must_use]
    pub fn max_degree(self, max_degree: Option<u32>) -> Self {
        Self { spec: Spec { max_degree, ..self.spec }, ..self }
    }

    /// Starts the vertices from these labels, which [`hash_labels`](crate::hash_labels) makes.
    #[must_use]
    pub fn vertex_labels(self, labels: &'a [Hash]) -> Self {
        Self { labels: Some(labels), ..self }
    }

    /// Labels the edges. [`Method::Dfs`] refuses that, since its η is not made of edges.
    #[must_use]
    pub fn edge_labels(self, labels: &'a EdgeLabels) -> Self {
        Self { arc_labels: labels.arcs.as_deref(), ..self }
    }

    /// The same, from [`EdgeLabels::arcs`] alone.
    #[must_use]
    pub fn arc_labels(self, labels: &'a [Hash]) -> Self {
        Self { arc_labels: Some(labels), ..self }
    }

    /// Each vertex's class, from 0 up, after `rounds` rounds or, with `None`, once no class splits. The
    /// numbers do not depend on vertex ids, but are not comparable between graphs.
    pub fn colours(&self, rounds: Option<usize>, job: &Job) -> Result<Buffer<u64>> {
        self.check()?;
        let limit = rounds.unwrap_or(usize::MAX);
        self.refine(|partition, done| done == limit || partition.is_discrete(), job)?
            .0
            .classes
            .into_numbers(job)
    }

    /// A value for each vertex that is comparable between graphs: two are equal if and only if `rounds`
    /// rounds on the disjoint union give their vertices one colour, barring collisions of 64 bits.
    pub fn vertex_hashes(&self, rounds: usize, job: &Job) -> Result<Buffer<u64>> {
        self.vertex_hashes_by_round(rounds..=rounds, job)
    }

    /// [`vertex_hashes`](Self::vertex_hashes) after each of these numbers of rounds, with a row for each vertex.
    pub fn vertex_hashes_by_round(&self, rounds: RangeInclusive<usize>, job: &Job) -> Result<Buffer<u64>> {
        let width = rounds.size_hint().0;
        let mut hashes = Buffer::zeroed(self.graph.num_nodes().saturating_mul(width), job)?;
        let keep = |done: usize, colours: &[Hash]| {
            let Some(column) = done.checked_sub(*rounds.start()) else { return Ok(()) };
            let (settings, len) = (self.settings(Some(done)), colours.len());
            let ranges = even_ranges(len, part_count(job, 2 * len));
            let rows = split_by_lengths(&mut hashes, ranges.clone().map(|vertices| vertices.len() * width));
            map_parts(job, "colouring", ranges.zip(rows), |(vertices, rows)| {
                for (row, &colour) in rows.chunks_exact_mut(width).zip(&colours[vertices]) {
                    row[column] = (colour + settings).mix(Kind::Output).0[0];
                }
                Ok(())
            })
            .map(drop)
        };
        self.colours_after(*rounds.end(), keep, job)?;
        Ok(hashes)
    }

    /// A value that two graphs share if and only if the colouring does not separate them within `rounds`
    /// rounds or, with `None`, at all, barring collisions. Equal hashes do not prove isomorphism.
    pub fn graph_hash(&self, rounds: Option<usize>, job: &Job) -> Result<Hash> {
        let sum: Hash = if let Some(rounds) = rounds {
            self.colours_after(rounds, |_, _| Ok(()), job)?.iter().copied().sum()
        } else {
            self.check()?;
            let (partition, mut signatures) = self.refine(|_, _| false, job)?;
            let (colours, label) = (&*partition.classes.colours, self.label_of());
            let describe = |vertex: usize, signature: &mut Hash| {
                *signature = (colours[vertex].refined(*signature) + label(vertex)).mix(Kind::Vertex);
            };
            update_each(&mut signatures, describe, job)?;
            signatures.iter().copied().sum()
        };
        Ok((sum + self.settings(rounds)).mix(Kind::Output))
    }

    pub(super) fn check(&self) -> Result<()> {
        check_count("vertex labels", self.labels, self.graph.num_nodes())?;
        check_count("edge labels", self.arc_labels, self.graph.csr().1.len())?;
        match (self.spec.delta, self.spec.mode, self.arc_labels) {
            (0, ..) => Err(Error::ZeroDelta),
            (_, Method::Dfs, Some(_)) => Err(Error::EdgeLabelsInDfs),
            _ => Ok(()),
        }
    }

    fn label_of(&self) -> impl Fn(usize) -> Hash + Sync {
        let (labels, none) = (self.labels, labels::no_label());
        move |vertex| labels.map_or(none, |labels| labels[vertex])
    }

    fn settings(&self, rounds: Option<usize>) -> Hash {
        let rounds = rounds.map_or(u64::MAX, |rounds| rounds as u64);
        let cap = self.spec.max_degree.map_or(0, |cap| u64::from(cap) + 1);
        Hash([cap << 16 | u64::from(self.spec.delta) << 8 | self.spec.mode as u64, rounds])
            .mix(Kind::Settings)
    }

    /// Colours that spell out each vertex's whole history, and so mean the same in every graph.
    /// `seen(rounds done, colours)` gets them at the start and after each round.
    fn colours_after(
        &self,
        rounds: usize,
        mut seen: impl FnMut(usize, &[Hash]) -> Result<()>,
        job: &Job,
    ) -> Result<Buffer<Hash>> {
        self.check()?;
        let mut colours = tabulate(self.graph.num_nodes(), self.label_of(), job)?;
        let mut signatures = Signatures::new(self.graph, self.spec, self.arc_labels, job)?;
        for done in 0..rounds {
            seen(done, &colours)?;
            signatures.compute(&colours)?;
            let values = &*signatures.values;
            update_each(&mut colours, |vertex, colour| *colour = colour.refined(values[vertex]), job)?;
            job.poll()?;
        }
        seen(rounds, &colours)?;
        Ok(colours)
    }

    /// Runs rounds until one splits no class or `enough(partition, rounds done)`. Returns the last signatures.
    fn refine<'j>(
        &self,
        enough: impl Fn(&Partition, usize) -> bool,
        job: &'j Job,
    ) -> Result<(Partition<'j>, Buffer<Hash>)> {
        let mut partition = Partition::new(self.graph.num_nodes(), job)?;
        if let Some(labels) = self.labels {
            partition.split_all(labels)?;
        }
        let mut signatures = Signatures::new(self.graph, self.spec, self.arc_labels, job)?;
        for done in 0.. {
            if enough(&partition, done) || (done > 0 && partition.changed().is_empty()) {
                break;
            }
            if signatures.update(partition.changed(), &partition.classes.colours)? {
                partition.split_some(signatures.touched(), &signatures.values)?;
            } else {
                partition.split_all(&signatures.values)?;
            }
        }
        Ok((partition, signatures.values))
    }
}
