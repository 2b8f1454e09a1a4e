//! Folds the bfs aggregate: one plain factor, or the sums over neighbours and then rows that use them.

use std::ops::Range;

use super::bfs_rows::{Outermost, RowWriter};
use super::context::{Context, STAGE, append};
use super::folding::{Chunk, Emit, Factor, Real, StoredParts};
use super::matrix::{Columns, SparseMatrix, check_size};
use crate::runtime::{PerThread, Plan};
use crate::{Ball, Buffer, Graph, Result, Roots, Sink, Spec, Traversal};

pub(super) fn fold<T: Real>(
    context: &Context,
    stored: Option<StoredParts>,
) -> Result<(Vec<Factor<T>>, Buffer<T>)> {
    let &Context { fold, graph, job, .. } = context;
    let (writer, num_nodes) = (RowWriter::<T>::new(context, outermost(context))?, graph.num_nodes());
    check_size(num_nodes * writer.terms())?;
    let factored = writer.outermost == Outermost::Factored;
    let traversal = traversal(context, writer.outermost)?;
    let bytes = |ball: &Ball| {
        let pairs = ball.vertices().len();
        let entries = match fold.fanout {
            Some(fanout) => pairs.min(writer.terms() * fanout.size.get() as usize),
            None => pairs << usize::from(factored),
        };
        (entries * (4 + size_of::<T>())) << usize::from(fold.transposes)
    };
    traversal.within_memory(Roots::From(0), &bytes, || {
        let (mut rows, mut log_counts) = (SparseMatrix::empty(job)?, Buffer::empty(job));
        context.visit_all(&traversal, stored, (&writer, Columns::<T>::sink()), |table| {
            let (more, counts) = SparseMatrix::from_table(table)?;
            let roots = more.num_rows() / writer.terms();
            rows.append(more)?;
            append(&mut log_counts, counts).map(|()| roots)
        })?;
        let mut factors = Vec::new();
        if factored {
            let sums = states_and_sums(context, 0..2 * num_nodes)?;
            factors.push(Factor::new(sums, num_nodes, fold.transposes, job)?);
        }
        factors.push(Factor::new(rows, num_nodes << usize::from(factored), fold.transposes, job)?);
        Ok((factors, log_counts))
    })
}

pub(super) fn stream<T: Real>(context: &Context, chunk_bytes: usize, emit: Emit<T>) -> Result<()> {
    let (writer, num_nodes) = (RowWriter::<T>::new(context, outermost(context))?, context.graph.num_nodes());
    if writer.outermost == Outermost::Factored {
        for Range { start, end } in context.stretches(chunk_bytes / (4 + size_of::<T>())) {
            let sums = states_and_sums(context, num_nodes + start..num_nodes + end)?;
            emit(Chunk::Sums { first: start, factors: vec![sums] })?;
        }
    }
    let sink = Columns::<T>::sink().up_to(chunk_bytes);
    context.visit_all(&traversal(context, writer.outermost)?, None, (&writer, sink), |table| {
        let (rows, log_counts) = SparseMatrix::from_table(table)?;
        let roots = rows.num_rows() / writer.terms();
        emit(Chunk::Rows { rows, log_counts }).map(|()| roots)
    })
}

fn outermost(&Context { fold, graph, .. }: &Context) -> Outermost {
    match fold.fanout {
        _ if fold.spec.delta == 1 => Outermost::Searched,
        Some(_) => Outermost::Sampled,
        None if fold.factored.unwrap_or_else(|| factoring_pays(graph)) => Outermost::Factored,
        None => Outermost::Searched,
    }
}

/// At δ = 2, a factored graph takes three entries for each arc and vertex, and a plain one at most two for each
/// arc and one for each path of two edges. Molecules and roads have few such paths, and no hubs.
fn factoring_pays(graph: &Graph) -> bool {
    const HUB: usize = 16;
    let (mut paths, mut allowance) = (0, 0);
    for degree in (0..graph.num_nodes() as u32).map(|vertex| graph.row(vertex).len()) {
        if degree > HUB {
            return true;
        }
        if degree > 0 {
            (paths, allowance) = (paths + degree * (degree - 1), allowance + degree + 3);
        }
    }
    paths > allowance
}

fn traversal<'a, S: Send>(context: &Context<'a>, outermost: Outermost) -> Result<Traversal<'a, S>> {
    let spec = context.fold.spec;
    let delta = spec.delta - u8::from(outermost != Outermost::Searched);
    Traversal::new(context.graph, Spec { delta, ..spec }, context.job)
}

/// Some rows of the first factor, which has each vertex's state and then each one's sum over its neighbours.
fn states_and_sums<T: Real>(context: &Context, rows: Range<usize>) -> Result<SparseMatrix<T>> {
    let (plan, graph) = (Plan::new(context.job, STAGE, rows.len()), context.graph);
    let table = Columns::<T>::sink().collect(plan, &PerThread::new(|| Ok(())), |(), index, piece| {
        let row = rows.start + index;
        let Some(vertex) = row.checked_sub(graph.num_nodes()) else {
            return Columns::<T>::write(piece, 1, [(row as u32, 1.0)].into_iter());
        };
        let neighbours = graph.neighbours(vertex as u32);
        Columns::<T>::write(piece, neighbours.len(), neighbours.iter().map(|&w| (w, context.scale(w))))
    })?;
    Ok(SparseMatrix::from_table(table)?.0)
}
