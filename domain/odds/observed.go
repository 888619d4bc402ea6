package odds

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// DriftBelow is the p-value under which a version is said to drift. It is low
// because operators look again and again.
const DriftBelow = 1e-4

// leastExpected is the smallest cell that the chi-squared test is trusted with,
// so far out in its tail.
const leastExpected = 25

// Tally counts the draws whose roll in Pool landed on Picked and gave Award.
// Pool is empty for draws without a roll, and an award of 0 is no win.
type Tally struct {
	Pool          string
	Picked, Award int64
	Draws         int64
}

// Observed holds a version's draws against its odds.
type Observed struct {
	Version  int64          `json:"version"`
	Draws    int64          `json:"draws"`
	Unrolled int64          `json:"unrolled" doc:"Draws that the blacklist, a gate or pity decided without a roll."`
	Verdict  string         `json:"verdict" enum:"no_rolls,consistent,drift"`
	PValue   float64        `json:"p_value" doc:"At most this share of fair campaigns would stray as far. Under 0.0001 is drift."`
	Awards   []ObservedPick `json:"awards" doc:"Over all pools."`
	Pools    []ObservedPool `json:"pools"`
}

// ObservedPool is the rolls that were made in one pool.
type ObservedPool struct {
	Pool   string         `json:"pool"`
	Rolls  int64          `json:"rolls"`
	PValue float64        `json:"p_value"`
	Awards []ObservedPick `json:"awards"`
}

// ObservedPick is how often the roll landed on one outcome, and what came of it.
type ObservedPick struct {
	AwardID  *int64  `json:"award_id" doc:"Null for no win."`
	Title    string  `json:"title"`
	Expected float64 `json:"expected" doc:"Rolls that should land on it."`
	Observed int64   `json:"observed" doc:"Rolls that did."`
	Diverted int64   `json:"diverted" doc:"Of those, draws that ended otherwise: sold out, locked or capped."`
	Given    int64   `json:"given" doc:"Draws that ended with it, by any path."`
}

// Observe tests where the rolls landed, pool by pool. Stock, locks and caps act
// after the roll, so none of them can look like drift.
func Observe(plan *strategy.Plan, tallies []Tally) Observed {
	result := Observed{Version: plan.Version, Verdict: "no_rolls", PValue: 1, Pools: []ObservedPool{}}
	byPool, all := map[string][]Tally{}, picks{}
	for _, tally := range tallies {
		byPool[tally.Pool] = append(byPool[tally.Pool], tally)
		result.Draws += tally.Draws
		all.count(tally)
	}
	for _, pool := range plan.Pools {
		if len(byPool[pool.Name]) > 0 {
			result.Pools = append(result.Pools, observePool(plan, pool, byPool[pool.Name], all))
		}
		delete(byPool, pool.Name)
	}
	for _, tally := range byPool[""] {
		result.Unrolled += tally.Draws
	}
	for _, pool := range result.Pools {
		result.Verdict, result.PValue = "consistent", min(result.PValue, pool.PValue*float64(len(result.Pools)))
	}
	if delete(byPool, ""); len(byPool) > 0 { // rolls in a pool that the version does not have
		result.PValue = 0
	}
	if result.PValue < DriftBelow {
		result.Verdict = "drift"
	}
	for _, prize := range plan.Prizes {
		all.of(prize.ID)
	}
	result.Awards = all.list(plan)
	return result
}

func observePool(plan *strategy.Plan, pool *strategy.Pool, tallies []Tally, all picks) ObservedPool {
	result, here := ObservedPool{Pool: pool.Name}, picks{}
	for _, tally := range tallies {
		result.Rolls += tally.Draws
		here.count(tally)
	}
	var cells []cell
	strays := result.Rolls
	for _, entry := range pool.Entries {
		var id int64
		if entry.Prize != nil {
			id = entry.Prize.ID
		}
		pick, share := here.of(id), float64(entry.Weight)/float64(pool.Total())
		pick.Expected = share * float64(result.Rolls)
		all.of(id).Expected += pick.Expected
		cells = append(cells, cell{share, float64(pick.Observed)})
		strays -= pick.Observed
	}
	if strays == 0 { // a roll that landed on no entry is impossible, and leaves the p-value at 0
		result.PValue = fit(cells, float64(result.Rolls))
	}
	result.Awards = here.list(plan)
	return result
}

// picks is by award, with 0 for no win.
type picks map[int64]*ObservedPick

func (p picks) of(award int64) *ObservedPick {
	if p[award] == nil {
		p[award] = &ObservedPick{}
	}
	return p[award]
}

func (p picks) count(tally Tally) {
	p.of(tally.Award).Given += tally.Draws
	if tally.Pool == "" {
		return
	}
	p.of(tally.Picked).Observed += tally.Draws
	if tally.Award != tally.Picked {
		p.of(tally.Picked).Diverted += tally.Draws
	}
}

func (p picks) list(plan *strategy.Plan) (list []ObservedPick) {
	for _, prize := range plan.Prizes {
		if pick := p[prize.ID]; pick != nil {
			pick.AwardID, pick.Title = name(prize)
			list = append(list, *pick)
		}
	}
	if noWin := p[0]; noWin != nil {
		list = append(list, *noWin)
	}
	return list
}

type cell struct{ share, observed float64 }

// fit gives a p-value for the rolls of one pool. An exact binomial test of each
// entry sees one award that strays, however rare; a chi-squared test sees many
// that each stray a little. Each gets half of the risk of a false alarm.
func fit(cells []cell, rolls float64) float64 {
	if len(cells) == 1 {
		return 1
	}
	single := 1.0
	for _, c := range cells {
		single = min(single, c.binomial(rolls)*float64(len(cells)))
	}
	return min(2*single, 2*chiSquared(cells, rolls), 1)
}

// binomial is twice the smaller tail.
func (c cell) binomial(rolls float64) float64 {
	// So near the mean there is nothing to find, and RegIncBeta fails to converge
	// there from some hundreds of millions of rolls.
	if expected := c.share * rolls; math.Abs(c.observed-expected) <= math.Sqrt(expected*(1-c.share)) {
		return 1
	}
	atLeast, atMost := 1.0, 1.0
	if c.observed > 0 {
		atLeast = mathext.RegIncBeta(c.observed, rolls-c.observed+1, c.share)
	}
	if c.observed < rolls {
		atMost = mathext.RegIncBeta(rolls-c.observed, c.observed+1, 1-c.share)
	}
	return 2 * min(atLeast, atMost)
}

// chiSquared merges the rarest entries until each cell expects enough.
func chiSquared(cells []cell, rolls float64) float64 {
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(a.share, b.share) })
	var merged []cell
	var open cell
	for _, c := range cells {
		if open = (cell{open.share + c.share, open.observed + c.observed}); open.share*rolls >= leastExpected {
			merged, open = append(merged, open), cell{}
		}
	}
	if len(merged) < 2 {
		return 1
	}
	merged[0] = cell{merged[0].share + open.share, merged[0].observed + open.observed}
	statistic := 0.0
	for _, c := range merged {
		expected := c.share * rolls
		statistic += (c.observed - expected) * (c.observed - expected) / expected
	}
	return distuv.ChiSquared{K: float64(len(merged) - 1)}.Survival(statistic)
}
