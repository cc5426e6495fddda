//! Figures and exports, through the commands and through the library that they call.
#![allow(clippy::unwrap_used)]

mod alone;
mod exports;
mod outputs;
mod pages;
#[path = "../support/mod.rs"]
mod support;

use self::support::Desk;

const AWKWARD: &str = "=1+1 <b> & \"Díaz\" 'x'";

impl Desk {
    /// With a simulated sunspot in `cube.fits`, and its run in `run`.
    fn with_sunspot() -> Self {
        let desk = Self::new();
        desk.run("demo sunspot --out cube.fits");
        desk.run("scan cube.fits --epochs 1 --members 1 --out run");
        desk
    }

    fn with_series(features: &str) -> Self {
        let desk = Self::new();
        desk.run("demo series --out cube.fits");
        desk.run(&format!("scan cube.fits --features {features} --epochs 1 --members 1 --out run"));
        desk
    }

    fn mark_awkwardly(&self) {
        assert!(
            self.command("mark run 1 interesting --note").arg(AWKWARD).status().unwrap().success()
        );
    }
}
