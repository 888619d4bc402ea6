// Package console is the pages: the operator's console and the player's wheel.
// They are plain ES modules, served as they are written, and they call the same
// API as everybody else.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed web
var web embed.FS

// policy allows no inline script or style, nothing from another site, and no
// string to be parsed as HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'; frame-ancestors "

// mediaTypes does not depend on the host's own table, which may call a module plain text.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

const askAgain = "no-cache"

type file struct {
	body            []byte
	mediaType, etag string
}

func newFile(name string, body []byte) file {
	sum := sha256.Sum256(body)
	return file{body, mediaTypes[path.Ext(name)], fmt.Sprintf(`"%x"`, sum[:12])}
}

// Pages serves the files.
type Pages struct {
	assets         map[string]file
	console, wheel file
	framers        string
	// edition is a second folder for the assets, named after their content, so
	// that the console's many modules need not be asked for again at each load.
	edition string
}

// New makes the pages. origins may show the wheel's page in a frame.
func New(origins []string) (*Pages, error) {
	p := &Pages{assets: map[string]file{}, framers: strings.Join(append([]string{"'self'"}, origins...), " ")}
	// A page names the modules that it always needs, so that a browser need not find them one import after another.
	modules, content := map[string][]string{}, sha256.New()
	err := fs.WalkDir(web, "web", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) == ".html" {
			return err
		}
		body, err := web.ReadFile(name)
		name = strings.TrimPrefix(name, "web/")
		p.assets[name] = newFile(name, body)
		fmt.Fprintln(content, name, p.assets[name].etag)
		if folder, _, _ := strings.Cut(name, "/"); path.Ext(name) == ".js" {
			modules[folder] = append(modules[folder], name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	p.edition = fmt.Sprintf("~%x/", content.Sum(nil)[:8])
	if p.console, err = page("console.html", "assets/"+p.edition, modules["shared"]); err != nil {
		return nil, err
	}
	p.wheel, err = page("wheel.html", "assets/", append(modules["wheel"], modules["shared"]...))
	return p, err
}

func page(name, folder string, modules []string) (file, error) {
	layout, err := template.ParseFS(web, "web/"+name)
	if err != nil {
		return file{}, err
	}
	var body bytes.Buffer
	err = layout.Execute(&body, map[string]any{"Folder": folder, "Modules": modules})
	return newFile(name, body.Bytes()), err
}

// Console serves the operator's page, which no site may frame.
func (p *Pages) Console(w http.ResponseWriter, r *http.Request) {
	p.console.serve(w, r, "'none'", askAgain)
}

// Wheel serves the player's page.
func (p *Pages) Wheel(w http.ResponseWriter, r *http.Request) {
	p.wheel.serve(w, r, p.framers, askAgain)
}

// Asset serves a script, a style sheet or a picture.
func (p *Pages) Asset(w http.ResponseWriter, r *http.Request, name string) {
	caching := askAgain
	if strings.HasPrefix(name, p.edition) {
		caching = "max-age=31536000, immutable"
	}
	// During an upgrade, a page of another edition gets this one's files, and does not keep them.
	if strings.HasPrefix(name, "~") {
		_, name, _ = strings.Cut(name, "/")
	}
	if asset, found := p.assets[name]; found {
		asset.serve(w, r, "'none'", caching)
	} else {
		http.NotFound(w, r)
	}
}

// Embeddable reports whether other sites need an asset to show the wheel.
func (*Pages) Embeddable(name string) bool {
	return strings.HasPrefix(name, "wheel/") || strings.HasPrefix(name, "shared/")
}

func (f file) serve(w http.ResponseWriter, r *http.Request, framers, caching string) {
	header := w.Header()
	header.Set("Content-Type", f.mediaType)
	header.Set("Content-Security-Policy", policy+framers)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", caching)
	header.Set("ETag", f.etag)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(f.body))
}
