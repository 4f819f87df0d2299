//! Puts two figures side by side, with the target for their ratio.

use std::fmt;

pub const HEADING: &str =
    "| Measure | Ours | Peer | Its figure | Ratio | Target | Met |\n|---|---|---|---|---|---|---|";

#[derive(Clone, Copy)]
pub enum Figure {
    Seconds(f64),
    Rate(f64),
    Kibibytes(f64),
}

#[derive(Clone, Copy)]
pub enum Target {
    /// Ours is at least this many times as good.
    Ahead(f64),
    /// Ours costs at most this many times as much.
    Within(f64),
    /// Ours is off by at most this factor, in either direction.
    Near(f64),
}

pub struct Row {
    pub measure: String,
    pub ours: Figure,
    pub peer: (&'static str, Figure),
    pub target: Target,
}

impl Figure {
    fn cost(self) -> f64 {
        match self {
            Figure::Seconds(cost) | Figure::Kibibytes(cost) => cost,
            Figure::Rate(rate) => 1.0 / rate,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Figure::Seconds(time) if time < 1e-3 => write!(f, "{:.1} µs", time * 1e6),
            Figure::Seconds(time) if time < 1.0 => write!(f, "{:.1} ms", time * 1e3),
            Figure::Seconds(time) => write!(f, "{time:.2} s"),
            Figure::Rate(rate) => write!(f, "{rate:.0}/s"),
            Figure::Kibibytes(size) => write!(f, "{:.1} MiB", size / 1024.0),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Row { measure, ours, peer: (peer, theirs), .. }, cost) =
            (self, self.ours.cost() / self.peer.1.cost());
        let (ratio, target, is_met) = match self.target {
            Target::Ahead(least) => (1.0 / cost, format!("{least} or more"), 1.0 / cost >= least),
            Target::Within(most) => (cost, format!("{most} or less"), cost <= most),
            Target::Near(factor) => {
                (cost, format!("{:.2} to {factor}", 1.0 / factor), (1.0 / factor..=factor).contains(&cost))
            }
        };
        write!(
            f,
            "| {measure} | {ours} | {peer} | {theirs} | {ratio:.2} | {target} | {} |",
            if is_met { "yes" } else { "no" }
        )
    }
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
