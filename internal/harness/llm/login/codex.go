package login

import (
	"cmp"
	"net/http"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const codexAPI = "https://chatgpt.com/backend-api/codex"

// codex only reads the Codex CLI's file. Renewing the token would take that
// program's client id, and would log it out.
type codex struct{ path string }

type codexFile struct {
	APIKey string `json:"OPENAI_API_KEY"`
	Tokens struct {
		Access  string `json:"access_token"`
		Refresh string `json:"refresh_token"`
		ID      string `json:"id_token"`
		Account string `json:"account_id"`
	} `json:"tokens"`
}

func (c codex) read(l lang.Lang) (file codexFile, err error) {
	switch err = load(c.path, &file); {
	case err == nil && IsToken(file.Tokens.Access):
		return file, nil
	case file.APIKey != "":
		return file, unauthorised(l.T("Codex has an API key, not a subscription; run `codex login`, or give me the key with `ohmo auth login openai`."), err)
	}
	return file, unauthorised(l.T("There is no Codex login in %s; run `codex login`, or `ohmo auth login chatgpt` for a login of my own.", c.path), err)
}

func (c codex) authorise(r *http.Request, _ []byte, _ string) (string, error) {
	file, err := c.read(lang.From(r.Context()))
	if account := cmp.Or(file.Tokens.Account, claimsOf(file.Tokens.Access).Auth.Account); account != "" {
		r.Header.Set("Chatgpt-Account-Id", account)
	}
	r.Header.Set("Openai-Beta", "responses=experimental")
	r.Header.Set("Originator", ownName)
	return file.Tokens.Access, err
}

func (codex) renewal(l lang.Lang) string {
	return l.T("The Codex login has expired; run `codex login` on my machine, or `ohmo auth login chatgpt` for a login that renews itself.")
}

func (c codex) describe(l lang.Lang) (string, error) {
	file, err := c.read(l)
	if expiry := claimsOf(file.Tokens.Access).Expiry; err == nil && expiry > 0 && expiry < time.Now().Unix() {
		err = unauthorised(c.renewal(l), nil)
	}
	return "the Codex CLI's login, in " + c.path, err
}
