package strategy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// NoLimit is the budget of a unit that has none.
const NoLimit = "unlimited"

// Digits is a decimal as it was written. Its trailing zeros set the steps of a
// range, so JSON carries it as a string.
type Digits string

// Payment is an award's amount as it is written: one figure, or a range.
type Payment struct {
	Min   Digits `json:"min"`
	Max   Digits `json:"max"`
	Fixed Digits `json:"-"`
}

type paymentFields Payment

// MarshalJSON writes a fixed amount bare.
func (p Payment) MarshalJSON() ([]byte, error) {
	if p.Fixed != "" {
		return json.Marshal(p.Fixed)
	}
	return json.Marshal(paymentFields(p))
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *Payment) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		return json.Unmarshal(data, (*paymentFields)(p))
	}
	return json.Unmarshal(data, &p.Fixed)
}

// Budget is the most that may be spent in each unit, as it is written. A bare
// number stands under the empty unit.
type Budget map[string]Digits

// MarshalJSON writes the budget of no unit as a bare number.
func (b Budget) MarshalJSON() ([]byte, error) {
	if bare, found := b[""]; found && len(b) == 1 {
		return Decimal(bare).MarshalJSON()
	}
	return json.Marshal(map[string]Digits(b))
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (b *Budget) UnmarshalJSON(data []byte) error {
	if data[0] == '{' || string(data) == "null" {
		return json.Unmarshal(data, (*map[string]Digits)(b))
	}
	*b = Budget{"": Digits(strings.Trim(string(data), `"`))}
	return nil
}

// In writes an amount with its unit, if it has one.
func (a Amount) In(unit string) string { return strings.TrimSpace(a.String() + " " + unit) }

// Spends is the most that a win at some value takes from the budget, and whether it takes from it at all.
func (p *Prize) Spends(value Value) (most Amount, spends bool) {
	return value.High + p.Costs, value.IsRange() || p.Costs > 0
}

// EverSpends reports whether the award pays an amount or has a cost, on any path.
func (p *Prize) EverSpends() bool { return p.everSpends }

// budgeted reports whether the budget can refuse a win at some value.
func (p *Prize) budgeted(value Value) bool {
	_, spends := p.Spends(value)
	return spends && p.Budget != nil
}

func budgetPath(unit string) string { return strings.TrimSuffix("budget."+unit, ".") }

func (c *compiler) compileBudget() {
	written := c.plan.Strategy.Budget
	c.plan.Budgets = map[string]Amount{}
	if written != nil && len(written) == 0 {
		c.problem("budget", "no unit is named; expected an amount, or one for each unit such as {CNY: 5000}")
	}
	if !c.checkCount("budget", len(written), MaxUnits) {
		return
	}
	for _, unit := range slices.Sorted(maps.Keys(written)) {
		if unit != "" || len(written) > 1 {
			c.checkName(budgetPath(unit), unit)
		}
		if text := string(written[unit]); !strings.EqualFold(narrow(text), NoLimit) {
			c.plan.Budgets[unit] = c.amount(budgetPath(unit), written[unit])
		}
	}
}

func (c *compiler) amount(path string, text Digits) Amount {
	amount, err := ParseAmount(string(text))
	if err != nil {
		c.problem(path, "%s %v; expected an amount such as 5000 or 99.95", quote(string(text)), err)
	}
	return amount
}

// compileMoney reads what an award pays and costs.
func (c *compiler) compileMoney(at string, prize *Prize) {
	if prize.Unit != "" {
		c.checkName(at+".unit", prize.Unit)
	}
	if limit, limited := c.plan.Budgets[prize.Unit]; limited {
		prize.Budget = &limit
	}
	if prize.Cost != "" {
		prize.Costs = c.amount(at+".cost", prize.Cost)
	}
	var err error
	switch prize.Pays, err = parseValue(prize.Value); {
	case err != nil:
		c.problem(at+".value", "%v", err)
	case prize.Amount == nil:
		if c.hidesMoney(prize, prize.Pays) {
			c.problem(at+".value", "%s is text, which no budget or report counts; if it is money, write it as amount; if it is not, add cost: 0", quote(prize.Value))
		}
	case prize.Pays.IsRange():
		c.problem(at+".value", "the range %s and amount both say what is paid; keep amount", quote(prize.Value))
	default:
		prize.Pays = c.payment(at+".amount", *prize.Amount)
		prize.Pays.Text = prize.Value
	}
	c.notePayment(prize, prize.Pays)
}

func (c *compiler) payment(at string, written Payment) Value {
	if written.Fixed != "" {
		return fixedValue(c.amount(at, written.Fixed))
	}
	if written.Min == "" || written.Max == "" {
		c.problem(at, "expected a number such as 50, or a range such as {min: 1, max: 100}")
		return fixedValue(0)
	}
	before := len(c.problems)
	value := Value{Low: c.amount(at+".min", written.Min), High: c.amount(at+".max", written.Max), Step: stepOf(string(written.Min), string(written.Max))}
	if value.Low > value.High && len(c.problems) == before {
		c.problem(at, "the range runs backwards: min is %s and max is %s", value.Low, value.High)
	}
	return value
}

// valueOf is what a rule pays a prize at: the given value, or else the prize's own.
func (c *compiler) valueOf(prize *Prize, text string) (Value, error) {
	if text == "" {
		return prize.Pays, nil
	}
	value, err := parseValue(text)
	switch amount, notAmount := ParseAmount(text); {
	case err != nil || value.IsRange():
	case notAmount == nil && (prize.Amount != nil || prize.Unit != ""):
		value = fixedValue(amount)
	case prize.Amount != nil && moneyForm.MatchString(narrow(text)):
		err = fmt.Errorf("%s is neither an amount nor a range; expected plain digits, such as 50 or 1,100", quote(text))
	case prize.Amount != nil: // other text leaves the amount as it is
		value.Low, value.High, value.Step = prize.Pays.Low, prize.Pays.High, prize.Pays.Step
	case c.hidesMoney(prize, value):
		err = fmt.Errorf("%s is text, which no budget or report counts; if it is money, give award %d an amount; if it is not, add cost: 0 to that award", quote(text), prize.ID)
	}
	c.notePayment(prize, value)
	return value, err
}

// moneyForm is text that a reader takes for a sum or a range of sums.
var moneyForm = regexp.MustCompile(`^(\p{Sc}|[A-Z]{3} )? ?\.?\d[\d.,'’_ ]*([-–~] ?\d[\d., ]*)?(\p{Sc}| [A-Z]{3}|元|块|円|积分|(?i:points?|yuan|dollars?|euros?))?$`)

// hidesMoney tells a value that looks like a sum, in a strategy that counts sums, and would not be counted.
func (c *compiler) hidesMoney(prize *Prize, value Value) bool {
	counts := c.plan.Strategy.Budget != nil || prize.Unit != ""
	return c.plan.edition >= unitsEdition && counts && prize.Cost == "" && !value.IsRange() && moneyForm.MatchString(narrow(value.Text))
}

func (c *compiler) notePayment(prize *Prize, value Value) {
	if _, spends := prize.Spends(value); spends {
		prize.everSpends, c.payers[prize.Unit] = true, cmp.Or(c.payers[prize.Unit], prize)
	}
}

// checkUnits holds the budget and the units that are paid against each other.
func (c *compiler) checkUnits() {
	budget, spelt := c.plan.Strategy.Budget, map[string]string{}
	c.plan.Units = slices.Sorted(maps.Keys(c.payers))
	if len(c.plan.Units) > MaxUnits {
		c.problem("awards", "%d units are paid; the limit is %d", len(c.plan.Units), MaxUnits)
		return
	}
	before := len(c.problems)
	for _, unit := range c.plan.Units {
		payer := c.payers[unit]
		_, covered := budget[unit]
		switch other, twice := spelt[strings.ToLower(unit)]; {
		case twice:
			c.problem(fmt.Sprintf("awards[%d].unit", payer.Position-1), "%s and %s would be counted apart; spell the unit one way", quote(other), quote(unit))
		case budget == nil || covered:
		case unit == "":
			c.problem(fmt.Sprintf("awards[%d]", payer.Position-1), "award %d pays in no unit, and the budget is by unit; give it a unit", payer.ID)
		default:
			c.problem("budget", "award %d pays in %s, which the budget does not name; expected an entry such as {%s: 5000} or {%[3]s: %s}", payer.ID, quote(unit), unit, NoLimit)
		}
		spelt[strings.ToLower(unit)] = unit
	}
	for _, unit := range slices.Sorted(maps.Keys(budget)) {
		switch {
		case c.payers[unit] != nil || len(c.problems) > before:
		case unit == "":
			c.problem("budget", "a budget caps amounts, but no award pays one; give an award an amount or a cost")
		default:
			c.problem(budgetPath(unit), "no award pays in %s; give one that unit, or remove the entry", quote(unit))
		}
	}
}

// Written gives an award's amount in plain digits, with the places that set its steps.
func (p *Prize) Written() Payment {
	places := amountPlaces - int32(math.Round(math.Log10(float64(p.Pays.Step))))
	plain := func(a Amount) Digits { return Digits(decimal.New(int64(a), -amountPlaces).StringFixed(places)) }
	if p.Amount.Fixed != "" {
		return Payment{Fixed: Digits(p.Pays.High.String())}
	}
	return Payment{Min: plain(p.Pays.Low), Max: plain(p.Pays.High)}
}
