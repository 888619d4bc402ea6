package strategy_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
)

const oneAward = "\nawards: [{id: 1, title: A, weight: 1}]"

// nextChance draws if the player may, and otherwise gives when they can.
func (r *rig) nextChance(moment string) string {
	r.at(moment)
	turn := r.turn("ada", "")
	refusal, refused := errors.AsType[*domain.Error](r.plan.CheckAllowance(turn.Player, r.now, 1, 0))
	switch {
	case !refused:
		r.outcome("ada", "")
		return "drew"
	case refusal.RetryAt.IsZero():
		return "never"
	}
	return refusal.RetryAt.UTC().Format(time.RFC3339)
}

func TestAllowancesResetInTheStrategysZone(t *testing.T) {
	for settings, steps := range map[string][][2]string{
		"timezone: America/New_York\nlimits: {day: 1}": { // a day of 23 hours
			{"2027-03-14T05:00:00Z", "drew"}, {"2027-03-15T03:59:59Z", "2027-03-15T04:00:00Z"}, {"2027-03-15T04:00:00Z", "drew"},
		},
		"timezone: America/Havana\nlimits: {day: 1}": { // a day with no midnight
			{"2027-03-13T12:00:00Z", "drew"}, {"2027-03-14T04:59:59Z", "2027-03-14T05:00:00Z"}, {"2027-03-14T05:00:00Z", "drew"},
		},
		"limits: {day: 1, month: 2, total: 3}": {
			{"2027-01-01T00:00:00Z", "drew"}, {"2027-01-02T00:00:00Z", "drew"}, {"2027-01-02T00:00:01Z", "2027-02-01T00:00:00Z"},
			{"2028-01-02T00:00:00Z", "drew"}, {"2029-01-02T00:00:00Z", "never"},
		},
		"limits: {day: 1}\nends_at: 2027-01-02T00:00:00Z": {{"2027-01-01T00:00:00Z", "drew"}, {"2027-01-01T00:00:01Z", "never"}},
	} {
		r := newRig(t, settings+oneAward)
		for _, step := range steps {
			assert.Equal(t, step[1], r.nextChance(step[0]), "%s at %s", settings, step[0])
		}
	}
}

func pacedDay(mode string, stock int) string {
	return fmt.Sprintf("starts_at: 2027-02-01T00:00:00Z\nends_at: 2027-02-02T00:00:00Z\nawards: [{id: 1, title: A, weight: 1, stock: %d, release: %s}]", stock, mode)
}

func TestARandomReleaseHasNoRushAndNoPattern(t *testing.T) {
	r := newRig(t, pacedDay("random", 240))
	var wins, firstMinutes int
	offsets := map[int]bool{}
	for second := range 86_400 {
		r.now = r.plan.StartsAt.Add(time.Duration(second)*time.Second + 999*time.Millisecond)
		if r.wonWith("ada", "") == 0 {
			continue
		}
		require.Equal(t, wins, second/360, "each unit is won inside its own six minutes")
		wins++
		offsets[second%360] = true
		if second%3600 < 60 {
			firstMinutes++
		}
	}
	assert.Equal(t, 240, wins)
	withinFiveSigma(t, firstMinutes, 240, 1.0/60)
	assert.Greater(t, len(offsets), 140, "about 175 of the 360 offsets are expected")

	other, differs := r.plan.WithSecret([]byte("another")), false
	for minute := range 1440 {
		at := r.plan.StartsAt.Add(time.Duration(minute) * time.Minute)
		differs = differs || other.Withheld(other.Prize(1), at) != r.plan.Withheld(r.plan.Prize(1), at)
	}
	assert.True(t, differs, "the moments come from the secret")
}

func TestUnclaimedMomentsAreCarriedForward(t *testing.T) {
	r := newRig(t, pacedDay("even", 24))
	r.at("2027-02-01T05:59:59Z")
	assert.Len(t, drawsThatGave(1, r.run("ada", 20)), 6)
	r.at("2027-02-01T06:00:00Z")
	assert.Len(t, drawsThatGave(1, r.run("ada", 20)), 1)
}

