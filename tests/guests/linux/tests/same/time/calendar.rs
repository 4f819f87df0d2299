//! Dates in UTC, and in the zone that `TZ` names.

use crate::common::{alone, last_error, text};
use chrono::TimeZone;
use std::mem::zeroed;
use std::{env, thread};

extern "C" {
    fn tzset();
}

/// Noon in UTC on 2024-01-15 and on 2024-07-15.
const WINTER: i64 = 1_705_320_000;
const SUMMER: i64 = 1_721_044_800;

fn described(date: &libc::tm) -> String {
    let fields = [
        date.tm_year,
        date.tm_mon,
        date.tm_mday,
        date.tm_hour,
        date.tm_min,
        date.tm_sec,
        date.tm_wday,
        date.tm_yday,
    ];
    format!("{fields:?} {} {} {:?}", date.tm_isdst, date.tm_gmtoff, unsafe { text(date.tm_zone) })
}

/// Runs `act` on a new thread, since chrono remembers the zone in each.
fn in_zone(zone: &str, act: impl FnOnce() + Send) {
    let (_alone, before) = (alone(), env::var_os("TZ"));
    env::set_var("TZ", zone);
    unsafe { tzset() };
    thread::scope(|scope| _ = scope.spawn(act));
    before.map_or_else(|| env::remove_var("TZ"), |zone| env::set_var("TZ", zone));
}

#[test]
fn utc_there_and_back() {
    let leap_days = [951_782_400, 951_868_800, 4_107_542_399, 4_107_542_400];
    for time in [0, -1, SUMMER, -62_135_596_801, 1 << 55, -1 << 55].into_iter().chain(leap_days) {
        unsafe {
            let mut date = zeroed();
            libc::gmtime_r(&time, &mut date);
            show!(described(&date));
            assert_eq!(libc::timegm(&mut date), time);
        }
    }
    unsafe {
        show!(libc::gmtime_r(&i64::MAX, &mut zeroed()), last_error());
        let mut date = libc::tm { tm_year: 100, tm_mon: -13, tm_mday: 400, tm_sec: -1, ..zeroed() };
        show!(libc::timegm(&mut date), described(&date));
    }
}

#[test]
fn the_libc_follows_tz() {
    for zone in ["Europe/Berlin", ":America/Los_Angeles", "Australia/Lord_Howe", "EST5EDT,M3.2.0,M11.1.0"] {
        in_zone(zone, || unsafe {
            for time in [WINTER, SUMMER] {
                let mut date = zeroed();
                libc::localtime_r(&time, &mut date);
                show!(
                    described(&date),
                    [-1, 0, 1].map(|tm_isdst| libc::mktime(&mut libc::tm { tm_isdst, ..date }) - time)
                );
                assert_eq!(libc::mktime(&mut date), time);
            }
        });
    }
}

#[test]
fn chrono_follows_tz_and_jiff_has_the_same_zones() {
    for (zone, hours) in
        [("UTC", 0.0), ("Asia/Kolkata", 5.5), ("America/Los_Angeles", -7.0), ("Pacific/Kiritimati", 14.0)]
    {
        in_zone(zone, || {
            let of_chrono = chrono::Local.timestamp_opt(SUMMER, 0).unwrap();
            assert_eq!(f64::from(of_chrono.offset().local_minus_utc()), hours * 3_600.0);
            let of_jiff = jiff::Timestamp::from_second(SUMMER)
                .unwrap()
                .to_zoned_datetime(jiff::tz::TimeZone::get(zone).unwrap());
            show!(of_chrono, of_jiff);
        });
    }
}

/// It remembers the zone for some minutes, so only one can be tried.
#[test]
fn jiff_follows_tz() {
    in_zone("Asia/Kolkata", || assert_eq!(jiff::tz::TimeZone::system().iana_name(), Some("Asia/Kolkata")));
}
