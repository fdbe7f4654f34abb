package feishutest

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Encrypt returns a webhook's body for a payload.
func Encrypt(key, payload string) string {
	sum := sha256.Sum256([]byte(key))
	block, err := aes.NewCipher(sum[:])
	check(err)
	padding := aes.BlockSize - len(payload)%aes.BlockSize
	iv, text := []byte(rand.Text())[:aes.BlockSize], append([]byte(payload), bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(text, text)
	return encode(object{"encrypt": slices.Concat(iv, text)})
}

// Signed returns a request as Feishu makes it to a webhook.
func Signed(key, timestamp, body string) *http.Request {
	r, nonce := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), rand.Text()
	r.Header.Set("Content-Type", "application/json;charset=utf-8")
	r.Header.Set("X-Lark-Request-Timestamp", timestamp)
	r.Header.Set("X-Lark-Request-Nonce", nonce)
	r.Header.Set("X-Lark-Signature", fmt.Sprintf("%x", sha256.Sum256([]byte(timestamp+nonce+key+body))))
	return r
}

// LatestEvent returns the payload of the newest event.
func (s *Server) LatestEvent() string {
	defer s.Change()()
	return s.events[len(s.events)-1].payload
}

// CallWebhook posts each event that is not yet acknowledged to h, and returns the statuses.
func (s *Server) CallWebhook(h http.Handler) (statuses []int) {
	s.T.Helper()
	unlock := s.Change()
	waiting := slices.DeleteFunc(slices.Clone(s.events), func(e *event) bool { return e.acked })
	unlock()
	for _, e := range waiting {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, Signed(EncryptKey, strconv.FormatInt(time.Now().Unix(), 10), Encrypt(EncryptKey, e.payload)))
		if statuses = append(statuses, w.Code); w.Code != http.StatusOK {
			continue
		}
		unlock := s.Change()
		err := e.settle(w.Body.String())
		unlock()
		if err != nil {
			s.T.Errorf("the webhook's answer is malformed: %v", err)
		}
	}
	return statuses
}
