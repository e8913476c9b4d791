use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::{TimeZone, TimetableError};

const POLICY: AgendaPolicy = AgendaPolicy { most_running: 16, wake_delay: Duration::from_secs(10) };
const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// A time in UTC, as in `2027-01-15T08:00`.
fn at(text: &str) -> Timestamp {
    Timestamp(format!("{text}Z").parse::<jiff::Timestamp>().unwrap().as_millisecond())
}

fn timetable(cron: &str, zone: &str) -> Timetable {
    Timetable::new(cron, None, &TimeZone::get(zone).unwrap()).unwrap()
}

fn id(number: usize) -> CapabilityId {
    format!("alice--job-{number}").parse().unwrap()
}

/// One schedule, on a laptop whose runs end at once.
struct Laptop {
    agenda: Agenda,
    disk: BTreeMap<CapabilityId, Progress>,
    cron: &'static str,
    zone: &'static str,
    missed: Missed,
    now: Timestamp,
    ran: Vec<Timestamp>,
}

impl Laptop {
    fn new(cron: &'static str, zone: &'static str, now: &str) -> Self {
        let (now, disk) = (at(now), BTreeMap::new());
        let agenda = Agenda::new(disk.clone(), now);
        let mut laptop =
            Self { agenda, disk, cron, zone, missed: Missed::Once, now, ran: Vec::new() };
        laptop.look();
        laptop
    }

    fn look(&mut self) {
        self.agenda.set(&id(0), &timetable(self.cron, self.zone), self.missed, self.now);
        let tick = self.agenda.tick(self.now, POLICY);
        self.disk.extend(self.agenda.take_unsaved());
        for start in tick.starts {
            self.ran.push(start.due_at);
            self.agenda.finish(&start.id, self.now);
        }
    }

    /// Awake, looking at the clock each minute.
    fn work(&mut self, span: i64) {
        for _ in 0..span / MINUTE {
            self.now.0 += MINUTE;
            self.look();
        }
    }

    fn sleep(&mut self, span: i64) {
        self.now.0 += span;
        self.agenda.wake(self.now);
        self.look();
    }

    fn switch_off(&mut self, span: i64) {
        self.now.0 += span;
        self.agenda = Agenda::new(self.disk.clone(), self.now);
        self.look();
    }

    fn set_clock(&mut self, by: i64) {
        self.now.0 += by;
        self.look();
    }

    #[track_caller]
    fn has_run(&mut self, times: &[&str]) {
        let show = |time: &Timestamp| jiff::Timestamp::from_millisecond(time.0).unwrap();
        let ran: Vec<_> = std::mem::take(&mut self.ran).iter().map(show).collect();
        assert_eq!(ran, times.iter().map(|it| show(&at(it))).collect::<Vec<_>>());
    }
}

#[test]
fn a_time_that_summer_time_leaps_over_runs_at_the_leap_even_if_missed_runs_are_skipped() {
    let mut laptop = Laptop::new("30 2 * * *", "Europe/Berlin", "2027-03-27T00:00");
    laptop.missed = Missed::Skip;
    laptop.work(3 * DAY);
    laptop.has_run(&["2027-03-27T01:30", "2027-03-28T01:00", "2027-03-29T00:30"]);
}

#[test]
fn a_time_that_comes_twice_in_autumn_runs_once_and_an_interval_follows_real_time() {
    for cron in ["30 2 * * *", "30 2,23 1,31 * *"] {
        let mut laptop = Laptop::new(cron, "Europe/Berlin", "2027-10-30T23:00");
        laptop.work(100 * MINUTE);
        laptop.switch_off(40 * MINUTE);
        laptop.work(3 * HOUR);
        laptop.has_run(&["2027-10-31T00:30"]);
    }
    let mut laptop = Laptop::new("30 * * * *", "Europe/Berlin", "2027-10-31T00:00");
    laptop.work(3 * HOUR);
    laptop.has_run(&["2027-10-31T00:30", "2027-10-31T01:30", "2027-10-31T02:30"]);
}

