//! What all stages of one folding share, and the way from roots to chunks of output.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::depth::depth_bounds;
use super::folding::{Fold, Real, StoredParts};
use crate::{Buffer, Error, Graph, Job, Mode, Ragged, Result, Roots, Table, Traversal, Visitor};

pub(super) const SEARCH_STAGE: &str = "folding";
pub(super) const STAGE: &str = "writing rows";

/// Up to this δ, terms that cannot occur are too few to look for.
const SHALLOW: u8 = 4;

pub(super) struct Context<'a> {
    /// Its δ is the depth of the terms.
    pub fold: Fold,
    pub graph: &'a Graph,
    pub job: &'a Job,
    /// By vertex; empty unless scaled.
    scales: Buffer<f64>,
    /// The bits of a non-negative `f64`, which rise with its value.
    largest: AtomicU64,
}

impl<'a> Context<'a> {
    pub fn new(mut fold: Fold, graph: &'a Graph, job: &'a Job) -> Result<Self> {
        if fold.spec.delta == 0 {
            return Err(Error::ZeroDelta);
        }
        if fold.nearby && fold.spec.mode != Mode::Dfs {
            return Err(Error::WrongMode { what: "a separate δ = 1 term", needed: Mode::Dfs });
        }
        if fold.fanout.is_some() && !fold.scaled {
            return Err(Error::Inconsistent("a fanout estimates weighted means, and so needs scaling"));
        }
        if fold.spec.delta > SHALLOW && !fold.all_terms {
            fold.spec.delta = depth_bounds(graph, fold.spec, job)?.iter().copied().max().unwrap_or(1);
        }
        let scaled = 0..if fold.scaled { graph.num_nodes() as u32 } else { 0 };
        let scales = Buffer::collect(scaled.map(|vertex| degree_scale(graph, vertex)), job)?;
        Ok(Self { fold, graph, job, scales, largest: AtomicU64::new(1f64.to_bits()) })
    }

    pub fn depth(&self) -> usize {
        self.fold.spec.delta.into()
    }

    /// What a column is multiplied by. The columns past the vertices are sums, whose parts were scaled.
    #[inline]
    pub fn scale(&self, column: u32) -> f64 {
        self.scales.get(column as usize).copied().unwrap_or(1.0)
    }

    #[inline]
    pub fn note_coefficient(&self, value: f64) {
        if value.abs().to_bits() > self.largest.load(Relaxed) {
            self.largest.fetch_max(value.abs().to_bits(), Relaxed);
        }
    }

    pub fn largest(&self) -> f64 {
        f64::from_bits(self.largest.load(Relaxed))
    }

    /// Visits every root in order. `take` gets the output of each stored part, or else each time that `sink`
    /// has enough, and says of how many roots it was.
    pub fn visit_all<const N: usize, V: Visitor<Sink = Ragged<N>>>(
        &self,
        fresh: &Traversal<V::Scratch>,
        stored: Option<StoredParts>,
        (visitor, sink): (&V, Ragged<N>),
        mut take: impl FnMut(Table<N>) -> Result<usize> + Send,
    ) -> Result<()> {
        let (Self { fold, graph, job, .. }, mut done) = (self, 0);
        let Some(stored) = stored else {
            while done < graph.num_nodes() {
                done += take(fresh.run(visitor, Roots::From(done as u32), &sink)?)?;
            }
            return Ok(());
        };
        stored(&mut |part| {
            if part.mode != fold.spec.mode {
                return Err(Error::WrongMode { what: "this folding", needed: fold.spec.mode });
            }
            let roots =
                Buffer::collect(done as u32..graph.num_nodes().min(done + part.num_roots()) as u32, job)?;
            let replay = Traversal::new(graph, fold.spec, job)?.replaying(part, Roots::These(&roots))?;
            done += take(replay.run(visitor, Roots::These(&roots), &sink.up_to(usize::MAX))?)?;
            Ok(())
        })?;
        if done == graph.num_nodes() { Ok(()) } else { Err(Error::StaleSearch(done)) }
    }

    /// All vertices, in stretches that have about `arcs` arcs.
    pub fn stretches(&self, arcs: usize) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let (offsets, mut end) = (self.graph.csr().0, 0);
        std::iter::from_fn(move || {
            let (start, later_ends) = (end, offsets.get(end + 2..)?);
            end += 1 + later_ends.partition_point(|&offset| offset - offsets[start] <= arcs as u64);
            Some(start..end)
        })
    }
}

/// What the scaled aggregate multiplies a vertex's state by.
#[inline]
pub(super) fn degree_scale(graph: &Graph, vertex: u32) -> f64 {
    (graph.row(vertex).len().max(1) as f64).sqrt().recip()
}

/// Most counts are small, and a logarithm takes longer than a small ball's search.
#[inline]
pub(super) fn log_count<T: Real>(count: f64) -> T {
    static SMALL: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|count| (count as f64).ln_1p()));
    T::round_from(SMALL.get(count as usize).copied().unwrap_or_else(|| count.ln_1p()))
}

/// Puts `more` after the elements of `all`, which takes over its memory if it has none.
pub(super) fn append<T: bytemuck::Pod>(all: &mut Buffer<T>, more: Buffer<T>) -> Result<()> {
    let start = all.len();
    if start == 0 {
        *all = more;
        return Ok(());
    }
    all.make_room(start + more.len())?;
    all.truncate(start + more.len());
    all[start..].copy_from_slice(&more);
    Ok(())
}
