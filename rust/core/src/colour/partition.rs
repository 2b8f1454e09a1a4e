//! The classes of vertices, split by signature round after round.
//!
//! When a class splits, its largest part keeps its colour and each other part takes one made from that colour
//! and its signature. So a vertex changes colour at most log₂ n times, and no colour depends on vertex ids.

use std::hint::select_unpredictable;

use super::distinct::Distinct;
use super::hash::{Hash, Kind};
use super::members::{Members, NONE};
use crate::{Buffer, Job, Result};

const BLOCK: usize = 32;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Class {
    size: u32,
    /// During a split: its largest part so far, or `NONE`.
    keeper: u32,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Part {
    /// First the class that it comes from, then the one that it becomes.
    class: u32,
    size: u32,
}

pub(super) struct Partition<'a> {
    job: &'a Job,
    pub colours: Buffer<Hash>,
    class_of: Buffer<u32>,
    classes: Buffer<Class>,
    class_count: usize,
    /// Made when a split first looks at only some of the vertices.
    members: Option<Members>,
    /// A part's number is that of its would-be colour.
    distinct: Distinct,
    parts: Buffer<Part>,
    /// `[vertex, part]` for each vertex that may move.
    listed: Buffer<[u32; 2]>,
    listed_count: usize,
    changed: Buffer<u32>,
    changed_count: usize,
}

impl<'a> Partition<'a> {
    /// One class of all vertices.
    pub fn new(num_nodes: usize, job: &'a Job) -> Result<Self> {
        let mut classes = Buffer::zeroed(num_nodes.max(1), job)?;
        classes[0] = Class { size: num_nodes as u32, keeper: NONE };
        Ok(Self {
            job,
            colours: Buffer::collect(std::iter::repeat_n(Hash::ZERO.mix(Kind::Colour), num_nodes), job)?,
            class_of: Buffer::zeroed(num_nodes, job)?,
            classes,
            class_count: num_nodes.min(1),
            members: None,
            distinct: Distinct::new(job),
            parts: Buffer::zeroed(num_nodes, job)?,
            listed: Buffer::zeroed(num_nodes, job)?,
            listed_count: 0,
            changed: Buffer::zeroed(num_nodes, job)?,
            changed_count: 0,
        })
    }

    pub fn is_discrete(&self) -> bool {
        self.class_count == self.colours.len()
    }

    /// The vertices whose colour the last split changed.
    pub fn changed(&self) -> &[u32] {
        &self.changed[..self.changed_count]
    }

    /// Splits every class by `signatures`.
    pub fn split_all(&mut self, signatures: &[Hash]) -> Result<()> {
        let vertices = 0..self.colours.len() as u32;
        self.members = None;
        self.distinct.clear(vertices.len())?;
        self.sort_into_parts(vertices, signatures)?;
        self.make_classes();
        self.recolour();
        Ok(())
    }

    /// The same, given that only the signatures of `touched` have changed since the last split. It costs in
    /// proportion to their number.
    pub fn split_some(&mut self, touched: &[u32], signatures: &[Hash]) -> Result<()> {
        let mut members = self.members.take().map_or_else(|| Members::of(&self.class_of, self.job), Ok)?;
        self.distinct.clear(self.colours.len().min(2 * touched.len()))?;
        self.sort_into_parts(touched.iter().copied(), signatures)?;
        touched.iter().for_each(|&vertex| members.remove(vertex, self.class_of[vertex as usize]));

        // What is left of each touched class is one more part, known by any of its members.
        let touched_parts = self.distinct.keys().len();
        for &Part { class, size } in &self.parts[..touched_parts] {
            self.classes[class as usize].size -= size;
        }
        for part in 0..touched_parts {
            let class = self.parts[part].class;
            if let Some(vertex) = members.list(class).next() {
                let rest =
                    self.distinct.number(self.colours[vertex as usize].refined(signatures[vertex as usize]));
                self.parts[rest] = Part { class, size: self.classes[class as usize].size };
            }
        }
        let rests = self.parts[touched_parts..self.distinct.keys().len()].iter().map(|part| part.class);
        let rests = Buffer::collect(rests, self.job)?;
        self.make_classes();
        for (part, &old_class) in (touched_parts..).zip(&*rests) {
            let class = self.parts[part].class;
            if class != old_class {
                members.hand_over(old_class, class);
                for vertex in members.list(class) {
                    self.listed[self.listed_count] = [vertex, part as u32];
                    self.listed_count += 1;
                }
            }
        }
        self.recolour();
        touched.iter().for_each(|&vertex| members.insert(vertex, self.class_of[vertex as usize]));
        self.members = Some(members);
        Ok(())
    }