func released(plan *strategy.Plan, at time.Time) int64 {
	return *plan.Prize(1).Stock - plan.Withheld(plan.Prize(1), at)
}

func TestMendingASlipReleasesNoBacklog(t *testing.T) {
	for _, release := range []string{"even", "random"} {
		right := pacedDay(release, 240)
		for slip, wrong := range map[string]string{
			"the year":  strings.Replace(right, "starts_at: 2027", "starts_at: 2026", 1),
			"the end":   strings.Replace(right, "ends_at: 2027-02-02T00", "ends_at: 2027-02-01T01", 1),
			"the stock": pacedDay(release, 24000),
			"no award":  "awards: [{id: 2, title: B, weight: 1}]",
		} {
			r := newRig(t, right)
			r.taken[1] = 7
			mended := r.assemble(r.plan, r.assemble(newRig(t, wrong).plan, newRig(t, wrong).plan)).WithSecret([]byte("next"))
			assert.EqualValues(t, 7, released(mended, r.now), "%s: %s", release, slip)
			assert.InDelta(t, 7+233/2, released(mended, r.now.Add(6*time.Hour)), 1, "%s: %s", release, slip)
			assert.EqualValues(t, 240, released(mended, mended.EndsAt.Add(-time.Millisecond)), "%s: %s", release, slip)
		}
	}
}

// Each assembly has a new secret, so the moments are rolled again.
func TestAssemblingAgainNeitherHastensNorTakesBackARandomRelease(t *testing.T) {
	const campaigns = 300
	r := newRig(t, pacedDay("random", 1))
	outBy := map[int]int{}
	for campaign := range campaigns {
		plan, out := r.plan.WithSecret(fmt.Append(nil, campaign)), int64(0)
		for _, hour := range []int{6, 6, 6, 6, 12, 12, 18} {
			r.now = plan.StartsAt.Add(time.Duration(hour) * time.Hour)
			before := released(plan, r.now)
			require.GreaterOrEqual(t, before, out)
			plan, out = r.assemble(r.plan, plan).WithSecret(fmt.Append(nil, campaign, " ", plan.Version)), before
			require.Equal(t, before, released(plan, r.now))
			if hour == 18 {
				outBy[18] += int(out)
				outBy[21] += int(released(plan, r.now.Add(3*time.Hour)))
			}
		}
		require.EqualValues(t, 1, released(plan, plan.EndsAt.Add(-time.Millisecond)))
	}
	for hour, out := range outBy {
		withinFiveSigma(t, out, campaigns, float64(hour)/24)
	}
}

func TestARestockIsSpreadOverTheTimeThatIsLeft(t *testing.T) {
	r := newRig(t, pacedDay("even", 24))
	r.at("2027-02-01T11:30:00Z")
	follow := func(previous *strategy.Plan, stock int) *strategy.Plan {
		return r.assemble(newRig(t, pacedDay("even", stock)).plan, previous)
	}

	unchanged := follow(follow(r.plan, 24), 24)
	assert.EqualValues(t, 12, released(unchanged, r.now), "assembling again releases nothing")
	restocked := follow(unchanged, 1012)
	assert.EqualValues(t, 12, released(restocked, r.now), "nor does an edit")
	assert.EqualValues(t, 13, released(restocked, r.now.Add(45*time.Second)))
	assert.EqualValues(t, 1012, released(restocked, restocked.EndsAt.Add(-time.Millisecond)))
}

func TestAPlayerSurvivesStorage(t *testing.T) {
	r := newRig(t, "limits: {day: 7}\n"+oddsFile("weight", "1", "1", "1"))
	r.run("ada", 300)
	stored := r.players["ada"].Encode()
	decoded, err := strategy.DecodePlayer(stored)
	require.NoError(t, err)
	assert.Equal(t, *r.players["ada"], decoded)
	_, err = strategy.DecodePlayer(stored[:len(stored)-1])
	assert.Error(t, err)
}
