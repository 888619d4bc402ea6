package strategy

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/tombola-engine/tombola/domain"
)

// maxProblems keeps the answer to a hopeless file readable.
const maxProblems = 200

// compiler builds a Plan and gathers every problem on the way.
type compiler struct {
	plan     *Plan
	problems []domain.Problem
	payers   map[string]*Prize // the first award that pays or costs in each unit
	badRates bool

	conditions conditionSet
}

// Compile checks a strategy and parses its rules. The error lists every problem.
// The plan can draw once it has a secret.
func Compile(s Strategy) (*Plan, error) { return compile(Rules{Strategy: s, Edition: newestEdition}) }

// Recompile compiles other rules under the plan's edition and zone.
func (p *Plan) Recompile(s Strategy) (*Plan, error) {
	return compile(Rules{Strategy: s, Edition: p.edition, Zone: OffsetsOf(p.Zone), unbounded: p.unbounded})
}

func compile(rules Rules) (*Plan, error) {
	c := compiler{plan: &Plan{Strategy: rules.Strategy, edition: rules.Edition, unbounded: rules.unbounded, byID: map[int64]*Prize{}}, payers: map[string]*Prize{}}
	if c.conditions.patterns = rules.patterns; rules.unbounded {
		c.conditions.liftLimits()
	}
	c.plan.payouts = sync.OnceValue(c.plan.listPayouts)
	c.compileZone(rules.Zone)
	c.compileCampaign()
	if c.compileAwards() {
		c.compileChain()
		c.compileTrees()
		c.checkConditionSteps()
		c.checkConsistency()
	}
	if len(c.problems) > 0 {
		return nil, Refuse(c.problems)
	}
	return c.plan, nil
}

// Refuse is the error for a strategy with problems.
func Refuse(problems []domain.Problem) *domain.Error {
	err := domain.Errorf(domain.Invalid, "invalid_strategy", "the strategy has %d problems", len(problems))
	switch {
	case len(problems) == 1:
		err.Detail = "the strategy has 1 problem"
	case len(problems) >= maxProblems:
		err.Detail, problems = fmt.Sprintf("the strategy has too many problems; here are the first %d", maxProblems), problems[:maxProblems]
	}
	err.Problems = problems
	return err
}

func (c *compiler) problem(path, format string, args ...any) {
	c.problems = append(c.problems, domain.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

func (c *compiler) checkCount(path string, count, most int) bool {
	if count > most {
		c.problem(path, "there are %d; the limit is %d", count, most)
	}
	return count <= most
}

func (c *compiler) checkRange(path string, value *int64, least, most int64) {
	if value != nil && (*value < least || *value > most) {
		c.problem(path, "%d is out of range; expected a whole number from %d to %d", *value, least, most)
	}
}

func (c *compiler) checkID(path string, id int64) {
	if id == 0 {
		c.problem(path, "an id is required: a whole number from 1 to %d", int64(MaxID))
	} else {
		c.checkRange(path, &id, 1, MaxID)
	}
}

var nameForm = regexp.MustCompile(`^[\pL\pN_.-]+$`)

func (c *compiler) checkName(path, name string) {
	if len(name) > MaxNameBytes || !nameForm.MatchString(name) {
		c.problem(path, "%s is not a name; expected 1 to %d bytes of letters, digits, '_', '-' and '.'", quote(name), MaxNameBytes)
	}
}

func (c *compiler) checkText(path, text string) {
	if length := utf8.RuneCountInString(text); length > MaxTextLength {
		c.problem(path, "it is %d characters long; the limit is %d", length, MaxTextLength)
	}
	if !isText(text) {
		c.problem(path, "%v", errNotText)
	}
}

var errNotText = errors.New("it holds control characters or is not UTF-8")

func isText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
}

func parseAwardID(text string) (int64, error) {
	id, isCount := parseCount(text)
	if !isCount {
		return 0, fmt.Errorf("%s is not an award id", quote(strings.TrimSpace(text)))
	}
	return id, nil
}

// CutAward reads the award id that leads the rule_value of a blacklist or a
// consolation, and gives what follows its colon.
func CutAward(value string) (id int64, rest string, err error) {
	before, rest, _ := cutColon(value)
	id, err = parseAwardID(before)
	return id, rest, err
}

// prize finds the award that a rule_value names.
func (c *compiler) prize(text string) (*Prize, error) {
	id, err := parseAwardID(text)
	if err != nil {
		return nil, err
	}
	if c.plan.byID[id] == nil {
		return nil, notAnAward(id)
	}
	return c.plan.byID[id], nil
}

func notAnAward(id int64) error {
	return fmt.Errorf("award %d is not in this strategy (list it under awards, at odds of 0 if it is only a fallback)", id)
}

// chainPool makes a pool of some awards, by their own odds.
func (c *compiler) chainPool(name string, prizes []*Prize) (*Pool, error) {
	seen := map[*Prize]bool{}
	for _, prize := range prizes {
		if seen[prize] {
			return nil, fmt.Errorf("award %d is named twice", prize.ID)
		}
		seen[prize] = true
	}
	if c.badRates { // already reported where they stand
		return &Pool{Name: name}, nil
	}
	pool, err := newPool(name, prizes, decimal.Zero)
	if err != nil {
		return nil, err
	}
	return c.keep(pool), nil
}

func (c *compiler) keep(pool *Pool) *Pool {
	c.plan.Pools = append(c.plan.Pools, pool)
	return pool
}
