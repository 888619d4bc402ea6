package requests_test

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func TestKeylessConnectionsThatNeverReadLockNobodyOut(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker, func(c *server.Config) { c.MaxInFlight, c.MaxConnections = 2, 12 })
	s.Apply(1, mugs)
	for range 30 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		require.NoError(t, err)
		defer conn.Close()
		// Far more than the socket's buffers hold.
		_, err = io.WriteString(conn, strings.Repeat("GET /openapi.json HTTP/1.1\r\nHost: test\r\n\r\n", 200))
		require.NoError(t, err)
	}
	for _, caller := range []*st.Client{st.NewClient(t, s.URL), s.Client} {
		caller.Call(throwaway.DrawKey, get, st.Path(1, "/awards"), nil).OK()
		caller.Draw(1, "ada")
		caller.Admin(post, st.Path(1, "/pause"), nil).OK()
		caller.Admin(post, st.Path(1, "/resume"), nil).OK()
		caller.Call("", get, "/healthz", nil).OK()
	}
}
