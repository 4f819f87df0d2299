//! Clocks, sleeps and the calendar.

mod calendar;
mod clocks;
