//! Joins reports. The shards of one job give the report that the whole job would have.

use super::{Report, Sensitivity, ShardWorlds, TestReport, Verdict};
use std::collections::{BTreeMap, BTreeSet};

/// Why reports cannot be joined. Each message names the files and says what to do.
#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(
        "{0} and {1} are not shards of one job: their builds, tests, options, regressions or shard counts differ\nhelp: run all shards on one commit with the same ndwasm and the same options, and merge each job by itself"
    )]
    Mismatched(String, String),
    #[error("{1} and {2} are both shard {0}\nhelp: give each shard once")]
    Repeated(u64, String, String),
    #[error("shard {0} of {1} is missing\nhelp: give the reports of all {1} shards")]
    Missing(u64, u64),
    #[error("{0} is of a shard that was interrupted, or has been edited\nhelp: run that shard again")]
    Unfinished(String),
    #[error("`{0}` is in both {1} and {2}\nhelp: give each report once")]
    Twice(String, String, String),
}

/// Each report comes with the name of its file.
pub fn merge(reports: Vec<(String, Report)>) -> Result<Report, MergeError> {
    let mut whole = Report::of(Vec::new());
    let has_shards = reports.iter().any(|(_, report)| report.shard.is_some());
    whole.tests = if has_shards { of_shards(&reports)? } else { of_jobs(&reports)? };
    whole.folder = reports
        .first()
        .and_then(|(_, first)| first.folder.clone())
        .filter(|directory| reports.iter().all(|(_, report)| report.folder.as_ref() == Some(directory)));
    for (_, report) in reports {
        let unbuilt =
            Vec::from_iter(report.unbuilt.into_iter().filter(|target| !whole.unbuilt.contains(target)));
        whole.unbuilt.extend(unbuilt);
        whole.notes.extend(report.notes);
        whole.from_cargo |= report.from_cargo;
        whole.interrupted |= report.interrupted;
        whole.unfinished.extend(report.unfinished);
        whole.native_only.extend(report.native_only);
        whole.min_checked = whole.min_checked.into_iter().chain(report.min_checked).reduce(f64::max);
    }
    whole.native_only.sort();
    whole.native_only.dedup();
    Ok(whole)
}

fn of_jobs(reports: &[(String, Report)]) -> Result<Vec<TestReport>, MergeError> {
    let mut files = BTreeMap::new();
    for (file, report) in reports {
        // An older report has no kinds, and so may have one identity twice.
        let tests = BTreeMap::from_iter(report.tests.iter().map(|it| (it.id(), it)));
        for (key, test) in tests {
            if let Some(other) = files.insert(key, file) {
                return Err(MergeError::Twice(test.full_name(), other.clone(), file.clone()));
            }
        }
    }
    Ok(reports.iter().flat_map(|(_, report)| report.tests.clone()).collect())
}

fn of_shards(reports: &[(String, Report)]) -> Result<Vec<TestReport>, MergeError> {
    let (first, job) = (&reports[0].0, reports[0].1.shard.as_ref().map(|it| (&it.job, it.count, it.tests)));
    let mut shards = BTreeMap::new();
    for (file, report) in reports {
        let Some(shard) = report.shard.as_ref().filter(|it| Some((&it.job, it.count, it.tests)) == job)
        else {
            let other = reports.iter().find(|(_, it)| it.shard.is_some()).filter(|_| file == first);
            return Err(MergeError::Mismatched(
                first.clone(),
                other.map_or(file, |(other, _)| other).clone(),
            ));
        };
        if report.interrupted || shard.positions.len() != report.tests.len() {
            return Err(MergeError::Unfinished(file.clone()));
        }
        if let Some((other, ..)) = shards.insert(shard.number, (file, shard, report)) {
            return Err(MergeError::Repeated(shard.number, other.clone(), file.clone()));
        }
    }
    let (_, count, all) = job.expect("all are shards");
    if let Some(number) = (1..=count).find(|number| !shards.contains_key(number)) {
        return Err(MergeError::Missing(number, count));
    }
    let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (_, shard, report) in shards.values() {
        for (position, test) in shard.positions.iter().zip(&report.tests) {
            parts.entry(position).or_default().push((test, shard.worlds.as_ref()));
        }
    }
    if parts.len() != all {
        return Err(MergeError::Unfinished(format!("one of {first} and the rest")));
    }
    Ok(parts.values().map(|parts| joined(parts)).collect())
}

/// One call would have stopped at the lowest world that ended any shard, and never have seen the later ones.
fn joined(parts: &[(&TestReport, Option<&ShardWorlds>)]) -> TestReport {
    let Some(strides) =
        parts.iter().map(|(test, worlds)| Some((*test, (*worlds)?))).collect::<Option<Vec<_>>>()
    else {
        return parts[0].0.clone();
    };
    let ended =
        strides.iter().filter_map(|(test, worlds)| Some((worlds.ended_at?, *test))).min_by_key(|(at, _)| *at);
    // Where all passed, one that saw a choice speaks for all.
    let weakest = parts.iter().map(|(test, _)| *test).min_by_key(|test| test.verdict).unwrap_or(parts[0].0);
    let mut whole = ended.map_or(weakest, |(_, test)| test).clone();
    let sampled = strides.iter().map(|(test, _)| test.runs.saturating_sub(1)).fold(0, u64::saturating_add);
    whole.runs = ended.map_or(sampled, |(at, _)| at.min(sampled)).saturating_add(1);
    whole.cut_short = ended.is_none() && strides.iter().any(|(test, _)| test.cut_short);
    let firsts = strides.iter().flat_map(|(_, worlds)| &worlds.first_chosen);
    let chosen = BTreeSet::from_iter(
        firsts.filter(|(_, first)| ended.is_none_or(|(at, _)| **first <= at)).map(|(factor, _)| factor),
    );
    let is_decided = ended.is_some() && !matches!(whole.verdict, Verdict::Stable | Verdict::Deterministic);
    whole.factors.retain(|factor, sensitivity| {
        if *sensitivity == Sensitivity::Untouched && chosen.contains(factor) {
            *sensitivity = Sensitivity::Stable;
        }
        !(is_decided && *sensitivity == Sensitivity::Stable)
    });
    whole
}
