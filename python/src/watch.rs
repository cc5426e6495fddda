//! Long work, during which other Python threads run and Ctrl-C is heard.

use std::sync::OnceLock;
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use sunsift::Progress;
use sunsift::job::Job;

use crate::advice::exception;

/// It is called with a stage's name and the share of it that is done.
pub type Report<'py> = Bound<'py, PyAny>;

pub fn watch<T: Send + 'static>(
    report: &Report,
    work: impl FnOnce(&Progress) -> sunsift::Result<T> + Send + 'static,
) -> PyResult<T> {
    refuse_fork()?;
    let (py, mut job) = (report.py(), Job::spawn(work));
    loop {
        let job_now = &mut job;
        if let Some(outcome) = py.detach(move || wait(job_now)) {
            return outcome.map_err(exception);
        }
        let tell = || match job.progress().stage() {
            Some(stage) => report.call1((stage.name, stage.fraction())).map(drop),
            None => Ok(()),
        };
        if let Err(interrupt) = py.check_signals().and_then(|()| tell()) {
            // Its threads read Python's arrays, so they must not outlast the interpreter.
            job.progress().cancel();
            py.detach(move || while wait(&mut job).is_none() {});
            return Err(interrupt);
        }
    }
}

/// Only a unique reference to a job may leave the interpreter's lock behind.
fn wait<T: Send + 'static>(job: &mut Job<T>) -> Option<sunsift::Result<T>> {
    job.wait(Duration::from_millis(50))
}

/// A fork takes none of the pool's threads along, so its work would wait for ever.
fn refuse_fork() -> PyResult<()> {
    static FIRST: OnceLock<u32> = OnceLock::new();
    if *FIRST.get_or_init(std::process::id) == std::process::id() {
        return Ok(());
    }
    Err(PyRuntimeError::new_err(
        "this process was forked from one in which Sunsift had worked. Start it by \
         multiprocessing.get_context('spawn').",
    ))
}
