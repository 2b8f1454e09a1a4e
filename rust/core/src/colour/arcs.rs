//! Edge labels, direction, parallel edges and loops, all as labels on the simple graph that is searched.

use super::hash::{Hash, Kind};
use super::labels::no_label;
use crate::graph::Reader;
use crate::{Buffer, Edges, Error, Graph, Job, Result};

/// What one listing of an edge stands for. The default is an undirected edge that repeats do not change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EdgeKind {
    /// One arc from its first end to its second, and not one each way.
    pub directed: bool,
    /// An edge of its own, even if it is listed again.
    pub parallel: bool,
}

/// What the list of edges says beyond the simple [`Graph`] that was built from it.
#[derive(Debug)]
pub struct EdgeLabels {
    /// The vertices' labels joined with their loops, for [`vertex_labels`](crate::Colouring::vertex_labels).
    /// `None` if there are no loops.
    pub vertices: Option<Buffer<Hash>>,
    /// How each arc's edge reads at the arc's tail, for [`arc_labels`](crate::Colouring::arc_labels). `None`
    /// if there are no edge labels, and each edge is one arc each way.
    pub arcs: Option<Buffer<Hash>>,
    /// An arc that differs from its reverse in number or in labels, if there is one.
    pub one_way: Option<(u32, u32)>,
}

/// How often an arc or a loop is listed, up to 255, and as what.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Tally {
    count: u8,
    directed: u8,
    parallel: u8,
}

/// A multiset of labels at each place, as their sum.
struct Multisets {
    sums: Buffer<Hash>,
    tallies: Buffer<Tally>,
}

impl Multisets {
    fn new(len: usize, job: &Job) -> Result<Self> {
        Ok(Self { sums: Buffer::zeroed(len, job)?, tallies: Buffer::zeroed(len, job)? })
    }

    /// Returns false for a repeat that is no parallel edge, and has another label.
    #[inline]
    fn add(&mut self, place: usize, label: Hash, EdgeKind { directed, parallel }: EdgeKind) -> bool {
        let (sum, tally) = (&mut self.sums[place], &mut self.tallies[place]);
        if tally.count > 0 && !parallel {
            return *sum == label;
        }
        *sum += label;
        *tally = Tally {
            count: tally.count.saturating_add(1),
            directed: directed.into(),
            parallel: parallel.into(),
        };
        true
    }
}

impl EdgeLabels {
    /// Takes one of `labels` for each of the undirected `edges` that `graph` was built from. All listings of
    /// an edge must agree.
    pub fn new(graph: &Graph, edges: &dyn Edges, labels: &[Hash], job: &Job) -> Result<Self> {
        Self::with_kinds(graph, edges, |_| EdgeKind::default(), Some(labels), None, job)
    }

    /// The same, where the i-th listing is a `kind(i)`, and loops are joined with `vertex_labels`. All
    /// listings between two vertices are of one kind.
    pub fn with_kinds(
        graph: &Graph,
        edges: &dyn Edges,
        kind: impl Fn(usize) -> EdgeKind,
        edge_labels: Option<&[Hash]>,
        vertex_labels: Option<&[Hash]>,
        job: &Job,
    ) -> Result<Self> {
        check_count("edge labels", edge_labels, edges.count())?;
        check_count("vertex labels", vertex_labels, graph.num_nodes())?;
        let (mut arcs, mut loops) = (Multisets::new(graph.csr().1.len(), job)?, None);
        let (none, mut next_arc) = (no_label(), 0);
        let reader = Reader { edges, num_nodes: Some(graph.num_nodes()), job };
        reader.blocks(0..edges.count(), |start, tails, heads| {
            for (index, (&tail, &head)) in (start..).zip(tails.iter().zip(heads)) {
                let (label, kind) = (edge_labels.map_or(none, |labels| labels[index]), kind(index));
                let agrees = if tail == head {
                    let loops = match &mut loops {
                        Some(loops) => loops,
                        None => loops.insert(Multisets::new(graph.num_nodes(), job)?),
                    };
                    loops.add(tail as usize, label, kind)
                } else {
                    let arc = find_arc(graph, tail, head, next_arc)?;
                    next_arc = arc + 1;
                    arcs.add(arc, label, kind)
                };
                if !agrees {
                    return Err(Error::EdgeLabelsDisagree(tail, head));
                }
            }
            Ok(())
        })?;
        let one_way = read_at_tails(graph, &mut arcs, job)?;
        let is_plain = edge_labels.is_none() && arcs.sums.iter().all(|&label| label == Hash::ZERO);
        Ok(Self {
            vertices: loops.map(|loops| join_loops(loops, vertex_labels)),
            arcs: (!is_plain).then_some(arcs.sums),
            one_way,
        })
    }
}

