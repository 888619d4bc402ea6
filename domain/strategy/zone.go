package strategy

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
	_ "time/tzdata" // a host may have no zone files
)

// Offsets is a time zone written out: from each Unix second on, so many seconds
// east of UTC. The first also holds before its time. A version carries its own,
// so that its days begin at the same moments on every machine, whatever zone
// files that has.
type Offsets [][2]int64

// The years for which a zone is written out, and the most changes in them.
const (
	firstZoneYear, lastZoneYear = 2020, 2100
	maxOffsets                  = 1000
)

// OffsetsOf writes a zone out. It gives nil for UTC.
func OffsetsOf(zone *time.Location) (offsets Offsets) {
	if zone == time.UTC {
		return nil
	}
	for at := time.Date(firstZoneYear, time.January, 1, 0, 0, 0, 0, time.UTC).In(zone); !at.IsZero() && at.Year() <= lastZoneYear; {
		if _, east := at.Zone(); len(offsets) == 0 || offsets[len(offsets)-1][1] != int64(east) {
			offsets = append(offsets, [2]int64{at.Unix(), int64(east)})
		}
		// Past a zone file's own list, a bound in a leap year can fall on the moment asked for.
		if _, next := at.ZoneBounds(); next.IsZero() || next.After(at) {
			at = next
		} else {
			at = at.Add(24 * time.Hour)
		}
	}
	return offsets
}

// location builds the zone through TZif (RFC 9636), the only form that package time takes.
func (o Offsets) location(name string) (*time.Location, error) {
	var kinds []int64
	var times, indexes, types []byte
	for i, change := range o {
		since, east := change[0], change[1]
		if !slices.Contains(kinds, east) {
			kinds = append(kinds, east)
			types = append(binary.BigEndian.AppendUint32(types, uint32(east)), 0, 0)
		}
		if i >= maxOffsets || len(kinds) > 255 || east < -86400 || east > 86400 || i > 0 && since <= o[i-1][0] {
			return nil, errors.New("its offsets are too many, out of order or past a day")
		}
		times, indexes = binary.BigEndian.AppendUint64(times, uint64(since)), append(indexes, byte(slices.Index(kinds, east)))
	}
	header := func(changes, kinds, nameBytes int) []byte {
		data := append([]byte("TZif2"), make([]byte, 15+3*4)...)
		for _, count := range []int{changes, kinds, nameBytes} {
			data = binary.BigEndian.AppendUint32(data, uint32(count))
		}
		return data
	}
	return time.LoadLocationFromTZData(name, slices.Concat(header(0, 0, 0), header(len(o), len(kinds), 1), times, indexes, types, []byte{0}))
}

// ianaForm leaves out what only some machines have beside the zones: localtime, posixrules, right/UTC.
var ianaForm = regexp.MustCompile(`^([A-Z][\w+-]*(/[A-Za-z][\w+-]*)*)?$`)

// compileZone takes the offsets that a version carries over this machine's.
func (c *compiler) compileZone(pinned Offsets) {
	name := c.plan.Strategy.Timezone
	var err error
	switch {
	case len(pinned) > 0:
		c.plan.Zone, err = pinned.location(name)
	case name == "Local" || c.plan.edition >= unitsEdition && (name == "Factory" || !ianaForm.MatchString(name)):
		err = fmt.Errorf("%s depends on the machine", name)
	default:
		c.plan.Zone, err = time.LoadLocation(name)
	}
	if err != nil {
		c.problem("timezone", "%s is not a time zone; expected an IANA name such as Asia/Shanghai", quote(name))
		c.plan.Zone = time.UTC
	}
}

// ZoneToSupply is this machine's zone for stored rules that carry none, so that another machine can replay them alike.
func ZoneToSupply(stored []byte) Offsets {
	var rules struct {
		Edition  edition
		Strategy struct{ Timezone string }
	}
	if json.Unmarshal(stored, &rules) != nil || rules.Edition >= unitsEdition {
		return nil
	}
	zone, err := time.LoadLocation(rules.Strategy.Timezone)
	if err != nil {
		return nil
	}
	return OffsetsOf(zone)
}
