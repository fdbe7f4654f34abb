package webpush

import (
	"crypto/ecdh"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/pushtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheExampleOfRFC8291(t *testing.T) {
	var to Subscription
	to.Keys.P256DH, to.Keys.Auth = "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4", "BTBZMqHH6r4Tts7J_aSIgg"
	once := must(ecdh.P256().NewPrivateKey(must(decode("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw"))))
	got := encode(must(encrypt(to, once, must(decode("DGv6ra1nlYgDCS1FRnbzlw")), []byte("When I grow up, I want to be a watermelon"))))
	const want = "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A_" +
		"yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func subscribe(t *testing.T) (service *pushtest.Server, to Subscription, key Key) {
	service, key = pushtest.New(t), NewKey()
	service.Restrict(must(key.Public()))
	if err := json.Unmarshal([]byte(service.Subscription()), &to); err != nil {
		t.Fatal(err)
	}
	return service, to, key
}

func TestSend(t *testing.T) {
	service, to, key := subscribe(t)
	client, longest := loopback.Client(), strings.Repeat("x", 3993)
	defer client.CloseIdleConnections()
	for _, c := range []struct {
		name, message string
		key           Key
		status        int
		want          error
	}{
		{"a message", "你好", key, 0, nil},
		{"the longest", longest, key, 0, nil},
		{"a longer one", longest + "x", key, 0, ErrRefused},
		{"another sender", "a", NewKey(), 0, ErrRefused},
		{"an ended subscription", "a", key, 410, ErrGone},
		{"a redirect", "a", key, 307, ErrRefused},
	} {
		service.Answer(c.status)
		if err := Send(t.Context(), client, c.key, to, []byte(c.message)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, err, c.want)
		}
	}
	service.Answer(429)
	if err := Send(t.Context(), client, key, to, nil); err == nil || errors.Is(err, ErrRefused) || errors.Is(err, ErrGone) {
		t.Errorf("a busy service: got %v", err)
	}
	if messages, requests := service.Received(); !slices.Equal(messages, []string{"你好", longest}) || requests != 7 {
		t.Errorf("%d requests brought %.20q", requests, messages)
	}
}

func TestCheck(t *testing.T) {
	_, good, _ := subscribe(t)
	for name, spoil := range map[string]func(*Subscription){
		"plain HTTP": func(s *Subscription) { s.Endpoint = "http://push.test/a" },
		"no host":    func(s *Subscription) { s.Endpoint = "https:///a" },
		"a login":    func(s *Subscription) { s.Endpoint = "https://a:b@push.test/a" },
		"no point":   func(s *Subscription) { s.Keys.P256DH = s.Keys.Auth },
		"no secret":  func(s *Subscription) { s.Keys.Auth = "" },
	} {
		bad := good
		if spoil(&bad); bad.Check() == nil {
			t.Errorf("%s is taken", name)
		}
	}
	if err := good.Check(); err != nil {
		t.Error(err)
	}
}