#[test]
fn a_morning_comes_once_whichever_way_the_owner_travels() {
    let mut laptop = Laptop::new("0 8 * * *", "Europe/London", "2027-01-15T07:00");
    laptop.work(2 * HOUR);
    laptop.zone = "America/New_York";
    laptop.work(36 * HOUR);
    laptop.has_run(&["2027-01-15T08:00", "2027-01-16T13:00"]);

    // It is 06:00 on the 17th in New York, and that morning is over in London.
    laptop.work(14 * HOUR);
    laptop.zone = "Europe/London";
    laptop.work(DAY);
    laptop.has_run(&["2027-01-17T08:00", "2027-01-18T08:00"]);
}

#[test]
fn a_clock_that_is_set_back_repeats_nothing() {
    let mut laptop = Laptop::new("0 * * * *", "UTC", "2027-01-15T07:30");
    laptop.work(2 * HOUR);
    laptop.set_clock(-2 * HOUR);
    laptop.work(3 * HOUR);
    laptop.has_run(&["2027-01-15T08:00", "2027-01-15T09:00", "2027-01-15T10:00"]);
}

#[test]
fn a_clock_that_was_years_ahead_does_not_silence_it() {
    let mut laptop = Laptop::new("0 8 * * *", "UTC", "2027-01-15T07:00");
    laptop.work(2 * HOUR);
    laptop.set_clock(730 * DAY);
    laptop.set_clock(-730 * DAY);
    laptop.work(DAY);
    laptop.has_run(&["2027-01-15T08:00", "2029-01-14T08:00", "2027-01-16T08:00"]);
}

#[test]
fn a_week_asleep_or_switched_off_is_made_up_for_once_after_the_network_has_had_time() {
    for away in [Laptop::sleep, Laptop::switch_off] {
        let mut laptop = Laptop::new("0 8 * * *", "UTC", "2027-01-15T09:00");
        away(&mut laptop, 7 * DAY);
        laptop.set_clock(9999);
        laptop.has_run(&[]);
        laptop.set_clock(1);
        laptop.has_run(&["2027-01-22T08:00"]);

        laptop.missed = Missed::Skip;
        away(&mut laptop, 7 * DAY - HOUR);
        laptop.work(DAY);
        laptop.has_run(&["2027-01-30T08:00"]);
    }
}

#[test]
fn what_was_due_while_it_was_held_is_not_made_up_for() {
    let mut laptop = Laptop::new("0 8 * * *", "UTC", "2027-01-15T07:00");
    laptop.agenda.hold(&id(0));
    laptop.disk.extend(laptop.agenda.take_unsaved());
    laptop.switch_off(2 * HOUR);
    laptop.work(DAY);
    laptop.has_run(&["2027-01-16T08:00"]);
}

#[test]
fn a_run_longer_than_its_interval_is_followed_by_one_run_or_by_none() {
    for (missed, follows) in [(Missed::Once, vec![at("2027-01-15T08:04")]), (Missed::Skip, vec![])]
    {
        let mut agenda = Agenda::new(BTreeMap::new(), at("2027-01-15T08:00"));
        agenda.set(&id(0), &timetable("* * * * *", "UTC"), missed, at("2027-01-15T08:00"));
        let due = |agenda: &mut Agenda, time| -> Vec<_> {
            agenda.tick(at(time), POLICY).starts.iter().map(|it| it.due_at).collect()
        };
        assert_eq!(due(&mut agenda, "2027-01-15T08:01"), [at("2027-01-15T08:01")]);
        assert_eq!(due(&mut agenda, "2027-01-15T08:04"), []);
        assert!(!agenda.begin_manually(&id(0)));
        agenda.finish(&id(0), at("2027-01-15T08:04:30"));
        assert_eq!(due(&mut agenda, "2027-01-15T08:04:30"), follows);
    }
}

