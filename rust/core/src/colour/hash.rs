//! The hash behind every colour. Users store these values, so nothing here may ever change;
//! `docs/hashes.md` specifies it.

use std::ops::{Add, AddAssign, Sub};

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_128_with_seed;

/// 128 bits, low word first. A multiset is hashed by adding its members word by word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Hash(pub [u64; 2]);

/// What a hash stands for. Each is a seed, so that hashes of different kinds can share one sum.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Label = 0,
    Colour = 1,
    Pair = 2,
    Root = 3,
    Block = 4,
    Head = 5,
    Edge = 6,
    Marked = 7,
    Search = 8,
    Vertex = 9,
    Settings = 10,
    Output = 11,
    Arcs = 12,
    Loops = 13,
}

impl Hash {
    pub(super) const ZERO: Self = Self([0; 2]);

    #[inline(always)]
    pub(super) fn of_bytes(bytes: &[u8], kind: Kind) -> Self {
        let hash = xxh3_128_with_seed(bytes, kind as u64);
        Self([hash as u64, (hash >> 64) as u64])
    }

    #[inline(always)]
    pub(super) fn mix(self, kind: Kind) -> Self {
        Self::of_bytes(&self.to_u128().to_le_bytes(), kind)
    }

    /// The ordered pair of this and `next`. Swapping its words keeps it apart from its like in `next`.
    #[inline(always)]
    pub(super) fn followed_by(self, next: Self, kind: Kind) -> Self {
        (Self([self.0[1], self.0[0]]) + next).mix(kind)
    }

    /// The colour that follows this one.
    #[inline(always)]
    pub(super) fn refined(self, signature: Self) -> Self {
        self.followed_by(signature, Kind::Colour)
    }

    /// This hash as heard across an edge, whose label is [`Hash::ZERO`] if it has none.
    #[inline(always)]
    pub(super) fn across(self, edge_label: Self) -> Self {
        if edge_label == Self::ZERO { self } else { (self + edge_label).mix(Kind::Edge) }
    }

    /// Both words as one number.
    #[inline(always)]
    pub fn to_u128(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }
}

impl Add for Hash {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([self.0[0].wrapping_add(other.0[0]), self.0[1].wrapping_add(other.0[1])])
    }
}

impl Sub for Hash {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self([self.0[0].wrapping_sub(other.0[0]), self.0[1].wrapping_sub(other.0[1])])
    }
}

impl AddAssign for Hash {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl std::iter::Sum for Hash {
    #[inline(always)]
    fn sum<I: Iterator<Item = Self>>(members: I) -> Self {
        members.fold(Self::ZERO, Add::add)
    }
}

/// The 1-WL signature: the sum of the colours of `neighbours`, each as heard across its edge.
#[inline(always)]
pub(super) fn heard_from(neighbours: &[u32], labels: Option<&[Hash]>, colours: &[Hash]) -> Hash {
    let heard = neighbours.iter().map(|&neighbour| colours[neighbour as usize]);
    match labels {
        None => heard.sum(),
        Some(labels) => heard.zip(labels).map(|(colour, &label)| colour.across(label)).sum(),
    }
}
