//! Runs core calls without the GIL, and turns their errors and Ctrl-C into exceptions.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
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
                let arguments = (progress.stage, progress.done, progress.total);
                report.as_ref().map_or(Ok(()), |report| report.call1(py, arguments).map(drop))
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
