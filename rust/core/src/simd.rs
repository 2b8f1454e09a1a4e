//! What depends on the processor. Wider instructions are chosen at run time, so that builds stay portable.

/// Runs `body` compiled for AVX2 if that is available. Only what is inlined into it benefits, so mark the
/// closure and its callees `#[inline(always)]`.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn with_simd<R, F: FnOnce() -> R>(body: F) -> R {
    body()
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
