//! Turns seconds since 1970 into dates and back. The host knows the time zones.

use crate::errno::{self, Result, decode};
use crate::process::interned::intern;
use crate::protocol::{TIME_ZONE, ZoneInfo};
use crate::text::strings::bytes;
use core::cell::UnsafeCell;
use core::mem::zeroed;
use libc::{EOVERFLOW, c_char, c_int, tm};

const DAY: i64 = 86_400;
/// The calendar repeats every 400 years.
const DAYS_A_CYCLE: i64 = 146_097;
/// The days of an ordinary year before each month.
const BEFORE_MONTH: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];

/// The days from 1970 to the start of a month, with January as 0.
fn days_until(year: i64, month: usize) -> i64 {
    let leap_years_to = |year: i64| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let leap_days = leap_years_to(if month < 2 { year - 1 } else { year }) - leap_years_to(1969);
    (year - 1970) * 365 + leap_days + BEFORE_MONTH[month]
}

/// What a date would be in UTC. Its fields may be out of their ranges.
fn seconds_of(date: &tm) -> i64 {
    let year = i64::from(date.tm_year) + 1900 + i64::from(date.tm_mon.div_euclid(12));
    let days = days_until(year, date.tm_mon.rem_euclid(12) as usize) + i64::from(date.tm_mday) - 1;
    days * DAY + i64::from(date.tm_hour) * 3_600 + i64::from(date.tm_min) * 60 + i64::from(date.tm_sec)
}

fn date_of(time: i64, offset: i32, is_summer: bool, zone: *const c_char) -> Result<tm> {
    let local = time.checked_add(offset.into()).ok_or(EOVERFLOW)?;
    let (days, seconds) = (local.div_euclid(DAY), local.rem_euclid(DAY) as c_int);
    // The estimate is off by less than a year.
    let mut year = 1971 + (days * 400).div_euclid(DAYS_A_CYCLE);
    while days_until(year, 0) > days {
        year -= 1;
    }
    let month = (1..12).take_while(|month| days_until(year, *month) <= days).count();
    Ok(tm {
        tm_sec: seconds % 60,
        tm_min: seconds / 60 % 60,
        tm_hour: seconds / 3_600,
        tm_mday: (days - days_until(year, month)) as c_int + 1,
        tm_mon: month as c_int,
        tm_year: c_int::try_from(year - 1900).map_err(|_| EOVERFLOW)?,
        // 1970 began on a Thursday.
        tm_wday: (days + 4).rem_euclid(7) as c_int,
        tm_yday: (days - days_until(year, 0)) as c_int,
        tm_isdst: is_summer.into(),
        tm_gmtoff: offset.into(),
        tm_zone: zone,
    })
}

fn utc_date(time: i64) -> Result<tm> {
    date_of(time, 0, false, c"GMT".as_ptr())
}

/// Gives the time in UTC with its local date. `local` is `None` if `time` is in UTC already, or else the `tm_isdst` of it.
unsafe fn local_date(time: i64, local: Option<c_int>) -> Result<(i64, tm)> {
    let mut zone: ZoneInfo = zeroed();
    decode(syscall!(TIME_ZONE, time, local.is_some(), local.unwrap_or(0), &raw mut zone))?;
    let name = intern::<c_char>(bytes(zone.abbreviation.as_ptr().cast()))?;
    Ok((zone.time, date_of(zone.time, zone.offset, zone.is_summer != 0, name)?))
}

unsafe fn store(date: Result<tm>, place: *mut tm) -> *mut tm {
    errno::pointer(date.map(|date| {
        place.write(date);
        place
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gmtime_r(time: *const i64, date: *mut tm) -> *mut tm {
    store(utc_date(*time), date)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn localtime_r(time: *const i64, date: *mut tm) -> *mut tm {
    store(local_date(*time, None).map(|(_, date)| date), date)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn timegm(date: *mut tm) -> i64 {
    let time = seconds_of(&*date);
    if store(utc_date(time), date).is_null() { -1 } else { time }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mktime(date: *mut tm) -> i64 {
    tzset();
    let found = local_date(seconds_of(&*date), Some((*date).tm_isdst));
    store(found.map(|(_, date)| date), date);
    found.map_or(-1, |(time, _)| time)
}

// A program may have variables of its own with these names.
#[linkage = "weak"]
#[unsafe(export_name = "tzname")]
static mut ZONE_NAMES: [*const c_char; 2] = [core::ptr::null(); 2];
#[linkage = "weak"]
#[unsafe(export_name = "timezone")]
static mut SECONDS_WEST: i64 = 0;
#[linkage = "weak"]
#[unsafe(export_name = "daylight")]
static mut HAS_SUMMER_TIME: c_int = 0;

/// Each conversion reads `TZ` anew, so this only sets the variables. They describe the zone as it was in 2025.
#[unsafe(no_mangle)]
unsafe extern "C" fn tzset() {
    let [january, july] = [0, 6].map(|month| local_date(days_until(2025, month) * DAY, None));
    let (Ok((_, january)), Ok((_, july))) = (january, july) else { return };
    let (standard, summer) = if january.tm_isdst == 0 { (january, july) } else { (july, january) };
    ZONE_NAMES = [standard.tm_zone, summer.tm_zone];
    (SECONDS_WEST, HAS_SUMMER_TIME) = (-standard.tm_gmtoff, summer.tm_isdst);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn difftime(later: i64, earlier: i64) -> f64 {
    (i128::from(later) - i128::from(earlier)) as f64
}

/// Where the functions without a buffer keep their last result. As in C, threads that share it race.
struct LastDate(UnsafeCell<tm>);

unsafe impl Sync for LastDate {}

static LAST_DATE: LastDate = unsafe { zeroed() };

#[unsafe(no_mangle)]
unsafe extern "C" fn gmtime(time: *const i64) -> *mut tm {
    gmtime_r(time, LAST_DATE.0.get())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn localtime(time: *const i64) -> *mut tm {
    tzset();
    localtime_r(time, LAST_DATE.0.get())
}
