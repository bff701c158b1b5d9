package dmi

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// VoiceKind is a kind of path for people's voice calls.
type VoiceKind string

// The kinds of voice path.
const (
	WebRTC         VoiceKind = "webrtc"
	WebSocketMedia VoiceKind = "websocket-media"
	PSTN           VoiceKind = "pstn"
)

// VoicePath is a way to reach the owner by voice, which the host runs.
type VoicePath struct {
	Kind VoiceKind
	URL  string // for PSTN, such as tel:+15555550100
}

func checkVoice(paths []VoicePath) error {
	for _, path := range paths {
		target, err := url.Parse(path.URL)
		switch {
		case !slices.Contains([]VoiceKind{WebRTC, WebSocketMedia, PSTN}, path.Kind):
			return fmt.Errorf("%q is not a kind of voice path", path.Kind)
		case err != nil || !target.IsAbs():
			return fmt.Errorf("the %s path needs an absolute URL, not %q", path.Kind, path.URL)
		}
	}
	return nil
}

func (m *Manifest) attachVoice(paths []VoicePath) {
	if len(paths) == 0 {
		return
	}
	call := Capability{ID: "voice_call", Name: "Voice call", Description: "Talk to the owner's line. For people."}
	for _, path := range paths {
		kind := string(path.Kind)
		if !slices.Contains(call.Paths, kind) {
			call.Paths = append(call.Paths, kind)
		}
		m.Paths = append(m.Paths, ExecutionPath{ID: kind, Protocol: kind, URL: path.URL, For: "people"})
		if number, isPhone := strings.CutPrefix(path.URL, "tel:"); isPhone {
			m.Resource.Addresses.Tel = number
		}
	}
	m.Capabilities = append(m.Capabilities, call)
}
