//! The turns of processes that share a screening folder. Labels need none: the database puts them
//! in order.

use std::path::Path;

use crate::files::Lock;
use crate::{Error, Result};

/// For reading images and changing the model, which only one process may do at a time.
pub fn for_run(folder: &Path) -> Result<Lock> {
    let busy = "another Sunsift is screening or evaluating here. Try again when it is done.";
    for_run_if_free(folder)?.ok_or_else(|| Error::file(folder, busy))
}

pub fn for_run_if_free(folder: &Path) -> Result<Option<Lock>> {
    Lock::if_free(&folder.join(".running")).map_err(|cause| refused(folder, cause))
}

/// The same if the folder is a screening already, so that a run starts from the model that it will
/// replace.
pub fn for_run_on_earlier(folder: &Path) -> Result<Option<Lock>> {
    super::is_folder(folder).then(|| for_run(folder)).transpose()
}

/// For writing the model and the lists.
pub fn for_saving(folder: &Path) -> Result<Lock> {
    Lock::in_turn(&folder.join(".saving")).map_err(|cause| refused(folder, cause))
}

fn refused(folder: &Path, cause: std::io::Error) -> Error {
    Error::file(folder, format!("{cause}. Use a screening folder that you can write to."))
}
