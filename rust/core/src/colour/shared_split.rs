//! The split of every class, shared among threads. It takes five passes where one thread needs three, so it is
//! for large graphs only. A part is known by one of its vertices, its *leader*: which one, and so the numbers
//! of the classes, depends on the threads, but no colour does.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::classes::Classes;
use super::hash::Hash;
use super::members::NONE;
use crate::runtime::{IdTable, even_ranges, map_parts, map_slices, part_count, split_by_lengths};
use crate::{Buffer, Job, Result};

const STAGE: &str = "splitting classes";
/// How many vertices ahead a table slot is fetched.
const AHEAD: usize = 16;

pub(super) struct SharedSplit {
    table: IdTable,
    /// By vertex: the colour that its part would take, or zero if it is alone in its class.
    wanted: Buffer<Hash>,
    leaders: Buffer<u32>,
    /// By leader: first how many follow it, then the class that the part becomes.
    parts: Buffer<u32>,
}

impl SharedSplit {
    /// It takes about twice the work of the serial split, so two threads gain nothing.
    pub fn suits(num_nodes: usize, job: &Job) -> bool {
        num_nodes >= 1 << 16 && job.thread_count() > 2
    }

    pub fn new(num_nodes: usize, job: &Job) -> Result<Self> {
        Ok(Self {
            table: IdTable::new(job),
            wanted: Buffer::zeroed(num_nodes, job)?,
            leaders: Buffer::zeroed(num_nodes, job)?,
            parts: Buffer::zeroed(num_nodes, job)?,
        })
    }

    /// Splits `classes` by `signatures`. Lists the vertices whose colour that changes, and returns how many.
    pub fn run(
        &mut self,
        classes: &mut Classes,
        signatures: &[Hash],
        changed: &mut [u32],
        job: &Job,
    ) -> Result<usize> {
        let len = signatures.len();
        let ranges = even_ranges(len, part_count(job, 8 * len));
        let slices = split_by_lengths(&mut self.wanted, lengths(&ranges))
            .zip(split_by_lengths(&mut self.parts, lengths(&ranges)));
        let counts = map_parts(job, STAGE, ranges.clone().zip(slices), |(vertices, (wanted, sizes))| {
            sizes.fill(0);
            let mut count = 0;
            for (vertex, wanted) in vertices.zip(wanted) {
                let can_split = classes.sizes[classes.class_of[vertex] as usize] > 1;
                *wanted =
                    if can_split { classes.colours[vertex].refined(signatures[vertex]) } else { Hash::ZERO };
                count += usize::from(can_split);
            }
            Ok(count)
        })?;
        self.find_leaders(counts.iter().sum(), job)?;
        self.make_classes(classes, ranges.clone(), job)?;
        self.recolour(classes, changed, ranges, job)
    }

    fn find_leaders(&mut self, most: usize, job: &Job) -> Result<()> {
        let (wanted, sizes, table) =
            (&*self.wanted, self.parts.as_atomic(), self.table.cleared_for_sharing(most, job)?);
        map_slices(job, STAGE, &mut self.leaders, part_count(job, 8 * wanted.len()), |first, leaders| {
            // Recent leaders and their uncounted members: threads would queue for a large part's counter.
            let mut recent = [(0, 0); 1024];
            let count =
                |(leader, size): (usize, u32)| _ = (size > 0).then(|| sizes[leader].fetch_add(size, Relaxed));
            for (vertex, own_leader) in (first..).zip(leaders) {
                table.prefetch(wanted.get(vertex + AHEAD).map_or(0, |colour| colour.0[0]));
                let colour = wanted[vertex];
                if colour == Hash::ZERO {
                    *own_leader = NONE;
                    continue;
                }
                let leader = table.find_or_insert(colour.0[0], vertex, |other| wanted[other] == colour);
                *own_leader = leader.unwrap_or(vertex) as u32;
                if let Some(leader) = leader {
                    let entry = &mut recent[colour.0[1] as usize % 1024];
                    if entry.0 != leader {
                        count(std::mem::replace(entry, (leader, 0)));
                    }
                    entry.1 += 1;
                }
            }
            recent.into_iter().for_each(count);
            job.poll()
        })
    }

