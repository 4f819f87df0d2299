//! The parts that every description needs: a frame, and the answer to a choice.

use crate::report::Frame;
use crate::wasm;
use ndwasm_model::Asked;

pub fn frame(frame: &wasm::Frame) -> Frame {
    let place = frame.place.as_ref();
    Frame {
        file: place.map(|place| place.file.clone()),
        line: place.map(|place| place.line),
        column: place.and_then(|place| place.column),
        function: frame.function.clone(),
        own: frame.own,
    }
}

pub fn answer(asked: &Asked) -> String {
    match (&asked.told, &asked.deviation) {
        (Some(told), Some(deviation)) if told != deviation => format!("{told} ({deviation})"),
        (told, deviation) => told.as_ref().or(deviation.as_ref()).cloned().unwrap_or_default(),
    }
}
