package builtin_test

import (
	"encoding/json"
	"strings"
	"testing"
)

const savedByJupyter = `{
 "cells": [
  {
   "cell_type": "code",
   "execution_count": 3,
   "metadata": {},
   "outputs": [
    {
     "text": "<b>é</b>",
     "big": 12345678901234567890
    }
   ],
   "source": [
    "a = 1"
   ]
  }
 ],
 "metadata": {},
 "nbformat": 4,
 "nbformat_minor": 4
}
`

func TestANotebookChangesOnlyInItsCell(t *testing.T) {
	for _, restyle := range []*strings.Replacer{strings.NewReplacer(), strings.NewReplacer("\n", "\r\n")} {
		p := newPlace(t, map[string]string{"a.ipynb": restyle.Replace(savedByJupyter)}).withExtra("{}")
		_, err := p.run(t.Context(), "notebook_edit", args{"path": "a.ipynb", "cell_index": 0, "new_source": "\nb < 2", "mode": "append"})
		must(t, err)
		if got := p.read("a.ipynb"); got != restyle.Replace(strings.Replace(savedByJupyter, `"a = 1"`, `"a = 1\n",`+"\n"+`    "b < 2"`, 1)) {
			t.Error(got)
		}
	}
}

func TestANewNotebookIsPaddedWithValidCells(t *testing.T) {
	p := newPlace(t, nil).withExtra("{}")
	edit := args{"path": "a.ipynb", "cell_index": 1, "new_source": "# Hi", "cell_type": "markdown"}
	shown, err := p.prepare("notebook_edit", edit)
	must(t, err)
	action, err := p.prepare("notebook_edit", edit)
	must(t, err)
	if shown.Diff != action.Diff || action.Path != p.path("a.ipynb") {
		t.Errorf("%+v, then %+v", shown, action)
	}
	_, err = action.Run(t.Context())
	must(t, err)
	var book struct{ Cells []map[string]json.RawMessage }
	must(t, json.Unmarshal([]byte(p.read("a.ipynb")), &book))
	if c := book.Cells; len(c) != 2 || string(c[0]["outputs"]) != "[]" || c[1]["outputs"] != nil || string(c[0]["id"]) == string(c[1]["id"]) {
		t.Error(p.read("a.ipynb"))
	}
}

func TestWhatIsNoNotebookIsLeftAlone(t *testing.T) {
	p := newPlace(t, map[string]string{"text": "a", "json": `{"a":1}`, "null": `{"cells":[null]}`, "good": savedByJupyter}).withExtra("{}")
	for _, path := range []string{"text", "json", "null"} {
		p.wantError("notebook_edit", args{"path": path, "cell_index": 0, "new_source": "a"}, "not a notebook")
	}
	p.wantError("notebook_edit", args{"path": "good", "cell_index": 1 << 30, "new_source": "a"}, "use 1 to add one")
	p.wantError("notebook_edit", args{"path": "new", "cell_index": 0, "new_source": "a", "create_if_missing": false}, "no such file")
}
