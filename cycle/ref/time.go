package ref

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is 24 hours, the unit "d" of a duration.
const Day = 24 * time.Hour

// maxDuration keeps a parsed duration from overflowing.
const maxDuration = 36500 * Day

var (
	durationPart = regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?)\s*([a-z]+)[\s,]*`)
	units        = map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": Day, "day": Day, "w": 7 * Day, "week": 7 * Day,
	}
)

// ParseDuration parses a duration such as 90s, 20m, 1h30m, 3d or "20 minutes".
func ParseDuration(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.TrimSpace(text))
	if rest == "0" {
		return 0, nil
	}

	var total float64
	for {
		nanoseconds, after, ok := cutDurationPart(rest)
		total += nanoseconds
		if !ok || total > float64(maxDuration) {
			return 0, fmt.Errorf("%q is not a duration; use a number and a unit, such as 90s, 20m or 3d", text)
		}
		if after == "" {
			return time.Duration(total).Round(time.Millisecond), nil
		}
		rest = after
	}
}

// cutDurationPart parses the number and unit at the start of a text, and returns what follows them.
func cutDurationPart(text string) (nanoseconds float64, rest string, ok bool) {
	m := durationPart.FindStringSubmatch(text)
	if m == nil {
		return 0, text, false
	}
	amount, _ := strconv.ParseFloat(m[1], 64)

	unit, ok := units[m[2]]
	if !ok {
		unit, ok = units[strings.TrimSuffix(m[2], "s")] // a plural
	}
	return amount * float64(unit), text[len(m[0]):], ok
}

// Duration formats a duration in its largest whole unit, so that ParseDuration accepts it.
func Duration(d time.Duration) string {
	for _, name := range []string{"d", "h", "m", "s"} {
		if unit := units[name]; d >= unit && d%unit == 0 {
			return strconv.FormatInt(int64(d/unit), 10) + name
		}
	}
	return d.String()
}

// Roughly formats a duration in one unit, rounded down.
func Roughly(d time.Duration) string {
	for _, unit := range []time.Duration{Day, time.Hour, time.Minute} {
		if d >= 2*unit {
			return Duration(d.Truncate(unit))
		}
	}
	return Duration(max(d, 0).Truncate(time.Second))
}

// ParseTime parses a date and time that states its offset from UTC. now is used only for the example in the error.
func ParseTime(text string, now time.Time) (time.Time, error) {
	// Turn a text such as "2027-01-02 15:00 utc" into "2027-01-02T15:00Z".
	clean := strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	clean = strings.Join(strings.Fields(clean), "")
	clean = strings.ToUpper(clean)
	clean = strings.Replace(clean, "UTC", "Z", 1)

	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-01-02T"+clock+zone, clean); err == nil {
				return t.UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date and time with an offset; write it like %s", text, ExampleTime(now))
}

// ExampleTime returns a time that a timer would accept, for help and error messages.
func ExampleTime(now time.Time) string {
	return now.Add(2*Day).UTC().Format("2006-01-02") + "T15:00:00+09:00"
}
