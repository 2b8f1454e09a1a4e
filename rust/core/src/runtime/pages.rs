//! Raw, always initialised bytes that can grow. On Linux, large ones are huge pages, which fill about ten
//! times as fast as fresh small ones and grow without a copy.

use std::alloc::{self, Layout};
use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::Mutex;

use crate::{Error, Result};

const ALIGN: usize = 16;

/// Freed blocks, oldest first. Fresh memory costs a small job a third of its time, so the next job reuses these.
/// Nobody waits for the lock, which a forked child may have inherited while it was held.
static FREED: Mutex<Vec<Pages>> = Mutex::new(Vec::new());
const FREED_BYTES: usize = 32 << 20;
const FREED_BLOCKS: usize = 96;
const REUSED_SIZES: RangeInclusive<usize> = 16 << 10..=FREED_BYTES / 2;

#[derive(Debug)]
pub(crate) struct Pages {
    start: NonNull<u8>,
    /// The bytes in use, and those allocated.
    size: usize,
    capacity: usize,
    /// Past `size`, bytes below this may hold leftovers, and the others are zero.
    used_before: usize,
    mapped: bool,
}

// SAFETY: a `Pages` owns its bytes as a `Box<[u8]>` would, and `&Pages` only gives out a raw pointer.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

impl Pages {
    pub const fn new() -> Self {
        let aligned = std::ptr::without_provenance_mut(ALIGN);
        Self { start: NonNull::new(aligned).unwrap(), size: 0, capacity: 0, used_before: 0, mapped: false }
    }

    /// Aligned to 16 bytes, and valid for `size()` bytes.
    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Grows to at least `size` bytes. The new ones are zero.
    pub fn grow(&mut self, size: usize) -> Result<()> {
        let old_size = self.size;
        self.grow_with_leftovers(size)?;
        // SAFETY: the range lies within `self.size`.
        unsafe {
            self.start.add(old_size).write_bytes(0, self.used_before.min(self.size).saturating_sub(old_size))
        };
        Ok(())
    }

    /// The same, but the new bytes may hold anything.
    pub fn grow_with_leftovers(&mut self, size: usize) -> Result<()> {
        if size > self.capacity
            && !self.mapped
            && let Some(freed) = Self::freed(capacity_for(size), self.size)
        {
            self.move_to(freed);
        }
        if size > self.capacity {
            self.allocate(size).ok_or(Error::AllocationRefused(size))?;
        }
        self.size = self.size.max(size);
        Ok(())
    }

    /// A freed block of about `size` bytes, and at least `least`.
    fn freed(size: usize, least: usize) -> Option<Self> {
        let mut freed = (size >= *REUSED_SIZES.start() && size / 2 <= *REUSED_SIZES.end())
            .then(|| FREED.try_lock())?
            .ok()?;
        // A mapping can grow without losing its pages.
        let suits = |block: &Self| {
            let smallest = if block.mapped { size / 2 } else { size };
            block.capacity >= least && (smallest..=2 * size).contains(&capacity_for(block.capacity))
        };
        let candidates = (0..freed.len()).rev().filter(|&index| suits(&freed[index]));
        candidates.min_by_key(|&index| freed[index].capacity.abs_diff(size)).map(|index| freed.remove(index))
    }

    fn allocate(&mut self, capacity: usize) -> Option<()> {
        let layout = Layout::from_size_align(capacity, ALIGN).ok()?;
        #[cfg(target_os = "linux")]
        if self.mapped || capacity >= huge::WORTHWHILE {
            return self.map(capacity.next_multiple_of(huge::PAGE));
        }
        // SAFETY: `layout` has a size above zero.
        let start = NonNull::new(unsafe { allocate_zeros(layout) })?;
        self.move_to(Self { start, size: 0, capacity, used_before: 0, mapped: false });
        Some(())
    }

    fn move_to(&mut self, mut larger: Self) {
        assert!(larger.capacity >= self.size);
        // SAFETY: two separate allocations, each of at least `self.size` bytes.
        unsafe { larger.start.copy_from_nonoverlapping(self.start, self.size) };
        larger.size = self.size;
        *self = larger;
    }

    fn layout(&self) -> Layout {
        Layout::from_size_align(self.capacity, ALIGN).expect("checked when allocated")
    }

    /// Gives back what lies past `size`, as far as the system allows.
    pub fn shrink(&mut self, size: usize) {
        let was_reused = self.used_before > 0;
        (self.used_before, self.size) = (self.used_before.max(self.size), self.size.min(size));
        // A block that was reused will likely be again, and cutting a huge page splits it for good.
        let capacity = if was_reused && self.mapped { capacity_for(size) } else { size }.max(1);
        if capacity >= self.capacity {
            return;
        }
        #[cfg(target_os = "linux")]
        if self.mapped {
            self.map(capacity);
            return;
        }
        // SAFETY: `start` came from the global allocator with this layout, and `capacity` is in 1..self.capacity.
        if let Some(start) = NonNull::new(unsafe { alloc::realloc(self.start(), self.layout(), capacity) }) {
            (self.start, self.capacity) = (start, capacity);
        }
    }
}

