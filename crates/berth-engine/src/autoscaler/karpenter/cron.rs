//! The schedules of disruption budgets: five fields, in UTC.

use jiff::civil::DateTime;

const MONTHS: &[&str] = &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

/// The minutes, hours, days, months and weekdays on which a schedule fires.
pub(super) struct Schedule([Field; 5]);

struct Field {
    /// One bit for each value.
    values: u64,
    is_wildcard: bool,
}

impl Schedule {
    pub fn parse(text: &str) -> Option<Self> {
        let fields = match text.trim() {
            "@yearly" | "@annually" => ["0", "0", "1", "1", "*"],
            "@monthly" => ["0", "0", "1", "*", "*"],
            "@weekly" => ["0", "0", "*", "*", "0"],
            "@daily" | "@midnight" => ["0", "0", "*", "*", "*"],
            "@hourly" => ["0", "*", "*", "*", "*"],
            fields => fields.split_whitespace().collect::<Vec<_>>().try_into().ok()?,
        };
        let [minute, hour, day, month, weekday] = fields;
        Some(Self([
            Field::parse(minute, 0, 59, &[])?,
            Field::parse(hour, 0, 23, &[])?,
            Field::parse(day, 1, 31, &[])?,
            Field::parse(month, 1, 12, MONTHS)?,
            Field::parse(weekday, 0, 6, WEEKDAYS)?,
        ]))
    }

    pub fn fires_at(&self, time: DateTime) -> bool {
        let [minute, hour, day, month, weekday] = &self.0;
        let (by_day, by_weekday) = (day.has(time.day()), weekday.has(time.weekday().to_sunday_zero_offset()));
        // With both fields given, either is enough.
        let is_the_day =
            if day.is_wildcard || weekday.is_wildcard { by_day && by_weekday } else { by_day || by_weekday };
        is_the_day && minute.has(time.minute()) && hour.has(time.hour()) && month.has(time.month())
    }
}

impl Field {
    fn parse(text: &str, least: u8, most: u8, names: &[&str]) -> Option<Self> {
        let value = |word: &str| {
            let by_name =
                (least..=most).zip(names).find(|(_, name)| name.eq_ignore_ascii_case(word)).map(|(value, _)| value);
            by_name.or(word.parse().ok()).filter(|value| (least..=most).contains(value))
        };

        let mut field = Self { values: 0, is_wildcard: false };
        for part in text.split(',') {
            let (range, step) = part.split_once('/').map_or((part, None), |(range, step)| (range, Some(step)));
            let stride = step.map_or(Some(1), |step| step.parse().ok().filter(|step| *step > 0))?;
            let is_all = range == "*" || range == "?";
            let (first, last) = match range.split_once('-') {
                _ if is_all => (least, most),
                Some((first, last)) => (value(first)?, value(last)?),
                None if step.is_some() => (value(range)?, most),
                None => (value(range)?, value(range)?),
            };
            if first > last {
                return None;
            }
            (first..=last).step_by(stride).for_each(|value| field.values |= 1 << value);
            field.is_wildcard |= is_all && stride == 1;
        }
        Some(field)
    }

    fn has(&self, value: i8) -> bool {
        self.values >> value & 1 == 1
    }
}

#[cfg(test)]
mod tests {
    use super::Schedule;

    fn fires(schedule: &str, time: &str) -> bool {
        Schedule::parse(schedule).unwrap().fires_at(time.parse().unwrap())
    }

    #[test]
    fn reads_ranges_steps_and_names() {
        // 2026-03-02 is a Monday.
        assert!(fires("0 9 * * mon-fri", "2026-03-02T09:00"));
        assert!(!fires("0 9 * * MON-FRI", "2026-03-01T09:00"));
        assert!(fires("10/20 */6 * mar *", "2026-03-01T18:50"));
        assert!(!fires("10/20 */6 * mar *", "2026-03-01T18:00"));
        assert!(fires("@weekly", "2026-03-01T00:00"));
    }

    #[test]
    fn a_day_and_a_weekday_are_alternatives() {
        assert!(fires("0 0 15 * 1", "2026-03-02T00:00"));
        assert!(fires("0 0 15 * 1", "2026-03-15T00:00"));
        assert!(!fires("0 0 15 * *", "2026-03-02T00:00"));
    }

    #[test]
    fn refuses_what_karpenter_refuses() {
        for text in ["", "* * * *", "60 * * * *", "* * * * 7", "*/0 * * * *", "5-1 * * * *", "@often"] {
            assert!(Schedule::parse(text).is_none(), "{text}");
        }
    }
}