pub(super) fn check_count(what: &'static str, labels: Option<&[Hash]>, needed: usize) -> Result<()> {
    match labels.map(<[Hash]>::len) {
        Some(given) if given != needed => Err(Error::WrongCount { what, given, needed }),
        _ => Ok(()),
    }
}

fn find_arc(graph: &Graph, tail: u32, head: u32, guess: usize) -> Result<usize> {
    graph.find_arc(tail, head, guess).ok_or(Error::EdgesChanged)
}

/// Replaces each arc's sum by how its edge reads at its tail. Returns an arc that is unlike its reverse.
fn read_at_tails(graph: &Graph, arcs: &mut Multisets, job: &Job) -> Result<Option<(u32, u32)>> {
    let (Multisets { sums, tallies }, none, mut one_way) = (arcs, no_label(), None);
    // Tails come in rising order, so each row's lower neighbours are met in their own order.
    let mut met = Buffer::<u32>::zeroed(graph.num_nodes(), job)?;
    for tail in 0..graph.num_nodes() as u32 {
        for (arc, &head) in graph.row(tail).zip(graph.neighbours(tail)).skip(met[tail as usize] as usize) {
            let reverse = find_arc(graph, head, tail, graph.row(head).start + met[head as usize] as usize)?;
            met[head as usize] += 1;
            let ([mut out, mut back], [forwards, backwards]) =
                ([sums[arc], sums[reverse]], [tallies[arc], tallies[reverse]]);
            let mut counts = (forwards.count, backwards.count);
            if forwards.directed | backwards.directed != 0 {
                if out != back {
                    one_way.get_or_insert(if counts.0 < counts.1 { (head, tail) } else { (tail, head) });
                }
            } else if forwards.parallel | backwards.parallel != 0 || counts.0 == 0 || counts.1 == 0 {
                // Each listing is an arc the other way too.
                let count = counts.0.saturating_add(counts.1);
                (out, back, counts) = (out + back, out + back, (count, count));
            } else if out != back {
                return Err(Error::EdgeLabelsDisagree(head, tail));
            }
            (sums[arc], sums[reverse]) = match counts {
                (0, 0) => return Err(Error::EdgesChanged),
                (1, 1) if out == none && back == none => (Hash::ZERO, Hash::ZERO),
                (1, 1) if out == back => (out, out),
                _ => (back.followed_by(out, Kind::Arcs), out.followed_by(back, Kind::Arcs)),
            };
        }
        if tail % 4096 == 4095 {
            job.poll()?;
        }
    }
    Ok(one_way)
}

fn join_loops(Multisets { mut sums, tallies }: Multisets, labels: Option<&[Hash]>) -> Buffer<Hash> {
    let none = no_label();
    for (vertex, (sum, tally)) in sums.iter_mut().zip(&*tallies).enumerate() {
        let label = labels.map_or(none, |labels| labels[vertex]);
        *sum = if tally.count == 0 { label } else { label.followed_by(*sum, Kind::Loops) };
    }
    sums
}
