//! What a cell of the three tables adds up, in integers.

use std::ops::{AddAssign, SubAssign};

/// The unit of allocation.
const ONE: u64 = 1 << 63;

/// Spares most vertices a division.
static RECIPROCALS: [u64; 1024] = {
    let (mut table, mut degree) = ([0; 1024], 1);
    while degree < table.len() {
        table[degree] = reciprocal(degree);
        degree += 1;
    }
    table
};

const fn reciprocal(degree: usize) -> u64 {
    (ONE + degree as u64 / 2) / degree as u64
}

/// Nothing overflows while each of the two searches has fewer shortest paths than this in all.
pub(super) const PATH_LIMIT: u64 = u32::MAX as u64;

#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    vertices: u64,
    pub paths: u64,
    allocation: u128,
}

impl Sums {
    /// Those of one vertex.
    #[inline]
    pub fn of(paths: u64, degree: usize) -> Self {
        let share = RECIPROCALS.get(degree).copied().unwrap_or_else(|| reciprocal(degree));
        Self { vertices: 1, paths, allocation: u128::from(paths) * u128::from(share) }
    }

    #[inline]
    pub fn values(self) -> [f64; 3] {
        [self.vertices as f64, self.paths as f64, self.allocation as f64 / ONE as f64]
    }
}

impl AddAssign for Sums {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.vertices += other.vertices;
        self.paths += other.paths;
        self.allocation += other.allocation;
    }
}

impl SubAssign for Sums {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        self.vertices -= other.vertices;
        self.paths -= other.paths;
        self.allocation -= other.allocation;
    }
}
