package feishu

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strconv"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/webhook"
)

const (
	verification = "url_verification"
	maxChallenge = 512 // bytes of body
)

// challenge is all that is ever echoed. The cipher does not show tampering, so a
// looser rule would read back blocks spliced in from another request.
var challenge = regexp.MustCompile(`^[\w-]+$`)

// Handler implements [channels.Webhook].
func (c *Channel) Handler(r channels.Receiver) http.Handler {
	if !c.cfg.Webhook {
		return nil
	}
	in := c.newIntake(r)
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, ok := webhook.Body(w, req)
		if !ok {
			return
		}
		ev, ok := c.authenticate(req.Header, body)
		if !ok {
			// One answer for every cause, so that it tells nothing about the plain text.
			http.Error(w, "the request is not signed, fresh and encrypted; check encrypt_key, verification_token and the clock", http.StatusUnauthorized)
			return
		}
		answer := "{}"
		switch {
		case ev.Type == verification:
			answer = encode(map[string]string{"challenge": ev.Challenge})
		case ev.Header.Type == clickEvent:
			answer = encode(in.click(req.Context(), ev, nil))
		case handlers[ev.Header.Type] != nil:
			// Feishu hangs up after 3 s, which must not undo a long catch-up every time.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(req.Context()), callTimeout)
			defer cancel()
			if err := handlers[ev.Header.Type](in, ctx, ev); err != nil {
				c.log.Error("cannot store a message from Feishu", "error", err)
				http.Error(w, "the message was not stored; send it again", http.StatusInternalServerError)
				return
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	})
}

// listenBesideWebhook is all that Listen has to do beside a webhook.
func (in *intake) listenBesideWebhook(ctx context.Context) error {
	// With BotOpenID set, nothing else would try the credentials.
	if _, err := in.c.api.currentToken(ctx); err != nil {
		return err
	}
	in.r.Health(nil)
	in.catchUp(ctx)
	<-ctx.Done()
	return ctx.Err()
}

// authenticate returns the event in a request from Feishu.
func (c *Channel) authenticate(h http.Header, body []byte) (event, bool) {
	signature, stamp := h.Get("X-Lark-Signature"), h.Get("X-Lark-Request-Timestamp")
	if signature == "" {
		// Only the console's challenge comes unsigned. It is short, and encrypted with our key.
		if len(body) > maxChallenge {
			return event{}, false
		}
		ev, ok := c.open(body)
		return ev, ok && ev.Type == verification
	}
	_, err := strconv.ParseInt(stamp, 10, 64)
	unixTime := err == nil
	sum := sha256.Sum256(append([]byte(stamp+h.Get("X-Lark-Request-Nonce")+c.cfg.EncryptKey), body...))
	if !same(signature, hex.EncodeToString(sum[:])) || unixTime && !webhook.Fresh(stamp) {
		return event{}, false
	}
	ev, ok := c.open(body)
	// A card's callback may be stamped with a date in words. Its own time is signed too.
	return ev, ok && (unixTime || ev.Type == verification || ev.Header.Type == clickEvent && webhook.Fresh(ev.unixSeconds()))
}

// open decrypts an event, and checks its token.
func (c *Channel) open(body []byte) (event, bool) {
	ev := parseEvent(decrypt(body, c.cfg.EncryptKey))
	if c.cfg.VerificationToken != "" && !same(cmp.Or(ev.Header.Token, ev.Token), c.cfg.VerificationToken) {
		return ev, false
	}
	if ev.Type == verification {
		return ev, challenge.MatchString(ev.Challenge)
	}
	return ev, ev.Header.Type != "" || ev.Type != ""
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// decrypt opens {"encrypt": base64(IV + AES-256-CBC)}, or returns nil.
func decrypt(body []byte, encryptKey string) []byte {
	var sealed struct{ Encrypt []byte }
	if json.Unmarshal(body, &sealed) != nil || len(sealed.Encrypt) < 2*aes.BlockSize || len(sealed.Encrypt)%aes.BlockSize != 0 {
		return nil
	}
	key := sha256.Sum256([]byte(encryptKey))
	block, _ := aes.NewCipher(key[:]) // it fails only for a key of another size
	text := sealed.Encrypt[aes.BlockSize:]
	cipher.NewCBCDecrypter(block, sealed.Encrypt[:aes.BlockSize]).CryptBlocks(text, text)
	if padding := int(text[len(text)-1]); padding <= aes.BlockSize {
		return text[:len(text)-padding]
	}
	return nil
}