#[test]
fn a_thousand_that_are_due_at_once_take_turns_and_none_counts_as_missed() {
    let mut now = at("2027-01-15T07:59");
    let mut agenda = Agenda::new(BTreeMap::new(), now);
    (0..1000).for_each(|it| agenda.set(&id(it), &timetable("0 8 * * *", "UTC"), Missed::Skip, now));
    let mut ran = Vec::new();
    for _ in 0..70 {
        now.0 += MINUTE;
        let starts = agenda.tick(now, POLICY).starts;
        assert!(starts.len() <= 16 && agenda.tick(now, POLICY).starts.is_empty());
        starts.iter().for_each(|start| agenda.finish(&start.id, now));
        ran.extend(starts.into_iter().map(|start| start.id));
    }
    assert_eq!((ran.len(), BTreeSet::from_iter(ran).len()), (1000, 1000));
}

#[test]
fn a_start_that_could_not_be_saved_is_due_again() {
    let mut agenda = Agenda::new(BTreeMap::new(), at("2027-01-15T07:00"));
    agenda.set(&id(0), &timetable("0 8 * * *", "UTC"), Missed::Once, at("2027-01-15T07:00"));
    let start = agenda.tick(at("2027-01-15T08:00"), POLICY).starts.remove(0);
    agenda.undo(start);
    assert_eq!(
        agenda.tick(at("2027-01-15T08:05"), POLICY).starts[0].due_at,
        at("2027-01-15T08:00")
    );
}

#[test]
fn expressions_are_read_as_people_write_them() {
    let friday = Timestamp(at("2027-01-15T09:00").0 + 500);
    for (cron, next, words, interval) in [
        ("0 8 * * *", "2027-01-16T08:00", "At 08:00, every day (UTC)", 86_400),
        ("0 8 * * 0", "2027-01-17T08:00", "At 08:00, on Sunday (UTC)", 7 * 86_400),
        ("0 8 * * 7", "2027-01-17T08:00", "At 08:00, on Sunday (UTC)", 7 * 86_400),
        ("0 8 ? * mon", "2027-01-18T08:00", "At 08:00, on Monday (UTC)", 7 * 86_400),
        ("*/15 * * * *", "2027-01-15T09:15", "Every 15 minutes (UTC)", 900),
        ("*/45 * * * * *", "2027-01-15T09:00:45", "At second 0 and 45 (UTC)", 15),
        ("@daily", "2027-01-16T00:00", "At 00:00, every day (UTC)", 86_400),
    ] {
        let timetable = timetable(cron, "UTC");
        let read =
            (timetable.after(friday), timetable.words(), timetable.shortest_interval().as_secs());
        assert_eq!(read, (Some(at(next)), words.to_owned(), interval), "{cron}");
    }
    assert_eq!(timetable("0/20 * * * *", "UTC").after(friday), Some(at("2027-01-15T09:20")));
    assert_eq!(timetable("0 0 30 2 *", "UTC").after(friday), None);
    for cron in
        ["", "daily", "0 8 * *", "60 8 * * *", "0 0 8 * * * 2027", "*/0 * * * *", "é * * * *"]
    {
        assert!(Timetable::new(cron, None, &TimeZone::UTC).is_err(), "{cron}");
    }
}

#[test]
fn a_number_or_a_step_that_is_too_large_is_named() {
    for (cron, problem) in [
        ("*/90 * * * *", "the minute cannot go in steps of more than 60"),
        ("0 */36 * * *", "the hour cannot go in steps of more than 24"),
        ("0 8 * * 1,8", "the weekday is at most 7"),
        ("0 20-24 * * *", "the hour is at most 23"),
    ] {
        let error = Timetable::new(cron, None, &TimeZone::UTC).unwrap_err();
        assert_eq!(error, TimetableError::Expression(problem.into()));
    }
}

