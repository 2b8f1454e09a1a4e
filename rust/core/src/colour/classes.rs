//! Each vertex's class and colour, and the classes' final numbers.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::hash::{Hash, Kind};
use super::members::NONE;
use crate::runtime::{even_ranges, map_parts, map_slices, part_count};
use crate::{Buffer, Job, Result};

const STAGE: &str = "colouring";

pub(super) struct Classes {
    pub colours: Buffer<Hash>,
    pub class_of: Buffer<u32>,
    /// By class.
    pub sizes: Buffer<u32>,
    /// By class: during a split its largest part so far, and else `NONE`.
    pub keepers: Buffer<u32>,
    pub count: usize,
}

impl Classes {
    /// One class of all vertices.
    pub fn new(num_nodes: usize, job: &Job) -> Result<Self> {
        let (mut sizes, mut keepers) =
            (Buffer::zeroed(num_nodes.max(1), job)?, Buffer::zeroed(num_nodes.max(1), job)?);
        (sizes[0], keepers[0]) = (num_nodes as u32, NONE);
        let first = Hash::ZERO.mix(Kind::Colour);
        let colours = tabulate(num_nodes, |_| first, job)?;
        Ok(Self {
            colours,
            class_of: Buffer::zeroed(num_nodes, job)?,
            sizes,
            keepers,
            count: num_nodes.min(1),
        })
    }

    /// Each vertex's class, numbered in order of colour.
    pub fn into_numbers(self, job: &Job) -> Result<Buffer<u64>> {
        let Self { colours, class_of, sizes: mut numbers, keepers: mut members, count } = self;
        let shared = members.as_atomic();
        for_each_range(class_of.len(), part_count(job, class_of.len()), job, |vertices| {
            for vertex in vertices {
                // Any member will do, and not writing again spares the other threads' caches.
                let member = &shared[class_of[vertex] as usize];
                if member.load(Relaxed) == NONE {
                    member.store(vertex as u32, Relaxed);
                }
            }
            Ok(())
        })?;
        // Colours are uniform, so a counting sort on their top bits leaves next to nothing to compare.
        let colour = |class: u32| colours[members[class as usize] as usize];
        let bucket = |class| (((colour(class as u32).0[0] >> 32) * count as u64) >> 32) as u32;
        let (buckets, shared) = (tabulate(count, bucket, job)?, numbers.as_atomic());
        // Every part reads all the buckets, so parts beyond the threads only add reading.
        let parts = match part_count(job, 4 * count) {
            1 => 1,
            parts => parts.min(job.thread_count()),
        };
        for_each_range(count, parts, job, |owned| {
            let place = |bucket: u32| (bucket as usize).wrapping_sub(owned.start);
            let before = buckets.iter().filter(|&&bucket| (bucket as usize) < owned.start).count();
            let len = buckets.iter().filter(|&&bucket| place(bucket) < owned.len()).count();
            let (mut ours, mut filled) = (Buffer::<u32>::zeroed(len + 1, job)?, 0);
            for (class, &bucket) in (0..).zip(&*buckets) {
                ours[filled] = class;
                filled += usize::from(place(bucket) < owned.len());
            }
            let order = sort_by_bucket(
                &ours[..len],
                owned.len(),
                |class| place(buckets[class as usize]),
                colour,
                job,
            )?;
            (before as u32..)
                .zip(&*order)
                .for_each(|(rank, &class)| shared[class as usize].store(rank, Relaxed));
            Ok(())
        })?;
        tabulate(class_of.len(), |vertex| u64::from(numbers[class_of[vertex] as usize]), job)
    }
}

/// Runs `task` on `0..len` in `parts` ranges. One part, as for a molecule, costs no allocation.
#[inline]
fn for_each_range(
    len: usize,
    parts: usize,
    job: &Job,
    task: impl Fn(Range<usize>) -> Result<()> + Sync,
) -> Result<()> {
    if parts == 1 { task(0..len) } else { map_parts(job, STAGE, even_ranges(len, parts), task).map(drop) }
}

fn sort_by_bucket(
    classes: &[u32],
    num_buckets: usize,
    bucket: impl Fn(u32) -> usize,
    colour: impl Fn(u32) -> Hash,
    job: &Job,
) -> Result<Buffer<u32>> {
    let mut starts = Buffer::<u32>::zeroed(num_buckets, job)?;
    classes.iter().for_each(|&class| starts[bucket(class)] += 1);
    starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
    let mut order = Buffer::<u32>::zeroed(classes.len(), job)?;
    for &class in classes {
        let start = &mut starts[bucket(class)];
        order[*start as usize] = class;
        *start += 1;
    }
    let mut start = 0;
    for &end in &*starts {
        order[start..end as usize].sort_unstable_by_key(|&class| colour(class));
        start = end as usize;
    }
    Ok(order)
}

/// `value(i)` for each i below `len`, worked out in parallel if there are many.
pub(super) fn tabulate<T: bytemuck::Pod + Send>(
    len: usize,
    value: impl Fn(usize) -> T + Sync,
    job: &Job,
) -> Result<Buffer<T>> {
    let mut values = Buffer::zeroed(len, job)?;
    update_each(&mut values, |index, slot| *slot = value(index), job)?;
    Ok(values)
}

/// Calls `update(index, item)` on each item, in parallel if there are many.
#[inline]
pub(super) fn update_each<T: Send>(
    items: &mut [T],
    update: impl Fn(usize, &mut T) + Sync,
    job: &Job,
) -> Result<()> {
    let run = |first: usize, items: &mut [T]| {
        (first..).zip(items).for_each(|(index, item)| update(index, item));
        Ok(())
    };
    match part_count(job, 2 * items.len()) {
        1 => run(0, items),
        parts => map_slices(job, STAGE, items, parts, run),
    }
}