/// Gives the freed blocks that wait for reuse, 32 MB at most, back to the system.
pub fn release_freed_memory() {
    if let Ok(mut freed) = FREED.try_lock() {
        freed.clear();
    }
}

fn capacity_for(size: usize) -> usize {
    #[cfg(target_os = "linux")]
    if size >= huge::WORTHWHILE {
        return size.checked_next_multiple_of(huge::PAGE).unwrap_or(size);
    }
    size
}

/// # Safety
/// `layout` has a size above zero.
unsafe fn allocate_zeros(layout: Layout) -> *mut u8 {
    // SAFETY: passed on from the caller; the zeros go into the new allocation only.
    unsafe {
        if layout.size() > 1024 {
            return alloc::alloc_zeroed(layout);
        }
        // glibc's calloc passes over its per-thread cache, which a batch of tiny graphs lives on.
        let start = std::hint::black_box(alloc::alloc(layout));
        if !start.is_null() {
            start.write_bytes(0, layout.size());
        }
        start
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // A block that is pushed out of `FREED` is dropped under its lock, and so is really freed.
        if REUSED_SIZES.contains(&self.capacity)
            && let Ok(mut freed) = FREED.try_lock()
        {
            freed.push(Self { size: 0, used_before: self.used_before.max(self.size), ..*self });
            while freed.len() > FREED_BLOCKS
                || freed.iter().map(|block| block.capacity).sum::<usize>() > FREED_BYTES
            {
                freed.remove(0);
            }
        } else if self.mapped {
            #[cfg(target_os = "linux")]
            // SAFETY: exactly the mapping that `self` owns, and nothing borrows it any more.
            unsafe {
                libc::munmap(self.start().cast(), self.capacity)
            };
        } else if self.capacity > 0 {
            // SAFETY: `start` came from the global allocator with this layout.
            unsafe { alloc::dealloc(self.start(), self.layout()) };
        }
    }
}

#[cfg(target_os = "linux")]
mod huge {
    use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, MREMAP_MAYMOVE, PROT_READ, PROT_WRITE};

    use super::{NonNull, Pages};

    pub const PAGE: usize = 2 << 20;
    /// From here on, clearing one huge page is cheaper than faulting in the small ones.
    pub const WORTHWHILE: usize = 512 << 10;

    impl Pages {
        /// Call after writing `written`. If that reached a new huge page, this faults in the next one, so that
        /// threads which fill one buffer do not all clear the same page at once.
        pub fn prepare_after(&self, written: std::ops::Range<usize>) {
            let next = written.end.next_multiple_of(PAGE);
            if self.mapped
                && (8 * PAGE..self.size).contains(&next)
                && written.start <= next - PAGE
                && !written.is_empty()
            {
                // SAFETY: the byte lies in our own mapping, and populating changes none of its contents.
                unsafe { libc::madvise(self.start().add(next).cast(), 1, libc::MADV_POPULATE_WRITE) };
            }
        }

        pub(super) fn map(&mut self, capacity: usize) -> Option<()> {
            let valid = |start: *mut libc::c_void| NonNull::new(start.cast()).filter(|_| start != MAP_FAILED);
            if self.mapped {
                // SAFETY: `self` owns this mapping, and `&mut self` rules out a borrow of it.
                self.start = valid(unsafe {
                    libc::mremap(self.start().cast(), self.capacity, capacity, MREMAP_MAYMOVE)
                })?;
                self.capacity = capacity;
                return Some(());
            }
            let (access, kind) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
            // SAFETY: a new anonymous mapping, at an address of the kernel's choice, overlaps nothing.
            let start = valid(unsafe { libc::mmap(std::ptr::null_mut(), capacity, access, kind, -1, 0) })?;
            // SAFETY: advice on our own mapping changes none of its contents; a refusal only costs speed.
            unsafe { libc::madvise(start.as_ptr().cast(), capacity, libc::MADV_HUGEPAGE) };
            self.move_to(Self { start, size: 0, capacity, used_before: 0, mapped: true });
            Some(())
        }
    }
}

#[test]
fn reused_blocks_grow_with_zeros_and_keep_their_contents() {
    for size in [20_000, 30_000, 25_000, 3 << 20, 2 << 20, 5 << 20, 1 << 20].repeat(2) {
        let mut buffer = crate::Buffer::<u8>::zeroed(size, &crate::Job::new()).unwrap();
        assert!(buffer.iter().all(|&byte| byte == 0));
        buffer.fill(7);
        buffer.truncate(size - 5000);
        buffer.make_room(size).unwrap();
        assert!(buffer.iter().enumerate().all(|(at, &byte)| byte == if at < size - 5000 { 7 } else { 0 }));
        buffer.fill(9);
    }
}
