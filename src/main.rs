use std::env;
use std::process::ExitCode;

use sunsift::cli::program::{self, Window};

#[cfg(feature = "gui")]
const WINDOW: Option<Window> = Some(sunsift::app::run);
#[cfg(not(feature = "gui"))]
const WINDOW: Option<Window> = None;

#[allow(unsafe_code)]
fn main() -> ExitCode {
    for (name, value) in program::environment() {
        // SAFETY: this is the first thing that the program does, so no other thread is running.
        unsafe { env::set_var(name, value) };
    }
    let path = env::current_exe().unwrap_or_else(|_| "sunsift".into());
    program::run(env::args_os().skip(1).collect(), &path, WINDOW).into()
}
