//! The one array type behind results and scratch space.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU32, AtomicU64};

use bytemuck::Pod;

use super::{Charge, Pages};
use crate::{Job, Result};

/// An owned slice that counts against its [`Job`]'s memory limit for as long as it lives.
pub struct Buffer<T> {
    pages: Pages,
    len: usize,
    charge: Charge,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// `len` zeros, or an error if they do not fit.
    pub fn zeroed(len: usize, job: &Job) -> Result<Self> {
        let mut buffer = Self::empty(job);
        buffer.grow_to(len)?;
        Ok(buffer)
    }

    /// The items of `values`, or an error if they do not fit.
    pub fn collect(values: impl ExactSizeIterator<Item = T>, job: &Job) -> Result<Self> {
        let mut buffer = Self::zeroed(values.len(), job)?;
        buffer.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
        Ok(buffer)
    }

    /// No elements yet.
    pub fn empty(job: &Job) -> Self {
        Self::from_parts(Pages::new(), 0, Charge::new(job.budget()))
    }

    pub(crate) fn from_parts(pages: Pages, len: usize, charge: Charge) -> Self {
        const { assert!(align_of::<T>() <= 16 && size_of::<T>() > 0) };
        assert!(len <= pages.size() / size_of::<T>());
        Self { pages, len, charge, element: PhantomData }
    }

    /// Counts against `job` from now on.
    pub(crate) fn charged_to(self, job: &Job) -> Result<Self> {
        let (Self { pages, len, .. }, mut charge) = ({ self }, Charge::new(job.budget()));
        charge.set(len * size_of::<T>())?;
        Ok(Self::from_parts(pages, len, charge))
    }

    /// The same bytes as another element type.
    pub fn cast<U: Pod>(self) -> Buffer<U> {
        Buffer::from_parts(self.pages, self.len * size_of::<T>() / size_of::<U>(), self.charge)
    }

    /// Makes the buffer at least `len` long, keeping its contents. For scratch space, whose length is its room.
    #[inline]
    pub fn make_room(&mut self, len: usize) -> Result<()> {
        if len <= self.len {
            Ok(())
        } else {
            // Small buffers grow in long strides, since each step is an allocation.
            let stride = (3 * self.len).min((32 << 10) / size_of::<T>()).max(self.len / 2);
            self.grow_to(len.max(self.len + stride).max(1024 / size_of::<T>()))
        }
    }

    #[cold]
    fn grow_to(&mut self, len: usize) -> Result<()> {
        let bytes = len.saturating_mul(size_of::<T>());
        self.charge.set(bytes)?;
        self.pages.grow(bytes)?;
        self.len = len;
        Ok(())
    }

    /// Keeps the first `len` elements and frees the rest.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        let bytes = self.len * size_of::<T>();
        self.pages.shrink(bytes);
        self.charge.set(bytes).expect("a smaller charge always fits");
    }
}

macro_rules! as_atomic {
    ($($plain:ty => $atomic:ty),*) => {$(
        impl Buffer<$plain> {
            /// The elements as cells that all threads can write.
            pub(crate) fn as_atomic(&mut self) -> &[$atomic] {
                // SAFETY: the two types have one size, buffers are aligned for both, and the borrow is exclusive.
                unsafe { &*(std::ptr::from_mut::<[$plain]>(self) as *const [$atomic]) }
            }
        }
    )*};
}
as_atomic!(u32 => AtomicU32, u64 => AtomicU64);

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the pages are aligned, initialised and hold `len` elements; any bytes make a valid `Pod`.
        unsafe { std::slice::from_raw_parts(self.pages.start().cast(), self.len) }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `&mut self` makes this the only borrow.
        unsafe { std::slice::from_raw_parts_mut(self.pages.start().cast(), self.len) }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Pod + PartialEq> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}
