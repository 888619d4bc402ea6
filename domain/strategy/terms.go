package strategy

import (
	"fmt"
	"strings"
)

// Terms is what one award pays and costs, as the rules read it. It is for operators only.
type Terms struct {
	AwardID    int64  `json:"award_id"`
	Title      string `json:"title"`
	AmountFrom string `json:"amount_from,omitempty"`
	AmountTo   string `json:"amount_to,omitempty"`
	AmountStep string `json:"amount_step,omitempty" doc:"Absent for a fixed amount."`
	Cost       string `json:"cost,omitempty"`
	Unit       string `json:"unit,omitempty"`
	Value      string `json:"value,omitempty" doc:"Text for the winner, which is no amount."`
}

// Terms lists what each award pays and costs.
func (p *Plan) Terms() []Terms {
	list := make([]Terms, len(p.Prizes))
	for i, prize := range p.Prizes {
		list[i] = prize.terms()
	}
	return list
}

func (p *Prize) terms() Terms {
	terms := Terms{AwardID: p.ID, Title: p.Title, Unit: p.Unit}
	if p.Pays.IsRange() {
		terms.AmountFrom, terms.AmountTo = p.Pays.Low.String(), p.Pays.High.String()
	}
	if p.Pays.Low < p.Pays.High {
		terms.AmountStep = p.Pays.Step.String()
	}
	if p.Amount != nil || !p.Pays.IsRange() {
		terms.Value = p.Value
	}
	if p.Costs > 0 {
		terms.Cost = p.Costs.String()
	}
	return terms
}

// String is such as "1 to 100 points in steps of 1" or "no amount; costs 4999 CNY".
func (t Terms) String() string {
	inUnit := func(figure string) string { return strings.TrimSpace(figure + " " + t.Unit) }
	text := "no amount"
	switch {
	case t.AmountStep != "":
		text = fmt.Sprintf("%s to %s in steps of %s", t.AmountFrom, inUnit(t.AmountTo), t.AmountStep)
	case t.AmountTo != "":
		text = inUnit(t.AmountTo)
	}
	if t.Value != "" {
		text += "; the text " + quote(t.Value)
	}
	if t.Cost != "" {
		text += "; costs " + inUnit(t.Cost)
	}
	return text
}
