package console

import (
	"context"
	"embed"
	"net/http"
	"strconv"

	"github.com/frontdesk/frontdesk/adapters/internal/originkey"
	"github.com/frontdesk/frontdesk/adapters/internal/page"
	"github.com/frontdesk/frontdesk/storage"
)

//go:embed assets pages
var files embed.FS

const (
	liveHeader = "Frontdesk-Live" // marks the script's requests for a fresh copy of a page
	maxCounted = 20
)

func embedded(name string) string {
	content, err := files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(content)
}

func (c *console) newFrame() page.Frame {
	return page.Frame{
		Style: embedded("assets/console.css"), Script: embedded("assets/console.js") + originkey.Script, Funcs: c.templateFuncs(),
		Shared: embedded("pages/frame.html") + embedded("pages/parts.html"),
	}
}

// section is an entry in the navigation.
type section struct {
	Title string
	Path  string
	count func(context.Context, storage.PageRequest) (int, error) // of what needs the owner; may be nil
}

type navItem struct {
	section
	Count   string
	Current bool
}

// screen is a page of the console that shows a T.
type screen[T any] struct {
	template *page.Template[framed[T]]
	section  string
}

type framed[T any] struct {
	Nav                 []navItem
	Flash               flash
	DoorURL, SignOutURL string
	Page                T
}

func newScreen[T any](c *console, file, section string) screen[T] {
	return screen[T]{template: page.Parse[framed[T]](c.frame, embedded("pages/"+file+".html")), section: section}
}

// addSection adds a page that the navigation links to.
func addSection[T any](c *console, s section, file string, load func(*request) (T, error)) screen[T] {
	c.sections = append(c.sections, s)
	shown := newScreen[T](c, file, s.Title)
	shown.serve(c, s.Path, load)
	return shown
}

func (s screen[T]) serve(c *console, path string, load func(*request) (T, error)) {
	c.handle("GET "+path, func(r *request) error {
		data, err := load(r)
		if err == nil {
			s.write(r, http.StatusOK, s.section, data)
		}
		return err
	})
}

func (s screen[T]) write(r *request, status int, title string, data T) {
	c := r.console
	frame := framed[T]{Flash: r.takeFlash(), DoorURL: c.DoorURL, SignOutURL: c.SignOutURL, Page: data}
	for _, section := range c.sections {
		item := navItem{section: section, Current: section.Title == s.section}
		if status < http.StatusInternalServerError {
			item.Count = section.counted(r.Context())
		}
		if item.Current && item.Count != "" {
			title = "(" + item.Count + ") " + title
		}
		frame.Nav = append(frame.Nav, item)
	}
	s.template.Write(r.w, status, page.Head{Site: c.Name, Title: title}, frame)
}

func (s section) counted(ctx context.Context) string {
	if s.count == nil {
		return ""
	}
	switch n, err := s.count(ctx, storage.PageRequest{Limit: maxCounted + 1}); {
	case err != nil:
		return "?"
	case n == 0:
		return ""
	case n > maxCounted:
		return strconv.Itoa(maxCounted) + "+"
	default:
		return strconv.Itoa(n)
	}
}
