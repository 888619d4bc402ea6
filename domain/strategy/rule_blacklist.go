package strategy

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/tombola-engine/tombola/domain"
)

// blacklist gives listed players one fixed award: "101:user001,user002", or
// "101(0.01,1):user001,user002" to pay it at another value than its own.
type blacklist struct {
	award *Prize
	value Value
	users map[string]struct{}
}

var awardAtValue = regexp.MustCompile(`^([^(（]*)[(（](.+)[)）]\s*$`)

func newBlacklist(c *compiler, _ int, config Link) (linkRule, error) {
	const form = "expected awardId:user,user such as 101:user001,user002"
	id, list, found := cutColon(config.Value)
	if !found {
		return nil, fmt.Errorf("%s has no colon; %s", quote(config.Value), form)
	}
	value := ""
	if part := awardAtValue.FindStringSubmatch(id); part != nil {
		id, value = part[1], part[2]
	}
	var rule blacklist
	var err error
	if rule.award, err = c.prize(id); err != nil {
		return nil, fmt.Errorf("%w; %s", err, form)
	}
	if rule.value, err = c.valueOf(rule.award, value); err != nil {
		return nil, err
	}
	rule.users, err = parseUsers(list)
	return rule, err
}

func partsUsers(r rune) bool { return r == ',' || r == '，' || r == '、' || r == '\n' }

// mayPartUsers tells what could stand either inside an id or around one. Taking
// it the wrong way would let listed players through unnoticed.
func mayPartUsers(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(`;；"“”‘’`, r)
}

// parseUsers reads ids between commas or on lines of their own. An id in double
// quotes may hold anything.
func parseUsers(list string) (map[string]struct{}, error) {
	users := map[string]struct{}{}
	for {
		if list = strings.TrimLeftFunc(list, func(r rune) bool { return partsUsers(r) || IsBlank(r) }); list == "" {
			return users, nil
		}
		var user string
		if quoted, err := strconv.QuotedPrefix(list); err == nil && list[0] == '"' {
			user, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			list = list[len(quoted):]
		} else {
			end := strings.IndexFunc(list, partsUsers)
			if end < 0 {
				end = len(list)
			}
			user, list = strings.TrimRightFunc(list[:end], IsBlank), list[end:]
			if strings.ContainsFunc(user, mayPartUsers) || user[0] == '\'' {
				return nil, fmt.Errorf("%s holds a space, a semicolon or a quote; put commas between users, and straight double quotes around an id that has one", quote(user))
			}
		}
		if err := domain.CheckID("a user id", user); err != nil {
			return nil, fmt.Errorf("%s: %w", quote(user), err)
		}
		users[user] = struct{}{}
	}
}

func (b blacklist) route(d *draw) (route, Step) {
	if _, listed := b.users[d.User]; !listed {
		return route{}, Step{Reason: Passed}
	}
	return route{tookOver: true, award: b.award, value: b.value}, Step{Award: b.award.ID, Reason: Listed}
}