    /// Lists those of `vertices` whose class can split, each with its part.
    fn sort_into_parts(&mut self, vertices: impl Iterator<Item = u32>, signatures: &[Hash]) -> Result<()> {
        let (class_of, classes, parts) = (&*self.class_of, &*self.classes, &mut *self.parts);
        let (listed, mut len, mut part_count) = (&mut *self.listed, 0, 0);
        for vertex in vertices {
            listed[len] = [vertex, 0];
            len += usize::from(classes[class_of[vertex as usize] as usize].size > 1);
        }
        // Hashing a block ahead keeps the hash out of the look-up's mispredicted branches.
        let mut colours = [Hash::ZERO; BLOCK];
        for (index, block) in listed[..len].chunks_mut(BLOCK).enumerate() {
            for (colour, &[vertex, _]) in colours.iter_mut().zip(&*block) {
                *colour = self.colours[vertex as usize].refined(signatures[vertex as usize]);
                self.distinct.expect(*colour);
            }
            for (&colour, [vertex, own_part]) in colours.iter().zip(block) {
                let part = self.distinct.number(colour);
                let size = select_unpredictable(part == part_count, 0, parts[part].size);
                parts[part] = Part { class: class_of[*vertex as usize], size: size + 1 };
                (*own_part, part_count) = (part as u32, part_count.max(part + 1));
            }
            if index % (1 << 14) == (1 << 14) - 1 {
                self.job.poll()?;
            }
        }
        self.listed_count = len;
        Ok(())
    }

    /// Gives each class to its largest part, the larger colour winning a tie, and each other part a new class.
    fn make_classes(&mut self) {
        let (colours, classes) = (self.distinct.keys(), &mut *self.classes);
        let (parts, mut class_count) = (&mut self.parts[..colours.len()], self.class_count);
        for (number, part) in parts.iter().enumerate() {
            let keeper = &mut classes[part.class as usize].keeper;
            let rival = number.min(*keeper as usize);
            let by_colour = colours[number].to_u128() >= colours[rival].to_u128();
            let wins = (part.size > parts[rival].size) | ((part.size == parts[rival].size) & by_colour);
            *keeper = select_unpredictable(wins, number, rival) as u32;
        }
        for (number, part) in (0..).zip(parts) {
            let keeps = classes[part.class as usize].keeper == number;
            part.class = select_unpredictable(keeps, part.class, class_count as u32);
            class_count += usize::from(!keeps);
            classes[part.class as usize] = Class { size: part.size, keeper: NONE };
        }
        self.class_count = class_count;
    }

    /// Moves each listed vertex to its part's class.
    fn recolour(&mut self) {
        let (new_colours, parts, changed) = (self.distinct.keys(), &*self.parts, &mut *self.changed);
        let (class_of, colours, mut count) = (&mut *self.class_of, &mut *self.colours, 0);
        for &[vertex, part] in &self.listed[..self.listed_count] {
            let (class, colour) = (parts[part as usize].class, &mut colours[vertex as usize]);
            let moved = std::mem::replace(&mut class_of[vertex as usize], class) != class;
            *colour = *select_unpredictable(moved, &new_colours[part as usize], colour);
            changed[count] = vertex;
            count += usize::from(moved);
        }
        self.changed_count = count;
    }

    /// Each vertex's class, numbered in order of colour.
    pub fn into_numbers(self) -> Result<Buffer<u64>> {
        let Self { job, colours, class_of, class_count, listed, changed: mut number, .. } = self;
        let mut member = listed.cast::<u32>();
        class_of.iter().zip(0..).for_each(|(&class, vertex)| member[class as usize] = vertex);
        // Colours are uniform, so a counting sort on their top bits leaves next to nothing to compare.
        let colour = |class: u32| colours[member[class as usize] as usize];
        let bucket = |class: u32| (((colour(class).0[0] >> 32) * class_count as u64) >> 32) as usize;
        let buckets = Buffer::collect((0..class_count as u32).map(|class| bucket(class) as u32), job)?;
        let mut starts = Buffer::<u32>::zeroed(class_count, job)?;
        buckets.iter().for_each(|&bucket| starts[bucket as usize] += 1);
        starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
        let mut order = Buffer::<u32>::zeroed(class_count, job)?;
        for (class, &bucket) in (0..).zip(&*buckets) {
            order[starts[bucket as usize] as usize] = class;
            starts[bucket as usize] += 1;
        }
        let mut start = 0;
        for &end in &*starts {
            order[start..end as usize].sort_unstable_by_key(|&class| colour(class));
            start = end as usize;
        }
        (0..).zip(&*order).for_each(|(rank, &class)| number[class as usize] = rank);
        Buffer::collect(class_of.iter().map(|&class| u64::from(number[class as usize])), job)
    }
}
