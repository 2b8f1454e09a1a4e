//! Raw, always initialised bytes that can grow. On Linux, large ones are huge pages, which fill about ten
//! times as fast as fresh small ones and grow without a copy.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::{Error, Result};

const ALIGN: usize = 16;

#[derive(Debug)]
pub(crate) struct Pages {
    start: NonNull<u8>,
    size: usize,
    mapped: bool,
}

// SAFETY: a `Pages` owns its bytes as a `Box<[u8]>` would, and `&Pages` only gives out a raw pointer.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

impl Pages {
    pub const fn new() -> Self {
        let aligned = std::ptr::without_provenance_mut(ALIGN);
        Self { start: NonNull::new(aligned).unwrap(), size: 0, mapped: false }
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
        if size <= self.size {
            return Ok(());
        }
        let refused = Error::AllocationRefused(size);
        let Ok(layout) = Layout::from_size_align(size, ALIGN) else { return Err(refused) };
        #[cfg(target_os = "linux")]
        if self.mapped || size >= huge::WORTHWHILE {
            return self.map(size.next_multiple_of(huge::PAGE)).ok_or(refused);
        }
        // SAFETY: `layout` has a size above zero.
        let start = NonNull::new(unsafe { allocate_zeros(layout) }).ok_or(refused)?;
        self.move_to(Self { start, size, mapped: false });
        Ok(())
    }

    fn move_to(&mut self, larger: Self) {
        assert!(larger.size >= self.size);
        // SAFETY: two separate allocations, each of at least `self.size` bytes.
        unsafe { larger.start.copy_from_nonoverlapping(self.start, self.size) };
        *self = larger;
    }

    fn layout(&self) -> Layout {
        Layout::from_size_align(self.size, ALIGN).expect("checked when allocated")
    }

    /// Gives back what lies past `size`, as far as the system allows.
    pub fn shrink(&mut self, size: usize) {
        let size = size.max(1);
        if size >= self.size {
            return;
        }
        #[cfg(target_os = "linux")]
        if self.mapped {
            self.map(size);
            return;
        }
        // SAFETY: `start` came from the global allocator with this layout, and `size` is in 1..self.size.
        if let Some(start) = NonNull::new(unsafe { alloc::realloc(self.start(), self.layout(), size) }) {
            (self.start, self.size) = (start, size);
        }
    }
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
        if self.mapped {
            #[cfg(target_os = "linux")]
            // SAFETY: exactly the mapping that `self` owns, and nothing borrows it any more.
            unsafe {
                libc::munmap(self.start().cast(), self.size)
            };
        } else if self.size > 0 {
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

        pub(super) fn map(&mut self, size: usize) -> Option<()> {
            let valid = |start: *mut libc::c_void| NonNull::new(start.cast()).filter(|_| start != MAP_FAILED);
            if self.mapped {
                // SAFETY: `self` owns this mapping, and `&mut self` rules out a borrow of it.
                self.start =
                    valid(unsafe { libc::mremap(self.start().cast(), self.size, size, MREMAP_MAYMOVE) })?;
                self.size = size;
                return Some(());
            }
            let (access, kind) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
            // SAFETY: a new anonymous mapping, at an address of the kernel's choice, overlaps nothing.
            let start = valid(unsafe { libc::mmap(std::ptr::null_mut(), size, access, kind, -1, 0) })?;
            // SAFETY: advice on our own mapping changes none of its contents; a refusal only costs speed.
            unsafe { libc::madvise(start.as_ptr().cast(), size, libc::MADV_HUGEPAGE) };
            self.move_to(Self { start, size, mapped: true });
            Some(())
        }
    }
}
