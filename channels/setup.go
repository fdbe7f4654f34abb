package channels

import "context"

// Setup is a platform's part of the wizard, `ohmo config`.
type Setup struct {
	// Title replaces the platform's in the wizard's menu.
	Title string
	// Instructions say how to get the credentials.
	Instructions string
	Questions    []Question
	// AfterCheck, if set, returns the user's next step once the credentials work, or "".
	AfterCheck func(context.Context, Channel) string
	// WhileConnected says what to do in the app's console while the wizard listens.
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