#[test]
fn one_that_begins_in_the_repeated_hour_owes_nothing_for_its_first_pass() {
    for missed in [Missed::Once, Missed::Skip] {
        let now = at("2027-10-31T01:10");
        let mut agenda = Agenda::new(BTreeMap::new(), now);
        agenda.set(&id(0), &timetable("30 2 * * *", "Europe/Berlin"), missed, now);
        assert_eq!(agenda.next_at(&id(0)), Some(at("2027-11-01T01:30")));
        let tick = agenda.tick(at("2027-10-31T01:40"), POLICY);
        assert!(tick.starts.is_empty() && tick.skipped.is_empty(), "{tick:?}");
    }
}

#[test]
fn many_nights_under_a_clock_that_is_years_ahead_silence_nothing() {
    let mut laptop = Laptop::new("0 * * * *", "UTC", "2027-01-15T07:59");
    laptop.work(HOUR);
    let right = laptop.now;
    laptop.now.0 += 3000 * DAY;
    for _ in 0..20 {
        laptop.sleep(9 * HOUR);
        laptop.work(HOUR);
    }
    laptop.now = right;
    laptop.look();
    laptop.work(MINUTE);
    assert_eq!(laptop.ran.last(), Some(&at("2027-01-15T09:00")));
}

#[test]
fn the_expression_for_utc_names_the_right_weekday_in_both_seasons() {
    for (cron, zone, utc) in [
        ("0 8 * * 1", "UTC", "0 8 * * MON"),
        ("0 8 * * 0,6", "Europe/Berlin", "0 6,7 * * SUN,SAT"),
        ("0 8 * * 1", "Pacific/Auckland", "0 19,20 * * SUN"),
        ("0 22 * * 6", "America/New_York", "0 2,3 * * SUN"),
        ("15 9 1 * *", "Asia/Kolkata", "45 3 1 * *"),
        ("0 1 1 1 *", "Asia/Tokyo", "0 16 * * *"),
        ("30 2 * * *", "Europe/Berlin", "0,30 0,1 * * *"),
    ] {
        assert_eq!(timetable(cron, zone).cover_in_utc(at("2027-01-15T08:00")), utc, "{cron}");
    }
}

const ZONES: [&str; 6] = [
    "Europe/Berlin",
    "America/New_York",
    "Pacific/Auckland",
    "Australia/Lord_Howe",
    "Asia/Kathmandu",
    "America/Nuuk",
];

#[test]
fn the_expression_for_utc_covers_every_due_time_of_a_year() {
    let start = at("2027-01-15T08:00");
    for zone in ZONES {
        for cron in [
            "15 2 * * 0",
            "30 23 * * *",
            "0 0 1,15 * *",
            "5 */7 L * *",
            "0 9 * 6 1#2",
            "0 9 13 * 5",
        ] {
            let local = timetable(cron, zone);
            let cover = timetable(&local.cover_in_utc(start), "UTC");
            let times = std::iter::successors(local.after(start), |it| local.after(*it));
            for due in times.take_while(|due| due.0 < start.0 + 365 * DAY) {
                assert_eq!(cover.latest(due), Some(due), "{cron} in {zone}");
            }
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_due_time_runs_twice_whatever_happens_to_the_laptop(
        cron in prop::sample::select(vec!["30 2 * * *", "0 8,20 * * *", "*/20 * * * *"]),
        events in prop::collection::vec((0..6u8, 1..1500i64), 1..40),
    ) {
        let mut laptop = Laptop::new(cron, ZONES[0], "2027-10-29T12:00");
        let mut marks = BTreeSet::new();
        for (kind, minutes) in events {
            match kind {
                0 => laptop.sleep(minutes * MINUTE),
                1 => laptop.switch_off(minutes * MINUTE),
                2 => laptop.set_clock(-minutes * MINUTE),
                3 => laptop.zone = ZONES[minutes as usize % ZONES.len()],
                _ => laptop.work(minutes / 4 * MINUTE),
            }
            for due in std::mem::take(&mut laptop.ran) {
                prop_assert!(marks.insert(timetable(cron, laptop.zone).mark(due)));
            }
        }
    }
}
