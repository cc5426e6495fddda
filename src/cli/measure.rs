//! `sunsift measure`

use std::path::PathBuf;
use std::sync::Arc;

use super::export::with_run;
use super::figure::quiet_area;
use super::input::Input;
use super::{advice, terminal};
use crate::data::WavelengthRange;
use crate::job::Progress;
use crate::physics::Measure;
use crate::plot::Source;
use crate::rare::{self, QuietArea};
use crate::{Error, Result};

#[derive(clap::Args)]
#[command(mut_arg("paths", |path| path.value_name("PATH|RUN").help("A cube, as for scan, or a run folder")))]
pub struct Arguments {
    /// A .fits file, which gets an image for each measure
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace a file that is not an earlier one of this kind
    #[arg(long)]
    overwrite: bool,
    /// The wavelengths to use, in Å [default: all, or those that the run scanned]
    #[arg(long, value_name = "FROM..TO", allow_hyphen_values = true)]
    range: Option<WavelengthRange>,
    /// The line's rest wavelength [default: the run's, or the quiet Sun's line centre]
    #[arg(long, value_name = "Å", value_parser = rest)]
    rest: Option<f64>,
    /// Of a cube that has spectra in several channels [default: the first]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// The quiet Sun's columns and rows, such as 0..40,10..60 [default: found automatically]
    #[arg(long, value_name = "X..X,Y..Y", value_parser = quiet_area)]
    quiet_area: Option<QuietArea>,
    #[command(flatten)]
    input: Input,
}

pub fn rest(text: &str) -> Result<f64, &'static str> {
    let angstrom = text.trim().parse().ok().filter(|angstrom| (1e-3..1e12).contains(angstrom));
    angstrom.ok_or("give a wavelength in Å, such as 1402.77")
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let lines = terminal::watch(move |progress| match arguments.input.run_folder()? {
        Some(folder) => with_run(folder, progress, |run| {
            run.require_input()?;
            arguments.write(run.into(), &run.inputs(), progress)
        }),
        None => {
            let cube = Arc::new(arguments.input.open(arguments.range.as_slice())?);
            advice::reading_notes(&cube).iter().for_each(|note| terminal::note(note));
            let listed = cube.options.wavelengths.iter().map(PathBuf::from);
            let inputs = Vec::from_iter(cube.files.iter().cloned().chain(listed));
            let written = arguments.write(cube.clone().into(), &inputs, progress);
            written.map_err(|error| error.in_file(&cube.path))
        }
    })?;
    terminal::print(&lines)
}

impl Arguments {
    fn write(
        &self,
        source: Source,
        inputs: &[PathBuf],
        progress: &Progress,
    ) -> Result<Vec<String>> {
        let (cube, area) = (&*source.cube, self.quiet_area.clone().unwrap_or_default());
        let channel = self.channel.as_ref().map_or(Ok(0), |name| cube.find_channel(name))?;
        let scanned = source.run.as_ref().and_then(|run| run.scan.model.features.range(cube));
        cube.wavelengths.check_rest(self.rest, self.range.or(scanned).as_slice())?;
        let quiet = source.reference(&area, progress)?;
        let Some(line) = source.find_line(&quiet, channel, self.range, self.rest) else {
            return Err(Error::invalid(match cube.extent().wavelengths {
                ..3 => "it has no spectra, so no line to measure.".to_owned(),
                _ => format!(
                    "the range holds fewer than three of its wavelengths: {}.",
                    cube.wavelengths
                ),
            }));
        };
        let to = (&*self.out, self.overwrite);
        let names = rare::write_line_maps((cube, &line), to, inputs, progress)?;
        let names = Vec::from_iter(names.into_iter().map(Measure::name)).join(", ");
        let WavelengthRange([low, high]) = line.span();
        let is_given =
            self.rest.or(source.run.as_ref().and_then(|it| it.tail.settings.rest_angstrom));
        let zero = match line.rest_angstrom {
            Some(rest) if is_given == Some(rest) => format!("Velocities are from {rest} Å."),
            Some(rest) => format!("Velocities are from the quiet Sun's line centre, {rest:.3} Å."),
            None if cube.wavelengths.have_velocities() => {
                "The quiet Sun shows no line centre. For velocities, give --rest.".to_owned()
            }
            None => "Velocities need the wavelengths themselves: give --wavelengths.".to_owned(),
        };
        Ok(vec![
            format!("The line is in {}, from {low:.3} to {high:.3}. {zero}", line.kind()),
            format!("Wrote {names} to {}.", self.out.display()),
        ])
    }
}
