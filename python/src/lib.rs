//! `sunsift._native`, which only the package's own Python calls. `_native.pyi` has its types.

mod advice;
mod array;
mod cube;
mod flow;
mod keywords;
mod run;
mod screening;
mod watch;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;
    use sunsift::cli::program;

    #[pymodule_export]
    use crate::cube::Cube;
    #[pymodule_export]
    use crate::flow::Flow;
    #[pymodule_export]
    use crate::run::Run;
    #[pymodule_export]
    use crate::screening::{judge, open_screening, screen};

    #[pymodule_export]
    const VERSION: &str = sunsift::VERSION;

    #[pyfunction]
    fn environment() -> Vec<(&'static str, String)> {
        program::environment()
    }

    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>, program: PathBuf) -> u8 {
        py.detach(|| program::run(arguments, &program, Some(sunsift::app::run)))
    }
}
