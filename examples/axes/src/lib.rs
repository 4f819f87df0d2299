//! Sparse vectors whose axes have names.

use serde::Serialize;
use std::collections::HashMap;

#[derive(Clone, Default, Serialize)]
pub struct Vector {
    parts: HashMap<char, f64>,
}

impl Vector {
    pub fn new() -> Vector {
        Vector { parts: HashMap::new() }
    }

    pub fn get(&self, axis: char) -> f64 {
        self.parts.get(&axis).copied().unwrap_or(0.0)
    }

    pub fn set(&mut self, axis: char, value: f64) {
        self.parts.insert(axis, value);
    }

    pub fn scale(&mut self, factor: f64) {
        self.parts.values_mut().for_each(|value| *value *= factor);
    }

    pub fn add(&mut self, other: &Vector) {
        for (axis, value) in &other.parts {
            *self.parts.entry(*axis).or_default() += value;
        }
    }

    /// The size of the largest part.
    pub fn peak(&self) -> f64 {
        self.parts.values().fold(0.0, |peak, value| value.abs().max(peak))
    }

    pub fn norm(&self) -> f64 {
        let mut squares = Vec::from_iter(self.parts.values().map(|value| value * value));
        squares.sort_by(f64::total_cmp);
        squares.iter().sum::<f64>().sqrt()
    }

    /// The bug: a sum of floats depends on its order, and this one takes the map's.
    pub fn dot(&self, other: &Vector) -> f64 {
        self.parts.iter().map(|(axis, value)| value * other.get(*axis)).sum()
    }
}
