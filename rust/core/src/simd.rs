//! Wider instructions where the processor has them, chosen at run time so that builds stay portable.

/// Runs `body` compiled for AVX2 if that is available. Only what is inlined into it benefits, so mark the
/// closure and its callees `#[inline(always)]`.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn with_simd<R, F: FnOnce() -> R>(body: F) -> R {
    body()
}
