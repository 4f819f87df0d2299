//! Clocks, the calendar and time zones.

mod calendar;
mod clocks;
