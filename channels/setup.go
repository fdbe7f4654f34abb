package channels

import (
	"context"
	"time"
)

// Setup is a platform's part of the wizard, `ohmo config`, and of the console's set-up.
type Setup struct {
	// Title replaces the platform's in the wizard's menu.
	Title string
	// Register, if set, begins to create a bot on a page of the platform's, so that no
	// credential is typed. If it fails, the steps and the questions serve.
	Register func(context.Context, Settings, Host) (Registration, error)
	// Steps say how to get the credentials.
	Steps     []Step
	Questions []Question
	// AfterCheck, if set, returns the user's next step once the credentials work, or "".
	AfterCheck func(context.Context, Channel) string
	// WhileConnected says what to do in the app's console while the wizard listens.
	WhileConnected string
}

// Step is one thing to do at the platform.
type Step struct {
	Text string
	// Paste, if set, is for the user to copy there.
	Paste string
}

// Registration is the creation of a bot, which waits for the user to confirm it.
type Registration struct {
	// URL is the page to open, or to scan as a QR code, before Expires.
	URL     string
	Expires time.Time
	// Wait returns the answers to the [Setup]'s questions, by key, once the user has confirmed.
	// It fails if they decline, the page expires or the context ends.
	Wait func(context.Context) (map[string]string, error)
	// WhileConnected replaces the [Setup]'s for a bot that was made this way.
	WhileConnected string
}

// Question asks for the value of one text key.
type Question struct {
	Key, Prompt string
	// Visible shows the answer as it is typed, since it is no secret.
	Visible bool
	// Yes, if set, makes this a yes-or-no question, and is the key's value for yes. It
	// is asked only while that key, api_base_url and the credential are all unset.
	Yes string
}
