package strategy

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A date is taken in each form that has one reading: its year first, or its month by name.
var (
	dateForms = []*regexp.Regexp{
		regexp.MustCompile(`^(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?(?:[Tt 日]\s*(?P<rest>.+))?$`),
		regexp.MustCompile(`^(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?P<month>[A-Za-z]{3,9})[.,]?[ -](?P<year>\d{4})(?:,? +(?:at )?(?P<rest>.+))?$`),
		regexp.MustCompile(`^(?P<month>[A-Za-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})(?:,? +(?:at )?(?P<rest>.+))?$`),
	}
	clockForm = regexp.MustCompile(`^(?:(\d\d?:\d\d)(:\d\d(?:\.\d{1,9})?)?\s*(AM|PM)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$`)
	endOfDay  = regexp.MustCompile(`^24:00:00(\.0+)?$`)

	plainOffset = strings.NewReplacer(":", "", "UTC", "Z", "GMT", "Z")
)

const wallLayout = "2006-1-2 15:04:05.999999999"

// readWall gives what a clock on the wall would show, as if it were in UTC, and the offset if one is written.
func readWall(text string) (wall time.Time, offset string, ok bool) {
	for _, form := range dateForms {
		date := form.FindStringSubmatch(text)
		if date == nil {
			continue
		}
		field := func(name string) string { return date[form.SubexpIndex(name)] }
		part := clockForm.FindStringSubmatch(strings.ToUpper(field("rest")))
		if part == nil {
			break
		}
		layout, clock, days := wallLayout, cmp.Or(part[1], "00:00")+cmp.Or(part[2], ":00")+part[3], 0
		if part[3] != "" {
			layout = "2006-1-2 3:04:05PM"
		} else if endOfDay.MatchString(clock) {
			clock, days = "00:00:00", 1
		}
		wall, err := time.Parse(layout, fmt.Sprintf("%s-%s-%s %s", field("year"), monthNumber(field("month")), field("day"), clock))
		if wall = wall.AddDate(0, 0, days); err != nil || wall.Year() > 9999 {
			wall = time.Time{}
		}
		return wall, plainOffset.Replace(part[4]), true
	}
	return time.Time{}, "", false
}

// monthNumber leaves text that is no month's name as it is.
func monthNumber(text string) string {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(text)) {
			return strconv.Itoa(int(month))
		}
	}
	return text
}

// moment reads a date. Without an offset it is in the strategy's zone.
func (c *compiler) moment(path, text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	refuse := func(why string) time.Time {
		c.problem(path, "%s %s; expected the form 2027-02-01T09:00:00+08:00, or 2027-02-01 09:00 in the strategy's zone", quote(text), why)
		return time.Time{}
	}
	if len(text) > MaxNameBytes {
		return refuse("is not a date")
	}
	wall, offset, isDate := readWall(narrow(text))
	switch {
	case !isDate:
		return refuse("is not a date with its year first or its month by name")
	case wall.Year() < 1970:
		return refuse("is not a date from 1970 on")
	case offset != "":
		at, err := time.Parse(wallLayout+"Z0700"[:max(len(offset), 3)], wall.Format(wallLayout)+offset)
		if err != nil {
			return refuse("has an impossible offset")
		}
		return at.Truncate(time.Millisecond)
	}
	at, _ := time.ParseInLocation(wallLayout, wall.Format(wallLayout), c.plan.Zone)
	shows := func(t time.Time) bool { return t.Format(wallLayout) == wall.Format(wallLayout) }
	repeats := func(shift time.Duration) bool { return shows(at.Add(shift)) || shows(at.Add(-shift)) }
	if !shows(at) || repeats(time.Hour) || repeats(30*time.Minute) {
		return refuse("is skipped or repeated by daylight saving in " + c.plan.Zone.String() + ", so it needs an offset")
	}
	return at.Truncate(time.Millisecond)
}

var (
	lengthPart = regexp.MustCompile(`(\d*\.?\d+)(\pL+)`)
	// lengthUnits are the words that time.ParseDuration lacks. A day is 24 hours.
	lengthUnits = map[string]time.Duration{
		"w": 168 * time.Hour, "week": 168 * time.Hour, "周": 168 * time.Hour, "d": 24 * time.Hour, "day": 24 * time.Hour, "天": 24 * time.Hour,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "小时": time.Hour, "min": time.Minute, "minute": time.Minute, "分钟": time.Minute,
		"sec": time.Second, "second": time.Second, "秒": time.Second,
	}
)

// parseLength reads a length of time such as 72h, 3d or 1 day 12 hours.
func parseLength(text string) (time.Duration, error) {
	return time.ParseDuration(lengthPart.ReplaceAllStringFunc(strings.ReplaceAll(narrow(text), " ", ""), func(part string) string {
		found := lengthPart.FindStringSubmatch(part)
		unit, known := lengthUnits[strings.TrimSuffix(strings.ToLower(found[2]), "s")]
		count, err := strconv.ParseFloat(found[1], 64)
		if !known || err != nil || found[2] == "h" {
			return part
		}
		return fmt.Sprintf("%.0fms", math.Round(count*float64(unit.Milliseconds())))
	}))
}
