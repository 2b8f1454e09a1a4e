//! What a piece of work may use, and who is watching it.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::budget::Budget;
use super::pool::is_helper_thread;
use crate::{Error, Result};

pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How far the current stage of a job has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// What is being done, such as "searching".
    pub stage: &'static str,
    /// Steps handed out so far.
    pub done: usize,
    /// Steps in this stage.
    pub total: usize,
}

struct Watch {
    observer: Box<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>,
    latest: Mutex<(Instant, Progress)>,
    stopped: AtomicBool,
}

/// The threads and memory that calls may use. The memory limit covers everything that was made with this
/// job and is still alive.
///
/// ```
/// use sgn_fast::{Error, Graph, Job, Mode, Search};
///
/// let job = Job::new().threads(2).max_memory(1 << 20);
/// let star: Vec<(u32, u32)> = (1..2000).map(|leaf| (0, leaf)).collect();
/// let graph = Graph::from_edges(&star, None, &job)?;
/// let refused = Search::from_all(&graph, 2, Mode::Bfs, &job);
/// assert!(matches!(refused, Err(Error::OutOfMemory { .. })));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Job {
    threads: OnceLock<usize>,
    budget: Arc<Budget>,
    watch: Option<Arc<Watch>>,
    nested: bool,
}

impl Job {
    /// A job on all cores that this process may use, within 7/8 of the memory that it can still get.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses at most `count` threads, the calling one included. Results never depend on it.
    #[must_use]
    pub fn threads(self, count: usize) -> Self {
        Self { threads: count.max(1).into(), ..self }
    }

    /// Fails with [`Error::OutOfMemory`] rather than allocate more than `bytes`.
    #[must_use]
    pub fn max_memory(self, bytes: usize) -> Self {
        Self { budget: Arc::new(Budget::with_limit(bytes)), ..self }
    }

    /// Calls `observer` on the calling thread about every 50 ms. Once it breaks, all work on this job ends
    /// with [`Error::Interrupted`].
    #[must_use]
    pub fn observer(self, observer: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        let latest = Mutex::new((Instant::now(), Progress::default()));
        let watch = Watch { observer: Box::new(observer), latest, stopped: AtomicBool::new(false) };
        Self { watch: Some(Arc::new(watch)), ..self }
    }

    /// Fails unless `bytes` more would fit within the memory limit.
    pub fn ensure_memory(&self, bytes: usize) -> Result<()> {
        self.budget.ensure(bytes)
    }

    /// Counts memory that was allocated elsewhere against the limit, for the rest of this job.
    pub fn count_as_used(&self, bytes: usize) -> Result<()> {
        self.budget.count_as_used(bytes)
    }

    /// The most threads that this job uses.
    pub fn thread_count(&self) -> usize {
        *self.threads.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
    }

    pub(crate) fn budget(&self) -> &Arc<Budget> {
        &self.budget
    }

    /// For work inside one step of a parallel run: one thread, and no progress of its own.
    pub(crate) fn nested(&self) -> Self {
        Self { nested: true, budget: Arc::new(Budget::drawing_on(&self.budget)), ..self.clone().threads(1) }
    }

    /// Fails if the job was stopped. Anything that can take long calls this now and then.
    pub(crate) fn poll(&self) -> Result<()> {
        self.report(None)
    }

    /// Polls once in about a million units of work, given their `total` and the `latest` of them.
    #[inline(always)]
    pub(crate) fn poll_by_work(&self, total: usize, latest: usize) -> Result<()> {
        if total % (1 << 20) < latest { self.poll() } else { Ok(()) }
    }

    pub(crate) fn report(&self, progress: Option<Progress>) -> Result<()> {
        let Some(watch) = &self.watch else { return Ok(()) };
        if !is_helper_thread() && !watch.stopped.load(Relaxed) {
            let mut latest = watch.latest.lock().unwrap();
            latest.1 = progress.filter(|_| !self.nested).unwrap_or(latest.1);
            if latest.0.elapsed() >= POLL_INTERVAL {
                latest.0 = Instant::now();
                let progress = latest.1;
                drop(latest);
                watch.stopped.fetch_or((watch.observer)(progress).is_break(), Relaxed);
            }
        }
        if watch.stopped.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }
}
