package strategy

// Branch is one way that a draw can go: Weight out of Total rolls end in Outcome.
type Branch struct {
	Weight, Total uint64
	Outcome       Outcome
}

// Foresee runs a draw once for every entry that its roll could land on, through
// the very rules that Play uses. It changes nothing, so supply must only look.
func (p *Plan) Foresee(turn Turn, supply Supply) ([]Branch, error) {
	var branches []Branch
	for roll := uint64(0); ; {
		branch := Branch{Weight: 1, Total: 1}
		d := p.begin(turn, supply, &branch.Outcome)
		d.roll = func(pool *Pool) uint64 {
			branch.Weight, branch.Total = pool.Entries[len(branches)].Weight, pool.Total()
			return roll
		}
		if d.decide(); d.err != nil {
			return nil, d.err
		}
		branches = append(branches, branch)
		if roll += branch.Weight; roll == branch.Total {
			return branches, nil
		}
	}
}

// Plenty is a supply that never runs out.
type Plenty struct{}

// Take always finds a unit.
func (Plenty) Take(*Prize, int64) (int64, error) { return 1, nil }

// Affords always agrees.
func (Plenty) Affords(*Prize, Amount) bool { return true }
