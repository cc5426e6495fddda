//! `sunsift screen --watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

use crate::Desk;

/// It is killed when this is dropped.
struct Watch(Child, Receiver<Value>);

impl Watch {
    fn start(desk: &Desk) -> Self {
        let mut command = desk.command("screen images --out out --watch --json");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (lines, (sender, rounds)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|it| sender.send(serde_json::from_str(&it).unwrap()))
        });
        Self(child, rounds)
    }

    /// The summary of the round that brings the frames to this count.
    fn until(&self, frames: usize) -> Value {
        let mut rounds =
            std::iter::repeat_with(|| self.1.recv_timeout(Duration::from_secs(60)).unwrap());
        rounds.find(|round| round["frames"] == frames).unwrap()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn it_takes_frames_as_they_come_waits_for_a_half_written_one_and_survives_a_kill() {
    let (desk, sun) = (Desk::new(), Desk::sun(256));
    std::fs::create_dir(desk.path("images")).unwrap();
    let watch = Watch::start(&desk);
    let first = desk.expose(&sun, 'B', 0);
    watch.until(1);

    let whole = desk.bytes(&format!("images/{first}"));
    desk.write("images/slow.png", &whole[..whole.len() / 2]);
    desk.expose(&sun, 'B', 1);
    let round = watch.until(2);
    assert_eq!([&round["unreadable"], &round["files"]["waiting"]], [0, 1]);
    desk.run(&format!("labels set out anomalous {first}"));
    desk.write("images/slow.png", &whole);
    assert_eq!(watch.until(3)["kept"], 1);

    (2..20).for_each(|minute| drop(desk.expose(&sun, 'B', minute)));
    drop(watch);
    desk.run("screen --out out --threshold 0.45");
    Watch::start(&desk).until(21);
    desk.run("screen images --out once --threshold 0.45");
    desk.run(&format!("labels set once anomalous {first}"));
    assert_eq!(desk.read("out/frames.csv"), desk.read("once/frames.csv"));
}
