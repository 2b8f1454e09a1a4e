//! A search's settings, from Python's `Spec`.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use sgn_fast::{Method, Mode, Spec};

/// `(delta, mode, max_degree)`
#[derive(FromPyObject)]
pub struct PySpec(u8, PyBackedStr, Option<u32>);

impl PySpec {
    pub fn search(&self) -> PyResult<Spec> {
        Ok(Spec { delta: self.0, mode: parse_mode(&self.1)?, max_degree: self.2 })
    }

    pub fn colouring(&self) -> PyResult<Spec<Method>> {
        let mode = match &*self.1 {
            "edge" => Method::Edge,
            other if parse_mode(other)? == Mode::Bfs => Method::Bfs,
            _ => Method::Dfs,
        };
        Ok(Spec { delta: self.0, mode, max_degree: self.2 })
    }
}

pub fn parse_mode(mode: &str) -> PyResult<Mode> {
    match mode {
        "bfs" => Ok(Mode::Bfs),
        "dfs" => Ok(Mode::Dfs),
        _ => Err(PyValueError::new_err(format!("mode is {mode:?}, but must be \"bfs\" or \"dfs\""))),
    }
}
