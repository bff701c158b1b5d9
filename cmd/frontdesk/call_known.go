package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/internal/privatefile"
)

// knownLine is what earlier calls left about a line. The pin and the session are
// kept apart, so that saving one never writes back an old copy of the other.
type knownLine struct{ pinPath, sessionPath string }

func knownLineAt(dir, lineURL string) (knownLine, error) {
	home, err := lineclient.OriginOf(lineURL)
	stem := filepath.Join(dir, "lines", url.QueryEscape(home))
	return knownLine{stem + ".pin.json", stem + ".session.json"}, err
}

func (k knownLine) config() (config lineclient.Config, err error) {
	config.SaveSession = func(session lineclient.Session) error { return saveJSON(k.sessionPath, session) }
	err = errors.Join(loadJSON(k.pinPath, &config.Pin), loadJSON(k.sessionPath, &config.Session))
	return config, err
}

func (k knownLine) savePin(pin lineclient.Pin) error { return saveJSON(k.pinPath, pin) }

func loadJSON[T any](path string, value *T) error {
	text, err := privatefile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(text, value)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

func saveJSON[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return privatefile.Replace(path, text)
}