    /// Gives each class to its largest part, the larger colour winning a tie, and each other part a new class.
    fn make_classes(&mut self, classes: &mut Classes, ranges: impl Ranges, job: &Job) -> Result<()> {
        let (class_of, sizes, keepers) =
            (&*classes.class_of, classes.sizes.as_atomic(), classes.keepers.as_atomic());
        let (wanted, leaders) = (&*self.wanted, &*self.leaders);
        let leaders_in = |vertices: Range<usize>| vertices.filter(|&vertex| leaders[vertex] == vertex as u32);
        let keeper_of = |leader: usize| -> &AtomicU32 { &keepers[class_of[leader] as usize] };
        let rank = |leader: usize| (self.parts[leader], wanted[leader].to_u128());
        map_parts(job, STAGE, ranges.clone(), |vertices| {
            for leader in leaders_in(vertices) {
                let challenge = |keeper| {
                    (keeper == NONE || rank(leader) > rank(keeper as usize)).then_some(leader as u32)
                };
                _ = keeper_of(leader).fetch_update(Relaxed, Relaxed, challenge);
            }
            Ok(())
        })?;
        let class_count = AtomicUsize::new(classes.count);
        let slices = split_by_lengths(&mut self.parts, lengths(&ranges));
        map_parts(job, STAGE, ranges.zip(slices), |(vertices, parts)| {
            let keeps = |leader: usize| keeper_of(leader).load(Relaxed) == leader as u32;
            let new_count = leaders_in(vertices.clone()).filter(|&leader| !keeps(leader)).count();
            let mut next = class_count.fetch_add(new_count, Relaxed) as u32;
            for leader in leaders_in(vertices.clone()) {
                let is_new = !keeps(leader);
                let class = if is_new { next } else { class_of[leader] };
                next += u32::from(is_new);
                let followers = std::mem::replace(&mut parts[leader - vertices.start], class);
                sizes[class as usize].store(followers + 1, Relaxed);
                keepers[class as usize].store(NONE, Relaxed);
            }
            Ok(())
        })?;
        classes.count = class_count.into_inner();
        Ok(())
    }

    fn recolour(
        &self,
        classes: &mut Classes,
        changed: &mut [u32],
        ranges: impl Ranges,
        job: &Job,
    ) -> Result<usize> {
        let slices = split_by_lengths(&mut classes.class_of, lengths(&ranges))
            .zip(split_by_lengths(&mut classes.colours, lengths(&ranges)))
            .zip(split_by_lengths(changed, lengths(&ranges)));
        let lists =
            map_parts(job, STAGE, ranges.zip(slices), |(vertices, ((class_of, colours), changed))| {
                let mut count = 0;
                for ((vertex, class), colour) in vertices.clone().zip(class_of).zip(colours) {
                    let Some(&new_class) = self.parts.get(self.leaders[vertex] as usize) else { continue };
                    if std::mem::replace(class, new_class) != new_class {
                        (*colour, changed[count]) = (self.wanted[vertex], vertex as u32);
                        count += 1;
                    }
                }
                Ok(vertices.start..vertices.start + count)
            })?;
        Ok(lists.into_iter().fold(0, |total, list| {
            changed.copy_within(list.clone(), total);
            total + list.len()
        }))
    }
}

trait Ranges: Iterator<Item = Range<usize>> + Clone {}
impl<T: Iterator<Item = Range<usize>> + Clone> Ranges for T {}

fn lengths<R: Ranges>(ranges: &R) -> impl Iterator<Item = usize> + use<R> {
    ranges.clone().map(|range| range.len())
}
