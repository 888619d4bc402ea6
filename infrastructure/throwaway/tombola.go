package throwaway

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
)

// The keys of every server that tests and benchmarks start.
const (
	AdminKey = "admin-key-for-tests-only"
	DrawKey  = "draw-key-for-tests-only"
)

// Tombola is the built binary, running serve or worker.
type Tombola struct {
	*Process
	Addr string
}

// BuildTombola builds the binary into dir, as a release would, and gives its path.
func BuildTombola(dir string, flags ...string) (string, error) {
	binary := filepath.Join(dir, "tombola")
	build := exec.Command("go", slices.Concat([]string{"build", "-o", binary}, flags, []string{"github.com/tombola-engine/tombola/app/tombola"})...)
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build tombola: %w\n%s", err, output)
	}
	return binary, nil
}

// StartTombola runs the binary with arguments such as "serve", "--mysql", dsn.
// Its log goes into dir.
func StartTombola(binary, dir string, args ...string) (*Tombola, error) {
	address, port, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	t := &Tombola{Addr: address}
	t.Process = &Process{
		Program: binary, Args: append(slices.Clone(args), "--listen", address), Log: filepath.Join(dir, "tombola-"+port+".log"),
		Env: []string{"TOMBOLA_ADMIN_KEY=" + AdminKey, "TOMBOLA_DRAW_KEY=" + DrawKey},
		Ready: func(ctx context.Context) error {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.URL()+"/healthz", nil)
			if err != nil {
				return err
			}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			return response.Body.Close()
		},
	}
	return t, t.Start()
}

// URL is where it serves.
func (t *Tombola) URL() string { return "http://" + t.Addr }
