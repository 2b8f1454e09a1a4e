//! Samples the scaled dfs aggregate in one pass over the searches, holding at most K entries a row.
//!
//! A row hears a stream of vertices: the other members of each of its blocks, root by root, and then its bridges.
//! It counts them exactly until more than K are distinct. From then on it has K slots, each a uniform draw from
//! the stream so far: the vertex at place t takes a slot with probability 1/t. No slot changes between the places
//! s and t with probability (s/t)^K, so the next change is drawn outright, and most blocks cost one addition.

use super::block_lists::BlockLists;
use super::context::{Context, STAGE};
use super::folding::{Fanout, Real};
use super::matrix::{Columns, SparseMatrix};
use super::sampling::{Systematic, merge_draws, uniform};
use super::tallies::Tallies;
use crate::runtime::{PerThread, Plan};
use crate::{Buffer, Result, Sink};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Reservoir {
    /// The length of the stream so far.
    heard: f64,
    /// The place in the stream that next takes a slot, or 0 while the row is exact.
    next_change: f64,
    /// Of its entries.
    start: u64,
    len: u32,
    room: u32,
}

pub(super) struct Reservoirs<'a> {
    context: &'a Context<'a>,
    size: usize,
    seed: u64,
    rows: Buffer<Reservoir>,
    /// A vertex and, in an exact row, how often it was heard. A row that outgrows its room moves to the end.
    entries: Buffer<[u32; 2]>,
    used: usize,
    /// By vertex: its place in the exact row at hand. Only the row itself can say whether a place is current.
    places: Buffer<u32>,
    drawn: Vec<u32>,
}

impl<'a> Reservoirs<'a> {
    pub fn new(context: &'a Context<'a>, num_rows: usize, Fanout { size, seed }: Fanout) -> Result<Self> {
        let (size, job) = (size.get() as usize, context.job);
        let (rows, places) =
            (Buffer::zeroed(num_rows, job)?, Buffer::zeroed(context.graph.num_nodes(), job)?);
        Ok(Self {
            context,
            size,
            seed,
            rows,
            entries: Buffer::empty(job),
            used: 0,
            places,
            drawn: Vec::new(),
        })
    }

    pub fn add_blocks(&mut self, lists: &BlockLists) -> Result<()> {
        let packing = lists.packing;
        lists.for_each(self.context.job, |block, members| {
            for own in members.len() - block.listeners(members).len()..members.len() {
                let other = |index: usize| packing.vertex(members[index + usize::from(index >= own)]);
                self.add(packing.row(members[own]), members.len() - 1, 1, other)?;
            }
            Ok(())
        })
    }

    pub fn add_bridges(&mut self, tallies: &Tallies) -> Result<()> {
        for vertex in 0..self.context.graph.num_nodes() as u32 {
            for (row, times) in tallies.across_bridges(self.context, vertex).filter(|heard| heard.1 > 0) {
                self.add(row, 1, times, |_| vertex)?;
            }
            if vertex % 1024 == 0 {
                self.context.job.poll()?;
            }
        }
        Ok(())
    }

    pub fn into_matrix<T: Real>(self, tallies: &Tallies) -> Result<SparseMatrix<T>> {
        let plan = Plan::new(self.context.job, STAGE, self.rows.len());
        let scratch = PerThread::new(|| Ok((Vec::new(), Vec::new())));
        let table = Columns::<T>::sink().collect(plan, &scratch, |(drawn, row), index, piece| {
            let Reservoir { next_change, start, len, .. } = self.rows[index];
            let entries = self.entries[start as usize..][..len as usize].iter();
            if next_change == 0.0 {
                let share = tallies.rows[index].total().recip();
                row.clear();
                row.extend(entries.map(|&[vertex, times]| (vertex, f64::from(times) * share)));
            } else {
                drawn.clear();
                drawn.extend(entries.map(|entry| entry[0]));
                merge_draws(drawn, f64::from(len).recip(), row);
            }
            let scaled = row.iter().map(|&(vertex, share)| (vertex, share * self.context.scale(vertex)));
            Columns::<T>::write(piece, row.len(), scaled)
        })?;
        Ok(SparseMatrix::from_table(table)?.0)
    }

