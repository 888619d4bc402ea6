package strategy

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"
)

// Player is all that the rules know of one player's past in one strategy. Each
// request stores it anew, so a draw never reads more than the last record.
type Player struct {
	Draws       int64
	LastAt      int64 // epoch milliseconds of the last draw
	GrantsSpent int64
	today       int64 // draws on the day of LastAt
	freeDay     int64 // free draws on that day
	freeMonth   int64 // and in that month
	pitySince   int64 // counts of pity that began up to this version have been started
	wins        []wins
}

// wins has a count of 0 where lastDraw is only the start of a count of pity.
type wins struct{ award, count, lastDraw int64 }

// PlayerAfter is a player who has won nothing in some draws, of which today
// fell on the day of at. It stands for everybody at that stage in a table of odds.
func PlayerAfter(draws, today int64, at time.Time) *Player {
	return &Player{Draws: draws, LastAt: at.UnixMilli(), today: today, pitySince: math.MaxInt64}
}

func (p *Player) find(award int64) (int, bool) {
	return slices.BinarySearchFunc(p.wins, award, func(w wins, id int64) int { return cmp.Compare(w.award, id) })
}

// Wins is how often the player has won an award.
func (p *Player) Wins(award int64) int64 {
	if i, found := p.find(award); found {
		return p.wins[i].count
	}
	return 0
}

// DrawsWithout is how many draws in a row have not given an award.
func (p *Player) DrawsWithout(award int64) int64 {
	if i, found := p.find(award); found {
		return p.Draws - p.wins[i].lastDraw
	}
	return p.Draws
}

// Clone gives a player that can draw without changing this one.
func (p *Player) Clone() Player {
	clone := *p
	clone.wins = slices.Clone(p.wins)
	return clone
}

// At is the moment of the player's next draw. It never runs backwards, so an
// instance whose clock is behind cannot reopen yesterday's allowance.
func (p *Player) At(now time.Time) time.Time {
	return time.UnixMilli(max(now.UnixMilli(), p.LastAt))
}

// asOf gives the player with the counts of any finished day or month at zero.
func (p *Player) asOf(at time.Time, zone *time.Location) Player {
	current := *p
	if p.Draws == 0 || at.UnixMilli() == p.LastAt {
		return current
	}
	year, month, day := at.In(zone).Date()
	lastYear, lastMonth, lastDay := time.UnixMilli(p.LastAt).In(zone).Date()
	newMonth := year != lastYear || month != lastMonth
	if newMonth {
		current.freeMonth = 0
	}
	if newMonth || day != lastDay {
		current.today, current.freeDay = 0, 0
	}
	return current
}

// startPity starts the counts of the awards that have gained pity since the
// player's last draw. It leaves other copies of the player as they are.
func (p *Player) startPity(plan *Plan) {
	if p.pitySince >= plan.pitySince {
		return
	}
	p.wins = slices.Clone(p.wins)
	for _, prize := range plan.pity {
		if prize.pitySince > p.pitySince && p.Draws > 0 {
			p.winsOf(prize.ID).lastDraw = p.Draws
		}
	}
	p.pitySince = plan.pitySince
}

func (p *Player) winsOf(award int64) *wins {
	i, found := p.find(award)
	if !found {
		p.wins = slices.Insert(p.wins, i, wins{award: award})
	}
	return &p.wins[i]
}

func (p *Player) count(at time.Time, free bool, won *Prize) {
	p.Draws++
	p.today++
	p.LastAt = at.UnixMilli()
	if free {
		p.freeDay++
		p.freeMonth++
	} else {
		p.GrantsSpent++
	}
	if won != nil {
		wins := p.winsOf(won.ID)
		wins.count, wins.lastDraw = wins.count+1, p.Draws
	}
}

// The formats of a stored player. The second adds pitySince, and is used only where that is set.
const (
	plainPlayer = 1
	pityPlayer  = 2
)

// Encode packs the player as a format byte and a run of varints.
func (p *Player) Encode() []byte {
	data := append(make([]byte, 0, 24+6*len(p.wins)), plainPlayer)
	put := func(numbers ...int64) {
		for _, number := range numbers {
			data = binary.AppendUvarint(data, uint64(number))
		}
	}
	put(p.Draws, p.LastAt, p.GrantsSpent, p.today, p.freeDay, p.freeMonth)
	if p.pitySince != 0 {
		data[0] = pityPlayer
		put(p.pitySince)
	}
	for _, w := range p.wins {
		put(w.award, w.count, w.lastDraw)
	}
	return data
}

// DecodePlayer reads what Encode wrote.
func DecodePlayer(data []byte) (Player, error) {
	var p Player
	var format byte
	if len(data) > 0 {
		format, data = data[0], data[1:]
	}
	sound := format == plainPlayer || format == pityPlayer
	get := func(numbers ...*int64) {
		for _, number := range numbers {
			value, size := binary.Uvarint(data)
			sound = sound && size > 0
			*number, data = int64(value), data[max(size, 0):]
		}
	}
	get(&p.Draws, &p.LastAt, &p.GrantsSpent, &p.today, &p.freeDay, &p.freeMonth)
	if format == pityPlayer {
		get(&p.pitySince)
	}
	p.wins = make([]wins, 0, len(data)/3+1)
	for sound && len(data) > 0 {
		var w wins
		get(&w.award, &w.count, &w.lastDraw)
		sound = sound && (len(p.wins) == 0 || p.wins[len(p.wins)-1].award < w.award) // or a search would miss a win
		p.wins = append(p.wins, w)
	}
	if !sound {
		return Player{}, errors.New("a stored player state is damaged or from a newer release")
	}
	return p, nil
}
