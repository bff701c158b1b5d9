package console

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/frontdesk/frontdesk/adapters/internal/originkey"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

const flashCookie = "frontdesk-flash"

// tone is a class of the stylesheet.
type tone string

const good, warn, bad tone = "good", "warn", "bad"

// flash tells the owner, on the next page, how an action ended.
type flash struct {
	Tone tone
	Text string
}

// report ends an action by going to path, which will show the message.
func (r *request) report(path string, tone tone, format string, args ...any) error {
	text := string(tone) + " " + safetext.Cut(fmt.Sprintf(format, args...), 600)
	r.setFlash(base64.RawURLEncoding.EncodeToString(r.flashCipher().Seal(nil, nil, []byte(text), nil)), 60)
	return r.redirect(path)
}

// done reports success, unless there was an error.
func (r *request) done(err error, path, format string, args ...any) error {
	if err != nil {
		return err
	}
	return r.report(path, good, format, args...)
}

// flashCipher keeps the host's other ports, which share its cookies, from reading
// a message or planting one. It is as secret as the session's origin key.
func (r *request) flashCipher() cipher.AEAD {
	key := sha256.Sum256([]byte(originkey.Of(r.Request)))
	block, _ := aes.NewCipher(key[:]) // neither fails for a key of this size
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

func (r *request) setFlash(value string, seconds int) {
	http.SetCookie(r.w, &http.Cookie{Name: flashCookie, Value: value, Path: r.console.Prefix, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode})
}

func (r *request) takeFlash() flash {
	cookie, err := r.Cookie(flashCookie)
	if err != nil || r.Header.Get(liveHeader) != "" {
		return flash{}
	}
	r.setFlash("", -1)
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // a damaged or forged one shows nothing
	opened, _ := r.flashCipher().Open(nil, nil, sealed, nil)
	class, text, _ := strings.Cut(string(opened), " ")
	return flash{Tone: tone(class), Text: text}
}
