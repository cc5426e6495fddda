//! How much memory a job may use, and how it shares that out. No result depends on it: what can't
//! be done within it is refused.

use std::fmt;
use std::str::FromStr;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use crate::{Error, Remedy, Result};

const MB: usize = 1_000_000;
/// For the program itself, its threads, and what it keeps of a map.
const RESERVED_BYTES: usize = 64 * MB;

/// A limit on resident memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Memory(usize);

impl Memory {
    pub const LEAST: Self = Self(100 * MB);
    /// For small jobs, which may run beside a scan.
    pub const MODEST: Self = Self(400 * MB);

    pub fn from_gigabytes(gigabytes: f64) -> Self {
        Self((gigabytes * 1e9).round() as usize).max(Self::LEAST)
    }

    pub fn gigabytes(self) -> f64 {
        self.0 as f64 / 1e9
    }

    /// For data on their way through.
    pub fn streaming_bytes(self) -> usize {
        self.0.saturating_sub(RESERVED_BYTES) / 4
    }

    /// For what is held whole: a training sample, or a tail.
    pub fn holding_bytes(self) -> usize {
        3 * self.streaming_bytes()
    }

    /// Fails unless `bytes` can be held. `what` needs them, and `instead` is another way out.
    pub fn check(self, bytes: usize, what: &str, instead: &str) -> Result<()> {
        if bytes <= self.holding_bytes() {
            return Ok(());
        }
        let needed = Self((bytes.div_ceil(3) * 4 + RESERVED_BYTES).next_multiple_of(100 * MB));
        Err(Error::invalid(format!(
            "{what} needs {needed} of memory, and the limit is {self}. Raise it, or {instead}."
        ))
        .with(Remedy::RaiseMemory))
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self(2000 * MB)
    }
}

impl FromStr for Memory {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bytes = text.trim().parse().ok().and_then(|ByteSize(bytes)| bytes.try_into().ok());
        let memory = bytes.map(Self).filter(|&memory| memory >= Self::LEAST);
        memory.ok_or(format!("give at least {}, with its unit, such as 500MB or 2GB", Self::LEAST))
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&ByteSize(self.0 as u64).display().si().to_string().replace(".0 ", " "))
    }
}
