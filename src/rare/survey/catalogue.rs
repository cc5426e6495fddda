//! A survey that is open: its observations, and the events that are beyond chance among them all.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ndarray::Array2;

use super::card::Card;
use super::digest::{Digest, record_hash};
use super::index::{FAMILIES_DUE, Index, TABLES_DUE};
use super::kin::Kin;
use super::records::{Entry, Observation};
use super::tables;
use crate::job::Progress;
use crate::rare::run::Run;
use crate::rare::scan::BEYOND_CHANCE;
use crate::rare::tail::families::{Rows, cluster, distance};
use crate::rare::tail::{Change, Target, Verdict, chance_text};
use crate::{Error, Result};

pub struct Survey {
    index: Index,
    /// By name.
    pub observations: Vec<Observation>,
    /// Most surprising first.
    pub events: Vec<Entry>,
    /// Largest first.
    pub families: Vec<Family>,
}

#[derive(Clone, Default)]
pub struct Family {
    pub events: usize,
    /// What their samples are of.
    pub about: String,
}

impl Survey {
    pub fn is_folder(path: &Path) -> bool {
        Index::is_in(path)
    }

    /// Takes in what has changed in its runs, such as marks, and brings its tables up to date.
    pub fn open(folder: &Path, progress: &Progress) -> Result<Self> {
        let index = Index::open(folder)?;
        follow_runs(&index, progress)?;
        progress.begin("Making the catalogue", 0)?;
        let observations = index.observations()?;
        let events = beyond_chance(&observations, index.entries()?);
        let mut survey = Self { index, observations, events, families: Vec::new() };
        let is_due = |survey: &Self, key| Result::<_>::Ok(survey.index.state(key)? == Some(true));
        if is_due(&survey, FAMILIES_DUE)?
            || survey.events.iter().any(|it| it.family.is_none_or(|it| it >= survey.events.len()))
        {
            survey.find_families(progress)?;
        }
        survey.count_families();
        if is_due(&survey, TABLES_DUE)? || tables::are_missing(folder) {
            tables::write(
                &survey.index,
                &survey.observations,
                &survey.events,
                survey.event_counts(),
            )?;
            survey.index.set_state(TABLES_DUE, &false)?;
        }
        Ok(survey)
    }

    pub fn folder(&self) -> &Path {
        &self.index.folder
    }

    pub fn name_of(&self, entry: &Entry) -> &str {
        &self.observations[entry.observation].name
    }

    pub fn run_folder(&self, entry: &Entry) -> PathBuf {
        self.index.run_folder(self.name_of(entry))
    }

    pub fn card(&self, entry: &Entry) -> Result<Card> {
        self.index.card(self.name_of(entry), entry.pixel)
    }

    /// Such as `12 events beyond chance in 3 of 40 observations`.
    pub fn finding(&self) -> String {
        let scanned = self.observations.iter().filter(|it| it.scanned.is_some()).count();
        let (all, some) = (crate::look::counted(scanned, "observation"), self.event_counts());
        match self.events.len() {
            0 => format!("Nothing beyond chance in {all}"),
            count => {
                let some = some.into_iter().filter(|&count| count > 0).count();
                format!("{} beyond chance in {some} of {all}", crate::look::counted(count, "event"))
            }
        }
    }

