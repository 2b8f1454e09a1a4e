//! What depends on the processor. Wider instructions are chosen at run time, so that builds stay portable.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

/// Evaluates `$body` with a token for the processor's vector instructions, and compiled for them. Only what is
/// inlined into it benefits, so mark its callees `#[inline(always)]`.
macro_rules! vectorised {
    (@with $token:expr, $simd:pat => $body:expr) => {{
        let token = $token;
        fearless_simd::Simd::vectorize(token, #[inline(always)] || {
            let $simd = token;
            $body
        })
    }};
    ($simd:pat => $body:expr) => {{
        let level = fearless_simd::Level::new();
        // `dispatch!` would add AVX-512, which eight lanes do not need.
        #[cfg(target_arch = "x86_64")]
        let result = match (level.as_avx2(), level.as_sse4_2()) {
            (Some(avx2), _) => vectorised!(@with avx2, $simd => $body),
            (_, Some(sse4)) => vectorised!(@with sse4, $simd => $body),
            _ => vectorised!(@with level.as_sse2().expect("x86-64 includes SSE2"), $simd => $body),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, $simd => $body);
        result
    }};
}
pub(crate) use vectorised;

/// Runs `body` compiled for the processor's vector instructions. Only what is inlined into it benefits, so
/// mark the closure and its callees `#[inline(always)]`.
#[inline(always)]
pub fn with_simd<R>(body: impl FnOnce() -> R) -> R {
    vectorised!(_ => body())
}

/// How many values are handled at a time.
pub(crate) const LANES: usize = 8;

pub(crate) type Lanes = [u32; LANES];

/// 0, 1, 2 and so on.
#[inline(always)]
pub(crate) fn counting<S: Simd>(simd: S) -> u32x8<S> {
    u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7])
}

/// Separate loads, since many processors run the gather instruction slowly.
///
/// # Safety
/// Each of `indices` lies within `table`.
#[inline(always)]
pub(crate) unsafe fn look_up<S: Simd>(simd: S, table: &[u32], indices: &Lanes) -> u32x8<S> {
    // SAFETY: passed on from the caller.
    u32x8::from_fn(
        simd,
        #[inline(always)]
        |lane| unsafe { *table.get_unchecked(indices[lane] as usize) },
    )
}

/// Writes the `kept` of `values` to `list` from `at` on, followed by filler.
///
/// # Safety
/// `list` has `LANES` entries from `at` on.
#[inline(always)]
pub(crate) unsafe fn pack<S: Simd>(values: u32x8<S>, kept: mask32x8<S>, list: &mut [u32], at: usize) {
    // SAFETY: passed on from the caller.
    values.compress(kept).store_slice(unsafe { list.get_unchecked_mut(at..at + LANES) });
}

#[inline(always)]
pub(crate) fn count<S: Simd>(kept: mask32x8<S>) -> usize {
    kept.to_bitmask().count_ones() as usize
}

/// Moves the `values` that are not `unwanted` to the front, and counts them.
#[inline(always)]
pub(crate) fn discard(simd: impl Simd, values: &mut [u32], mut unwanted: impl FnMut(u32) -> bool) -> usize {
    let (mut read, mut left) = (0, 0);
    while let Some(lanes) = values[read..].first_chunk() {
        let kept = u32x8::from_fn(
            simd,
            #[inline(always)]
            |lane| unwanted(lanes[lane]).into(),
        )
        .simd_eq(0);
        // SAFETY: `left` is at most `read`, and `LANES` entries were just read from there.
        unsafe { pack(u32x8::load_array_ref(simd, lanes), kept, values, left) };
        (read, left) = (read + LANES, left + count(kept));
    }
    for index in read..values.len() {
        let value = values[index];
        values[left] = value;
        left += usize::from(!unwanted(value));
    }
    left
}

/// Starts to bring `items[index]` into the cache. Any index will do, since nothing is read.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever its address, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}
