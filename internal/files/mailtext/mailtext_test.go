package mailtext

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

func read(t *testing.T, source string) *Message {
	t.Helper()
	m, err := Read(strings.NewReader(strings.ReplaceAll(source, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestText(t *testing.T) {
	const alternative = "Content-Type: multipart/alternative; boundary=b\n\n--b\n\n"
	for name, c := range map[string]struct {
		source, want     string
		damaged, guessed bool
	}{
		"GBK called GB2312":    {source: "Content-Type: text/plain; charset=gb2312\n\n\xc4\xe3\xba\xc3\xe9\x46", want: "你好镕"},
		"ISO-2022-JP":          {source: "Content-Type: text/plain; charset=\"ISO-2022-JP\"\n\n\x1b$B$3$s$K$A$O\x1b(B", want: "こんにちは"},
		"KOI8-R in base64":     {source: "Content-Type: text/plain; charset=koi8-r\nContent-Transfer-Encoding: BASE64\n\n8NLJ 18XU\n", want: "Привет"},
		"Latin-1, quoted":      {source: "Content-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\nGr=FC=\n=DFe a=b", want: "Grüße a=b"},
		"UTF-8 called ASCII":   {source: "Content-Type: text/plain; charset=us-ascii\n\nGrüße", want: "Grüße"},
		"no charset":           {source: "Subject: x\n\nGr\xfc\xdfe", want: "Grüße", guessed: true},
		"footer after base64":  {source: "Subject: x\nContent-Transfer-Encoding: base64\n\naGk=\n-- \nthe list", want: "hi"},
		"mark and mbox line":   {source: "\uFEFF\nFrom a@b.example Thu Jan  1 2026\nSubject: x\nstray\n\nhi", want: "hi"},
		"plain over HTML":      {source: alternative + "plain words\n--b\nContent-Type: text/html\n\n<b>rich words</b>\n--b--\n", want: "plain words"},
		"HTML over a stub":     {source: alternative + "See HTML\n--b\nContent-Type: text/html\n\nThe meeting has moved to Friday.\n--b--\n", want: "The meeting has moved to Friday."},
		"no closing boundary":  {source: alternative + "all there\n", want: "all there", damaged: true},
		"wrong boundary":       {source: "Content-Type: multipart/mixed; boundary=x\n\nstill here", want: "still here", damaged: true},
		"no boundary":          {source: "Content-Type: multipart/mixed\n\nstill here", want: "still here", damaged: true},
		"unquoted boundary":    {source: "Content-Type: multipart/mixed;\n boundary=--=_P 1\n\n----=_P 1\n\nhi\n----=_P 1--\n", want: "hi"},
		"charset in HTML only": {source: "Content-Type: text/html\n\n<meta charset=gbk>\xc4\xe3\xba\xc3", want: "你好"},
		"HTML": {
			source: `Content-Type: text/html

<title>T</title><style>p{}</style><div style="display: none">unseen<div>too</div></div><p>Dear&nbsp;Ann,
<table><tr><td>Total<td>5 &euro;</table><ul><li>one<li><a href="https://a.example/x">pay</a></ul><blockquote>old<br>words</blockquote>`,
			want: "Dear Ann,\nTotal | 5 €\n- one\n- pay <https://a.example/x>\n> old\n> words",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if m := read(t, c.source); m.Text != c.want || m.Damaged != c.damaged || m.Guessed != c.guessed {
				t.Errorf("got %q, damaged %v, guessed %v; want %+v", m.Text, m.Damaged, m.Guessed, c)
			}
		})
	}
}

func TestHeadersAndAttachments(t *testing.T) {
	source := "From: \"=?gb2312?B?1cXI/Q==?=\" <z@a.example>\nTo: Lee, Ann <ann@b.example>; \"x@c.example\" <bo@c.example>\nCc: \"boss@b.example\" <x@d.example>\n" +
		"Subject: \xc4\xe3\xba\xc3 =?utf-8?Q?one=0D=0AFrom:_two?=\nDate: Tue, 5 Jan 2027 09:30:00 +0800\nMessage-ID: <3@a>\nReferences: <1@a>\n <2@a>\nIn-Reply-To: <2@a>\n" +
		"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain; charset=gbk\n\nhi\n" +
		"--b\nContent-Type: text/csv; charset=gbk\nContent-Disposition: attachment; filename*0*=gbk''%c4%e3; filename*1=.csv\n\n\xc4\xe3\n" +
		"--b\nContent-Type: application/pdf; name=../../my report.pdf\nContent-Transfer-Encoding: base64\n\nJVBERg==\n--b--\n"
	saved := map[string]string{}
	m, err := ReadSaving(strings.NewReader(source), func(name string, content io.Reader) error {
		data, err := io.ReadAll(content)
		saved[name] = string(data)
		return err
	})
	const want = `From: 张三 <z@a.example>
To: "Lee, Ann" <ann@b.example>, "x@c.example" <bo@c.example>
Cc: "boss@b.example" <x@d.example>
Date: Tue 2027-01-05 09:30 +08:00
Subject: 你好 one From: two
Attachment 1: 你.csv (text/csv, 2 B)
Attachment 2: my report.pdf (application/pdf, 4 B)

hi`
	if err != nil || m.String() != want {
		t.Fatalf("got %v:\n%s", err, m)
	}
	if m.ID != "3@a" || strings.Join(m.References, " ") != "1@a 2@a" || saved["你.csv"] != "\xc4\xe3" || saved["my report.pdf"] != "%PDF" {
		t.Errorf("id %q, references %q, saved %q", m.ID, m.References, saved)
	}
}

func TestLineEndsAndFaultyParts(t *testing.T) {
	const source = "Content-Type: multipart/mixed; boundary=b\n\n--b\nno header\n--b \nContent-Type: text/html\nstray\n\n<b>rich\n--b\nContent-Type: image/png\n\n1234\n--b--\n"
	for _, variant := range []string{source, strings.ReplaceAll(source, "\n", "\r"), strings.Replace(source, "\n", "\r\n", 4)} {
		const want = "Attachment 1: attachment-1.png (image/png, 4 B)\n\nno header\n\nrich"
		if m, err := Read(strings.NewReader(variant)); err != nil || m.String() != want {
			t.Errorf("%q gives %v:\n%s", variant, err, m)
		}
	}
}

func TestFailures(t *testing.T) {
	if _, err := Read(strings.NewReader("just some words\n")); !errors.Is(err, ErrNotMail) {
		t.Errorf("plain text gives %v", err)
	}
	if _, err := Read(io.MultiReader(strings.NewReader("Subject: x\n\nhalf"), iotest.ErrReader(io.ErrClosedPipe))); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a broken source gives %v", err)
	}
}

type repeating string

func (r repeating) Read(p []byte) (n int, _ error) {
	for n+len(r) <= len(p) {
		n += copy(p[n:], r)
	}
	return max(n, copy(p[n:], r)+n), nil
}

func TestMemoryIsBounded(t *testing.T) {
	const multipart = "Content-Type: multipart/mixed; boundary=b\n\n--b\n"
	for start, filler := range map[string]repeating{
		"Subject: ": "x", "Subject: x\n\n": "words ", "Content-Type: text/html\n\n": "<p>some words and some more", multipart: "A: b\n",
		multipart + "Content-Type: image/png\n\n": "data", "Subject: deep\n": multipart, multipart + "\n": "x\n--b\n\n",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(io.MultiReader(strings.NewReader(start), io.LimitReader(filler, 60<<20)))
		runtime.ReadMemStats(&after)
		if used := (after.TotalAlloc - before.TotalAlloc) >> 20; err != nil || used > 50 {
			t.Errorf("%q took %d MB in all: %v", start, used, err)
		}
	}
}