    /// Of each observation.
    pub fn event_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.observations.len()];
        self.events.iter().for_each(|entry| counts[entry.observation] += 1);
        counts
    }

    /// In the event's own run. The catalogue follows when it is next opened.
    pub fn mark(&self, entry: &Entry, verdict: Option<Verdict>, progress: &Progress) -> Result<()> {
        let mut run = Run::open_events(&self.run_folder(entry), progress)?;
        let event = run.tail.event_at(&run.scan.map, entry.pixel);
        let change = Change { verdict: Some(verdict), note: None };
        run.mark(event.map_or(Target::Place(entry.pixel), Target::Event), change)?;
        run.save(progress)
    }

    /// The events that can be compared with this one, each with its distance in shape: itself, and
    /// then the closest first.
    pub fn most_like(&self, event: usize, progress: &Progress) -> Result<Vec<(usize, f32)>> {
        let of_event = |kin: Kin<'_>| {
            kin.events
                .binary_search(&event)
                .ok()
                .map(|row| (self.shapes(&kin, progress), kin.events, row))
        };
        let found = Kin::all(&self.observations, &self.events).into_iter().find_map(of_event);
        let (shapes, events, own) =
            found.ok_or_else(|| Error::invalid("the catalogue has no such event."))?;
        let shapes = shapes?;
        let mut all = Vec::from_iter(
            events.into_iter().zip(shapes.outer_iter().map(|row| distance(row, shapes.row(own)))),
        );
        all.sort_by(|a, b| a.1.total_cmp(&b.1).then((b.0 == event).cmp(&(a.0 == event))));
        Ok(all)
    }

    fn shapes(&self, kin: &Kin, progress: &Progress) -> Result<Array2<f32>> {
        let sample = |entry: &Entry| progress.check().and_then(|()| Ok(self.card(entry)?.sample));
        kin.shapes(&self.observations, &self.events, sample)
    }

    /// Each kin has the number of them that is suggested for it.
    fn find_families(&mut self, progress: &Progress) -> Result<()> {
        let mut families = Vec::new();
        for kin in Kin::all(&self.observations, &self.events) {
            let shapes = self.shapes(&kin, progress)?;
            let sorted =
                cluster(&shapes, &shapes, &Rows::each(Vec::from_iter(0..shapes.nrows())), None)?;
            let mut members = vec![Vec::new(); sorted.families.len()];
            (kin.events.iter().zip(sorted.family_of))
                .for_each(|(&event, it)| members[it.unwrap_or(0)].push(event));
            families.extend(members);
        }
        families.sort_by_key(|members| (Reverse(members.len()), members[0]));
        for (family, members) in families.iter().enumerate() {
            members.iter().for_each(|&event| self.events[event].family = Some(family));
        }
        let known =
            self.events.iter().filter_map(|it| Some((self.name_of(it), it.pixel, it.family?)));
        self.index.set_families(known)
    }

    fn count_families(&mut self) {
        for Entry { observation, family, .. } in &self.events {
            let (Some(index), Some(scanned)) = (*family, &self.observations[*observation].scanned)
            else {
                continue;
            };
            self.families.resize(self.families.len().max(index + 1), Family::default());
            let family = &mut self.families[index];
            if family.events == 0 {
                family.about = scanned.layout.title();
            }
            family.events += 1;
        }
    }
}

/// Each observation is one more try, so an event's chance grows by their number. Going by their pixels
/// would let one full disk silence all the rasters beside it.
fn beyond_chance(observations: &[Observation], entries: Vec<(String, Entry)>) -> Vec<Entry> {
    let tries = observations.iter().filter(|it| it.scanned.is_some()).count() as f64;
    let placed = entries.into_iter().filter_map(|(name, entry)| {
        let observation = observations.binary_search_by(|it| it.name.cmp(&name)).ok()?;
        let chance = chance_text(entry.chance * tries).parse().ok()?;
        (chance < BEYOND_CHANCE).then_some(Entry { observation, chance, ..entry })
    });
    let mut events = Vec::from_iter(placed);
    events.sort_by(|a, b| {
        a.chance
            .total_cmp(&b.chance)
            .then((a.observation, a.number).cmp(&(b.observation, b.number)))
    });
    events
}

fn follow_runs(index: &Index, progress: &Progress) -> Result<()> {
    let is_changed = |it: &Observation| {
        it.scanned.as_ref().is_some_and(|scanned| {
            record_hash(&index.run_folder(&it.name)).ok() != Some(scanned.record)
        })
    };
    let changed = Vec::from_iter(index.observations()?.into_iter().filter(is_changed));
    progress.begin("Reading the runs", changed.len())?;
    for observation in changed {
        match digest_again(
            index,
            &observation,
            index.cards(&observation.name)?,
            &progress.unwatched(),
        ) {
            Ok(digest) => index.put(&observation, Some(digest))?,
            Err(error) => {
                progress.check()?;
                let folder = index.run_folder(&observation.name);
                let cause =
                    error.to_string().replace(&*folder.to_string_lossy(), &observation.name);
                let reason = Some(format!("its run can't be opened: {cause}"));
                index
                    .put(&Observation { reason, made_from: String::new(), ..observation }, None)?;
            }
        }
        progress.advance(1)?;
    }
    Ok(())
}

/// The input is read only if the run has events that `cards` lack.
pub(super) fn digest_again(
    index: &Index,
    observation: &Observation,
    mut cards: HashMap<crate::Pixel, Card>,
    progress: &Progress,
) -> Result<Digest> {
    let folder = index.run_folder(&observation.name);
    let mut run = Run::open_events(&folder, progress)?;
    cards.retain(|_, _| {
        observation.scanned.as_ref().is_some_and(|it| it.map == run.scan.map.checksum)
    });
    if run.tail.events.iter().any(|it| it.is_beyond_chance() && !cards.contains_key(&it.peak.pixel))
    {
        run = Run::open(&folder, progress)?;
    }
    Digest::of(&run, cards, progress)
}
