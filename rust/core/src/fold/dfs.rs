//! Folds the dfs aggregate. A vertex's rows come from the searches of other roots, so they are gathered a chunk
//! of roots at a time.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::block_groups::BlockGroups;
use super::block_lists::{BlockLister, BlockLists, Packing, ROOTS, mix};
use super::block_matrices::Sources;
use super::context::Context;
use super::folding::{Chunk, Emit, Factor, Fanout, Real, StoredParts};
use super::matrix::{SparseMatrix, check_size};
use super::reservoir::Reservoirs;
use super::tallies::Tallies;
use crate::{Ball, Buffer, Graph, Ragged, Result, Roots, Traversal};

/// The block lists that sampling holds at a time: enough to keep threads busy, and within the last cache.
const SAMPLED_CHUNK_BYTES: usize = 8 << 20;

pub(super) fn fold<T: Real>(
    context: &Context,
    stored: Option<StoredParts>,
) -> Result<(Vec<Factor<T>>, Buffer<T>)> {
    let (&Context { fold, graph, job, .. }, (packing, num_rows)) = (context, rows_of(context)?);
    let matrices = 3 + usize::from(fold.transposes);
    let bytes = block_bytes(graph, matrices * (4 + size_of::<T>()));
    Traversal::<()>::new(graph, fold.spec, job)?.within_memory(Roots::From(0), &bytes, || {
        let mut lists = BlockLists::empty(packing, job);
        let tallies = gather(context, stored, usize::MAX, |more| lists.append(more))?;
        let groups = BlockGroups::new(lists, context)?;
        let (vertices, totals) = (Some((0..graph.num_nodes(), &tallies)), fold.scaled.then_some(&tallies));
        let [sums, listeners] =
            Sources { vertices, blocks: Some(&groups), totals }.matrices(context, num_rows)?;
        let log_counts = tallies.log_counts(context)?;
        drop((groups, tallies));
        let rows = listeners.transposed(num_rows, job)?;
        let second = Factor { rows, transposed: fold.transposes.then_some(listeners) };
        Ok((vec![Factor::new(sums, graph.num_nodes(), fold.transposes, job)?, second], log_counts))
    })
}

pub(super) fn sample<T: Real>(
    context: &Context,
    stored: Option<StoredParts>,
    fanout: Fanout,
) -> Result<(Vec<Factor<T>>, Buffer<T>)> {
    let &Context { fold, graph, job, .. } = context;
    let mut reservoirs = Reservoirs::new(context, rows_of(context)?.1, fanout)?;
    let tallies = gather(context, stored, SAMPLED_CHUNK_BYTES, |lists| reservoirs.add_blocks(&lists))?;
    reservoirs.add_bridges(&tallies)?;
    let rows = reservoirs.into_matrix(&tallies)?;
    Ok((vec![Factor::new(rows, graph.num_nodes(), fold.transposes, job)?], tallies.log_counts(context)?))
}

pub(super) fn stream<T: Real>(context: &Context, chunk_bytes: usize, emit: Emit<T>) -> Result<()> {
    let (&Context { fold, graph, job, .. }, (packing, num_rows)) = (context, rows_of(context)?);
    let mut emit_sums = |sources: Sources| {
        let [sums, listeners] = sources.matrices(context, num_rows)?;
        emit(Chunk::Sums { first: 0, factors: vec![sums, listeners.transposed(num_rows, job)?] })
    };
    // Each chunk has a pointer for every row, so much smaller ones would spend their time on those.
    let entries = (chunk_bytes / (4 + 3 * (4 + size_of::<T>()))).max(num_rows);
    let tallies = gather(context, None, 4 * entries, |lists| {
        emit_sums(Sources { vertices: None, blocks: Some(&BlockGroups::new(lists, context)?), totals: None })
    })?;
    for stretch in context.stretches(entries / packing.terms) {
        emit_sums(Sources { vertices: Some((stretch, &tallies)), blocks: None, totals: None })?;
    }
    let first_sum = graph.num_nodes() as u32;
    let shares =
        tallies.rows.iter().map(|tally| if fold.scaled { tally.total().max(1.0).recip() } else { 1.0 });
    let rows = SparseMatrix {
        ptr: Buffer::collect(0..num_rows as u32 + 1, job)?,
        column: Buffer::collect(first_sum..check_size(graph.num_nodes() + num_rows)? as u32, job)?,
        value: Buffer::collect(shares.map(T::round_from), job)?,
    };
    emit(Chunk::Rows { rows, log_counts: tallies.log_counts(context)? })
}

fn rows_of(context: &Context) -> Result<(Packing, usize)> {
    let packing = Packing::new(context.depth() + usize::from(context.fold.nearby));
    Ok((packing, check_size(context.graph.num_nodes() * packing.terms)?))
}

/// Searches from every root, and hands `take` the blocks in order, about `chunk_bytes` at a time.
fn gather(
    context: &Context,
    stored: Option<StoredParts>,
    chunk_bytes: usize,
    mut take: impl FnMut(BlockLists) -> Result<()> + Send,
) -> Result<Tallies> {
    let (&Context { fold, graph, job, .. }, (packing, num_rows)) = (context, rows_of(context)?);
    let mut bridges = Buffer::zeroed(graph.csr().1.len() * packing.terms, job)?;
    let (mut rows, mut done) = (Buffer::zeroed(num_rows, job)?, 0);
    let (lister, sink) =
        (BlockLister::new(context, packing, &mut bridges), Ragged::default().up_to(chunk_bytes));
    context.visit_all(&Traversal::new(graph, fold.spec, job)?, stored, (&lister, sink), |mut table| {
        let (roots, lists) = (table.take(ROOTS), BlockLists::from_table(table, packing));
        Tallies::add(&mut rows, context, (done, &roots), &lists)?;
        done += roots.len();
        take(lists).map(|()| roots.len() / packing.terms)
    })?;
    Ok(Tallies { packing, rows, bridges })
}

/// What a ball adds to the folding, for the size estimate. Every block is listed, at 4 bytes a member. It takes
/// no `member_bytes` in the matrices if an earlier root of the sample had it, and a family is taken to spare it
/// its hub's neighbours.
fn block_bytes(graph: &Graph, member_bytes: usize) -> impl Fn(&Ball) -> usize + Sync {
    let first_roots = Mutex::new(BTreeMap::new());
    move |ball| {
        let (vertices, mut first_roots) = (ball.vertices(), first_roots.lock().unwrap());
        let mut blocks: Vec<_> = ball.heads().iter().map(|&head| (1, mix(vertices[head as usize]))).collect();
        for (&link, &vertex) in ball.links().iter().zip(vertices).filter(|(link, _)| **link < 0) {
            let (len, hash) = &mut blocks[!link as usize];
            (*len, *hash) = (*len + 1, hash.wrapping_add(mix(vertex)));
        }
        let listed: usize = blocks.iter().map(|block| block.0).sum();
        let is_new = |&block: &(usize, u32)| *first_roots.entry(block).or_insert(vertices[0]) == vertices[0];
        let new: usize = blocks.into_iter().filter(is_new).map(|block| block.0).sum();
        let inner = &vertices[1..ball.level(ball.depth()).start.max(1)];
        let spared = inner.iter().map(|&vertex| graph.row(vertex).len()).max().unwrap_or(0);
        // A pair behind a bridge takes no room of its own, so only the time tells against those.
        (new.saturating_sub(spared) * member_bytes).max(4 * listed).max(2 * vertices.len())
    }
}
