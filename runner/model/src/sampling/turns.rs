//! Gives each aimed schedule a world in which its points are those of the baseline.
//!
//! A point is known by its number in its thread. An earlier test takes over one-time set-up, and another count of CPUs gives a
//! pool other workers. Either renumbers the points, and a switch that is aimed at one then lands somewhere else.

use crate::answers::{env, order};
use crate::{Deviation, Factor};

/// One factor's deviations for each of the first worlds.
pub type Aimed = Vec<Vec<Deviation>>;

pub fn renumbers_points(deviation: &Deviation) -> bool {
    [order::OTHER_TEST, env::CPUS].contains(&deviation.question())
}

/// After the first `shared` worlds, `order` leaves every second one to `schedule`. A schedule that meets renumbered points is tried again.
pub fn take_turns(factors: &mut [(Factor, Aimed)], shared: usize) {
    let Some(place) = factors.iter().position(|(it, aimed)| *it == Factor::Schedule && !aimed.is_empty())
    else {
        return;
    };
    let schedules = std::mem::take(&mut factors[place].1);
    if let Some((_, orders)) = factors.iter_mut().find(|(factor, _)| *factor == Factor::Order) {
        let later = orders.split_off(shared.min(orders.len()));
        orders.extend(later.into_iter().flat_map(|world| [Vec::new(), world]));
    }
    let is_renumbered = |index: usize| {
        factors.iter().filter_map(|(_, aimed)| aimed.get(index)).flatten().any(renumbers_points)
    };
    let mut untried = schedules.iter();
    let schedule_of = |index| match is_renumbered(index) {
        true => Some(schedules.get(index).cloned().unwrap_or_default()),
        false => untried.next().cloned(),
    };
    factors[place].1 = (0..).map_while(schedule_of).collect();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Span;
    use crate::answers::schedule;

    #[test]
    fn each_schedule_gets_a_world_without_another_test_and_no_other_test_is_lost() {
        let after = |n: u64| vec![Deviation::throughout(order::Answer::After(n.to_string()))];
        let switch = |n| vec![Deviation::new(schedule::Answer::Preempt { to: None }, Span::at(n))];
        let (orders, schedules) = (Aimed::from_iter((0..5).map(after)), Aimed::from_iter((0..6).map(switch)));
        let mut factors = [(Factor::Schedule, schedules.clone()), (Factor::Order, orders.clone())];
        take_turns(&mut factors, 2);
        let [(_, new_schedules), (_, new_orders)] = factors;
        assert_eq!((&new_schedules[..2], &new_orders[..2]), (&schedules[..2], &orders[..2]));
        let is_alone = |(index, _): &(usize, _)| new_orders.get(*index).is_none_or(Vec::is_empty);
        let alone = new_schedules.into_iter().enumerate().filter(is_alone).map(|(_, it)| it);
        assert_eq!(Aimed::from_iter(alone), schedules);
        assert_eq!(new_orders.concat(), orders.concat());
    }
}