    /// `row` hears `count` distinct vertices, each so many `times`.
    #[inline]
    fn add(&mut self, row: usize, count: usize, times: u32, vertex: impl Fn(usize) -> u32) -> Result<()> {
        let reservoir = &mut self.rows[row];
        let before = reservoir.heard;
        reservoir.heard += count as f64 * f64::from(times);
        if reservoir.next_change == 0.0 {
            return self.add_to_exact(row, count, times, &vertex);
        }
        while reservoir.next_change < reservoir.heard {
            let index = ((reservoir.next_change - before) / f64::from(times)) as usize;
            // The whole part of a uniform number picks the slot, and its fraction is uniform again.
            let draw =
                uniform(self.seed, [row as u64, reservoir.next_change.to_bits()]) * f64::from(reservoir.len);
            self.entries[reservoir.start as usize + draw as usize][0] = vertex(index.min(count - 1));
            reservoir.next_change = next_change(reservoir.next_change, reservoir.len, draw.fract());
        }
        Ok(())
    }

    fn add_to_exact(
        &mut self,
        row: usize,
        count: usize,
        times: u32,
        vertex: &dyn Fn(usize) -> u32,
    ) -> Result<()> {
        let Reservoir { heard, start, len, .. } = self.rows[row];
        let (known, places) = (&self.entries[start as usize..][..len as usize], &mut *self.places);
        known.iter().zip(0..).for_each(|(entry, place)| places[entry[0] as usize] = place);
        let place_in = |entries: &[[u32; 2]], places: &[u32], vertex: u32| {
            let place = places[vertex as usize] as usize;
            entries.get(place).is_some_and(|entry| entry[0] == vertex).then_some(place)
        };
        let is_new = |&index: &usize| place_in(known, places, vertex(index)).is_none();
        let distinct =
            if count > self.size { count } else { known.len() + (0..count).filter(is_new).count() };

        if distinct <= self.size {
            let (start, mut end) = (self.make_room(row, distinct)?, len as usize);
            let entries = &mut self.entries[start..][..distinct];
            for vertex in (0..count).map(vertex) {
                if let Some(place) = place_in(&entries[..len as usize], &self.places, vertex) {
                    entries[place][1] += times;
                } else {
                    entries[end] = [vertex, times];
                    end += 1;
                }
            }
            return Ok(());
        }
        let (drawn, key) = (&mut self.drawn, [row as u64, 0]);
        let mut points = Systematic::new(heard, self.size, uniform(self.seed, key));
        drawn.clear();
        known.iter().for_each(|&[vertex, times]| points.pass(1, times.into(), |_| drawn.push(vertex)));
        points.pass(count, times.into(), |index| drawn.push(vertex(index)));
        let (slots, start) = (drawn.len() as u32, self.make_room(row, self.drawn.len())?);
        self.entries[start..].iter_mut().zip(&self.drawn).for_each(|(entry, &vertex)| entry[0] = vertex);
        self.rows[row].next_change = next_change(heard, slots, uniform(self.seed, [row as u64, 1]));
        Ok(())
    }

    /// Gives `row` this many entries, keeping those that it has. Returns where they start.
    fn make_room(&mut self, row: usize, len: usize) -> Result<usize> {
        let reservoir = &mut self.rows[row];
        if len > reservoir.room as usize {
            let (old, room) = (reservoir.start as usize, (2 * len).min(self.size));
            self.entries.make_room(self.used + room)?;
            self.entries.copy_within(old..old + reservoir.len as usize, self.used);
            (reservoir.start, reservoir.room) = (self.used as u64, room as u32);
            self.used += room;
        }
        reservoir.len = len as u32;
        Ok(reservoir.start as usize)
    }
}

/// The place in the stream of the first change after `place`, given a uniform `draw`.
#[inline]
fn next_change(place: f64, slots: u32, draw: f64) -> f64 {
    (place * draw.powf(-f64::from(slots).recip())).max(place.next_up())
}
