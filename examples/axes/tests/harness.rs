use axes::Vector;

#[ndwasm_guest::harness(pools(Vector = 2))]
mod vectors {
    use super::*;

    #[action]
    fn zero() -> Vector {
        Vector::new()
    }

    #[action]
    fn set(vector: &mut Vector, #[range('w'..='z')] axis: char, #[values(0.1, 0.2, 0.3, 0.7)] value: f64) {
        vector.set(axis, value)
    }

    #[action]
    fn scale(vector: &mut Vector, #[values(2.0, -0.3)] factor: f64) {
        vector.scale(factor)
    }

    #[action]
    fn add(vector: &mut Vector, other: &Vector) {
        vector.add(other)
    }

    #[action]
    fn peak(vector: &Vector) -> f64 {
        vector.peak()
    }

    #[action]
    fn norm(vector: &Vector) -> f64 {
        vector.norm()
    }

    #[action]
    fn dot(vector: &Vector, other: &Vector) -> f64 {
        vector.dot(other)
    }
}
