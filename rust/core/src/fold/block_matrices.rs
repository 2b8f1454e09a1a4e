//! The two factors of the dfs aggregate, for some of its *sources*: vertices, distinct blocks and their families.
//!
//! The first factor has a row for each source: a vertex's state, or a block's sum. The second hands those to
//! their listeners, less what a union of blocks counts twice.

use std::ops::Range;

use super::block_families::{Differences, Side};
use super::block_groups::BlockGroups;
use super::context::{Context, STAGE};
use super::folding::Real;
use super::matrix::{Columns, SparseMatrix};
use super::tallies::Tallies;
use crate::runtime::{PerThread, Plan};
use crate::{Buffer, Piece, Result, Sink};

/// The sources of one pair of factors: some vertices, and then some blocks.
pub(super) struct Sources<'a> {
    /// The vertices, whose rows need all searches to have been tallied.
    pub vertices: Option<(Range<usize>, &'a Tallies)>,
    pub blocks: Option<&'a BlockGroups>,
    /// What each row is divided by.
    pub totals: Option<&'a Tallies>,
}

enum Source<'a> {
    Vertex(u32, &'a Tallies),
    Group(u32, &'a BlockGroups),
    Family(&'a [u32], &'a BlockGroups),
}

impl<'a> Sources<'a> {
    fn num_vertices(&self) -> usize {
        self.vertices.as_ref().map_or(0, |(vertices, _)| vertices.len())
    }

    #[inline]
    fn get(&self, index: usize) -> Source<'a> {
        match (&self.vertices, self.blocks) {
            (Some((range, tallies)), _) if index < range.len() => {
                Source::Vertex((range.start + index) as u32, tallies)
            }
            (_, Some(groups)) => match (index - self.num_vertices()).checked_sub(groups.distinct.len()) {
                None => Source::Group(groups.distinct[index - self.num_vertices()], groups),
                Some(family) => Source::Family(groups.families.get(family), groups),
            },
            _ => unreachable!("there are only so many sources"),
        }
    }

    /// The first factor, and the transpose of the second, which has `num_rows` rows.
    pub fn matrices<T: Real>(&self, context: &Context, num_rows: usize) -> Result<[SparseMatrix<T>; 2]> {
        let blocks = self.blocks.map_or(0, |groups| groups.distinct.len() + groups.families.len());
        let (plan, sink) =
            (Plan::new(context.job, STAGE, self.num_vertices() + blocks), Columns::<T>::sink());
        let scratch = PerThread::new(|| {
            Ok((Buffer::<u32>::zeroed(num_rows, context.job)?, Differences::new(context.job), Vec::new()))
        });

        let scaled = |(vertex, count): (u32, f64)| (vertex, count * context.scale(vertex));
        let sums =
            sink.collect(plan, &scratch, |(counts, differences, _), index, piece| match self.get(index) {
                Source::Vertex(vertex, _) => {
                    Columns::<T>::write(piece, 1, [scaled((vertex, 1.0))].into_iter())
                }
                Source::Group(block, groups) => {
                    let vertices = groups.vertices(block);
                    Columns::<T>::write(piece, vertices.len(), vertices.map(|vertex| scaled((vertex, 1.0))))
                }
                Source::Family(family, groups) => differences.write(
                    family,
                    |block| groups.vertices(block),
                    Side::Sums,
                    counts,
                    |row| Columns::<T>::write(piece, row.len(), row.iter().copied().map(scaled)),
                ),
            })?;

        let hand_out = |rows: &mut [(u32, f64)], piece: &mut Piece<4>| {
            for (row, count) in rows.iter_mut() {
                match self.totals {
                    Some(tallies) => *count /= tallies.rows[*row as usize].total(),
                    None => context.note_coefficient(*count),
                }
            }
            Columns::<T>::write(piece, rows.len(), rows.iter().copied())
        };
        let listeners = sink.collect(plan, &scratch, |(counts, differences, rows), index, piece| {
            rows.clear();
            let work = match self.get(index) {
                Source::Vertex(vertex, tallies) => find_vertex_listeners(context, tallies, vertex, rows),
                Source::Group(block, groups) => groups.find_listeners(block, counts, rows),
                Source::Family(family, groups) => {
                    let rows_of = |block| groups.rows(block);
                    return differences
                        .write(family, rows_of, Side::Listeners, counts, |row| hand_out(row, piece));
                }
            };
            Ok(work + hand_out(rows, piece)?)
        })?;
        Ok([SparseMatrix::from_table(sums)?.0, SparseMatrix::from_table(listeners)?.0])
    }
}

/// Makes `rows` those that take the state of `vertex` by itself, and how often. Returns the work done.
#[inline]
fn find_vertex_listeners(
    context: &Context,
    tallies: &Tallies,
    vertex: u32,
    rows: &mut Vec<(u32, f64)>,
) -> usize {
    let terms = tallies.packing.terms;
    let (room, mut len) = ((context.graph.row(vertex).len() + 1) * terms, 0);
    rows.resize(room, (0, 0.0));
    let mut add = |row: usize, count: f64| {
        rows[len] = (row as u32, count);
        len += usize::from(count != 0.0);
    };
    tallies.across_bridges(context, vertex).for_each(|(row, count)| add(row, count.into()));
    for row in vertex as usize * terms..(vertex as usize + 1) * terms {
        add(row, tallies.rows[row].own_coefficient(context.fold.scaled));
    }
    rows.truncate(len);
    room
}
