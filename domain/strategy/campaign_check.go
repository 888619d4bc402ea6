package strategy

import (
	"strings"
	"time"
)

// compileCampaign reads the settings of the strategy as a whole.
func (c *compiler) compileCampaign() {
	plan, s := c.plan, c.plan.Strategy
	c.checkID("id", s.ID)
	c.checkText("name", s.Name)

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
	c.compileBudget()
	if s.Webhook != "" {
		if err := CheckWebhook(s.Webhook); err != nil {
			c.problem("webhook", "%v", err)
		}
	}
}
