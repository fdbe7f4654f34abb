package chatapi

// The routes by which another agent tells or asks the owner something in their chat.
const (
	NoticesPath   = "/api/v1/notices"
	QuestionsPath = "/api/v1/questions"
)

// Inquiry is a notice or a question, in plain text.
type Inquiry struct {
	// From names the program.
	From    string   `json:"from"`
	Text    string   `json:"text"`
	Choices []string `json:"choices,omitempty"`
}

// Question is what has become of one.
type Question struct {
	ID string `json:"id"`
	// Answer is empty until the owner has given one.
	Answer string `json:"answer,omitempty"`
}
