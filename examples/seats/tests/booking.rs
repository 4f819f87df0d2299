//! One of these tests fails if one of the server's threads is switched out between two of its lines.

use seats::Booking;

#[test]
fn a_seat_is_sold_once() {
    let server = seats::start().unwrap();
    let bookings = ["12A", "12A"].map(|seat| Booking::send(server, seat).unwrap());
    let [first, second] = bookings.map(|booking| booking.answer().unwrap());
    assert_ne!(first, second);
}

#[test]
fn a_sold_seat_stays_taken() {
    let server = seats::start().unwrap();
    let book = |seat| Booking::send(server, seat).unwrap().answer().unwrap();
    assert_eq!(["12A", "12B", "12A"].map(book), ["booked", "booked", "taken"]);
}
