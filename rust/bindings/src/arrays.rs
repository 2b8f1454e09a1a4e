//! Hands buffers to NumPy, and borrows arrays back, without a copy.

use bytemuck::Pod;
use numpy::ndarray::ArrayView1;
use numpy::{Element, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use sgn_fast::Buffer;

/// Keeps an array's memory alive, as its `base`.
#[pyclass(frozen, module = "sgn_fast._native")]
struct Memory(#[expect(dead_code, reason = "held for its Drop")] Buffer<u8>);

/// The buffer as a writable array of `T`, which may be the signed twin of its own type.
pub fn to_numpy<T: Element + Pod>(
    py: Python<'_>,
    buffer: Buffer<impl Pod>,
) -> PyResult<Bound<'_, PyArray1<T>>> {
    let mut buffer = buffer.cast::<T>();
    let (start, len) = (buffer.as_mut_ptr(), buffer.len());
    let memory = Bound::new(py, Memory(buffer.cast()))?;
    // SAFETY: moving a buffer does not move its elements. `Memory` never touches them, and frees them only
    // when the array, which holds it as its base, is gone.
    Ok(unsafe { PyArray1::borrow_from_array(&ArrayView1::from_shape_ptr(len, start), memory.into_any()) })
}

/// A contiguous array as a slice of its unsigned twin. A negative entry becomes too large to be valid.
pub fn unsigned<'a, T: Element + Pod, U: Pod>(array: &'a PyReadonlyArray1<T>) -> PyResult<&'a [U]> {
    Ok(bytemuck::cast_slice(array.as_slice()?))
}
