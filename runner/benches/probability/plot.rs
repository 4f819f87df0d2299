//! Draws where each method's reductions ended, as one histogram a row, in SVG.

use super::experiment::{Ending, TARGET};
use std::fmt::Write;

const LEFT: f64 = 230.0;
const WIDTH: f64 = 500.0;
const ROW: f64 = 80.0;
const BINS: usize = 100;

pub fn svg(rows: &[(&str, Vec<Ending>)]) -> String {
    let (x, bottom) = (|share: f64| LEFT + WIDTH * share, 30.0 + ROW * rows.len() as f64);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 750 {}' font-family='sans-serif' font-size='14' \
         fill='#222'>\n<rect width='100%' height='100%' fill='#fff'/>\n",
        bottom + 50.0
    );
    for (row, (name, endings)) in rows.iter().enumerate() {
        let floor = 30.0 + ROW * (row + 1) as f64;
        let met = endings.iter().filter(|ending| ending.probability >= TARGET).count();
        let runs = endings.iter().map(|ending| ending.runs as f64).sum::<f64>() / endings.len() as f64;
        _ = writeln!(svg, "<text x='10' y='{}' font-weight='bold'>{name}</text>", floor - 30.0);
        _ = writeln!(
            svg,
            "<text x='10' y='{}'>{met} of {} met, {runs:.0} runs</text>",
            floor - 10.0,
            endings.len()
        );
        _ = writeln!(svg, "<path d='M{LEFT} {floor}h{WIDTH}' stroke='#999'/>");
        let mut bins = [0_u32; BINS + 1];
        endings.iter().for_each(|ending| bins[(ending.probability * BINS as f64 + 1e-9) as usize] += 1);
        let tallest = f64::from(bins.into_iter().max().unwrap_or(1));
        for (bin, count) in bins.into_iter().enumerate().filter(|(_, count)| *count > 0) {
            let (share, height) = (bin as f64 / BINS as f64, (ROW - 15.0) * f64::from(count) / tallest);
            let colour = if share >= TARGET { "#0072b2" } else { "#d55e00" };
            _ = writeln!(
                svg,
                "<path d='M{:.0} {floor}v-{height:.1}h4v{height:.1}' fill='{colour}'/>",
                x(share)
            );
        }
    }
    _ = writeln!(svg, "<path d='M{} 22V{bottom}' stroke='#222' stroke-dasharray='4'/>", x(TARGET) - 0.5);
    let mut label = |x: f64, y: f64, text: &str| {
        _ = writeln!(svg, "<text x='{x:.0}' y='{y}' text-anchor='middle'>{text}</text>");
    };
    label(x(TARGET), 16.0, "target");
    (0..=10).map(|tenth| f64::from(tenth) / 10.0).for_each(|it| label(x(it), bottom + 18.0, &it.to_string()));
    label(x(0.5), bottom + 40.0, "True probability of the reduced test");
    svg + "</svg>\n"
}
