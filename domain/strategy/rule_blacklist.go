package strategy

import (
	"fmt"
	"strings"

	"github.com/tombola-engine/tombola/domain"
)

// blacklist gives listed players one fixed award: "101:user001,user002".
type blacklist struct {
	award *Prize
	users map[string]struct{}
}

func newBlacklist(c *compiler, _ int, config Link) (linkRule, error) {
	const form = "expected awardId:user,user such as 101:user001,user002"
	id, list, found := cutColon(config.Value)
	if !found {
		return nil, fmt.Errorf("%s has no colon; %s", quote(config.Value), form)
	}
	award, err := c.payable(id)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, form)
	}
	rule := blacklist{award: award, users: make(map[string]struct{}, strings.Count(list, ",")+1)}
	for user := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(",，、\n", r) }) {
		if user = strings.TrimSpace(user); user == "" {
			continue
		}
		if err := domain.CheckID("a user id", user); err != nil {
			return nil, fmt.Errorf("%s: %w", quote(user), err)
		}
		rule.users[user] = struct{}{}
	}
	return rule, nil
}

func (b blacklist) route(d *draw) (route, Step) {
	if _, listed := b.users[d.User]; listed {
		return route{tookOver: true, award: b.award}, Step{Award: b.award.ID, Reason: Listed}
	}
	return route{}, Step{Reason: Passed}
}
