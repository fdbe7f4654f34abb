package cli

import (
	"os"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser"
)

func (e *examination) checkBrowser() {
	if e.settings == nil {
		return
	}
	named := e.settings.Web().Browser
	switch program, err := browser.Find(named, os.Environ()); {
	case err != nil && named != "":
		e.problem("browser", "%v", err)
	case err != nil:
		e.note("browser", err.Error())
	case browser.Unsandboxed():
		e.note("browser", program+" runs without its own sandbox, which refuses root; run ohmo as another user")
	default:
		e.ok("browser", "%s", program)
	}
}
