package builtin_test

import "testing"

func TestWriteKeepsWhatTheModelCannotSee(t *testing.T) {
	for name, tc := range map[string]struct{ file, content, want string }{
		"CRLF":                  {"a\r\nb\r\n", "a\nc\nd", "a\r\nc\r\nd"},
		"CRLF, given":           {"a\r\n", "a\r\nb\n", "a\r\nb\r\n"},
		"CRLF, asked for":       {"a\nb\n", "a\r\nb\r\n", "a\r\nb\r\n"},
		"CRLF, no final end":    {"a\r\nb", "a\nb\nc", "a\r\nb\r\nc"},
		"mixed":                 {"a\r\nb\nc\r\n", "a\nb\nnew\nc\n", "a\r\nb\nnew\r\nc\r\n"},
		"mixed, a line twice":   {"a\r\na\nb\n", "a\na\na\n", "a\r\na\na\n"},
		"byte order mark":       {"\uFEFFa\r\n", "b\n", "\uFEFFb\r\n"},
		"byte order mark twice": {"\uFEFFa\n", "\uFEFFb\n", "\uFEFFb\n"},
		"UTF-16":                {"\xff\xfea\x00\r\x00\n\x00", "é\n", "\xff\xfe\xe9\x00\r\x00\n\x00"},
		"Latin-1":               {"caf\xe9\r\n1\r\n", "2\ncaf\uFFFD\n", "2\r\ncaf\xe9\r\n"},
		"a real U+FFFD":         {"a\n", "\uFFFD\n", "\uFFFD\n"},
	} {
		p := newPlace(t, map[string]string{"f": tc.file})
		_, err := p.run(t.Context(), "write_file", args{"path": "f", "content": tc.content})
		if got := p.read("f"); err != nil || got != tc.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, tc.want)
		}
	}
}

func TestWriteRefusesToLoseLettersOfAnOlderEncoding(t *testing.T) {
	const file = "caf\xe9 1\n\xe0\n\xf9\n"
	p := newPlace(t, map[string]string{"f": file})
	// The last stands for either of two lines.
	for _, content := range []string{"caf\uFFFD 2\n", "café 1\n", "\uFFFD\n"} {
		p.wantError("write_file", args{"path": "f", "content": content}, "not in UTF-8")
	}
	if got := p.read("f"); got != file {
		t.Errorf("the file is now %q", got)
	}
}
