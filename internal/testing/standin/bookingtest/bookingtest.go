// Package bookingtest is a stand-in for a site that books rooms. All of it is drawn by JavaScript,
// behind a sign-in whose cookie lasts only as long as the browser's session. Like most real
// sites, it books again whenever it is asked again.
package bookingtest

import (
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// The one account.
const (
	Email    = "me@example.com"
	Password = "R00ms-4c1e9b7a"
)

var (
	//go:embed site.js
	script []byte
	rooms  = []string{"Atlas", "Borealis", "Cassini"}
)

// Booking is a room at a time. Date is like "2031-03-04", and Time like "14:00".
type Booking struct{ Room, Date, Time, Title string }

// Server is the site, on a loopback port.
type Server struct {
	loopback.Service
	// Host is its address and port, as a secret or a permit names it.
	Host string

	// tokens has each session's guard against forged requests, which changes whenever the page is loaded.
	tokens   map[string]string
	bookings []Booking
	signIns  int
	price    int
}

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s, routes := &Server{tokens: map[string]string{}, price: 20}, http.NewServeMux()
	routes.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><meta charset="utf-8"><title>Rooms</title><noscript>This site needs JavaScript.</noscript><main></main><script src="/site.js"></script>`)
	})
	routes.HandleFunc("GET /site.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = w.Write(script) // The client has gone.
	})
	routes.HandleFunc("POST /api/session", s.signIn)
	routes.HandleFunc("GET /api/rooms", s.signedIn(s.listRooms))
	routes.HandleFunc("POST /api/bookings", s.signedIn(s.book))
	s.Start(t, routes, s, false)
	s.Host = strings.TrimPrefix(s.URL, "http://")
	return s
}

// String is for a failure message.
func (s *Server) String() string { return fmt.Sprint("the bookings are ", s.Bookings()) }

// Bookings returns those made so far.
func (s *Server) Bookings() []Booking {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return slices.Clone(s.bookings)
}

// SignIns counts the attempts to sign in, right or wrong.
func (s *Server) SignIns() int {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return s.signIns
}

// SetPrice changes what a page that is loaded from now on says a room costs.
func (s *Server) SetPrice(euros int) {
	defer s.Change()()
	s.price = euros
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) {
	var given struct{ Email, Password string }
	err := json.NewDecoder(r.Body).Decode(&given)
	defer s.Change()()
	if s.signIns++; err != nil || given.Email != Email || given.Password != Password {
		http.Error(w, "Wrong email or password.", http.StatusUnauthorized)
		return
	}
	session := rand.Text()
	s.tokens[session] = rand.Text()
	http.SetCookie(w, &http.Cookie{Name: "session", Value: session, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

func (s *Server) signedIn(handle func(w http.ResponseWriter, r *http.Request, session string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer s.Change()()
		cookie, err := r.Cookie("session")
		if err != nil || s.tokens[cookie.Value] == "" {
			http.Error(w, "Sign in first.", http.StatusUnauthorized)
			return
		}
		handle(w, r, cookie.Value)
	}
}

func (s *Server) listRooms(w http.ResponseWriter, _ *http.Request, session string) {
	s.tokens[session] = rand.Text()
	_, _ = w.Write(loopback.JSON(struct { // The client has gone.
		Rooms []string
		Price int
		Token string
	}{rooms, s.price, s.tokens[session]}))
}

func (s *Server) book(w http.ResponseWriter, r *http.Request, session string) {
	var b struct {
		Booking
		Token string
	}
	if json.NewDecoder(r.Body).Decode(&b) != nil || b.Token != s.tokens[session] || !slices.Contains(rooms, b.Room) || b.Date == "" || b.Time == "" {
		http.Error(w, "That booking is not valid.", http.StatusBadRequest)
		return
	}
	s.bookings = append(s.bookings, b.Booking)
	fmt.Fprintf(w, "Booked: %s on %s at %s. Your reference is R-%d.", b.Room, b.Date, b.Time, 100+len(s.bookings))
}
