//! A whitening, and one or more flows on the directions that it keeps. log p is their mean.

use ndarray::ArrayView2;

use super::emphasis::Emphasis;
use super::whitening::{Whitened, Whitening};
use super::{Density, Departures, FlowStandIn, MAX_MEMBERS, Tensors};
use crate::{Error, Result};

/// A density of whitened rows.
pub trait Member: Clone + Send + Sync + 'static {
    /// Such as "spline flow".
    const NAME: &str;

    fn features(&self) -> usize;

    /// One value per row, on all threads. An absurd row may overflow.
    fn log_p(&self, rows: ArrayView2<f32>) -> Vec<f32>;

    fn to_tensors(&self) -> Tensors;

    fn from_tensors(tensors: &Tensors) -> Result<Self>;
}

pub struct Ensemble<M> {
    pub(super) whitening: Whitening,
    /// At least one.
    pub(super) members: Vec<M>,
    pub(super) emphasis: Option<Emphasis>,
}

fn prefix(member: usize) -> String {
    if member == 0 { "flow.".to_owned() } else { format!("flow{}.", member + 1) }
}

impl<M: Member> Ensemble<M> {
    pub fn from_tensors(tensors: &Tensors) -> Result<Self> {
        let mut members = vec![M::from_tensors(&tensors.nested(&prefix(0)))?];
        let kept = members[0].features();
        for own in (1..MAX_MEMBERS as usize).map(|member| tensors.nested(&prefix(member))) {
            if own != Tensors::default() {
                members.push(M::from_tensors(&own)?);
            }
        }
        if members.iter().any(|member| member.features() != kept) {
            return Err(Error::invalid("the model's flows differ in size"));
        }
        let whitening = Whitening::from_tensors(&tensors.nested("whitening."), kept)?;
        let emphasis =
            tensors.has("emphasis").then(|| Emphasis::from_tensors(tensors, "emphasis", kept));
        Ok(Self { whitening, members, emphasis: emphasis.transpose()? })
    }

    /// From the log p of the kept directions to that of the rows.
    fn finish(&self, data: &Whitened, log_p: Vec<f32>) -> Vec<f32> {
        let mut log_p = data.whole(log_p);
        if let Some(emphasis) = &self.emphasis {
            emphasis.add(data, &mut log_p);
        }
        log_p
    }
}

impl<M: Member> Density for Ensemble<M> {
    fn features(&self) -> usize {
        self.whitening.features()
    }

    fn log_p(&self, rows: ArrayView2<f32>) -> Vec<f32> {
        self.log_p_with(rows, &|member, kept| self.members[member].log_p(kept))
    }

    fn log_p_with(&self, rows: ArrayView2<f32>, member_log_p: &FlowStandIn) -> Vec<f32> {
        let data = self.whitening.apply(rows);
        let (mut mean, share) = (vec![0.0; rows.nrows()], 1.0 / self.members.len() as f32);
        for member in 0..self.members.len() {
            let log_p = member_log_p(member, data.kept.view());
            mean.iter_mut().zip(log_p).for_each(|(mean, log_p)| *mean += share * log_p);
        }
        self.finish(&data, mean)
    }

    fn members(&self) -> usize {
        self.members.len()
    }

    fn log_p_by_member(&self, rows: ArrayView2<f32>) -> Vec<Vec<f32>> {
        let data = self.whitening.apply(rows);
        self.members.iter().map(|one| self.finish(&data, one.log_p(data.kept.view()))).collect()
    }

    fn whitening(&self) -> Option<&Whitening> {
        Some(&self.whitening)
    }

    fn departures(&self) -> Departures {
        Departures {
            takes_roots: self.whitening.takes_roots(),
            is_reweighted: self.emphasis.is_some(),
        }
    }

    fn tensors(&self) -> Tensors {
        let mut tensors = Tensors::default();
        tensors.nest("whitening.", self.whitening.to_tensors());
        for (index, member) in self.members.iter().enumerate() {
            tensors.nest(&prefix(index), member.to_tensors());
        }
        if let Some(emphasis) = self.emphasis {
            tensors.insert("emphasis", emphasis.to_tensor());
        }
        tensors
    }

    fn describe(&self) -> String {
        let flows = match self.members.len() {
            1 => format!("a {}", M::NAME),
            count => format!("{count} {}s", M::NAME),
        };
        match (self.features(), self.whitening.kept()) {
            (features, kept) if kept == features => super::on_features(&flows, features),
            (features, kept) => {
                format!("{flows} on {kept} of {features} directions; the rest count as noise")
            }
        }
    }
}
