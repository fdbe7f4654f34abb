package settings

import "time"

// Endpoint is a profile made ready for use: its key found, and the environment
// applied.
type Endpoint struct {
	// Profile is the profile's name.
	Profile string
	// Format is the wire format: "openai", "anthropic" or "copilot".
	Format string
	// BaseURL is empty for the vendor's own.
	BaseURL string
	Model   string
	// APIKey is empty if the endpoint needs none.
	APIKey string
	// KeySource tells the user where the key came from: a variable's name, or a file's.
	KeySource string
	Proxy     string
	MaxTokens int
	// Timeout is the longest wait for a connection and the response's headers.
	Timeout time.Duration
}
