//! One of N shares of a job, as the tasks of a cluster's job array take them.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Far more than a job array holds by default, which is 1000.
const MAX_SHARDS: usize = 100_000;

/// Share I of N, written `I/N`. I counts from 1, as in `sbatch --array=1-N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: usize,
    count: usize,
}

/// A finished shard that is offered for merging.
pub struct Part {
    pub path: PathBuf,
    pub shard: Shard,
    /// What all parts must share, as pairs such as `("model", its hash)`, in one order.
    pub made_with: Vec<(&'static str, String)>,
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// From 1.
    pub fn number(self) -> usize {
        self.number
    }

    pub fn count(self) -> usize {
        self.count
    }

    /// Its run of `items` things. The runs follow one another and differ in length by at most 1.
    pub fn range(self, items: usize) -> Range<usize> {
        let end = |number: usize| (items as u128 * number as u128 / self.count as u128) as usize;
        end(self.number - 1)..end(self.number)
    }

    /// Sorts the parts by their numbers. Fails unless they are all the shards of one job, once each.
    pub fn put_in_order(parts: &mut [Part]) -> Result<()> {
        parts.sort_by_key(|part| part.shard.number);
        // The odd one out is named, even if it comes first.
        let like = |part: &Part| parts.iter().filter(|other| part.differs(other).is_none()).count();
        let usual = parts.iter().step_by(parts.len().div_ceil(16).max(1)).rev();
        let usual = usual.max_by_key(|part| like(part));
        let usual = usual.ok_or_else(|| Error::invalid("there are no shards to merge."))?;
        if let Some((odd, what)) = parts.iter().find_map(|part| Some((part, part.differs(usual)?)))
        {
            let cause = format!(
                "shard {} differs in its {what} from shard {} ({}). Leave it out, or make it again.",
                odd.shard,
                usual.shard,
                usual.path.display()
            );
            return Err(Error::file(&odd.path, cause));
        }
        if let Some([first, again]) = parts.array_windows().find(|[a, b]| a.shard == b.shard) {
            let cause = format!(
                "shard {} is given twice, here and as {}. Leave one out.",
                again.shard,
                first.path.display()
            );
            return Err(Error::file(&again.path, cause));
        }
        let count = usual.shard.count;
        let numbers = parts.iter().map(|part| part.shard.number);
        let bounds: Vec<_> = [0].into_iter().chain(numbers).chain([count + 1]).collect();
        let gaps = bounds.array_windows().filter_map(|&[before, after]| match after - before {
            1 => None,
            2 => Some((before + 1).to_string()),
            _ => Some(format!("{}-{}", before + 1, after - 1)),
        });
        // As `sbatch --array` takes them.
        let gaps = gaps.collect::<Vec<_>>().join(",");
        match count - parts.len() {
            0 => Ok(()),
            1 => Err(Error::invalid(format!(
                "shard {gaps} of {count} is missing. Run it, then merge again."
            ))),
            _ => Err(Error::invalid(format!(
                "shards {gaps} of {count} are missing. Run them, then merge again."
            ))),
        }
    }
}

impl Part {
    fn differs(&self, other: &Self) -> Option<&'static str> {
        let mut pairs = self.made_with.iter().zip(&other.made_with);
        let what = pairs.find(|(ours, theirs)| ours != theirs).map(|((what, _), _)| *what);
        what.or((self.shard.count != other.shard.count).then_some("number of shards"))
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(number, count)| {
            Some((number.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        match numbers {
            None => Err(Error::invalid("give it as I/N, such as 3/8 for the third of 8 shards.")),
            Some((0, _)) => {
                Err(Error::invalid("shards count from 1, so a Slurm array must start there too."))
            }
            Some((_, count)) if count > MAX_SHARDS => {
                Err(Error::invalid(format!("there can be at most {MAX_SHARDS} shards.")))
            }
            Some((number, count)) if number > count => {
                Err(Error::invalid(format!("there is no shard {number} among {count}.")))
            }
            Some((number, count)) => Ok(Self { number, count }),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cover_every_item_once() {
        for (items, count) in [(0, 3), (2, 5), (100, 7), (64, 1)] {
            let shards = (1..=count).map(|number| Shard { number, count });
            assert!(shards.flat_map(|shard| shard.range(items)).eq(0..items));
        }
        for bad in ["0/4", "5/4", "3", "1/0", "-1/4", "a/b", "1/1000000"] {
            assert!(bad.parse::<Shard>().is_err(), "{bad}");
        }
    }

    #[test]
    fn missing_repeated_and_mismatched_shards_are_named() {
        let complaint = |given: &[(&str, &str)]| {
            let part = |(place, (shard, model)): (usize, &(&str, &str))| Part {
                path: format!("p{place}").into(),
                shard: shard.parse().unwrap(),
                made_with: vec![("model", model.to_string())],
            };
            let mut parts: Vec<_> = given.iter().enumerate().map(part).collect();
            Shard::put_in_order(&mut parts).err().map(|error| error.to_string()).unwrap_or_default()
        };
        assert_eq!(complaint(&[("2/2", "a"), ("1/2", "a")]), "");
        assert!(complaint(&[("2/9", "a"), ("4/9", "a")]).starts_with("shards 1,3,5-9 of 9 are"));
        assert!(complaint(&[("1/2", "a"), ("1/2", "a")]).starts_with("p1: shard 1/2 is given tw"));
        let odd = complaint(&[("1/3", "b"), ("2/3", "a"), ("3/3", "a")]);
        assert!(odd.starts_with("p0: shard 1/3 differs in its model from shard 2/3"), "{odd}");
        assert!(complaint(&[("1/2", "a"), ("2/3", "a")]).contains("its number of shards"));
    }
}
