package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"io"
	"net"
	"net/http/httputil"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// load is a closed loop: each connection sends its next request when it has the
// last answer. The client is as lean as it can be, since it shares the cores,
// and whatever it spends would flatter the ratio to the echo.
type load struct {
	addr, key   string
	connections int
	duration    time.Duration
	requests    int64 // stop after this many, if the time has not run out; 0 for no limit
	// request appends the nth request's path and body. n never repeats in one process.
	request func(n int64, path, body []byte) ([]byte, []byte)
}

type result struct {
	ok, failed int64 // answers with a 2xx status, and with any other
	took       time.Duration
	latencies  []time.Duration // ascending
}

func (r result) rate() float64 { return float64(r.ok) / r.took.Seconds() }

func (r result) percentile(p float64) time.Duration {
	if len(r.latencies) == 0 {
		return 0
	}
	return r.latencies[int(p/100*float64(len(r.latencies)-1))]
}

func (r result) plus(other result) result {
	latencies := slices.Concat(r.latencies, other.latencies)
	slices.Sort(latencies)
	return result{r.ok + other.ok, r.failed + other.failed, r.took + other.took, latencies}
}

var sent atomic.Int64

// run waits for every answer, so that its count can be held against the records.
func (l load) run() (result, error) {
	connections := make([]net.Conn, l.connections)
	for i := range connections {
		var err error
		if connections[i], err = net.Dial("tcp", l.addr); err != nil {
			return result{}, err
		}
		defer connections[i].Close()
	}
	parts, failures := make([]result, l.connections), make([]error, l.connections)
	var budget atomic.Int64
	var running sync.WaitGroup
	started := time.Now()
	more := func(now time.Time) bool {
		return now.Sub(started) < l.duration && (l.requests == 0 || budget.Add(1) <= l.requests)
	}
	for i, connection := range connections {
		_ = connection.SetDeadline(started.Add(l.duration + time.Minute))
		running.Go(func() { parts[i], failures[i] = l.loop(connection, more) })
	}
	running.Wait()
	total := result{took: time.Since(started)}
	for _, part := range parts {
		total.ok, total.failed, total.latencies = total.ok+part.ok, total.failed+part.failed, append(total.latencies, part.latencies...)
	}
	slices.Sort(total.latencies)
	return total, cmp.Or(failures...)
}

func (l load) loop(connection net.Conn, more func(time.Time) bool) (r result, err error) {
	reader := bufio.NewReader(connection)
	header := " HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer " + l.key + "\r\nContent-Type: application/json\r\nContent-Length: "
	var path, body, message []byte
	for before := time.Now(); more(before); {
		path, body = l.request(sent.Add(1), path[:0], body[:0])
		message = append(append(append(message[:0], "POST "...), path...), header...)
		message = append(append(strconv.AppendInt(message, int64(len(body)), 10), "\r\n\r\n"...), body...)
		if _, err := connection.Write(message); err != nil {
			return r, err
		}
		ok, err := readResponse(reader)
		if err != nil {
			return r, err
		}
		if ok {
			r.ok++
		} else {
			r.failed++
		}
		after := time.Now()
		r.latencies, before = append(r.latencies, after.Sub(before)), after
	}
	return r, nil
}

// readResponse reads past one answer, and reports whether it was a success.
func readResponse(reader *bufio.Reader) (bool, error) {
	line, err := reader.ReadSlice('\n')
	ok, length := bytes.HasPrefix(line, []byte("HTTP/1.1 2")), -1
	for err == nil && len(line) > 2 {
		if value, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			if length, err = strconv.Atoi(string(bytes.TrimSpace(value))); err != nil {
				break
			}
		}
		line, err = reader.ReadSlice('\n')
	}
	switch {
	case err != nil:
	case length >= 0:
		_, err = reader.Discard(length)
	default:
		if _, err = io.Copy(io.Discard, httputil.NewChunkedReader(reader)); err == nil {
			_, err = reader.Discard(len("\r\n"))
		}
	}
	return ok, err
}

// scatter turns a count into 16 hexadecimal digits that never repeat and have no
// order, as real ids have none. Ids in order would spare the indexes.
func scatter(into []byte, n int64) []byte {
	return hex.AppendEncode(into, binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(n)*0x9e3779b97f4a7c15))
}
