package webhook

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
)

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	const noon = "Mon, 01 Feb 2027 12:00:00 GMT"
	sentAt := time.Date(2027, 2, 1, 11, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		value, date string
		wait        time.Duration
	}{
		{"120", noon, 2 * time.Minute},
		{"Mon, 01 Feb 2027 12:30:00 GMT", noon, 30 * time.Minute},
		{"Monday, 01-Feb-27 12:30:00 GMT", noon, 30 * time.Minute},
		{"Mon Feb  1 12:30:00 2027", noon, 30 * time.Minute},
		{"Mon, 01 Feb 2027 12:30:00 GMT", "", 90 * time.Minute},
		{"Mon, 01 Feb 2027 11:30:00 GMT", noon, 0},
		{"99999999999999999999", noon, (1<<32 - 1) * time.Second},
		{"-5", noon, 0}, {"soon", noon, 0}, {"", noon, 0},
	} {
		assert.Equal(t, test.wait, retryAfter(http.Header{"Retry-After": {test.value}, "Date": {test.date}}, sentAt), test.value)
	}
}

func TestAConnectionPastTheLimitWaitsForAnotherToClose(t *testing.T) {
	far := httptest.NewServer(http.NotFoundHandler())
	defer far.Close()
	d := limitedDialer{&net.Dialer{Timeout: 300 * time.Millisecond}, semaphore.NewWeighted(1)}
	dial := func() (net.Conn, error) { return d.DialContext(t.Context(), "tcp", far.Listener.Addr().String()) }
	_, err := d.DialContext(t.Context(), "tcp", "127.0.0.1")
	require.ErrorContains(t, err, "missing port", "a dial that fails keeps no place")
	for range 2 {
		conn, err := dial()
		require.NoError(t, err)
		_, err = dial()
		require.ErrorContains(t, err, "deadline exceeded")
		require.NoError(t, conn.Close())
		require.Error(t, conn.Close(), "closing twice frees one place")
	}
}
