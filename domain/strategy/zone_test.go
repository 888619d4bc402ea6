package strategy_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategy"
)

const anAward = "\nawards: [{id: 1, title: A, weight: 1}]"

func TestAVersionCarriesItsZone(t *testing.T) {
	for _, name := range []string{"Asia/Shanghai", "America/New_York", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Kathmandu", "Europe/Dublin", "Etc/GMT+5", "UTC"} {
		r := newRig(t, "timezone: "+name+anAward)
		pinned := r.assemble(r.plan, nil).Zone
		assert.Equal(t, name, pinned.String())
		for at := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC); at.Year() < 2060; at = at.Add(7 * time.Hour) {
			_, want := at.In(r.plan.Zone).Zone()
			if _, got := at.In(pinned).Zone(); got != want {
				require.Equal(t, want, got, "%s at %s", name, at)
			}
		}
	}
}

func TestAVersionNeedsNoZoneFile(t *testing.T) {
	r := newRig(t, "timezone: Asia/Shanghai\nstarts_at: 2027-02-01"+anAward)
	version, err := strategy.NewVersion(r.plan, nil, nil, r.now)
	require.NoError(t, err)
	version.Rules = bytes.Replace(version.Rules, []byte("Asia/Shanghai"), []byte("Asia/Unknown_Here"), 1)
	plan, err := version.Plan()
	require.NoError(t, err)
	assert.Equal(t, "2027-01-31T16:00:00Z", plan.StartsAt.UTC().Format(time.RFC3339))

	// Rules of edition 1 carry none, and take the exporter's.
	old := strategy.Version{Rules: []byte(`{"edition":1,"strategy":{"id":1,"timezone":"Asia/Tokyo","starts_at":"2027-02-01","awards":[{"id":1,"title":"A","weight":1}]}}`)}
	old.Zone = strategy.ZoneToSupply(old.Rules)
	old.Rules = bytes.Replace(old.Rules, []byte("Asia/Tokyo"), []byte("Asia/Unknown_Here"), 1)
	plan, err = old.Plan()
	require.NoError(t, err)
	assert.Equal(t, "2027-01-31T15:00:00Z", plan.StartsAt.UTC().Format(time.RFC3339))
}

func TestAZoneThatDependsOnTheMachineIsRefused(t *testing.T) {
	for _, name := range []string{"localtime", "Local", "posixrules", "right/UTC", "posix/Asia/Shanghai", "Factory", "./Asia/Shanghai"} {
		assert.Contains(t, refusal(t, "timezone: "+name+anAward), "is not a time zone", name)
	}
}

func TestADateOrALengthOfTimeIsReadAsPeopleWriteIt(t *testing.T) {
	for _, text := range []string{
		"1 Feb 2027 00:00", "01-Feb-2027 00:00", "1st February 2027, 0:00", "Feb 1, 2027 12:00 AM", "february 1 2027 at 12:00am", "2027-01-31 24:00", "31 Jan 2027 24:00:00 +08:00",
	} {
		plan := newRig(t, "timezone: Asia/Shanghai\nends_at: "+text+anAward).plan
		assert.Equal(t, "2027-01-31T16:00:00Z", plan.EndsAt.UTC().Format(time.RFC3339), text)
	}
	for _, text := range []string{"30 Feb 2027 00:00", "1 Foo 2027 00:00", "2027-01-31 24:01", "1 Feb 27 00:00", "2027-01-31 13:00 PM", "1 Feb 2027"} {
		assert.Contains(t, refusal(t, "ends_at: "+text+anAward), "ends_at", text)
	}
	for _, text := range []string{"3d", "3 days", "3D", "72H", "2d 24h", "3天", "4320 minutes", "71h60m", "2.5d12h"} {
		assert.Equal(t, 72*time.Hour, newRig(t, "awards: [{id: 1, title: A, weight: 1, claim_within: "+text+"}]").plan.Prize(1).ClaimFor, text)
	}
	for _, text := range []string{"3", "3M", "1 month", "99999999999w"} {
		assert.Contains(t, refusal(t, "awards: [{id: 1, title: A, weight: 1, claim_within: "+text+"}]"), "length of time", text)
	}
	paced := newRig(t, "starts_at: 2027-02-01\nends_at: 2027-02-02 00:00\nawards: [{id: 1, title: A, weight: 1, stock: 2, release: EVEN}]")
	assert.Equal(t, strategy.ReleaseEven, paced.plan.Prize(1).Release)
}
