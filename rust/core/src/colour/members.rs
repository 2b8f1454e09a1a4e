//! The members of each class as a linked list, so that one can leave or join in constant time.

use crate::{Buffer, Job, Result};

pub(super) const NONE: u32 = u32::MAX;

pub(super) struct Members {
    first: Buffer<u32>,
    /// Each vertex's `[previous, next]`.
    links: Buffer<[u32; 2]>,
}

impl Members {
    pub fn of(class_of: &[u32], job: &Job) -> Result<Self> {
        let first = Buffer::collect(std::iter::repeat_n(NONE, class_of.len()), job)?;
        let mut members = Self { first, links: Buffer::zeroed(class_of.len(), job)? };
        (0..).zip(class_of).for_each(|(vertex, &class)| members.insert(vertex, class));
        Ok(members)
    }

    pub fn insert(&mut self, vertex: u32, class: u32) {
        let next = std::mem::replace(&mut self.first[class as usize], vertex);
        self.links[vertex as usize] = [NONE, next];
        if next != NONE {
            self.links[next as usize][0] = vertex;
        }
    }

    pub fn remove(&mut self, vertex: u32, class: u32) {
        let [previous, next] = self.links[vertex as usize];
        match previous {
            NONE => self.first[class as usize] = next,
            _ => self.links[previous as usize][1] = next,
        }
        if next != NONE {
            self.links[next as usize][0] = previous;
        }
    }

    /// Moves all members of `from` to the empty class `to`.
    pub fn hand_over(&mut self, from: u32, to: u32) {
        self.first.swap(from as usize, to as usize);
    }

    pub fn list(&self, class: u32) -> impl Iterator<Item = u32> {
        let present = |vertex: u32| (vertex != NONE).then_some(vertex);
        std::iter::successors(present(self.first[class as usize]), move |&vertex| {
            present(self.links[vertex as usize][1])
        })
    }
}
