//! The classes of vertices, split by signature round after round.
//!
//! When a class splits, its largest part keeps its colour and each other part takes one made from that colour
//! and its signature. So a vertex changes colour at most log₂ n times, and no colour depends on vertex ids.

use std::hint::select_unpredictable;

use super::classes::Classes;
use super::distinct::Distinct;
use super::hash::Hash;
use super::members::{Members, NONE};
use super::shared_split::SharedSplit;
use crate::{Buffer, Job, Result};

const BLOCK: usize = 32;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Part {
    /// First the class that it comes from, then the one that it becomes.
    class: u32,
    size: u32,
}

pub(super) struct Partition<'a> {
    job: &'a Job,
    pub classes: Classes,
    shared_split: Option<SharedSplit>,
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
        Ok(Self {
            job,
            classes: Classes::new(num_nodes, job)?,
            shared_split: None,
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
        self.classes.count == self.classes.colours.len()
    }

    /// The vertices whose colour the last split changed.
    pub fn changed(&self) -> &[u32] {
        &self.changed[..self.changed_count]
    }

    /// Splits every class by `signatures`.
    pub fn split_all(&mut self, signatures: &[Hash]) -> Result<()> {
        let vertices = 0..self.classes.colours.len() as u32;
        self.members = None;
        if SharedSplit::suits(vertices.len(), self.job) {
            let split = match &mut self.shared_split {
                Some(split) => split,
                None => self.shared_split.insert(SharedSplit::new(vertices.len(), self.job)?),
            };
            self.changed_count = split.run(&mut self.classes, signatures, &mut self.changed, self.job)?;
            return Ok(());
        }
        self.distinct.clear(vertices.len())?;
        self.sort_into_parts(vertices, signatures)?;
        self.make_classes();
        self.recolour();
        Ok(())
    }

    /// The same, given that only the signatures of `touched` have changed since the last split. It costs in
    /// proportion to their number.
    pub fn split_some(&mut self, touched: &[u32], signatures: &[Hash]) -> Result<()> {
        let mut members =
            self.members.take().map_or_else(|| Members::of(&self.classes.class_of, self.job), Ok)?;
        self.distinct.clear(self.classes.colours.len().min(2 * touched.len()))?;
        self.sort_into_parts(touched.iter().copied(), signatures)?;
        touched.iter().for_each(|&vertex| members.remove(vertex, self.classes.class_of[vertex as usize]));

        // What is left of each touched class is one more part, known by any of its members.
        let touched_parts = self.distinct.keys().len();
        for &Part { class, size } in &self.parts[..touched_parts] {
            self.classes.sizes[class as usize] -= size;
        }
        for part in 0..touched_parts {
            let class = self.parts[part].class;
            if let Some(vertex) = members.list(class).next() {
                let rest = self
                    .distinct
                    .number(self.classes.colours[vertex as usize].refined(signatures[vertex as usize]));
                self.parts[rest] = Part { class, size: self.classes.sizes[class as usize] };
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
        touched.iter().for_each(|&vertex| members.insert(vertex, self.classes.class_of[vertex as usize]));
        self.members = Some(members);
        Ok(())
    }

    /// Lists those of `vertices` whose class can split, each with its part.
    fn sort_into_parts(&mut self, vertices: impl Iterator<Item = u32>, signatures: &[Hash]) -> Result<()> {
        let (class_of, sizes, parts) = (&*self.classes.class_of, &*self.classes.sizes, &mut *self.parts);
        let (listed, mut len, mut part_count) = (&mut *self.listed, 0, 0);
        for vertex in vertices {
            listed[len] = [vertex, 0];
            len += usize::from(sizes[class_of[vertex as usize] as usize] > 1);
        }
        // Hashing a block ahead keeps the hash out of the look-up's mispredicted branches.
        let mut colours = [Hash::ZERO; BLOCK];
        for (index, block) in listed[..len].chunks_mut(BLOCK).enumerate() {
            for (colour, &[vertex, _]) in colours.iter_mut().zip(&*block) {
                *colour = self.classes.colours[vertex as usize].refined(signatures[vertex as usize]);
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
        let (colours, sizes, keepers) =
            (self.distinct.keys(), &mut *self.classes.sizes, &mut *self.classes.keepers);
        let (parts, mut class_count) = (&mut self.parts[..colours.len()], self.classes.count);
        for (number, part) in parts.iter().enumerate() {
            let keeper = &mut keepers[part.class as usize];
            let rival = number.min(*keeper as usize);
            let by_colour = colours[number].to_u128() >= colours[rival].to_u128();
            let wins = (part.size > parts[rival].size) | ((part.size == parts[rival].size) & by_colour);
            *keeper = select_unpredictable(wins, number, rival) as u32;
        }
        for (number, part) in (0..).zip(parts) {
            let keeps = keepers[part.class as usize] == number;
            part.class = select_unpredictable(keeps, part.class, class_count as u32);
            class_count += usize::from(!keeps);
            (sizes[part.class as usize], keepers[part.class as usize]) = (part.size, NONE);
        }
        self.classes.count = class_count;
    }

    /// Moves each listed vertex to its part's class.
    fn recolour(&mut self) {
        let (new_colours, parts, changed) = (self.distinct.keys(), &*self.parts, &mut *self.changed);
        let (class_of, colours, mut count) = (&mut *self.classes.class_of, &mut *self.classes.colours, 0);
        for &[vertex, part] in &self.listed[..self.listed_count] {
            let (class, colour) = (parts[part as usize].class, &mut colours[vertex as usize]);
            let moved = std::mem::replace(&mut class_of[vertex as usize], class) != class;
            *colour = *select_unpredictable(moved, &new_colours[part as usize], colour);
            changed[count] = vertex;
            count += usize::from(moved);
        }
        self.changed_count = count;
    }
}
