package strategy

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // a day must begin at the same moment on a host without zone files
)

const maxWebhookBytes = 2048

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
	if !plan.EndsAt.IsZero() && !plan.EndsAt.After(plan.StartsAt) {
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
		// The message leaves the URL out, since it may hold a token.
		target, err := url.Parse(s.Webhook)
		if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" || len(s.Webhook) > maxWebhookBytes {
			c.problem("webhook", "expected an http or https URL of at most %d bytes", maxWebhookBytes)
		}
	}
}

// momentForm takes a year-first date as people type it, then a time and an offset.
var momentForm = regexp.MustCompile(
	`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[Tt ]\s*(\d\d?:\d\d)(:\d\d(?:\.\d{1,9})?)?\s*([Zz]|[+-]\d\d(?::?\d\d)?)?)?$`)

// moment reads a date. Without an offset it is in the strategy's zone.
func (c *compiler) moment(path, text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	refuse := func(why string) time.Time {
		c.problem(path, "%s %s; expected the form 2027-02-01T09:00:00+08:00, or 2027-02-01 09:00 in the strategy's zone", quote(text), why)
		return time.Time{}
	}
	part := momentForm.FindStringSubmatch(narrow(text))
	if part == nil || len(text) > MaxNameBytes {
		return refuse("is not a date")
	}
	clock, seconds, offset := cmp.Or(part[4], "00:00"), cmp.Or(part[5], ":00"), strings.ToUpper(strings.ReplaceAll(part[6], ":", ""))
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
	if !shows(at) || shows(at.Add(time.Hour)) || shows(at.Add(-time.Hour)) {
		return refuse("is skipped or repeated by daylight saving in " + c.plan.Zone.String() + ", so it needs an offset")
	}
	return at.Truncate(time.Millisecond)
}
