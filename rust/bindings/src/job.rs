//! Runs core calls without the GIL, and turns their errors and Ctrl-C into exceptions.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::ffi::{PyObject, PyObject_CallObject};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use sgn_fast::{Error, Job};

#[pyclass(frozen, name = "Job", module = "sgn_fast._native")]
pub struct PyJob {
    job: Job,
    /// What a signal handler or the progress callback raised.
    raised: Arc<Mutex<Option<PyErr>>>,
    ways_out: String,
}

#[pymethods]
impl PyJob {
    #[new]
    fn new(
        threads: Option<usize>,
        max_memory: Option<usize>,
        report: Option<Py<PyAny>>,
        ways_out: String,
    ) -> Self {
        let raised = Arc::new(Mutex::new(None));
        let keep = Arc::clone(&raised);
        let mut job = Job::new().observer(move |progress| {
            let outcome = Python::try_attach(|py| {
                py.check_signals()?;
                let arguments = (progress.stage, progress.done, progress.total).into_pyobject(py)?;
                report.as_ref().map_or(Ok(()), |report| call_or_hang(report.bind(py), &arguments))
            });
            // A daemon thread can outlive the interpreter, and then has nobody to report to.
            let Some(Err(error)) = outcome else { return ControlFlow::Continue(()) };
            *keep.lock().unwrap() = Some(error);
            ControlFlow::Break(())
        });
        if let Some(threads) = threads {
            job = job.threads(threads);
        }
        if let Some(bytes) = max_memory {
            job = job.max_memory(bytes);
        }
        Self { job, raised, ways_out }
    }

    /// Raises `MemoryError` unless `nbytes` more would fit.
    fn ensure_memory(&self, nbytes: usize) -> PyResult<()> {
        self.job.ensure_memory(nbytes).map_err(|error| self.exception(&error))
    }

    /// Counts memory that Python holds against the limit, for the rest of this job.
    fn count_as_used(&self, nbytes: usize) -> PyResult<()> {
        self.job.count_as_used(nbytes).map_err(|error| self.exception(&error))
    }

    #[getter]
    fn threads(&self) -> usize {
        self.job.thread_count()
    }
}

impl PyJob {
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Job) -> sgn_fast::Result<T> + Send,
    ) -> PyResult<T> {
        let result = py.detach(|| work(&self.job));
        let raised = self.raised.lock().unwrap().take();
        raised.map_or_else(|| result.map_err(|error| self.exception(&error)), Err)
    }

    fn exception(&self, error: &Error) -> PyErr {
        match error {
            Error::OutOfMemory { .. } | Error::AllocationRefused(_) => {
                PyMemoryError::new_err(format!("{error}. {}", self.ways_out))
            }
            Error::NodesDoNotFit { .. } => PyMemoryError::new_err(format!(
                "{error}. Look for a stray id, renumber the vertices from 0 without gaps, or raise max_memory."
            )),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            Error::EdgesChanged => PyRuntimeError::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        }
    }
}

/// For measuring memory.
#[pyfunction]
pub fn release_freed_memory() {
    sgn_fast::release_freed_memory();
}

/// Before Python 3.14, a daemon thread that wakes while the interpreter exits is ended by `pthread_exit`, which
/// unwinds its stack. Unwinding through Rayon's frames aborts the process, so the thread hangs here instead, as
/// later Pythons make it do.
fn call_or_hang(function: &Bound<'_, PyAny>, arguments: &Bound<'_, PyTuple>) -> PyResult<()> {
    struct Hang;
    impl Drop for Hang {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }
    type Call = unsafe extern "C" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;
    type CallThatUnwinds = unsafe extern "C-unwind" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;

    let hang = Hang;
    // SAFETY: the two ABIs differ only in whether the callee may unwind. The thread is attached, both objects
    // are alive, and the call returns a new reference or null with an exception set.
    let returned = unsafe {
        // Hidden, or the optimiser would go by the declaration, which says that it never unwinds.
        let call = std::hint::black_box(std::mem::transmute::<Call, CallThatUnwinds>(PyObject_CallObject));
        Bound::from_owned_ptr_or_err(function.py(), call(function.as_ptr(), arguments.as_ptr()))
    };
    std::mem::forget(hang);
    returned.map(drop)
}
