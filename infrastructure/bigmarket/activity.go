package bigmarket

import (
	"strings"
	"time"
)

// translateActivity carries the dates. The zone is set without them too, since
// locks count a day's draws.
func (t *translation) translateActivity(zone *time.Location, now time.Time) {
	t.file.Timezone = zone.String()
	rows := t.activities[t.file.ID]
	if rows == nil {
		t.note("", "no activity uses it, so it has no dates")
		return
	}
	column := func(name string) string { return t.only("", "its activity", rows, name) }
	isZero := func(date string) bool { return date == "" || strings.HasPrefix(date, "0000-00-00") }

	if begin := column("begin_date_time"); isZero(begin) {
		t.note("starts_at", "the activity begins at %q, which is no date; left out, so it has begun", begin)
	} else {
		t.file.StartsAt = begin
	}
	if end := column("end_date_time"); isZero(end) {
		t.mark("", "the activity ends at %q, which could mean never or long ago; set ends_at, or leave it out for never", end)
	} else {
		t.file.EndsAt = end
	}
	end, err := time.ParseInLocation(time.DateTime, t.file.EndsAt, zone)
	ended := err == nil && !now.Before(end)
	if ended {
		t.note("ends_at", "the activity has ended, so every draw will be refused")
	}

	switch state := column("state"); {
	case state == "open":
	case strings.EqualFold(state, "open"):
		t.note("", "the activity's state %q is read as open", state)
	case ended:
		t.note("", "the activity's state %q is not carried", state)
	default:
		t.mark("", "the activity's state is %q and not open, but applying this file opens it; make sure that it should take draws", state)
	}
}
