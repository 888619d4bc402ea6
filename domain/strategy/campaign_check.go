package strategy

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // a day must begin at the same moment on a host without zone files
)

// compileCampaign reads the settings of the strategy as a whole.
func (c *compiler) compileCampaign() {
	plan, s := c.plan, c.plan.Strategy
	c.checkID("id", s.ID)
	c.checkText("name", s.Name)

	var err error
	if plan.Zone, err = time.LoadLocation(s.Timezone); err != nil || s.Timezone == "Local" {
		c.problem("timezone", "%s is not a time zone; expected an IANA name such as Asia/Shanghai", quote(s.Timezone))
		plan.Zone = time.UTC
	}
	plan.StartsAt = c.moment("starts_at", s.StartsAt)
	plan.EndsAt = c.moment("ends_at", s.EndsAt)
	switch {
	case plan.EndsAt.IsZero():
	case !strings.Contains(narrow(s.EndsAt), ":"):
		c.problem("ends_at", "%s could mean the start or the end of that day; write %s 00:00 to stop before it, or %s 00:00 to include it",
			quote(s.EndsAt), plan.EndsAt.Add(time.Hour).Format(time.DateOnly), plan.EndsAt.Add(36*time.Hour).Format(time.DateOnly))
	case !plan.EndsAt.After(plan.StartsAt):
		c.problem("ends_at", "the strategy ends before it starts; expected a moment after %s", s.StartsAt)
	}
	if limits := s.Limits; limits != nil {
		c.checkRange("limits.day", limits.Day, 0, MaxStock)
		c.checkRange("limits.month", limits.Month, 0, MaxStock)
		c.checkRange("limits.total", limits.Total, 0, MaxStock)
		if *limits == (Limits{}) {
			c.problem("limits", "no limit is set; expected day, month or total")
		}
	}
	if s.Budget != "" {
		budget, err := ParseAmount(string(s.Budget))
		if err != nil {
			c.problem("budget", "%s %v; expected an amount such as 5000 or 99.95", quote(string(s.Budget)), err)
		}
		plan.Budget = &budget
	}
	if s.Webhook != "" {
		if err := CheckWebhook(s.Webhook); err != nil {
			c.problem("webhook", "%v", err)
		}
	}
}

// momentForm takes a year-first date as people type it, then a time and an offset.
var momentForm = regexp.MustCompile(
	`(?i)^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[T 日]\s*(\d\d?:\d\d)(:\d\d(?:\.\d{1,9})?)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$`)

var plainOffset = strings.NewReplacer(":", "", "UTC", "Z", "GMT", "Z")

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
	part := momentForm.FindStringSubmatch(narrow(text))
	if part == nil {
		return refuse("is not a date with its year first")
	}
	clock, seconds, offset := cmp.Or(part[4], "00:00"), cmp.Or(part[5], ":00"), plainOffset.Replace(strings.ToUpper(part[6]))
	layout, written := "2006-1-2 15:04:05", part[1]+"-"+part[2]+"-"+part[3]+" "+clock+seconds
	wall, err := time.Parse(layout, written)
	if err != nil || wall.Year() < 1970 {
		return refuse("is not a date from 1970 on")
	}
	if offset != "" {
		at, err := time.Parse(layout+"Z0700"[:max(len(offset), 3)], written+offset)
		if err != nil {
			return refuse("has an impossible offset")
		}
		return at.Truncate(time.Millisecond)
	}
	at, _ := time.ParseInLocation(layout, written, c.plan.Zone)
	shows := func(t time.Time) bool { return t.Format(layout) == wall.Format(layout) }
	repeats := func(shift time.Duration) bool { return shows(at.Add(shift)) || shows(at.Add(-shift)) }
	if !shows(at) || repeats(time.Hour) || repeats(30*time.Minute) {
		return refuse("is skipped or repeated by daylight saving in " + c.plan.Zone.String() + ", so it needs an offset")
	}
	return at.Truncate(time.Millisecond)
}
